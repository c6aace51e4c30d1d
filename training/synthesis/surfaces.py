"""What is in a scene besides writing. Each function returns darkness, float32 from 0 to 1."""

import cv2
import numpy as np

Shape = tuple[int, ...]


def clouds(shape: Shape, rng: np.random.Generator, across: float, down: float) -> np.ndarray:
    """Return noise of about unit variance, smooth over these many pixels."""
    knots = rng.standard_normal((int(shape[0] / down) + 2, int(shape[1] / across) + 2), np.float32)
    return cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _line(canvas: np.ndarray, start: tuple, end: tuple, level: float, thickness: int = 1) -> None:
    ends = [(round(16 * x), round(16 * y)) for x, y in (start, end)]
    cv2.line(canvas, ends[0], ends[1], round(255 * level), thickness, cv2.LINE_AA, 4)


def ruling(shape: Shape, rng: np.random.Generator, height: float) -> np.ndarray:
    """Ruled or squared paper, for writing of this height."""
    canvas = np.zeros(shape, np.uint8)
    kind, spacing = rng.random(), max(4, height * rng.uniform(0.55, 2.2))
    thickness = 1 + int(rng.random() * height / 30)
    if kind < 0.92:
        for y in np.arange(rng.random() * spacing, shape[0], spacing):
            _line(canvas, (0, y), (shape[1], y), 1, thickness)
    if kind > 0.55:
        for x in np.arange(rng.random() * spacing, shape[1], spacing):
            _line(canvas, (x, 0), (x, shape[0]), 1, thickness)
    return canvas * np.clip(1 + 0.2 * clouds(shape, rng, 25, 25), 0.2, 1.2) / 255


def borders(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """What a crop keeps of a cell's frame: any of four sides, often only in part."""
    canvas, (height, width) = np.zeros(shape, np.uint8), shape
    inset = rng.uniform(-0.02, 0.16, 4) * height
    left, top, right, bottom = inset[0], 0.6 * inset[1], width - 1 - inset[2], height - 1 - inset[3]
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    corners += rng.normal(0, 0.012 * height, (4, 2))
    for side, chance in enumerate((0.3, 0.55, 0.6, 0.4)):
        if rng.random() < chance:
            start, end = corners[side], corners[(side + 1) % 4]
            cut = np.clip(rng.uniform(-1.3, 0.5, 2), 0, None)[:, None] * (end - start)
            _line(
                canvas,
                start + cut[0],
                end - cut[1],
                rng.uniform(0.4, 1),
                1 + (rng.random() < height / 250),
            )
    return canvas * np.clip(0.9 + 0.3 * clouds(shape, rng, 12, 9), 0, 1) / 255


def guilloche(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """The fine waves or dots that cheques are printed with."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    angle, period = rng.normal(0, 0.6), rng.uniform(3, 8)
    phase = ((y * np.cos(angle) + x * np.sin(angle)) * (2 * np.pi / period)).astype(np.float32)
    waves = np.sin(phase + rng.uniform(0, 7) * clouds(shape, rng, 45, 60))
    if rng.random() < 0.25:
        waves *= np.sin(x * (2 * np.pi / period), dtype=np.float32)
    return (0.5 + 0.5 * waves) ** 2


def specks(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Bits of neighbouring writing that reach over a crop's top or bottom edge."""
    canvas, (height, width) = np.zeros(shape, np.uint8), shape
    for _ in range(rng.integers(1, 4)):
        start = np.array([rng.uniform(0, width), height * rng.integers(2)])
        _line(
            canvas,
            tuple(start),
            tuple(start + rng.normal(0, 0.09 * height, 2)),
            rng.uniform(0.4, 1),
            1 + height // 45,
        )
    return canvas / np.float32(255)


def creases(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Folds, and the edges of a sheet."""
    canvas = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 7)):
        steps = rng.normal(0, 22, 2) + rng.normal(0, 7, (rng.integers(2, 8), 2))
        path = rng.random(2) * shape[::-1] + steps.cumsum(0)
        cv2.polylines(
            canvas,
            [path.astype(np.int32)],
            False,
            int(rng.integers(80, 255)),
            int(rng.integers(1, 6)),
        )
    soft = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(1, 3.5))
    return soft * np.clip(0.6 + 0.4 * clouds(shape, rng, 12, 12), 0, 1) / 255


def strays(shape: Shape, rng: np.random.Generator) -> list[np.ndarray]:
    """Strokes of dots, dirt, and long lines that a pen left."""
    starts = rng.random((rng.integers(1, 9), 2)) * shape[::-1]
    steps = rng.normal(0, 1, starts.shape)
    steps[0] *= rng.choice([1, 150]) / max(0.3, np.abs(steps[0]).max())
    return [
        np.array([start - step, start + step]) for start, step in zip(starts, steps, strict=True)
    ]


def clutter(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Wood, cloth, tiles, or things lying about."""
    kind, side = rng.random(), int(np.hypot(shape[0], shape[1])) + 1
    square = (side, side)
    if kind < 0.3:
        fine = rng.uniform(1.5, 7)
        dark = clouds(square, rng, fine, fine * rng.uniform(4, 25)) + 0.5 * clouds(
            square, rng, 2, 6
        )
        dark = 0.4 + rng.uniform(0.04, 0.2) * dark
    elif kind < 0.45:
        size = rng.uniform(2, 14)
        dark = clouds(square, rng, size, size)
        dark = 0.3 + rng.uniform(0.05, 0.25) * (
            np.abs(dark) * rng.choice([-1, 1]) if kind < 0.38 else dark
        )
    elif kind < 0.62:
        canvas, across, down = np.zeros(square, np.uint8), rng.uniform(12, 50), rng.uniform(20, 90)
        for x in np.arange(0, side, across):
            _line(canvas, (x, 0), (x + rng.normal(0, 3), side), 1, int(rng.integers(1, 5)))
            for y in np.arange(rng.random() * down, side, down):
                _line(
                    canvas, (x, y), (x + across, y + rng.normal(0, 2)), 1, int(rng.integers(1, 5))
                )
        relief = canvas - rng.uniform(0, 1) * np.roll(canvas, (3, 3), (0, 1))
        dark = (
            0.4
            + relief / 700 * (0.7 + 0.4 * clouds(square, rng, 14, 14))
            + 0.04 * clouds(square, rng, 3, 3)
        )
    else:
        dark = _things(side, rng) / 280 + rng.uniform(0, 0.05) * clouds(square, rng, 4, 4)
    angle = rng.choice([0, 90]) + rng.normal(0, 5) if rng.random() < 0.6 else rng.uniform(0, 180)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), float(angle), 1)
    turn[:, 2] -= (side - shape[1]) / 2, (side - shape[0]) / 2
    return np.clip(cv2.warpAffine(dark.astype(np.float32), turn, shape[::-1]), 0, 0.95)


def _things(side: int, rng: np.random.Generator) -> np.ndarray:
    canvas = np.full((side, side), rng.integers(200), np.uint8)
    for _ in range(rng.integers(6, 40)):
        centre, size = rng.integers(side, size=2), np.exp(rng.uniform(1.5, 4.8))
        if rng.random() < 0.5:
            axes = (int(size), int(size * rng.uniform(0.2, 1)))
            outline = np.array(
                cv2.ellipse2Poly(centre.tolist(), axes, int(rng.integers(180)), 0, 360, 10)
            )
        else:
            outline = centre + rng.normal(0, size, (rng.integers(3, 6), 2))
        if rng.random() < 0.6:  # Its shadow.
            cv2.fillPoly(
                canvas,
                [(outline + rng.normal(0, 3, 2)).astype(np.int32)],
                int(rng.integers(150, 255)),
            )
        cv2.fillPoly(canvas, [outline.astype(np.int32)], int(rng.integers(230)), cv2.LINE_AA)
        if rng.random() < 0.25:  # A rim, as of a cup or a plate.
            inner = (centre + (outline - centre) * rng.uniform(0.5, 0.9)).astype(np.int32)
            cv2.fillPoly(canvas, [inner], int(rng.integers(230)), cv2.LINE_AA)
    return canvas
