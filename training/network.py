"""LeNet-5 as published (LeCun, Bottou, Bengio and Haffner, 1998)."""

from collections.abc import Sequence

import keras
import numpy as np

from edge_runtime.model.network import FIELD, LAYER_NAMES
from training.layers import Convolution, RbfDistance, ScaledTanh, Subsampling
from training.prototypes import prototypes

# The S2 maps that feed each map of C3.
C3_TABLE = [
    [int(digit) for digit in row]
    for row in (
        *("012", "123", "234", "345", "045", "015"),
        *("0123", "1234", "2345", "0345", "0145", "0125"),
        *("0134", "1245", "0235", "012345"),
    )
]


def build_lenet5(
    outputs: Sequence[str] = "0123456789", trainable_prototypes: bool = False
) -> keras.Model:
    """Build the network: float32 [N, 32, W, 1] -> distances [N, 1, (W - 28) // 4, outputs]."""
    states = pixels = keras.Input((FIELD, None, 1), name="pixels")
    for layer in (
        Convolution(6, 5, name="C1"),
        Subsampling(name="S2"),
        Convolution(16, 5, C3_TABLE, name="C3"),
        Subsampling(name="S4"),
        Convolution(120, 5, name="C5"),
        Convolution(84, 1, name="F6"),
    ):
        states = ScaledTanh(name=f"{layer.name}_tanh")(layer(states))
    rbf = RbfDistance(len(outputs), trainable_prototypes, name="RBF")
    model = keras.Model(pixels, rbf(states), name="lenet5")
    rbf.prototypes.assign(prototypes(outputs))
    return model


def weighted_layers(model: keras.Model) -> list[Convolution | Subsampling]:
    return [model.get_layer(name) for name in LAYER_NAMES]


def initialise(model: keras.Model, rng: np.random.Generator) -> None:
    """Start as is usual today: unit variance through each layer, subsampling as an average."""
    for layer in model.layers:
        if isinstance(layer, Convolution):
            spread = np.sqrt(3 / layer.fan_in()[0])
            layer.kernel.assign(rng.uniform(-1, 1, layer.kernel.shape) * spread)


def normalise(pixels: np.ndarray) -> np.ndarray:
    """Map uint8 [N, 32, W] onto the network's input: background -0.1, full ink 1.175."""
    return pixels[..., None].astype(np.float32) * np.float32(1.275 / 255) - np.float32(0.1)


def distances(model: keras.Model, pixels: np.ndarray) -> np.ndarray:
    """Run uint8 [N, 32, W] through the float network. Returns [N, T, outputs]."""
    batch = max(1, 16_384 // pixels.shape[2])
    parts = [model(normalise(pixels[i : i + batch])) for i in range(0, len(pixels), batch)]
    return np.concatenate(parts)[:, 0]
