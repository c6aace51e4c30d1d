"""From a picture to the network's input: pictures, ink, lines, then strips or glyphs."""
