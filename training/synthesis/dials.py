"""Drawn pointer dials. Lengths are in radii of the scale, and a pointer is drawn pointing up."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from edge_runtime.vision.dial_input import dial_input
from training.synthesis import surfaces
from training.synthesis.bank import Bank
from training.synthesis.displays.camera import glint
from training.synthesis.displays.face import between

_SIDE = 64  # Pixels at which a dial is drawn.
_NO_POINTER = 0.05  # Share of the examples. They teach the rubbish class.

Colour = np.ndarray  # Blue, green and red, from 0 to 255.
Part = tuple[np.ndarray, Colour]  # A polygon.


class DialSample(NamedTuple):
    pixels: np.ndarray  # uint8 [32, 32].
    place: float  # From 0 to 10, clockwise from the top. NaN if there is no pointer.


def dial_samples(_: Bank, rng: np.random.Generator) -> Iterator[DialSample]:
    if (kind := rng.random()) < _NO_POINTER / 2:
        clutter = 255 * (1 - surfaces.clutter((_SIDE, _SIDE), rng)).clip(0, 1)
        yield DialSample(dial_input(_photographed(np.dstack([clutter] * 3), rng)), math.nan)
    else:
        place = math.nan if kind < _NO_POINTER else rng.uniform(0, 10)
        yield DialSample(dial_input(drawn_dial(place, rng)), place)


def drawn_dial(place: float, rng: np.random.Generator) -> np.ndarray:
    """Return a BGR or grey crop. What is drawn from `rng` does not depend on the place."""
    is_dark = rng.random() < 0.07
    paper = np.full(3, rng.uniform(15, 60) if is_dark else rng.uniform(150, 250))
    print_colour = np.full(3, rng.uniform(170, 250)) if is_dark else paper * rng.uniform(0.05, 0.6)
    if rng.random() < 0.15:
        print_colour = _red(rng)
    radius = _SIDE / 2 * between(rng, 0.8, 1.25)
    view = radius * (np.eye(2) + rng.normal(0, 0.025, (2, 2)))
    centre = _SIDE / 2 + rng.normal(0, 0.045 * radius, 2)
    canvas = np.full((_SIDE, _SIDE, 3), paper, np.uint8)
    _draw_scale(canvas, view, centre, print_colour, rng)
    colour = (
        _red(rng) if rng.random() < 0.75 else np.full(3, 240 if is_dark else rng.uniform(5, 70))
    )
    parts = _pointer(colour, paper, rng)
    centre = centre + rng.normal(0, 0.03 * radius, 2)  # The pointer stands above the scale.
    shadow, depth = rng.normal(0, 0.06 * radius, 2), rng.uniform(0.55, 1.15)
    if not math.isnan(place):
        turned = _turn(place) @ view
        for outline, _ in parts:
            _fill(canvas, outline @ turned + centre + shadow, paper * min(depth, 1))
        for outline, own in parts:
            _fill(canvas, outline @ turned + centre, own)
    return _photographed(canvas, rng)


def _red(rng: np.random.Generator) -> Colour:
    red, pale = rng.uniform(90, 250), between(rng, 0.1, 0.75)
    return red * np.array([pale * rng.uniform(0.6, 1.3), pale, 1]).clip(0, 1)


def _turn(place: float) -> np.ndarray:
    cos, sin = math.cos(place * math.tau / 10), math.sin(place * math.tau / 10)
    return np.array([[cos, sin], [-sin, cos]])


def _arc(radius: float, first: float = 0, last: float = 10, down: float = 0) -> np.ndarray:
    angles = np.linspace(first, last, 24) * math.tau / 10
    return radius * np.column_stack([np.sin(angles), -np.cos(angles)]) + (0, down)


def _fill(canvas: np.ndarray, outline: np.ndarray, colour: Colour) -> None:
    cv2.fillPoly(canvas, [(16 * outline).astype(np.int32)], colour.tolist(), cv2.LINE_AA, 4)


def _draw_scale(
    canvas: np.ndarray,
    view: np.ndarray,
    centre: np.ndarray,
    colour: Colour,
    rng: np.random.Generator,
) -> None:
    for _ in range(rng.integers(3) * (rng.random() < 0.5)):  # Other dials, and the meter's rim.
        beside = (_arc(rng.uniform(0.3, 1), down=rng.uniform(1.8, 2.3))) @ _turn(rng.uniform(0, 10))
        other = _red(rng) if rng.random() < 0.25 else np.full(3, rng.uniform(0, 255))
        _fill(canvas, beside @ view + centre, other)
    count, inner = int(rng.choice([10, 10, 20, 50])), rng.uniform(0.75, 0.9)
    ends = _arc(1)[:1] @ np.array([_turn(10 * at / count) for at in range(count)])
    lines = list(np.concatenate([inner * ends, ends], 1))
    lines += [_arc(rng.uniform(0.95, 1.05))] * (rng.random() < 0.65)
    lines += [_arc(rng.uniform(0.25, 0.45))] * (rng.random() < 0.2)
    fine = [(16 * (line @ view + centre)).astype(np.int32) for line in lines]
    cv2.polylines(canvas, fine, False, colour.tolist(), 1 + (rng.random() < 0.3), cv2.LINE_AA, 4)
    size, away, way = rng.uniform(0.22, 0.48), rng.uniform(0.55, 0.74), rng.choice([1, 1, -1])
    for digit in range(10):
        at = (0, -away) @ _turn(way * digit) @ view + centre + np.array([-10, 10]) * size
        cv2.putText(canvas, str(digit), at.astype(int), 0, size, colour.tolist(), 1, cv2.LINE_AA)


def _pointer(colour: Colour, paper: Colour, rng: np.random.Generator) -> list[Part]:
    length, kind = rng.uniform(0.6, 1.0), rng.random()
    metal = np.full(3, rng.uniform(60, 255)) * (rng.uniform(0.7, 1), 1, rng.uniform(0.8, 1))
    hub, tip = rng.uniform(0.12, 0.42), 0.05 * rng.random() ** 2

    def blade(width: float, tail: float, end: float = 1) -> Part:
        side = [(tip, -length), (width, 0), (width * end, tail)]
        return np.array(side + [(-x, y) for x, y in side[::-1]]), colour

    if kind < 0.25:  # A needle on a hub, perhaps with a tail.
        hub, tail = min(hub, 0.24), length * rng.uniform(0.1, 0.5) * (rng.random() < 0.5)
        parts = [
            blade(hub * rng.uniform(0.3, 0.9), tail, rng.uniform(0.5, 1.2)),
            (_arc(hub), colour),
        ]
    elif kind < 0.5:  # A drop.
        hub = max(hub, 0.25)
        parts = [blade(hub * rng.uniform(0.5, 1), 0), (_arc(hub), colour)]
    elif kind < 0.68:  # A wedge with a blunt end.
        length = rng.uniform(0.5, 0.85)
        parts = [blade(rng.uniform(0.15, 0.33), rng.uniform(0.1, 0.35), rng.uniform(0.7, 1.4))]
    elif kind < 0.78:  # A stick on a ball.
        tip = rng.uniform(0.04, 0.09)
        parts = [blade(tip, 0), (_arc(max(hub, 0.2)), colour)]
    elif kind < 0.9:  # Opposite the needle, a sector that a pulse sensor counts.
        half, own = rng.uniform(1.4, 3), metal if rng.random() < 0.5 else colour
        sector = np.vstack([_arc(rng.uniform(0.55, 1.1), 5 - half, 5 + half), [(0, 0)]])
        rim = (sector * 1.08, colour * rng.uniform(0.7, 1))
        parts = [blade(rng.uniform(0.08, 0.25), 0), rim, (sector, own * rng.uniform(0.5, 1))]
    elif kind < 0.96:  # A broad pointer, whose tail carries a magnet.
        width, tail = rng.uniform(0.25, 0.5), rng.uniform(0.5, 1)
        magnet = np.array([(-1, 0.3), (1, 0.3), (1, 0.9), (-1, 0.9)]) * (0.85 * width, tail)
        parts = [blade(width, tail, rng.uniform(1, 1.4)), (magnet, metal)]
    else:  # A disc with a point, and a metal crescent behind the point.
        hub, tip = rng.uniform(0.5, 0.7), 0
        crescent = np.vstack([_arc(0.85 * hub, 1.5, 8.5), _arc(0.25 * hub, 8.5, 1.5)])
        length = hub + rng.uniform(0.15, 0.35)
        parts = [blade(0.6 * hub, 0), (_arc(hub), colour), (crescent, metal)]
    if rng.random() < 0.4:  # The axle.
        parts.append((_arc(rng.uniform(0.04, 0.12)), (paper, metal, colour / 3)[rng.integers(3)]))
    return parts


def _photographed(canvas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shape, reach = canvas.shape[:2], between(rng, 15, 80)
    light = np.exp(surfaces.clouds(shape, rng, reach, reach) * (0.45 * rng.random() ** 2))
    cast = np.exp(rng.normal(0, 0.12, 3)) * between(rng, 0.35, 1.4)
    picture = (canvas * light[..., None] * cast).astype(np.float32)
    picture += rng.uniform(0, 70) * (rng.random() < 0.3)  # Haze.
    for _ in range(rng.integers(1, 3) * (rng.random() < 0.3)):
        x, y = rng.uniform(0, _SIDE, 2)
        shine = glint(shape, x, y, between(rng, 1, 9), between(rng, 1, 9))
        picture += shine[..., None] * rng.uniform(60, 300)
    picture = cv2.GaussianBlur(picture, (0, 0), between(rng, 0.4, 1.8))
    picture += rng.standard_normal(picture.shape, np.float32) * between(rng, 0.5, 8)
    colour = picture.clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY) if rng.random() < 0.15 else colour
