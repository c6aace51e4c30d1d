"""The finder: a small U-shaped network that says where writing lies. It reads nothing."""

import keras
import numpy as np
from keras import layers

from edge_runtime.vision.finder_maps import CELL, CHANNELS, DETAIL_UNIT, cells_of

# Maps at 1/4, 1/8, 1/16 and 1/32 of the picture's size. Time goes into the first, so it is slim.
_MAPS = (24, 32, 64, 48)
_MAPS_UP = (48, 32, 16)


def finder_input(details: np.ndarray) -> np.ndarray:
    """int8 [N, H, W] -> float32 [N, H / 4, W / 4, 16], in units of the local spread."""
    return cells_of(details) * np.float32(1 / DETAIL_UNIT)


def build_finder(seed: int = 0, dtype: str = "float32") -> keras.Model:
    """What `finder_input` gives -> float32 [N, rows, columns, CHANNELS]."""
    seeds = keras.random.SeedGenerator(seed)

    def convolve(x: keras.KerasTensor, maps: int, size: int, stride: int = 1) -> keras.KerasTensor:
        start = keras.initializers.VarianceScaling(1.5, seed=seeds)
        how = {"activation": "relu", "kernel_initializer": start, "dtype": dtype}
        return layers.Conv2D(maps, size, stride, "same", **how)(x)

    detail = keras.Input((None, None, CELL * CELL), name="detail")
    down = [convolve(convolve(detail, 32, 3), _MAPS[0], 1)]
    for maps in _MAPS[1:]:
        down.append(convolve(convolve(down[-1], maps, 2, 2), maps, 3))
        if maps == _MAPS[1]:
            down[-1] = convolve(down[-1], maps, 3)
    x = down.pop()
    for skip, maps in zip(reversed(down), _MAPS_UP, strict=True):
        coarse = layers.UpSampling2D(dtype=dtype)(convolve(x, skip.shape[-1], 1))
        x = convolve(layers.Add(dtype=dtype)([coarse, skip]), maps, 3)
    start = keras.initializers.VarianceScaling(0.1, seed=seeds)
    answers = layers.Conv2D(CHANNELS, 1, kernel_initializer=start)(x)
    return keras.Model(detail, answers, name="finder")
