"""A still picture as a camera's frames, with what goes wrong in front of a camera."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box

RATE = 15  # Frames a second.
SHOWN, GONE = 4 * RATE, RATE + 1  # Frames with the writing, then without.
MISHAPS = ("A hand passes", "A long cover", "A bump", "A change of size")


@dataclass(frozen=True)
class Still:
    label: str
    picture: np.ndarray
    ink: Box  # Where the writing lies.


def film(still: Still, mishap: str, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Every frame has shake, blur, flicker, noise and JPEG."""
    (height, width), ink = still.picture.shape, still.ink
    paper = np.full_like(still.picture, np.median(still.picture))
    noise, quality = rng.uniform(1, 4), int(rng.integers(40, 85))
    # A quarter of the covers are there from the first frame, and some stay to the last.
    start = 0 if mishap == "A long cover" and rng.random() < 0.25 else rng.integers(RATE, 2 * RATE)
    end = start + rng.integers(round(0.7 * RATE), 3 * RATE)
    cover = _cover(still, rng) if mishap == "A long cover" else still.picture
    bump = rng.choice([-1, 1]) * rng.uniform(0.4, 1.6) * min(ink.height, ink.width)
    hand_at, hand_frames, zoom = rng.integers(SHOWN - 8), rng.integers(3, 8), rng.uniform(0.5, 0.8)
    for index in range(SHOWN + GONE):
        shake = cv2.getRotationMatrix2D(
            (width / 2, height / 2), rng.normal(0, 0.7), rng.normal(1, 0.006)
        )
        shake[:, 2] += rng.normal(0, 3 * max(width, height) / 640, 2)
        shake[0, 2] += bump * (mishap == "A bump" and index >= start)
        shown = paper if index >= SHOWN else cover if start <= index < end else still.picture
        frame = cv2.warpAffine(shown, shake, (width, height), borderMode=cv2.BORDER_REPLICATE)
        if mishap == "A hand passes" and 0 <= (passed := (index - hand_at) / hand_frames) < 1:
            centre = (round(width * (0.1 + 0.9 * passed)), height * 3 // 4)
            cv2.ellipse(frame, centre, (width // 8, height // 2), 15, 0, 360, (110,), cv2.FILLED)
        if mishap == "A change of size" and index >= start:
            frame = cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        yield _captured(frame, noise, quality, rng)


def _cover(still: Still, rng: np.random.Generator) -> np.ndarray:
    """A hand or a card, darker than the paper, over a sixth to a half of the writing's width."""
    picture, ink, side = still.picture.copy(), still.ink, int(rng.choice([-1, 1]))
    edge = ink.centre[0] + side * ink.width * rng.uniform(0, 0.33)
    level, reach = np.median(picture) * rng.uniform(0.35, 0.85), round(picture.shape[1] / 6)
    x, y = round(edge + side * reach), round(ink.centre[1])
    if rng.random() < 0.6:
        cv2.ellipse(
            picture, (x, y), (reach, 2 * reach), rng.normal(0, 8), 0, 360, level, cv2.FILLED
        )
    else:
        cv2.rectangle(picture, (x - reach, y - reach), (x + reach, len(picture)), level, cv2.FILLED)
    return picture


def _captured(
    frame: np.ndarray, noise: float, quality: int, rng: np.random.Generator
) -> np.ndarray:
    size = max(frame.shape) / 640
    if rng.random() < 0.2:  # A jerk.
        frame = cv2.blur(
            frame, (1 + round(rng.uniform(2, 11) * size), 1 + round(rng.uniform(0, 5) * size))
        )
    frame = cv2.GaussianBlur(frame, (0, 0), max(0.3, rng.uniform(0.3, 1.2) * size))
    lit = frame * np.float32(rng.uniform(0.75, 1.08))
    lit += noise * rng.standard_normal(frame.shape, np.float32)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    jpeg = cv2.imencode(".jpg", lit.clip(0, 255).astype(np.uint8), options)[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
