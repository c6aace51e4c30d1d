"""LeNet-5 in Keras, and the recipes that train it.

Importing this package registers its layers, so that `keras.saving.load_model` opens `model.keras`.
"""

from lenet5_common.namesakes import gives_way

if not gives_way(__name__):
    import training.tensorflow_start

    # isort: split
    import training.own_network  # noqa: F401
    from training.layers import Convolution, RbfDistance, ScaledTanh, Subsampling
    from training.network import build_lenet5

    __all__ = ["Convolution", "RbfDistance", "ScaledTanh", "Subsampling", "build_lenet5"]
