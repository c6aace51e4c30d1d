"""LeNet-5 in Keras, and the recipes that train it.

Importing this package registers its layers, so that `keras.saving.load_model` opens `model.keras`.
"""

import os

from edge_runtime.quiet import native_logs_hidden

os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow leaves oneDNN off on some CPUs, where this network then trains much more slowly.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

with native_logs_hidden():
    import tensorflow as tf

    tf.config.list_physical_devices()
    tf.get_logger().setLevel("ERROR")

from training.layers import Convolution, RbfDistance, ScaledTanh, Subsampling
from training.network import build_lenet5

__all__ = ["Convolution", "RbfDistance", "ScaledTanh", "Subsampling", "build_lenet5"]
