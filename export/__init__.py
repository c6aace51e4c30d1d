"""From a float model to a model folder, and the proof that the two agree."""

from edge_runtime.namesakes import gives_way

if not gives_way(__name__):
    import training  # noqa: F401  (It loads TensorFlow quietly, so it must come before Keras.)
