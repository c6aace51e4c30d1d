"""Thumbnails of no class, from which a model learns to say ?.

They are made from nothing but chance and the user's own pictures. Where one kind happens to look
like a class, as a flat picture does like an empty shelf, that class outnumbers it by far.
"""

import string

import cv2
import numpy as np

from edge_runtime.model.network import FIELD

_SIDE = 2 * FIELD  # They are drawn at this size.


def rubbish(thumbnails: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """Return uint8 [count, 32, 32]."""
    made = np.empty((count, FIELD, FIELD), np.uint8)
    for index in range(count):
        kind = _KINDS[rng.integers(len(_KINDS))]
        picture = kind(thumbnails[rng.integers(len(thumbnails), size=4)].astype(np.float32), rng)
        made[index] = cv2.resize(picture, (FIELD, FIELD), interpolation=cv2.INTER_AREA).clip(0, 255)
    return made


def _flat(_: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A wall, the sky, a covered lens."""
    ramp = np.linspace(-1, 1, _SIDE)
    slopes = rng.normal(0, 25, 2) * rng.integers(2)
    return (rng.uniform(-20, 275) + slopes[0] * ramp + slopes[1] * ramp[:, None]).astype(np.float32)


def _clouds(some: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise of any grain, which may be streaky."""
    rows, columns = np.exp(rng.uniform(0.7, np.log(_SIDE), 2)).astype(int)
    shape = (rows, columns if rng.random() < 0.4 else rows)
    noise = cv2.resize(
        rng.standard_normal(shape, np.float32), (_SIDE, _SIDE), None, 0, 0, cv2.INTER_CUBIC
    )
    noise = np.tanh(4 * noise) if rng.random() < 0.3 else noise
    return _flat(some, rng).clip(30, 220) + noise * np.float32(np.exp(rng.uniform(0.5, 4.5)))


def _clutter(some: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Edges, poles and blobs that overlap, as in most photos."""
    canvas = (_clouds if rng.random() < 0.6 else _flat)(some, rng)
    for _ in range(int(np.exp(rng.uniform(0, 3)))):
        points, grey = rng.integers(-16, _SIDE + 16, (4, 2), np.int32), rng.uniform(0, 255)
        a, b, shape = points[0].tolist(), points[1].tolist(), rng.integers(4)
        if shape == 0:
            cv2.line(canvas, a, b, grey, int(rng.integers(1, 7)))
        elif shape == 1:
            cv2.rectangle(canvas, a, b, grey, int(rng.choice([-1, -1, 2])))
        elif shape == 2:
            axes = rng.integers(3, 30, 2).tolist()
            cv2.ellipse(
                canvas, a, axes, rng.uniform(0, 180), 0, 360, grey, int(rng.choice([-1, 3]))
            )
        else:
            cv2.fillPoly(canvas, [points], grey)
    return canvas


def _writing(_: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    paper = int(rng.integers(256))
    canvas, size = np.full((_SIDE, _SIDE), paper, np.uint8), rng.uniform(0.3, 1.2)
    ink, font, pen = (
        (paper + int(rng.integers(80, 176))) % 256,
        int(rng.integers(8)),
        1 + (size > 0.7),
    )
    for y in range(int(rng.integers(10, 45)), _SIDE + 10, int(size * rng.uniform(30, 90))):
        text = "".join(
            rng.choice(list(string.ascii_letters + string.digits * 4), rng.integers(3, 9))
        )
        cv2.putText(canvas, text, (int(rng.integers(-8, 10)), y), font, size, ink, pen)
    return canvas.astype(np.float32)


def _scrambled(some: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The classes' own parts, in the wrong places."""
    across = int(rng.choice([2, 4]))
    side = FIELD // across
    corners = rng.integers(0, FIELD - side + 1, (across, across, 2))
    return np.block(
        [
            [
                np.rot90(some[rng.integers(4), y : y + side, x : x + side], int(rng.integers(4)))
                for y, x in row
            ]
            for row in corners
        ]
    )


def _background(some: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A corner or an edge of a picture, which is mostly what lay behind the thing."""
    corner = np.rot90(some[0], int(rng.integers(4)))[
        : rng.integers(4, 11), : rng.integers(6, FIELD)
    ]
    return cv2.resize(np.ascontiguousarray(np.rot90(corner, int(rng.integers(4)))), (_SIDE, _SIDE))


_KINDS = (_flat, _clouds, _clouds, _clutter, _clutter, _clutter, _writing, _scrambled, _background)
