"""Displays as a dragged box holds them, passed through the runtime's own cutting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_runtime.model.network import FIELD, STEP, positions
from edge_runtime.vision.box import Box
from edge_runtime.vision.display_strip import Cutout, DisplayStrip, display_strip
from edge_runtime.vision.framing import Framing
from training.synthesis import surfaces
from training.synthesis.bank import Bank
from training.synthesis.displays.camera import glint, photographed
from training.synthesis.displays.face import Face, between
from training.synthesis.displays.real_drums import real_face
from training.synthesis.displays.scenes import mounted
from training.synthesis.displays.windows import random_face
from training.synthesis.strips import Sample, steps_needed
from training.synthesis.writing import NO_NUMBER

_LONGEST = 5  # Digits. The network sees two at a time, so longer rows would teach it no more.
_REAL = 0.24  # Share of the crops that show real drums, if there are any.
_RUBBISH_WIDTH = 72  # Pixels that are kept of a strip which is no number.


@dataclass(frozen=True)
class Crop:
    picture: np.ndarray  # uint8.
    text: str | None  # With the marks of drums. None for what must not be read as a number.
    framing: Framing
    light: bool
    rolls: bool = False
    flaw: float | None = None  # The x of a digit that is cut through or hidden.


def random_crop(bank: Bank, rng: np.random.Generator, longest: int = _LONGEST) -> Crop:
    height = between(rng, 22, 34) if rng.random() < 0.85 else between(rng, 14, 22)
    lone = rng.random() < 0.07
    if bank.drums and rng.random() < _REAL:
        count = 1 if lone else int(rng.integers(2, longest + 1))
        return crop_of(real_face(bank.drums, rng, height, count), rng)
    return crop_of(random_face(bank.fonts, rng, height, 1 if lone else longest), rng, 0.05)


def crop_of(face: Face, rng: np.random.Generator, flawed: float = 0.0) -> Crop:
    """With the chance `flawed`, the crop's edge or glare takes a part of a digit."""
    height, (rows, columns), margin = face.height, face.shade.shape, round(0.8 * face.height)
    level = float(face.shade.mean()) if rng.random() < 0.3 else rng.uniform(0.03, 0.95)
    panel = np.full((rows + 2 * margin, columns + 2 * margin), level, np.float32)
    mounted(face, margin, margin, panel, rng)
    shown = [cell for cell in face.cells if cell.label.strip()]
    loose = height * (0.35 if rng.random() < 0.5 else 1.3)
    left = margin + shown[0].left - 0.04 * height - loose * rng.random()
    if rng.random() < 0.3:  # The box holds the whole window, with any cells that are off.
        left = min(left, margin)
    right = margin + shown[-1].right + 0.04 * height + loose * rng.random()
    text, flaw = "".join(cell.label for cell in face.cells).strip(), None
    digits = [cell for cell in shown if cell.label[0] in "023456789"]
    if digits and rng.random() < flawed:
        if rng.random() < 0.5:
            cell = digits[rng.integers(len(digits))]
            flaw = margin + (cell.left + cell.right) / 2
            y, size = margin + face.middle + rng.normal(0, 0.15 * height), rng.uniform(0.35, 0.6)
            panel += 3 * glint(panel.shape, flaw, y, size * height, size * height) ** 2
        else:
            cell = digits[-(at_end := rng.random() < 0.5)]
            flaw = margin + cell.left + (cell.right - cell.left) * rng.uniform(0.35, 0.65)
            left, right = (left, flaw) if at_end else (flaw, right)
    width = max(4, round(right - left))
    slope, slant = np.clip(rng.normal(0, 0.05) * rng.random(), -0.14, 0.14), rng.normal(0, 0.075)
    above, below = (
        height * (0.5 + between(rng, 0.03, 0.55)) + abs(slope) * width / 2 for _ in "ab"
    )
    middle = margin + face.middle - above - slope * width / 2
    matrix = np.array([[1, slant - slope, left - (slant - slope) * above], [slope, 1, middle]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    shade = cv2.warpAffine(
        panel, matrix, (width, round(above + below)), None, flags, cv2.BORDER_REPLICATE
    )
    return Crop(
        photographed(shade, height, face.contrast, rng),
        None if NO_NUMBER in text or flaw is not None else text,
        Framing(width / 2, above, -slope, height),
        face.light,
        face.rolls,
        None if flaw is None else flaw - left,
    )


def empty_crop(bank: Bank, rng: np.random.Generator) -> Crop:
    """Clutter, or a window with nothing in it."""
    if rng.random() < 0.5:
        face = random_face(bank.fonts, rng, 28, 3)
        bare = cv2.resize(
            cv2.resize(face.shade, (2, 3), interpolation=cv2.INTER_AREA), face.shade.shape[::-1]
        )
        return replace(crop_of(replace(face, shade=bare), rng), text=None)
    picture = photographed(1 - surfaces.clutter((40, 90), rng), 25, 0.4, rng)
    return Crop(picture, None, Framing(45, 20, 0, rng.uniform(14, 38)), rng.random() < 0.5)


def display_strips(bank: Bank, rng: np.random.Generator) -> Iterator[Sample]:
    """Yield a crop's strip, framed about as well as the runtime does it.

    Some are followed by the other polarity or a bad framing, as rubbish. That is how the runtime
    chooses among its views.
    """
    crop = empty_crop(bank, rng) if rng.random() < 0.03 else random_crop(bank, rng)
    cutout = Cutout(crop.picture, Box(0, 0, *crop.picture.shape[::-1]))
    scale, down, tilt = rng.normal(0, 1, 3).clip(-2, 2).tolist()
    tilt *= 0.07 * min(0.5, crop.framing.height / cutout.box.width)
    wider = rng.uniform(0.08, 0.28) * (
        crop.rolls and rng.random() < 0.4
    )  # The band takes in more drum.
    near = crop.framing.varied(np.exp(0.02 + wider + 0.08 * scale), (0.04 + wider / 5) * down)
    near = near._replace(slope=near.slope + tilt)
    strip = display_strip(cutout, near, crop.light, float(np.exp(rng.normal(0, 0.12))))
    if crop.text is None:
        yield Sample(strip.pixels if crop.flaw is None else _about(strip, crop.flaw, 48), None)
        return
    if steps_needed(crop.text) <= positions(strip.pixels.shape[1]):
        yield Sample(strip.pixels, crop.text)
    x, kind = cutout.box.width * rng.uniform(0.25, 0.75), rng.random()
    if kind < 0.13:
        yield Sample(_about(display_strip(cutout, near, not crop.light), x), None)
    elif kind < 0.19:
        off = crop.framing.varied(rng.uniform(0.45, 0.62), rng.uniform(-0.25, 0.25))
        if kind < 0.145:
            off = crop.framing.varied(rng.uniform(1.8, 2.3), rng.uniform(-0.2, 0.2))
        elif kind < 0.175 and not crop.rolls:
            down = rng.uniform(0.33, 0.6) * rng.choice([-1, 1])
            off = crop.framing.varied(rng.uniform(0.7, 1.1), down)
        yield Sample(_about(display_strip(cutout, off, crop.light), x), None)


def _about(strip: DisplayStrip, x: float, width: int = _RUBBISH_WIDTH) -> np.ndarray:
    """Return the part of a strip about the picture's `x`, between blank margins."""
    start = max(0, round((x - strip.left) * strip.zoom) - width // 2 + 12)
    part = strip.pixels[:, start : start + width - 24]
    return np.pad(part, ((0, 0), (12, max(width, FIELD + STEP) - 12 - part.shape[1])))
