"""Camera sources, and steady readings from the lines of many frames."""
