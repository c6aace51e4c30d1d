"""From a picture to lines of text: where to look, what each word may say, and what to report."""
