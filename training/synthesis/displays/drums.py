"""Mechanical counters: a row of drums behind a window, some of them on their way."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from training.synthesis.displays.face import Cell, Face, between, drum_label, stamp
from training.synthesis.displays.numerals import Numerals

_DOWNWARD = 0.3  # Share of the counters whose digits move down, and not up.


def turns_of(value: float, count: int) -> list[float]:
    """Return each drum's turn, from 0 to 10, with the last one at `value`.

    A drum moves only while its right neighbour goes from 9 to 0.
    """
    turns = [value % 10]
    for place in range(1, count):
        turns.append(value // 10**place % 10 + max(0, turns[-1] - 9))
    return turns[::-1]


def random_turns(rng: np.random.Generator, count: int) -> list[float]:
    digits, kind = rng.integers(10, size=count), rng.random()
    if rng.random() < 0.35:
        digits[: rng.integers(1, 4)] = 0
    if kind < 0.25:  # A carry.
        digits[max(1, count - rng.integers(1, 4)) :] = 9
    value = float(digits @ 10 ** np.arange(count)[::-1]) + rng.random() * (kind < 0.7)
    return (turns_of(value, count) + rng.normal(0, 0.08 * rng.random(), count)).tolist()


def drum_face(
    turns: Sequence[float], red: int, numerals: Numerals, rng: np.random.Generator, mixed: bool
) -> Face:
    """The last `red` drums have other colours: with `mixed`, of the other polarity.

    What is drawn from `rng` does not depend on the turns, so one seed is one counter.
    """
    height, light = numerals.height, rng.random() < 0.45
    wide = (numerals.width + between(rng, 0.14, 0.7)) * height
    pitch = wide + between(rng, 0.07, 0.8) * height
    step = between(rng, 1.08, 1.65) * height * (-1 if rng.random() < _DOWNWARD else 1)
    rows = round(max(between(rng, 1.05, 2.1) * height, 0.85 * abs(step)))
    shape, middle = (rows, round(pitch * len(turns))), rows / 2 + rng.normal(0, 0.04) * height
    dark, pale = rng.uniform(0.03, 0.28), rng.uniform(0.55, 0.95)
    colours = [(dark, pale) if light else (pale, dark)] * (len(turns) - red)
    colours += [_red(rng, dark, pale, light != mixed)] * red
    ink, marks = np.zeros((2, *shape), np.uint8)
    ground, paint, opening = np.zeros((3, shape[1]), np.float32)
    ticks, teeth = rng.random() < 0.45, int(rng.choice([2, 2, 3, 5]))  # Those of a gear, to a step.
    size = (rng.uniform(0.12, 0.8) / teeth, between(rng, 0.09, 0.42))
    tooth = np.full([round(height * side) + 1 for side in size], rng.integers(70, 256), np.uint8)
    sides = [(), (), (-1,), (1,), (-1, 1)][rng.integers(5)]
    clear = (numerals.width / 2 + 0.08 + size[1] / 2) * height
    beside = max(wide / 2 + rng.uniform(-0.05, 0.1) * height, clear)
    scale = (max(1, round(height / between(rng, 10, 24))), round(height * between(rng, 0.14, 0.4)))
    cells = []
    for index, turn in enumerate(turns):
        x = (index + 0.5) * pitch
        own = slice(round(x - pitch / 2), round(x + pitch / 2))
        ground[own], paint[own] = np.multiply(colours[index], rng.uniform(0.88, 1.12))
        opening[round(x - wide / 2) : round(x + wide / 2)] = 1
        for digit in range(round(turn) - 1, round(turn) + 2):
            if abs(y := (digit - turn) * step) < (rows + height) / 2:
                glyph = numerals[str(digit % 10)]
                stamp(ink, glyph, x - glyph.shape[1] / 2, middle + y - height)
        half = numerals[str(round(turn) % 10)].shape[1] / 2
        cells.append(Cell(drum_label(turn), x - half, x + half))
        for side, at in product(sides, range(-teeth, teeth + 2)):
            y = middle + (at - turn * teeth % 1) / teeth * step
            stamp(marks, tooth, x + side * beside - tooth.shape[1] / 2, y)
        for at in range(-6, 7) if ticks and index == len(turns) - 1 else ():
            dash = np.full(scale, 230, np.uint8)
            edge = x + (numerals.width / 2 + 0.06) * height
            stamp(marks, dash, edge, middle + (at / 5 - turn % 0.2) * step)
    shade = ground + (paint - ground) * (np.maximum(ink, marks) * np.float32(1 / 255))
    shade = _in_window(shade, opening, marks, colours[0], height, rng)
    if rng.random() < 0.12:  # A pin, or a comma on the frame. Neither is read as a point.
        centre = (
            round(pitch * rng.integers(len(turns))),
            round(middle + rng.uniform(0.4, 0.7) * height),
        )
        axes = (round(rng.uniform(0.05, 0.1) * height), round(rng.uniform(0.06, 0.18) * height))
        cv2.ellipse(shade, centre, axes, 0, 0, 360, colours[0][1], -1)
    return Face(shade, ink, cells, middle, height, light, 0.6 * (pale - dark), rolls=True)


def _red(rng: np.random.Generator, dark: float, pale: float, light: bool) -> tuple[float, float]:
    """Return the grey of a decimal drum and of its digits. One of the two is red."""
    red = dark + (pale - dark) * rng.uniform(0.1, 0.7)
    low, high = (red, pale) if rng.random() < 0.6 else (dark, red)
    return (low, high) if light else (high, low)


def _in_window(
    shade: np.ndarray,
    opening: np.ndarray,
    marks: np.ndarray,
    colours: tuple[float, float],
    height: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add the drums' roundness, the window's shadow, and what lies between the drums."""
    down = np.linspace(-1, 1, len(shade), dtype=np.float32)[:, None]
    lit = 1 - rng.uniform(0, 0.7) * np.minimum(1, (down - rng.uniform(-0.3, 0.3)) ** 2)
    if rng.random() < 0.35:
        edge = rng.uniform(0.25, 0.8) * len(shade) / 2 / height
        lit *= 1 - rng.uniform(0.2, 0.75) * np.clip(
            (-down * len(shade) / 2 / height - edge) * rng.uniform(4, 20), 0, 1
        )
    shade, kind = shade * lit, rng.random()
    for _ in range(rng.integers(1, 4) * (rng.random() < 0.3)):  # Round things shine along a line.
        streak = np.exp(-(((down - rng.uniform(-0.8, 0.8)) / between(rng, 0.02, 0.25)) ** 2))
        knots = rng.uniform(-1, 1, (1, 2 + int(4 * shade.shape[1] / height))).astype(np.float32)
        shade += streak * cv2.resize(knots, (shade.shape[1], 1)).clip(0) * rng.uniform(0.1, 0.55)
    frame = colours[0] * rng.uniform(0.6, 1.4) if kind < 0.5 else rng.uniform(0.02, 0.95)
    closed = (1 - opening) * (1 - marks * np.float32(rng.random() / 255))
    shade += closed * (frame * (lit if rng.random() < 0.4 else 1) - shade)
    for sign in (1, -1):  # The frame's edges cast a shadow, or catch the light.
        if rng.random() < 0.55:
            reach = sign * max(1, round(height * between(rng, 0.03, 0.14)))
            rim = (opening > np.roll(opening, reach)) * rng.uniform(0.5, 1) * np.float32(1)
            level = rng.uniform(0, 0.15) if rng.random() < 0.7 else rng.uniform(0.3, 0.8)
            shade += rim * (1 - rng.uniform(0, 0.5) * (1 + sign * down)) * (level - shade)
    return shade.astype(np.float32)
