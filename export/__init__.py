"""From a float model to a model folder, and the proof that the two agree."""

import training  # noqa: F401  (It loads TensorFlow quietly, so it must come before Keras.)
