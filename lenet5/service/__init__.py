"""The camera service: its settings, its loop, its outputs, its stored state and its page."""
