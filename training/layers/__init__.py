"""The paper's layers, one a file."""

from training.layers.convolution import Convolution
from training.layers.rbf_distance import RbfDistance
from training.layers.scaled_tanh import ScaledTanh
from training.layers.subsampling import Subsampling

__all__ = ["Convolution", "RbfDistance", "ScaledTanh", "Subsampling"]
