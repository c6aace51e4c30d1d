"""What the application, training and export share, and no camera needs. It loads no TensorFlow."""
