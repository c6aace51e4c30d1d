"""The model folder: its manifest, its checksums and the integer network inside it."""
