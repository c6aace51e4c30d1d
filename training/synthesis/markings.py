"""What people and forms draw around a number. Each function returns strokes, [N, 2] each."""

import numpy as np

from training.synthesis.styles import spline
from training.synthesis.writing import Character

Strokes = list[np.ndarray]


def _frame(characters: list[Character]) -> tuple[float, float, float, float, float]:
    """Return left, top, right, bottom and height."""
    points = np.vstack([character.points for character in characters])
    top, bottom = np.quantile(points[:, 1], (0.02, 0.98))
    return points[:, 0].min(), top, points[:, 0].max(), bottom, bottom - top


def _across(
    left: float, right: float, y: float, height: float, rng: np.random.Generator
) -> Strokes:
    ends = np.array([left, right]) + rng.uniform(-0.1, 0.45, 2) * (-height, height)
    ys = y + height * (rng.normal(0, 0.025, 3) + rng.normal(0, 0.06) * np.array([-1, 0, 1]))
    return [spline(np.column_stack([np.linspace(ends[0], ends[1], 3), ys]))]


def underline(characters: list[Character], rng: np.random.Generator) -> Strokes:
    left, _, right, bottom, height = _frame(characters)
    levels = bottom + height * (rng.uniform(0, 0.3) + 0.16 * np.arange(1 + (rng.random() < 0.25)))
    return [stroke for y in levels for stroke in _across(left, right, y, height, rng)]


def circle(characters: list[Character], rng: np.random.Generator) -> Strokes:
    left, top, right, bottom, height = _frame(characters)
    angles = rng.uniform(0, 7) + np.linspace(0, rng.uniform(5.9, 7.2), 10)
    radii = np.array([0.56 * (right - left), 0.5 * height]) + rng.uniform(0.2, 0.65, 2) * height
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.normal(1, 0.035, (10, 1))
    middle = np.array([left + right, top + bottom]) / 2 + rng.normal(0, 0.06 * height, 2)
    return [spline(middle + ring * radii)]


def box(characters: list[Character], rng: np.random.Generator) -> Strokes:
    """A frame, or a table's cell, whose sides run on."""
    left, top, right, bottom, height = _frame(characters)
    left, right = (left, right) + rng.uniform(0.12, 1.1, 2) * (-height, height)
    top, bottom = (top, bottom) + rng.uniform(0.02, 0.55, 2) * (-height, height)
    on = 1.5 * height * (rng.random() < 0.5)
    return [np.array([[left - on, y], [right + on, y]]) for y in (top, bottom)] + [
        np.array([[x, top - on], [x, bottom + on]]) for x in (left, right)
    ]


def comb(characters: list[Character], pitch: float, rng: np.random.Generator) -> Strokes:
    """A box for each character, or only ticks between them. Some boxes stay empty."""
    _, top, _, bottom, height = _frame(characters)
    middles = np.array([character.box.centre[0] for character in characters])
    start = np.mean(middles - pitch * np.arange(len(middles))) - pitch / 2
    spare = rng.integers(3, size=2) * (rng.random() < 0.3)
    xs = start + pitch * np.arange(-spare[0], len(middles) + 1 + spare[1])
    top, bottom = (top, bottom) + rng.uniform(0.03, 0.4, 2) * (-height, height)
    kind = rng.random()
    if kind < 0.2:  # Boxes that stand apart.
        corners = np.array([[0.06, 0], [0.94, 0], [0.94, 1], [0.06, 1], [0.06, 0]])
        return [corners * (pitch, bottom - top) + (x, top) for x in xs[:-1]]
    ticks = kind < 0.55
    rise = bottom - rng.uniform(0.25, 0.65) * height if ticks else top
    rules = [np.array([[xs[0], y], [xs[-1], y]]) for y in (bottom, top)[: 2 - ticks]]
    return rules + [np.array([[x, rise], [x, bottom]]) for x in xs]


def strike(characters: list[Character], rng: np.random.Generator) -> Strokes:
    """Lines through a number, a cross or a zigzag."""
    left, top, right, bottom, height = _frame(characters)
    kind, middle = rng.random(), (top + bottom) / 2
    if kind < 0.45:
        levels = middle + height * rng.uniform(-0.3, 0.25, rng.choice([1, 1, 1, 2, 2, 3]))
        reach = (left - 0.15 * height, right + 0.15 * height)
        return [stroke for y in levels for stroke in _across(*reach, y, height, rng)]
    if kind < 0.85:  # One slanting line, mostly rising, or two that cross.
        rise, over = height * rng.uniform(0.15, 0.6), height * rng.uniform(0, 0.3)
        ways = (1, -1) if kind > 0.73 else (1,) if kind > 0.5 else (-1,)
        ends = [
            [[left - over, middle + way * rise], [right + over, middle - way * rise]]
            for way in ways
        ]
        return list(ends + rng.normal(0, 0.08 * height, (len(ways), 2, 2)))
    count = 4 + int((right - left) / height * rng.uniform(2, 7))
    ys = middle + height * rng.uniform(0.2, 0.55, count) * (-1) ** np.arange(count)
    return [np.column_stack([np.linspace(left, right, count), ys])]


def highlight(characters: list[Character], rng: np.random.Generator) -> np.ndarray:
    """The outline of a highlighter's stroke."""
    left, top, right, bottom, height = _frame(characters)
    reach = height * np.array([rng.uniform(0, 0.6), rng.uniform(-0.15, 0.25)])
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    outwards = np.sign(corners - corners.mean(0))
    return corners + outwards * reach + rng.normal(0, 0.06 * height, (4, 2))
