"""Loads TensorFlow quietly. It must be imported before Keras is."""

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
