"""The ways to train the network. Each is a `Recipe`, which `training.run` drives."""
