"""Changing a layout while it is in use, and saving that in its config file."""
