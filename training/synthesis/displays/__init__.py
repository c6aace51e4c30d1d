"""Composed displays and meters: what the `display` model and the finder learn them from."""
