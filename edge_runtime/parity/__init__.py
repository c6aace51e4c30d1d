"""Whether the engines on this machine agree with the float model."""
