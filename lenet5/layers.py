"""LeNet-5's Keras layers, and the table of C3's connections. Importing this loads TensorFlow."""

from lenet5.desktop import needs_desktop

with needs_desktop():
    from training.layers import Convolution, RbfDistance, ScaledTanh, Subsampling
    from training.network import C3_TABLE
    from training.own_network import Labels

__all__ = ["C3_TABLE", "Convolution", "Labels", "RbfDistance", "ScaledTanh", "Subsampling"]
