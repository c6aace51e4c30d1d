"""Reading the crops. They are pasted on one sheet, so that the finder runs once for all."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from edge_runtime.reader import Pipeline
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.recognise.rejection import may_be_number, number_probabilities
from edge_runtime.vision.box import Box
from edge_runtime.vision.finder import maps_of
from edge_runtime.vision.overlaps import better_of
from edge_runtime.vision.patch import cut_patch
from edge_runtime.vision.pictures import Picture, resized
from edge_runtime.vision.rows import rows_of
from edge_runtime.vision.word_bands import words_in
from edge_runtime.vision.words import CLEAR, Word, word_in
from lenet5.documents.tables.cells.cell_crops import HEIGHT, PAPER, CellCrop

_GAP = (24, 8)  # Pixels between two crops, across and down.
_SEEN = 20  # Pixels: the height at which the finder sees the writing.
_AT_ONCE = 16  # Words that share the reader's allowance of further views.


@dataclass(frozen=True)
class Token:
    """A word, which may be a number."""

    word: Word
    tried: Interpretation | None  # None if it is surely letters.
    is_number: float  # The chance of that.
    box: Box  # On the page.


@dataclass(frozen=True)
class Entry:
    """One line of writing in a cell."""

    crop: CellCrop
    tokens: list[Token]
    ink: np.ndarray | None  # As it was read.

    @property
    def place(self) -> tuple[float, float]:
        return Box.around(token.box for token in self.tokens).centre

    @property
    def is_number(self) -> float:
        total = sum(token.is_number * token.box.width for token in self.tokens)
        return total / sum(token.box.width for token in self.tokens)


def entries_of(pipeline: Pipeline, crops: list[CellCrop]) -> list[Entry]:
    if not crops:
        return []
    sheet, slots = _pasted(crops)
    found = _words(sheet, slots)
    found = [
        [w for w in own if _is_inked(w, c, sheet)] for own, c in zip(found, crops, strict=True)
    ]
    found = [
        own + _overlooked(own, c, slot) for own, c, slot in zip(found, crops, slots, strict=True)
    ]
    scales = [
        math.hypot(*crop.to_page[:, 0]) for crop, own in zip(crops, found, strict=True) for _ in own
    ]
    tried = iter(_tried(pipeline, Picture(sheet), [word for own in found for word in own], scales))
    entries = []
    for crop, slot, words in zip(crops, slots, found, strict=True):
        own = [_token(word, *next(tried), crop, slot) for word in words]
        tall = [mark.scaled(1, *slot[:2]) for mark in crop.tall]
        own = [token for token in own if _is_writing(token, tall)]
        words = [token.word for token in own]
        for line in [[0]] if len(own) == 1 else rows_of(words, [True] * len(own)):
            box = Box.around(own[i].word.box for i in line)
            ink = sheet[box.grown(HEIGHT, 0.45 * HEIGHT, sheet.shape).within(slot).slices]
            entries.append(Entry(crop, [own[i] for i in line], ink))
    return entries


def _pasted(crops: list[CellCrop]) -> tuple[np.ndarray, list[Box]]:
    """Return the sheet, and where each crop lies on it. They stand on shelves, by height."""
    sizes = np.array([crop.grey.shape[::-1] for crop in crops]) + _GAP
    width = max(int(sizes[:, 0].max()), round(math.sqrt(sizes.prod(1).sum())))
    slots, x, y, bottom = {}, width, 0, 0
    for index in (-sizes[:, 1]).argsort(kind="stable").tolist():
        across, down = sizes[index].tolist()
        if x + across > width:
            x, y, bottom = 0, bottom, bottom + down
        slots[index] = Box(x + _GAP[0], y + _GAP[1], across - _GAP[0], down - _GAP[1])
        x += across
    sheet = np.full((bottom + _GAP[1], width + _GAP[0]), PAPER, np.uint8)
    for index, slot in slots.items():
        sheet[slot.slices] = crops[index].grey
    return sheet, [slots[index] for index in range(len(crops))]


def _words(sheet: np.ndarray, slots: list[Box]) -> list[list[Word]]:
    whole = Box(0, 0, *sheet.shape[::-1])
    size = (round(whole.width * _SEEN / HEIGHT), round(whole.height * _SEEN / HEIGHT))
    found: list[list[Word]] = [[] for _ in slots]
    left, top, width, height = np.array(slots).T
    if words := better_of([], words_in(maps_of(resized(sheet, size)), whole, size)):
        x, y = np.array([word.box.centre for word in words]).T[..., None]
        holds = (left < x) & (x < left + width) & (top < y) & (y < top + height)
        for word, slot in np.argwhere(holds).tolist():
            found[slot].append(words[word])
    return found


def _is_inked(word: Word, crop: CellCrop, sheet: np.ndarray) -> bool:
    """The finder judges by local contrast, so it also finds words in what a rule left behind."""
    darkest = PAPER - int(sheet[word.box.grown(2, 0, sheet.shape).slices].min())
    return darkest > 0.6 * crop.darkness and (word.score > CLEAR or not crop.faint)


def _overlooked(words: list[Word], crop: CellCrop, slot: Box) -> list[Word]:
    """The finder takes some bare 1s for rules. Here the rules are gone, so such ink is writing."""
    boxes: list[Box] = []
    for box in sorted(mark.scaled(1, *slot[:2]) for mark in crop.tall):
        if box.height < HEIGHT / 2 or any(_covers(word, box) for word in words):
            continue
        joins = [
            b for b in boxes if box.x - b.right < HEIGHT / 2 and b.y < box.centre[1] < b.bottom
        ]
        boxes = [b for b in boxes if b not in joins] + [Box.around([box, *joins])]
    return [replace(word_in(box), height=min(box.height, 1.5 * HEIGHT)) for box in boxes]


def _covers(word: Word, mark: Box) -> bool:
    box, (x, y) = word.box, mark.centre
    return (
        box.x - word.reach[0] < x < box.right + word.reach[1]
        and abs(y - box.centre[1]) < 0.7 * word.height
    )


def _tried(
    pipeline: Pipeline, sheet: Picture, words: list[Word], scales: list[float]
) -> list[tuple[Interpretation | None, float]]:
    """Return each word's interpretation, and the chance that it is a number."""
    manifest, interpret = pipeline.manifest, pipeline.handwriting.interpret
    worth = [at for at, word in enumerate(words) if may_be_number(word, manifest)]
    patches = [cut_patch(sheet, replace(words[at], light=False)) for at in worth]
    # A crop's edge is a step in the paper's level, but covers nothing.
    patches = [patch._replace(covered=False) for patch in patches]
    turns = math.ceil(len(patches) / _AT_ONCE)
    ends = [len(patches) * turn // turns for turn in range(1, turns + 1)]
    tried = [one for start, end in pairwise([0, *ends]) for one in interpret(patches[start:end])]
    chances = number_probabilities(tried, manifest, [scales[at] for at in worth])
    found = {at: (one, chance) for at, one, chance in zip(worth, tried, chances, strict=True)}
    return [found.get(at, (None, 0.0)) for at in range(len(words))]


def _token(
    word: Word, tried: Interpretation | None, chance: float, crop: CellCrop, slot: Box
) -> Token:
    (a, b, left), (c, d, top) = crop.to_page.tolist()
    x, y = word.box.centre[0] - slot.x, word.box.centre[1] - slot.y
    x, y, step = left + a * x + b * y, top + c * x + d * y, math.hypot(a, c)
    across, down = a * word.box.width / 2, step * word.height / 2
    return Token(word, tried, chance, Box.between(x - across, y - down, x + across, y + down))


def _is_writing(token: Token, tall: list[Box]) -> bool:
    """A smudge is no number, is no clear word, and has no dark stroke."""
    is_clear = token.word.score > CLEAR and token.word.height > HEIGHT / 3
    return token.is_number > 0.5 or is_clear or any(_covers(token.word, mark) for mark in tall)
