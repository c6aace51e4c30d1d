"""The integer network. Every file format and every engine takes these same numbers."""

from dataclasses import dataclass

import numpy as np

FIELD = 32  # Height of the input, and width of what one output sees.
STEP = 4  # Pixels between neighbouring outputs along a line.

AMPLITUDE = 1.7159  # f(a) = AMPLITUDE * tanh(SLOPE * a)
SLOPE = 2 / 3

INPUT_SCALE = 0.005  # With the zero point, maps pixel - 128 onto the paper's -0.1 to 1.175.
INPUT_ZERO_POINT = -108
TANH_SCALE = 1 / 128  # Fixed by TFLite's int8 TANH; its zero point is 0.
PROTOTYPE_STEPS = 16  # Prototypes are this many times finer than F6's states.
DISTANCE_SCALE = np.float32((AMPLITUDE * TANH_SCALE / PROTOTYPE_STEPS) ** 2)

WEIGHT_SHAPES = {
    "C1": (6, 5, 5, 1),
    "S2": (1, 2, 2, 6),
    "C3": (16, 5, 5, 6),
    "S4": (1, 2, 2, 16),
    "C5": (120, 5, 5, 16),
    "F6": (84, 1, 1, 120),
}
LAYER_NAMES = tuple(WEIGHT_SHAPES)


def positions(width: int) -> int:
    """The number of outputs along a line of this width."""
    return (width - FIELD) // STEP + 1


@dataclass(frozen=True)
class Layer:
    """A convolution and its tanh. Subsampling is a 2×2 depthwise convolution of stride 2."""

    name: str
    weights: np.ndarray  # int8 [maps, rows, columns, inputs], or [1, 2, 2, maps] when subsampling.
    biases: np.ndarray  # int32 [maps], in steps of input_scale * weight_scales.
    weight_scales: np.ndarray  # float32 [maps].
    input_scale: float
    input_zero_point: int
    scale: float  # Of the int8 sums that enter the tanh.
    zero_point: int

    def __post_init__(self) -> None:
        """The C code relies on all of this."""
        if self.weights.shape != WEIGHT_SHAPES[self.name] or not (
            self.biases.shape == self.weight_scales.shape == (len(self.matrix),)
        ):
            raise ValueError(f"{self.name} has the wrong shape")
        scales = np.append(self.weight_scales, [self.input_scale, self.scale])
        zero_points = (self.zero_point, self.input_zero_point)
        if not (np.isfinite(scales) & (scales > 0)).all() or not all(
            -128 <= z < 128 for z in zero_points
        ):
            raise ValueError(f"{self.name} has an impossible scale or zero point")
        largest = 255 * np.abs(self.matrix.astype(float)).sum(1) + np.abs(self.biases.astype(float))
        shifted = (largest + 1) * 2.0 ** np.maximum(self.multipliers()[1], 0)
        if self.weights.min() < -127 or shifted.max() >= 2**30:
            raise ValueError(f"{self.name} could overflow")

    @property
    def subsamples(self) -> bool:
        return self.name.startswith("S")

    @property
    def matrix(self) -> np.ndarray:
        """The weights, one row a map."""
        if self.subsamples:
            return self.weights.reshape(4, -1).T
        return self.weights.reshape(len(self.weights), -1)

    def multipliers(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each map's rescaling as TFLite holds it: multiplier * 2**(exponent - 31)."""
        real = self.input_scale * self.weight_scales.astype(np.float64) / self.scale
        fraction, exponent = np.frexp(real)
        multiplier = np.floor(fraction * 2**31 + 0.5).astype(np.int64)
        carried = multiplier == 2**31
        multiplier, exponent = multiplier >> carried, exponent + carried
        vanishing = exponent < -31
        return np.where(vanishing, 0, multiplier), np.where(vanishing, 0, exponent)

    def tanh_table(self) -> np.ndarray:
        """Return the state for each sum from -128 to 127."""
        sums = np.float32(self.scale) * (np.arange(-128, 128) - self.zero_point).astype(np.float32)
        states = np.tanh(sums.astype(np.float64)).astype(np.float32) * np.float32(128)
        return np.clip(np.trunc(states + np.copysign(0.5, states)), -128, 127).astype(np.int8)


@dataclass(frozen=True)
class IntegerNetwork:
    layers: tuple[Layer, ...]
    prototypes: np.ndarray  # int16 [outputs, 84], within ±128 * PROTOTYPE_STEPS.

    def __post_init__(self) -> None:
        largest = np.abs(self.prototypes.astype(int)).max()
        if self.prototypes.shape[1:] != WEIGHT_SHAPES["F6"][:1] or largest > 128 * PROTOTYPE_STEPS:
            raise ValueError("the prototypes have the wrong shape or range")
