"""The camera service: frames in, steady readings out."""
