"""What each cell says, in the light of its row and its column."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, logit, sigmoid
from edge_runtime.decide.priors import by_range
from edge_runtime.reader import Pipeline
from edge_runtime.vision.box import Box
from edge_runtime.vision.words import CLEAR
from lenet5.documents.cell import Cell, nbest_of_cell
from lenet5.documents.tables.cells.entries import Entry, Token
from lenet5.documents.tables.cells.format_prior import by_column
from lenet5.documents.tables.cells.rows import Slot
from lenet5.documents.tables.grids.rules import Rule
from lenet5.documents.tables.page import Page

# The logit that a row or a column is one of words: at first, and for each other cell in it that
# looks like letters, or does not. Seven in ten of lone capitals do, and one in ten of numbers.
_AT_FIRST, _LIKE_LETTERS, _LIKE_DIGITS = -1.5, 1.95, -1.1
_LETTER_LOGIT = -1.5  # LeNet-5's logit of rubbish, from which a word looks like letters.
# Logits of being a number: among numbers, and among words for a short and a long one.
_AMONG_NUMBERS, _SHORT_AMONG_WORDS, _LONG_AMONG_WORDS = 2.0, -14.0, -4.0
_SURELY_WORDS = 0.9  # From this probability on, a cell is passed over.
_BARS = re.compile("[1/]{1,2}")
_JOINED = 0.4  # Heights between two digits of one number.
_POSSIBLY = 0.05  # The probability of being a number from which a cell gets a guess.


class ColumnReaders(NamedTuple):
    usual: Pipeline
    own: Mapping[int, Pipeline | None]  # By column, from 0. None stands for a column of words.


class Flaws(NamedTuple):
    """What puts a table's cells in doubt, however clear their digits are."""

    strikes: list[Rule]
    folds: list[Rule]
    cut: list[int]  # Columns.


def cells_of(
    readers: ColumnReaders, page: Page, slots: list[list[Slot]], flaws: Flaws
) -> list[list[Cell]]:
    named = readers.own if max(readers.own, default=0) < len(slots[0]) else {}
    by_column_words, by_row_words = _among_words(slots)
    by_column_words[:, list(named)] = 0
    # A later row of words may be one that is struck out, or says "ditto". So it stays a doubt.
    may_pass = np.maximum(by_column_words, by_row_words * (np.arange(len(slots)) == 0)[:, None])
    wordy, over = np.maximum(by_column_words, by_row_words), [*map(_running_over, slots)]
    columns = []
    for x, column in enumerate(zip(*slots, strict=True)):
        if (pipeline := named.get(x, readers.usual)) is None:
            columns.append([_words(Cell.empty(page.in_picture(s.box)), s, page) for s in column])
            continue
        nbests = [
            _with_flaws(
                _nbest(pipeline, slot.entries, page.in_picture(slot.box), wordy[y, x], over[y][x]),
                slot,
                flaws,
            ).doubting(Doubt.CUT, x not in flaws.cut or _ends_in_sight(slot, is_first=not x))
            for y, slot in enumerate(column)
        ]
        cells = []
        for y, (slot, nbest) in enumerate(zip(column, by_column(nbests), strict=True)):
            cell = Cell.of(pipeline.decided(nbest), nbest.box, _ink_of(slot))
            is_passed = may_pass[y, x] > _SURELY_WORDS and not (cell.sure or x in flaws.cut)
            cells.append(_words(cell, slot, page) if is_passed and not _is_number(slot) else cell)
        columns.append(cells)
    return [list(row) for row in zip(*columns, strict=True)]


def _words(cell: Cell, slot: Slot, page: Page) -> Cell:
    """Pass a cell over, and keep its ink to be shown."""
    box = slot.box.within(Box(0, 0, *page.ink.shape[::-1]))
    return replace(cell, words=True, ink=~page.ink[box.slices] if slot.entries else None)


def _is_number(slot: Slot) -> bool:
    """Among words, a clear number of several digits is still worth a look."""
    tokens = [token for entry in slot.entries for token in entry.tokens]
    digits = sum(len(token.tried.text) for token in tokens if token.tried)
    return _vote(slot.entries) == _LIKE_DIGITS and digits > 1 and len(tokens) == 1


def _ends_in_sight(slot: Slot, is_first: bool) -> bool:
    """Whether clear paper lies between its writing and the picture's edge."""
    boxes = [token.box for entry in slot.entries for token in entry.tokens]
    room = (box.x - slot.box.x if is_first else slot.box.right - box.right for box in boxes)
    return min(room, default=0) > max((box.height for box in boxes), default=0)


def _with_flaws(nbest: NBest, slot: Slot, flaws: Flaws) -> NBest:
    if not slot.entries:
        return nbest
    ink = Box.around(token.box for entry in slot.entries for token in entry.tokens)
    x, y = ink.centre
    is_struck = any(slot.box.y < line.aside(x) < slot.box.bottom for line in flaws.strikes)
    # A fold may hide a 1 at either end of the number.
    is_folded = any(abs(line.aside(y) - x) < (ink.width + ink.height) / 2 for line in flaws.folds)
    return nbest.doubting(Doubt.INK, not is_struck).doubting(Doubt.COVERED, not is_folded)


def _ink_of(slot: Slot) -> np.ndarray | None:
    return slot.entries[0].ink if len(slot.entries) == 1 else None


def _running_over(row: list[Slot]) -> list[bool]:
    """Which cells may share one number with a neighbour, because it was written across the rule."""
    doubtful = [False] * len(row)
    for at, (left, right) in enumerate(pairwise(row)):
        if not left.entries or not right.entries:
            continue
        end, start = left.entries[0].tokens[-1], right.entries[0].tokens[0]
        height = max(end.box.height, start.box.height)
        room = max(end.box.x - left.box.x, right.box.right - start.box.right)
        is_near = start.box.x - end.box.right < _JOINED * height
        if is_near and room > height and min(end.is_number, start.is_number) > _POSSIBLY:
            doubtful[at : at + 2] = True, True
    return doubtful


def _among_words(slots: list[list[Slot]]) -> np.ndarray:
    """Return each cell's probabilities of lying in a column of words, and in such a row.

    Among grades a B is no 8, and among headings an O is no 0.
    """
    votes = np.array([[_vote(slot.entries) for slot in row] for row in slots])
    # A cell's own vote counts only for a number of several digits, which no grade looks like.
    own = _LIKE_DIGITS * np.array([[_is_number(slot) for slot in row] for row in slots])

    def logits(axis: int, counted: np.ndarray) -> np.ndarray:
        return _AT_FIRST + own + (votes * counted).sum(axis, keepdims=True) - votes * counted

    # Headings say nothing of their columns, nor names of their rows.
    rows, columns = (votes.sum(axis, keepdims=True) <= 0 for axis in (1, 0))
    heading = (np.arange(len(slots)) == 0)[:, None] & ~rows
    both = np.array([logits(0, ~heading), logits(1, columns)])
    return 1 / (1 + np.exp(-both.clip(-20, 20)))


def _vote(entries: list[Entry]) -> float:
    if not entries:
        return 0
    main = max(
        (token for entry in entries for token in entry.tokens), key=lambda t: t.word.box.width
    )
    if main.tried and _BARS.fullmatch(main.tried.text) and main.word.rubbish < CLEAR:
        return 0  # A bar looks like everything, and two are a ditto mark.
    is_clear = main.tried and main.tried.rubbish < _LETTER_LOGIT and main.is_number > 0.5
    return _LIKE_DIGITS if is_clear else _LIKE_LETTERS


def _nbest(
    pipeline: Pipeline, entries: list[Entry], box: Box, wordy: float, runs_over: bool
) -> NBest:
    rows = [_row(pipeline, entry, wordy) for entry in entries]
    nbest = by_range(pipeline.numbers, nbest_of_cell([r for r in rows if r], box, bool(entries)))
    if entries:
        nbest = nbest.doubting(Doubt.RANGE, not nbest.best or pipeline.numbers.allows(nbest.best))
        nbest = nbest.doubting(Doubt.WORDS, all(rows)).doubting(Doubt.INK, len(entries) == 1)
        nbest = nbest.doubting(Doubt.CUT, not (runs_over or entries[0].crop.partial))
    return nbest


def _row(pipeline: Pipeline, entry: Entry, wordy: float) -> NBest | None:
    """Return nothing for an entry that holds only words."""

    def weighed(token: Token, wordy: float) -> float:
        if not token.tried or not token.is_number:
            return 0.0
        against = _SHORT_AMONG_WORDS if len(token.tried.text) <= 2 else _LONG_AMONG_WORDS
        own = logit(token.is_number)
        return (1 - wordy) * sigmoid(own + _AMONG_NUMBERS) + wordy * sigmoid(own + against)

    hopes = [weighed(token, 0) for token in entry.tokens]
    least = min(1 - pipeline.manifest.confidence.leave_out, max(*hopes, _POSSIBLY))
    read, left_out, letters = [], [], False
    for token, hope in zip(entry.tokens, hopes, strict=True):
        if token.tried and hope >= least:
            read.append((token.tried, weighed(token, wordy)))
        else:
            left_out.append((token.word.box, hope))
            letters |= token.word.rubbish > 0 and token.word.score > 1
    if not read or entry.is_number < max(0.5 * wordy, 0.3 * letters):
        return None
    nbest = pipeline.rescored(pipeline.handwriting.row_nbest(read, left_out))
    is_number = not letters and max(probability for _, probability in read) >= 0.5
    return nbest.doubting(Doubt.WORDS, is_number) if nbest.best else None
