"""Whole pictures, with the place and label of every character in them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from edge_runtime.vision.pictures import resized
from training.synthesis import obstacles, surfaces, texts
from training.synthesis.bank import Bank
from training.synthesis.capture import photograph
from training.synthesis.entries import (
    Entry,
    enter,
    number_entry,
    other_entry,
    random_marking,
    show_through,
)
from training.synthesis.hands import Hand
from training.synthesis.sheet import Scene, Sheet, in_sight
from training.synthesis.writing import paste_scans, write_number

_LIGHT_INK = 0.08  # Share of the scenes.
_OWN_ENTRIES, _MOST_ENTRIES = 12, 45  # Of a page. Those past the first count are repeats.


def clear_page(
    lines: Sequence[str],
    bank: Bank,
    rng: np.random.Generator,
    height: int = 40,
    shape: tuple[int, int] = (480, 640),
) -> Scene:
    """Write numbers neatly in the middle of clean paper, digits `height` pixels high."""
    sheet = Sheet(shape)
    for row, text in enumerate(lines):
        writing = write_number(text, bank, Hand(), rng).scaled(height)
        y = shape[0] / 2 + 2 * height * (row - len(lines) / 2) + height / 2
        sheet.write(writing, (shape[1] - writing.ink.shape[1]) // 2, round(y))
    picture = cv2.addWeighted(sheet.writing, -0.7, sheet.writing, 0, 225)
    return Scene(picture, sheet.words, sheet.writing)


def scan(bank: Bank, rng: np.random.Generator) -> Scene:
    """One scanned digit as data sets hold it: no noise, and often light on dark."""
    writing = paste_scans(1, bank, rng).scaled(rng.uniform(14, 26))
    margin = round(len(writing.ink) * 0.13 * rng.random() ** 0.3)
    side = max(len(writing.ink) - 2 * margin * (rng.random() < 0.3), writing.ink.shape[1])
    sheet = Sheet((side, side))
    sheet.write(writing, (side - writing.ink.shape[1]) // 2, (side - len(writing.ink)) // 2)
    light = rng.random() < 0.6
    return Scene(sheet.writing if light else ~sheet.writing, sheet.words, sheet.writing, light)


def crop(bank: Bank, rng: np.random.Generator, in_cell: bool) -> Scene:
    """One word, in a form's small cell or cut tightly out of a larger picture."""
    height, hand = rng.uniform(11, 25) if in_cell else rng.uniform(20, 52), Hand.random(rng)
    if in_cell:
        hand = replace(hand, pen=max(hand.pen, 0.05))
    if rng.random() < (0.05 if in_cell else 0.15):
        entry = other_entry(bank, rng, hand, height)
    else:
        marking = random_marking(rng).replace("sideways", "") if rng.random() < 0.11 else ""
        entry = number_entry(bank, rng, hand, height, marking, None)
    (tall, wide), room = entry.writing.ink.shape, round(2 * entry.room * height)
    if in_cell:
        rows = int(max(tall + rng.integers(-2, 7), rng.integers(28, 40)))
        shape = (rows, max(wide + int(rng.integers(0, 10)), round(rows * rng.uniform(1.4, 2.2))))
    else:
        rows = max(8, round(tall * rng.uniform(0.88, 1.4)))
        shape = (rows, max(8, wide + round(height * rng.uniform(-0.1, 0.8))))
    sheet, contrast = Sheet((shape[0] + room, shape[1] + room)), rng.uniform(0.15, 0.95)
    x, y = np.rint((np.array(shape[::-1]) - (wide, tall)) * rng.uniform(0, 1, 2) + room / 2)
    if rng.random() < 0.03:  # Cut through.
        x += rng.choice([-1, 1]) * height * rng.uniform(0.3, 1)
    if rng.random() > 0.015:
        enter(sheet, entry, int(x), int(y), contrast, rng)
    shape = sheet.shape
    if rng.random() < (0.75 if in_cell else 0.3):
        sheet.darken(surfaces.borders(shape, rng), contrast * rng.uniform(0.2, 1.2))
    if rng.random() < 0.2:
        sheet.darken(surfaces.specks(shape, rng), contrast * 0.8)
    if not in_cell and rng.random() < 0.55:
        for _ in range(1 + (rng.random() < 0.25)):
            sheet.darken(surfaces.guilloche(shape, rng), contrast * rng.uniform(0.05, 0.35))
    elif rng.random() < 0.15:
        sheet.darken(surfaces.ruling(shape, rng, height), contrast * rng.uniform(0.05, 0.4))
    if rng.random() < 0.15:  # Smudges, and what an eraser left.
        sheet.darken(surfaces.clouds(shape, rng, 6, 6).clip(0.5, 2) - 0.5, contrast * 0.08)
    if rng.random() < 0.03:  # An earlier entry, nearly erased.
        places = rng.integers(-wide // 2, shape[1], (1, 2)) * (1, 0)
        show_through(sheet, entry, places, contrast * rng.uniform(0.1, 0.25), 0.06 * height)
    blur = min(rng.uniform(0.45, 1.2), 0.065 * height) if in_cell else rng.uniform(0.3, 1.3)
    return _seen(sheet, rng, contrast, blur, 0.4 if in_cell else 1, 0.025)


def note(bank: Bank, rng: np.random.Generator, is_thin: bool = False) -> Scene:
    """One number on clean paper, often with something drawn around it, or behind it if it is thin."""
    height, hand, kind = rng.uniform(22, 40), Hand.random(rng), rng.random()
    hand = replace(hand, untidiness=0.6 * hand.untidiness, gap=max(hand.gap, 0.08), joins=0)
    entry = number_entry(bank, rng, hand, height, random_marking(rng) * (kind < 0.7), None)
    if kind > 0.76:
        entry = Entry(write_number(texts.with_sign(rng), bank, hand, rng).scaled(height))
    (tall, wide), margin = entry.writing.ink.shape, round(height * (entry.room + 0.6))
    behind = number_entry(bank, rng, hand, height, "", 4) if is_thin or 0.7 < kind < 0.76 else None
    sheet = Sheet((tall + 2 * margin + round(1.8 * height) * bool(behind), wide + 2 * margin))
    enter(sheet, entry, margin, margin, contrast := rng.uniform(0.4, 0.95), rng)
    if behind:
        place = np.array([[margin // 2, margin + tall + round(0.3 * height)]])
        show_through(sheet, behind, place, contrast * rng.uniform(0.1, 0.33), rng.uniform(0.5, 1.3))
    return _seen(sheet, rng, contrast, rng.uniform(0.3, 0.9), 0.5, 0)


def page(bank: Bank, rng: np.random.Generator, shape: tuple[int, int], height: float) -> Scene:
    """Rows of entries on a tilted sheet, which may lie on a desk. `height` is that of the digits."""
    margin = round(0.14 * max(shape))
    sheet = Sheet((shape[0] + 2 * margin, shape[1] + 2 * margin))
    contrast, hand = rng.uniform(0.2, 0.95), Hand.random(rng)
    on_desk = rng.random() < 0.35
    inset = rng.uniform(-0.15, 0.28, 4) if on_desk else np.full(4, -1)
    sides = margin + np.array([inset[0], inset[1], 1 - inset[2], 1 - inset[3]]) * (shape[::-1] * 2)
    if rng.random() > 0.05:
        view = np.array([0, 0, *shape[::-1]]) + margin + rng.normal(0, 0.3 * height, 4)
        area = (*np.maximum(sides, view)[:2], *np.minimum(sides, view)[2:])
        _fill(sheet, area, bank, rng, hand, height, contrast)
    visible = contrast * min(1, hand.pen * height)  # A fine pen is faint from afar.
    if rng.random() < 0.1:
        entry = number_entry(bank, rng, hand, height * rng.uniform(0.8, 1.2), "", None)
        places = rng.integers(margin // 2, shape[::-1], (rng.integers(1, 5), 2))
        blur = 0.3 + height * rng.uniform(0.015, 0.05)
        show_through(sheet, entry, places, contrast * rng.uniform(0.1, 0.38), blur)
    if rng.random() < 0.35:
        sheet.darken(surfaces.ruling(sheet.shape, rng, height), visible * rng.uniform(0.1, 0.95))
    if rng.random() < 0.35:
        creases = surfaces.creases(sheet.shape, rng)
        sheet.darken(creases - rng.random() * np.roll(creases, 3, (0, 1)), rng.uniform(0.04, 0.35))
    if rng.random() < 0.15:
        sheet.darken(sheet.stroked(surfaces.strays(sheet.shape, rng), hand.pen * height), contrast)
    if rng.random() < 0.2:  # Pencil takes only on the paper's tooth.
        tooth = np.clip(0.8 + 0.25 * surfaces.clouds(sheet.shape, rng, 1.5, 1.5), 0, 1)
        sheet.writing = (sheet.writing * tooth).astype(np.uint8)
    sheet, matrix = _tilted(sheet, shape, rng)
    if on_desk:
        corners = cv2.perspectiveTransform(sides[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(1, 4, 2), matrix)
        paper = cv2.fillPoly(
            np.zeros(shape, np.uint8), [(16 * corners).astype(np.int32)], 255, cv2.LINE_AA, 4
        )
        sheet.cover(1 - paper / np.float32(255), _surroundings(bank, rng, shape))
    blur = 0.3 + min(1.3, 0.045 * height) * rng.random() ** 2
    return _seen(sheet, rng, contrast, blur, visible / contrast, 0.14)


def desk(bank: Bank, rng: np.random.Generator, shape: tuple[int, int]) -> Scene:
    """No writing at all."""
    sheet = Sheet(shape)
    sheet.dark = _surroundings(bank, rng, shape)
    return _seen(sheet, rng, 0.4, rng.uniform(0.3, 1.3), 1, 0)


def _fill(
    sheet: Sheet,
    area: Sequence[float],
    bank: Bank,
    rng: np.random.Generator,
    hand: Hand,
    height: float,
    contrast: float,
) -> None:
    left, top, right, bottom = area
    length = 1 if rng.random() < 0.3 else None  # Many pages hold digits that stand alone.
    others = rng.choice([0, 0.2, 0.5, 1], p=[0.5, 0.25, 0.17, 0.08])
    marked, sparse = rng.choice([0.02, 0.6], p=[0.75, 0.25]), rng.random() < 0.35
    across, down = (rng.uniform(0.9, 2.5), rng.uniform(-0.15, 1)) + sparse * rng.uniform(0, 4, 2)
    if rng.random() < 0.1:  # One column.
        left, across, down = (
            rng.uniform(left, max(left, right - 2 * height)),
            40,
            rng.uniform(0, 0.6),
        )
    second_pen = rng.uniform(0.3, 0.8) if rng.random() < 0.15 else 1
    entries: list[Entry] = []
    y = top + rng.random() * max(0, min((0.7 + down) * height, bottom - top - 1.3 * height))
    while y + 0.9 * height < bottom and len(entries) < _MOST_ENTRIES:
        x, lowest = left + height * rng.uniform(0.1, across if across < 10 else 0.4), y + height
        pressure = rng.choice([1, second_pen])
        while x + 0.5 * height < right and len(entries) < _MOST_ENTRIES:
            own = height * np.exp(rng.normal(0, 0.1))
            if len(entries) >= _OWN_ENTRIES:
                entry = entries[rng.integers(_OWN_ENTRIES)]
            elif rng.random() < others:
                entry = other_entry(bank, rng, hand, own)
            else:
                marking = random_marking(rng) if rng.random() < marked else ""
                fitting = max(1, int((right - x) / (height * (0.7 * hand.width + hand.gap))))
                most = length or (fitting if fitting < 4 and rng.random() < 0.7 else None)
                entry = number_entry(bank, rng, hand, own, marking, most)
            entries.append(entry)
            (tall, wide), room = entry.writing.ink.shape, entry.room * height
            at = y + room + height * rng.normal(0, 0.07)
            ink = cv2.convertScaleAbs(entry.writing.ink, alpha=pressure)
            entry = replace(entry, writing=replace(entry.writing, ink=ink))
            enter(sheet, entry, round(x + room), round(at), contrast, rng)
            is_word = not sheet.words[-1].is_number  # Words stand closer than numbers do.
            gap = (
                rng.uniform(0.5, 1.1) if is_word and across < 10 else across * rng.uniform(0.8, 1.2)
            )
            x, lowest = x + wide + 2 * room + height * gap, max(lowest, y + tall + 2 * room)
        y = lowest + height * down


def _tilted(
    sheet: Sheet, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[Sheet, np.ndarray]:
    """Return the middle of a sheet in perspective, and the matrix that takes it there."""
    angle = float(np.clip(rng.normal(0, 7) * rng.random(), -18, 18))
    turn = np.vstack(
        [cv2.getRotationMatrix2D((0, 0), angle, 1), [*rng.normal(0, 0.1, 2) / max(shape), 1]]
    )
    before, after = np.eye(3), np.eye(3)
    before[:2, 2], after[:2, 2] = -np.array(sheet.shape[::-1]) / 2, np.array(shape[::-1]) / 2
    matrix = after @ turn @ before
    matrix /= matrix[2, 2]
    seen = Sheet(shape, [word.moved(matrix) for word in sheet.words])
    seen.writing = cv2.warpPerspective(sheet.writing, matrix, shape[::-1])
    seen.dark = cv2.warpPerspective(sheet.dark, matrix, shape[::-1], borderMode=cv2.BORDER_REFLECT)
    return seen, matrix


def _surroundings(bank: Bank, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    if not bank.photos or rng.random() < 0.55:
        return surfaces.clutter(shape, rng) * np.float32(rng.uniform(0.4, 1))
    photo = np.rot90(bank.photos[rng.integers(len(bank.photos))], int(rng.integers(4)))
    zoom = min(np.divide(photo.shape, shape)) * rng.uniform(0.25, 1)
    size = np.maximum(np.multiply(shape, zoom).astype(int), 1)
    y, x = rng.integers(photo.shape - size + 1)
    part = resized(np.ascontiguousarray(photo[y : y + size[0], x : x + size[1]]), shape[::-1])
    return 1 - np.clip(part * np.float32(rng.uniform(0.6, 1.6) / 255), 0, 1.1)


def _seen(
    sheet: Sheet,
    rng: np.random.Generator,
    contrast: float,
    blur: float,
    grain: float,
    hidden: float,
) -> Scene:
    """Photograph a sheet. With the chance `hidden`, something comes in the way."""
    numbers, kind, shine = [word for word in sheet.words if word.is_number], rng.random(), None
    if numbers and kind < hidden:
        word = numbers[rng.integers(len(numbers))]
        if kind < 0.35 * hidden:
            shine = obstacles.glare(sheet.shape, word, rng)
        else:
            skin = rng.uniform(0.12, 0.8) + 0.07 * rng.random() * surfaces.clouds(
                sheet.shape, rng, 20, 20
            )
            sheet.cover(obstacles.cover(sheet.shape, word, rng), skin)
    dark = sheet.dark + (1 - sheet.dark) * sheet.writing * np.float32(contrast / 255)
    picture = photograph(dark, rng, blur, contrast * grain, shine)
    sight = np.ones(sheet.shape, np.float32) if sheet.covered is None else 1 - sheet.covered
    if shine is not None:
        sight *= np.clip(2.2 * (1 - shine), 0.2, 1)
    words = [part for word in sheet.words for part in in_sight(word, sight, sheet.covered)]
    light = rng.random() < _LIGHT_INK
    return Scene(~picture if light else picture, words, sheet.writing, light)
