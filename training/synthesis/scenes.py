"""Whole pictures, with the place and label of every character in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.box import Box
from training.synthesis import surfaces, texts
from training.synthesis.bank import Bank
from training.synthesis.capture import photograph
from training.synthesis.writing import (
    Character,
    Hand,
    Writing,
    doodle,
    print_text,
    write_number,
    write_word,
)

_PRINTED = 0.07  # Share of the numbers.


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray  # uint8, dark ink on paper.
    characters: list[Character]


def random_scene(bank: Bank, rng: np.random.Generator) -> Scene:
    kind = rng.random()
    if kind < 0.05:
        return _page(bank, rng)
    if kind < 0.075:
        return Scene(
            photograph(surfaces.clutter((150, 200), rng), rng, rng.uniform(0.4, 1.5), 0.4), []
        )
    if kind < 0.155 and bank.scans:
        label, ink = bank.scans[rng.integers(len(bank.scans))]
        return Scene(255 - ink, [Character(label, Box(*cv2.boundingRect(ink)))])
    return _crop(bank, rng, in_cell=kind < 0.59)


def clear_page(
    lines: Sequence[str],
    bank: Bank,
    rng: np.random.Generator,
    height: int = 40,
    shape: tuple[int, int] = (480, 640),
) -> Scene:
    """Write numbers neatly in the middle of clean paper, digits `height` pixels high."""
    ink, characters = np.zeros(shape, np.uint8), []
    for row, text in enumerate(lines):
        writing = write_number(text, bank, Hand(), rng).scaled(height)
        y = shape[0] / 2 + 2 * height * (row - len(lines) / 2) + height / 2
        characters += _place(ink, writing, (shape[1] - writing.ink.shape[1]) // 2, round(y))
    return Scene(cv2.addWeighted(ink, -0.7, ink, 0, 225), characters)


def _writing(
    bank: Bank, rng: np.random.Generator, rubbish: float, length: int | None = None
) -> Writing:
    font, hand, kind = bank.fonts[rng.integers(len(bank.fonts))], Hand.random(rng), rng.random()
    if rng.random() > rubbish:
        text = texts.number(rng, length)
        return (
            print_text(text, font, True) if kind < _PRINTED else write_number(text, bank, hand, rng)
        )
    if kind < 0.15:
        return doodle(hand, rng)
    if kind < 0.45 and font.han:
        return print_text(
            "".join(font.han[i] for i in rng.integers(len(font.han), size=rng.integers(1, 4))),
            font,
            False,
        )
    text = texts.word(rng)
    return print_text(text, font, False) if kind < 0.4 else write_word(text, bank, hand, rng)


def _place(canvas: np.ndarray, writing: Writing, x: int, y: int) -> list[Character]:
    """Add writing to the canvas. What falls outside is cut off."""
    height, width = writing.ink.shape
    target = Box(x, y, width, height).grown(0, 0, canvas.shape)
    source = writing.ink[target.scaled(1, -x, -y).slices]
    canvas[target.slices] = np.maximum(canvas[target.slices], source)
    return [Character(c.label, c.box.scaled(1, x, y)) for c in writing.characters]


def _over(dark: np.ndarray, layer: np.ndarray, strength: float) -> np.ndarray:
    return (dark + (1 - dark) * layer * min(strength, 0.9)).astype(np.float32)


def _crop(bank: Bank, rng: np.random.Generator, in_cell: bool) -> Scene:
    """One word, in a form's small cell or cut tightly out of a larger picture."""
    height = rng.uniform(11, 25) if in_cell else rng.uniform(20, 52)
    writing = _writing(bank, rng, rubbish=0.08 if in_cell else 0.2).scaled(height)
    tall, wide = writing.ink.shape
    if in_cell:
        rows = int(max(tall + rng.integers(0, 7), rng.integers(28, 40)))
        shape = (rows, max(wide + int(rng.integers(0, 10)), round(rows * rng.uniform(1.4, 2.2))))
    else:
        shape = (
            max(8, round(tall * rng.uniform(0.95, 1.4))),
            wide + round(height * rng.uniform(0, 0.8)),
        )
    ink = np.zeros(shape, np.uint8)
    x, y = (
        round((room - size) * rng.uniform(0.1, 0.95))
        for room, size in zip(shape[::-1], (wide, tall), strict=True)
    )
    characters = [] if rng.random() < 0.015 else _place(ink, writing, x, y)
    contrast = rng.uniform(0.2, 0.95)
    dark = ink * np.float32(contrast / 255)
    if rng.random() < (0.75 if in_cell else 0.25):
        dark = _over(dark, surfaces.borders(shape, rng), contrast * rng.uniform(0.2, 1.1))
    if rng.random() < 0.2:
        dark = _over(dark, surfaces.specks(shape, rng), contrast * 0.8)
    if not in_cell and rng.random() < 0.5:
        dark = _over(dark, surfaces.guilloche(shape, rng), contrast * rng.uniform(0.05, 0.4))
    elif rng.random() < 0.12:
        dark = _over(dark, surfaces.ruling(shape, rng, height), contrast * rng.uniform(0.1, 0.4))
    blur = min(rng.uniform(0.45, 1.15), 0.06 * height) if in_cell else rng.uniform(0.3, 1.1)
    return Scene(photograph(dark, rng, blur, contrast * (0.4 if in_cell else 1)), characters)


def _page(bank: Bank, rng: np.random.Generator) -> Scene:
    """Rows of words on a tilted sheet."""
    height, shape = float(np.exp(rng.uniform(np.log(12), np.log(50)))), (200, 340)
    ink, characters = np.zeros(shape, np.uint8), list[Character]()
    length = 1 if rng.random() < 0.3 else None  # Many pages hold digits that stand alone.
    y = int(rng.integers(8, 40))
    while len(characters) < 36:
        x, bottom = int(rng.integers(8, 50)), y
        while True:
            writing = _writing(bank, rng, 0.22, length).scaled(height * rng.uniform(0.85, 1.15))
            if x + writing.ink.shape[1] > shape[1] - 8 or y + writing.ink.shape[0] > shape[0] - 8:
                break
            characters += _place(ink, writing, x, y)
            x += writing.ink.shape[1] + round(height * rng.uniform(0.9, 2.2))
            bottom = max(bottom, y + writing.ink.shape[0])
        if bottom == y:
            break
        y = bottom + round(height * rng.uniform(0.05, 1.0))
    contrast = rng.uniform(0.25, 0.95)
    dark = ink * np.float32(contrast / 255)
    if rng.random() < 0.25:  # Pencil takes only on the paper's tooth.
        dark *= np.clip(0.8 + 0.3 * surfaces.clouds(shape, rng, 1.5, 1.5), 0, 1)
    if rng.random() < 0.45:
        dark = _over(dark, surfaces.ruling(shape, rng, height), contrast * rng.uniform(0.15, 0.9))
    if rng.random() < 0.35:
        dark = _over(dark, surfaces.creases(shape, rng), contrast * rng.uniform(0.1, 0.45))
    tilt = cv2.getRotationMatrix2D(
        (shape[1] / 2, shape[0] / 2), float(np.clip(rng.normal(0, 6), -15, 15)), 1
    )
    dark = cv2.warpAffine(dark, tilt, shape[::-1])
    moved = [
        Character(c.label, c.box.scaled(1, *(tilt @ (*c.box.centre, 1) - c.box.centre)))
        for c in characters
    ]
    return Scene(photograph(dark, rng, rng.uniform(0.3, min(1.4, 0.05 * height)), contrast), moved)
