"""From a float model to a model folder, and the proof that the two agree."""

from lenet5_common.namesakes import gives_way

if not gives_way(__name__):
    import training  # noqa: F401  (It loads TensorFlow quietly, so it must come before Keras.)
