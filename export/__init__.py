"""From a float model to a model folder, and the proof that the two agree."""
