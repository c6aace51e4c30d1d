"""A larger network of today's kind, which LeNet-5 learns from. It never runs on a device."""

import keras

from edge_runtime.model.network import FIELD, STEP

_MAPS = (64, 96, 160)
_CONTEXT_LAYERS = 2  # Each sees one more position to either side.


def build_teacher(outputs: int, temperature: float, seed: int) -> keras.Model:
    """It takes and gives what LeNet-5 does, at the same positions."""
    seeds = iter(range(100 * seed, 100 * seed + 100))

    def convolution(maps: int, size: tuple[int, int], **options: object) -> keras.Layer:
        start = keras.initializers.HeNormal(next(seeds))
        options = {"activation": "relu", "kernel_initializer": start, **options}
        return keras.layers.Conv2D(maps, size, **options)

    pixels = keras.Input((FIELD, None, 1), name="pixels")
    states = convolution(_MAPS[0], (2 * STEP, 2 * STEP), strides=STEP)(pixels)
    for maps in _MAPS:
        states = convolution(maps, (3, 3))(states)
    for _ in range(_CONTEXT_LAYERS):
        states = states + 0.5 * convolution(_MAPS[-1], (1, 3), padding="same")(states)
    scores = convolution(outputs, (1, 1), activation=None, kernel_initializer="zeros")(states)
    return keras.Model(pixels, -temperature * scores, name="teacher")
