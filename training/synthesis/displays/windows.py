"""What a display may show, and how its window looks: LED, LCD, drums or print."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized
from training.synthesis.displays.dots import dot_row
from training.synthesis.displays.drums import drum_face, random_turns
from training.synthesis.displays.face import Cell, Face, Row, between, one_of, stamp
from training.synthesis.displays.numerals import Numerals, printed, printed_row
from training.synthesis.displays.segments import segment_row
from training.synthesis.fonts import Font

KINDS = {"segments": 0.55, "drums": 0.33, "dots": 0.055, "print": 0.065}  # And their shares.
UNITS = "kg g lb kWh kWh kW Wh m³ V mV A mA W Hz % °C °F bar psi rpm ppm km mm min AM PM hPa € $"
LEGENDS = "HOLD AUTO MAX MIN NET TARE ZERO DC AC SET TOTAL TEMP MODE CUM RUN ON MEM PEAK L1 T2"
_CODES = "Err Err Err Error OL OL O.L .OL OFF OFF Lo LO HI Hi On CAL FULL End SEt HOLd noF PASS E F"
_CODES += " E1 E2 E3 E4 E5 E-7 E8 E9 E0 Er6 Err2 F1 F4 H2 P3 L1 A5 U4 EEE HHH LLL nAn OPEN ___"
_WORDS = f"{_CODES} {LEGENDS} Litres Price Total Ready Menu Gas Water Volts Weight Time kWh Fault"
_WORDS += " V H B-H m³ m³ M x No R K Y kW" * 6  # What stands beside a counter.


def random_text(rng: np.random.Generator, longest: int) -> str:
    count, kind = int(rng.integers(1, longest + 1)), rng.random()
    count = max(count, int(rng.integers(1, 4)))
    text = "".join("01234567890011"[i] for i in rng.integers(14 if kind < 0.3 else 10, size=count))
    if count > 1 and (kind := rng.random()) < 0.72:
        at = int(rng.integers(1, count))
        text = (
            text[:at]
            + ("." if kind < 0.54 else ":" if kind < 0.66 else " " if kind < 0.715 else "-")
            + text[at:]
        )
    return "-" * (rng.random() < 0.09) + text


def random_face(
    fonts: Sequence[Font],
    rng: np.random.Generator,
    height: float,
    longest: int = 6,
    words: float = 0.08,
    mixed: float = 0.0,
) -> Face:
    """`words` is the chance of a message, and `mixed` that of red drums in the other polarity."""
    kind = list(KINDS)[int(np.searchsorted(np.cumsum(list(KINDS.values())), rng.random()))]
    text, is_word = random_text(rng, longest), rng.random() < words
    if kind == "drums":
        count = int(rng.integers(min(2, longest), longest + 1))
        red = int(rng.integers(1, 4)) * (rng.random() < 0.4) % count
        numerals = Numerals(fonts, rng, height, rng.random() < 0.55)
        return drum_face(random_turns(rng, count), red, numerals, rng, rng.random() < mixed)
    if kind == "segments":
        if is_word:
            text = "-" * int(rng.integers(2, 5)) if rng.random() < 0.12 else one_of(rng, _CODES)
        elif len(text) > 1 and rng.random() < 0.06:
            text += one_of(rng, "°C °C °F ° C")
        blank = " " * int(rng.integers(1, 4)) * (rng.random() < 0.35)
        if text.startswith("-") and rng.random() < 0.5:  # The minus has a cell of its own.
            text, blank = f"-{blank}{text[1:]}", ""
        row = segment_row(blank + text.replace("i", "I"), rng, height)
    else:
        text = text.replace(":", "/") if rng.random() < 0.3 else text
        text = one_of(rng, _WORDS) if is_word or rng.random() < 3 * words else text
        if kind == "dots":
            row = dot_row(text, fonts, rng, height)
        else:
            row = printed_row(text, Numerals(fonts, rng, height, rng.random() < 0.15), rng)
    return window(row, fonts, rng, glowing=rng.random() < (0.2 if kind == "print" else 0.4))


def lettering(
    fonts: Sequence[Font], rng: np.random.Generator, text: str, height: float
) -> np.ndarray:
    """Return a word whose capitals fill the middle half of its rows."""
    ink = printed(fonts[int(rng.integers(len(fonts)))], text)
    zoom = 2 * height / len(ink)
    return resized(ink, (max(1, round(ink.shape[1] * zoom)), max(1, round(2 * height))))


def icon(rng: np.random.Generator, size: float) -> np.ndarray:
    """A battery, a row of bars, a ring, or an arrow or the like."""
    canvas, kind = np.zeros((24, 36), np.uint8), rng.random()
    if kind < 0.3:
        cv2.rectangle(canvas, (1, 4), (31, 20), 255, 2)
        cv2.rectangle(canvas, (4, 8), (int(rng.integers(4, 36)), 16), 255, -1)
    elif kind < 0.5:
        for bar in range(4):
            cv2.rectangle(canvas, (9 * bar, 18 - 6 * bar), (9 * bar + 5, 23), 255, -1)
    elif kind < 0.7:
        cv2.circle(canvas, (18, 12), 10, 255, int(rng.choice([-1, 3])))
    else:
        cv2.fillPoly(canvas, [rng.integers((36, 24), size=(4, 2)).astype(np.int32)], 255)
    return resized(canvas, (max(1, round(1.5 * size)), max(1, round(size))))


def window(row: Row, fonts: Sequence[Font], rng: np.random.Generator, glowing: bool) -> Face:
    """Show a row among units, legends and icons."""
    height, has_unit = row.height, rng.random() < 0.3
    unit = lettering(fonts, rng, one_of(rng, UNITS), small := height * between(rng, 0.2, 0.55))
    above, below = (height * between(rng, 0.08, 0.7) for _ in "ab")
    left, right = (height * between(rng, 0.05, 0.9) for _ in "lr")
    end = left + row.ink.shape[1]
    shape = (round(above + height + below), round(end + right + has_unit * unit.shape[1]))
    ink, unlit, other = np.zeros((3, *shape), np.uint8)
    for layer, own in ((ink, row.ink), (unlit, row.unlit)):
        stamp(layer, own, left, above + (height - len(own)) / 2)
    if has_unit:
        y = above - small / 2 + (height - small) * np.clip(rng.uniform(-0.5, 2), 0, 1)
        stamp(other, unit, end + rng.uniform(0, 0.6) * right, y)
    if row.headroom and rng.random() < 0.6:
        x, size = row.headroom[0], row.headroom[1] * rng.uniform(0.55, 0.9)
        sign = lettering(fonts, rng, one_of(rng, "°C °F % kg AM PM"), size)
        stamp(other, sign, left + x - rng.uniform(0, 0.1) * height, above - size / 2)
    for room, y in ((above, 0.0), (below, above + 1.08 * height)):
        for _ in range(rng.integers(3) * (room > 0.3 * height)):
            size, x = rng.uniform(0.45, 0.7) * room, rng.uniform(-0.1, 0.9) * shape[1]
            if rng.random() < 0.35:
                stamp(other, icon(rng, size), x, y + 0.1 * room)
            else:
                word = lettering(fonts, rng, one_of(rng, LEGENDS), size)
                stamp(other, word, x, y + 0.1 * room - size / 2)
    if left > 0.55 * height and rng.random() < 0.4:
        stamp(other, icon(rng, 0.5 * left), 0.05 * left, above + rng.uniform(0, 0.7) * height)
    shown = np.maximum(ink, other) * np.float32(1 / 255)
    ghost = unlit * np.float32(between(rng, 0.05, 0.36) / 255 * (rng.random() < 0.65))
    shade, contrast = (_glowing if glowing else _reflecting)(shown, ghost, height, rng)
    cells = [Cell(cell.label, cell.left + left, cell.right + left) for cell in row.cells]
    face = Face(shade, ink, cells, above + height / 2, height, glowing, contrast)
    if not glowing and rng.random() < 0.1:  # A negative LCD, or white print.
        return replace(face, shade=float(shade.max()) + 0.05 - shade, light=True)
    return face


def _glowing(
    shown: np.ndarray, ghost: np.ndarray, height: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Bright segments have a halo, and spread where they overexpose the sensor."""
    ground, power = between(rng, 0.02, 0.4), between(rng, 0.15, 1.6)
    core = cv2.GaussianBlur(shown, (0, 0), height * between(rng, 0.012, 0.035))
    reach = 1 + 2 * round(height * between(rng, 0.06, 0.3))
    halo = cv2.blur(cv2.blur(shown, (reach, reach)), (reach, reach)) * (1.3 * rng.random() ** 2)
    contrast = min(power, 1 - ground)
    lit = np.maximum(power * core, contrast * ghost) + contrast * halo
    if rng.random() < 0.12:  # Red saturates first, and leaves the segments hardly lighter than it.
        lit = np.minimum(lit, 0.3 * contrast) * 1.6 + 0.45 * lit
    return np.minimum(ground + lit, 1.05), 0.8 * contrast


def _reflecting(
    shown: np.ndarray, ghost: np.ndarray, height: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """An LCD's segments cast a shadow on the mirror behind them, as its frame does."""
    ground, depth = between(rng, 0.12, 0.95), between(rng, 0.2, 0.95)
    dark = np.maximum(shown, 0.7 * ghost)
    if rng.random() < 0.25:
        shift = np.rint(rng.normal(0, 0.04 * height, 2)).astype(int)
        shadow = np.roll(cv2.blur(shown, (3, 3)), tuple(shift), (0, 1))
        dark = np.maximum(dark, rng.uniform(0.15, 0.45) * shadow)
    shade = ground * (1 - depth * dark)
    for axis in (0, 1):
        if rng.random() < 0.4:
            inward = np.arange(shade.shape[axis], dtype=np.float32)[:: rng.choice([1, 1, -1])]
            hard = np.clip((rng.uniform(0.1, 0.6) - inward / height) * between(rng, 2, 25), 0, 1)
            shade *= np.expand_dims(1 - rng.uniform(0.2, 0.7) * hard, 1 - axis)
    return shade.astype(np.float32), ground * depth
