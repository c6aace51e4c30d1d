"""One character's centre line, at its place between the top of the digits, 0, and their foot, 1."""

import numpy as np

from training.synthesis.bank import Bank
from training.synthesis.hands import Hand
from training.synthesis.shapes import along
from training.synthesis.signs import SIGN_STYLES
from training.synthesis.styles import spline, styled

MARKS = ".,-=:'"


def mark(character: str, rng: np.random.Generator) -> np.ndarray:
    u = rng.random(5)
    if character == ".":
        y = 1.03 - 0.2 * u[0] - 0.45 * u[4] ** 0.5 * (u[1] < 0.35)  # Some are raised.
        return along(np.array([[0, y], [0.03 + 0.12 * u[2] ** 2, y + 0.16 * (u[3] - 0.5)]]))
    if character == ":":
        dot = along(np.array([[0, 0], [0.02 + 0.05 * u[2], 0.1 * (u[3] - 0.3)]]))
        upper, lower = (0.1 * (u[4] - 0.3), 0.2 + 0.25 * u[0]), (0, 0.72 + 0.25 * u[1])
        return np.vstack([dot + upper, dot + lower])
    if character in ",'":
        y, length = 0.55 + 0.4 * u[0] ** 0.7, 0.22 + 0.55 * u[1]
        if character == "'":
            y, length = 0.2 * u[0] - 0.22, 0.18 + 0.2 * u[1]
        knots = [[0, y], [0.08 * (u[2] - 0.6), y + length / 2], [-0.6 * length * u[3], y + length]]
        return along(spline(np.array(knots), 3))
    y, length = 0.4 + 0.3 * u[0], 0.3 + 0.7 * u[1] ** 2
    dash = along(np.array([[0, y], [length, y + 0.3 * length * (u[2] - 0.6)]]))
    return dash if character == "-" else np.vstack([dash - (0, 0.1), dash + np.array([0, 0.16])])


def sign(character: str, alphabet: dict[str, np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A sign or a unit's letter, in one of our styles or as a font has it."""
    from_font = character in alphabet and character not in "/()°<>" and rng.random() < 0.4
    if from_font or character not in SIGN_STYLES:
        return letter(character, alphabet, 0.07, rng)
    (top, bottom), styles = SIGN_STYLES[character]
    top, bottom = (top, bottom) + rng.normal(0, 0.06, 2) * (bottom - top)
    scale = np.array([np.exp(rng.normal(0.2 * (character == "m"), 0.15)), 1]) * (bottom - top) / 9
    strokes = styled(styles[rng.integers(len(styles))], rng)
    return np.vstack([along(stroke * scale) for stroke in strokes]) + np.array([0, top])


def letter(
    character: str, alphabet: dict[str, np.ndarray], wobble: float, rng: np.random.Generator
) -> np.ndarray:
    shape = alphabet.get(character, alphabet["x"])
    return (shape - (0, 1)) @ (np.eye(2) + rng.normal(0, wobble, (2, 2))) + (0, 1)


def digit(text: str, at: int, bank: Bank, hand: Hand, rng: np.random.Generator) -> np.ndarray:
    label, noise = text[at], rng.standard_normal(8) * hand.untidiness
    lost = hand.dwindling * (min(at, 3) / 3 - 0.5)
    size = np.exp(0.09 * noise[0] - lost)
    middle = 0.5 + 0.055 * noise[1] + 0.3 * lost
    wide = hand.width * np.exp(0.12 * noise[2]) * (hand.zero_width if label == "0" else 1)
    if label == "0" and at and hand.zeros < 1:
        size, wide = size * hand.zeros, wide * 1.2
        middle += (1 - hand.zeros) * 0.5 * np.sin(1000 * hand.zeros)  # High or low, for all alike.
    elif not at and len(text) > 2 and rng.random() < 0.15 * hand.untidiness:  # A flourish to start.
        size *= 1.25
    elif label in "34579" and rng.random() < 0.1 * hand.untidiness:
        size, middle = size * 1.25, middle + 0.13
    shape = _bare_one(rng) if label == "1" and hand.bare_ones else bank.digit(label, rng)
    x, y = (shape - shape.max(0) / 2).T
    if at and label == "0" and rng.random() < 0.08 * hand.untidiness:  # Left open in haste.
        closed = np.cos(np.arctan2(y, x) - rng.uniform(-1.8, 0)) < rng.uniform(0.55, 0.9)
        x, y = x[closed], y[closed]
    waist = np.cos(np.pi * y)  # It moves, and the top grows wider or narrower than the bottom.
    x, y = x * (1 + 0.3 * noise[5] * y) + 0.03 * noise[6] * waist, y + 0.05 * noise[7] * waist
    if label in "4679":
        y = y + 2 * hand.tails * rng.random() * (y.clip(None, 0) if label == "6" else y.clip(0))
    matrix = np.array([[wide, 0.07 * noise[3]], [0.08 * noise[4], 1]]) * size
    return np.column_stack([x, y]) @ matrix + (0, middle)


def fraction(bank: Bank, hand: Hand, rng: np.random.Generator) -> np.ndarray:
    """Two small digits, over and under a bar or beside a slash."""
    text, size = (
        str(rng.choice(["12", "12", "14", "34", "13", "23", "18"])),
        rng.uniform(0.42, 0.62),
    )
    upper, lower = (size * digit(text, at, bank, hand, rng) for at in (0, 1))
    if rng.random() < 0.65:
        half, apart = size * rng.uniform(0.35, 0.6), rng.uniform(0.06, 0.16)
        bar = np.array([[-half, 0.5], [half, 0.5 + rng.normal(0, 0.04)]])
        offsets = np.array([[0, 0.5 - apart - size], [0, 0.5 + apart]])
    else:
        half = rng.uniform(0.2, 0.35)
        bar = np.array([[half, -0.05], [-half, 1.1]])
        offsets = np.array([[-half - 0.05, -0.05], [half + 0.05, 1.1 - size]])
    return np.vstack([upper + offsets[0], along(bar), lower + offsets[1]])


def _bare_one(rng: np.random.Generator) -> np.ndarray:
    lean, bow = rng.normal(0.06, 0.09), rng.normal(0, 0.022)
    shape = along(spline(np.array([[lean, 0], [lean / 2 + bow, 0.5], [0, 1]]), 4))
    return shape - shape.min(0)
