"""What each cell says, in the light of its row and its column."""

from itertools import pairwise

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, logit, sigmoid
from edge_runtime.reader import Pipeline
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell, nbest_of_cell
from lenet5.documents.tables.entries import Entry, Token
from lenet5.documents.tables.format_prior import by_column
from lenet5.documents.tables.page import Page
from lenet5.documents.tables.rows import Slot

# The logit that a row or a column is one of words: at first, and for each other cell in it that
# looks like letters, or does not. Seven in ten of lone capitals do, and one in ten of numbers.
_AT_FIRST, _LIKE_LETTERS, _LIKE_DIGITS = -1.5, 1.95, -1.1
_LETTER_LOGIT = -1.5  # LeNet-5's logit of rubbish, from which a word looks like letters.
# Logits of being a number: among numbers, and among words for a short and a long one.
_AMONG_NUMBERS, _SHORT_AMONG_WORDS, _LONG_AMONG_WORDS = 2.0, -14.0, -4.0
_JOINED = 0.4  # Heights between two digits of one number.
_POSSIBLY = 0.05  # The chance of being a number from which a cell gets a guess.


def cells_of(pipeline: Pipeline, page: Page, slots: list[list[Slot]]) -> list[list[Cell]]:
    rows = [
        [
            _nbest(pipeline, slot.entries, page.in_picture(slot.box), wordy, runs_over)
            for slot, wordy, runs_over in zip(row, wordy_row, _running_over(row), strict=True)
        ]
        for row, wordy_row in zip(slots, _among_words(slots).tolist(), strict=True)
    ]
    columns = [by_column(column) for column in zip(*rows, strict=True)]
    return [
        [
            Cell.of(pipeline.decided(nbest), nbest.box, _ink_of(slot))
            for nbest, slot in zip(row, own_slots, strict=True)
        ]
        for row, own_slots in zip(zip(*columns, strict=True), slots, strict=True)
    ]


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
    """Return each cell's chance of lying in a column or a row of words.

    Among grades a B is no 8, and among headings an O is no 0.
    """
    votes = np.array([[_vote(slot.entries) for slot in row] for row in slots])

    def logits(axis: int, counted: np.ndarray) -> np.ndarray:
        return _AT_FIRST + (votes * counted).sum(axis, keepdims=True) - votes * counted

    # Headings say nothing of their columns, nor names of their rows.
    rows, columns = (votes.sum(axis, keepdims=True) <= 0 for axis in (1, 0))
    heading = (np.arange(len(slots)) == 0)[:, None] & ~rows
    both = np.maximum(logits(0, ~heading), logits(1, columns))
    return 1 / (1 + np.exp(-both.clip(-20, 20)))


def _vote(entries: list[Entry]) -> float:
    if not entries:
        return 0
    main = max(
        (token for entry in entries for token in entry.tokens), key=lambda t: t.word.box.width
    )
    if main.tried and main.tried.text == "1" and main.is_number > _POSSIBLY:
        return 0  # A bar looks like everything.
    is_clear = main.tried and main.tried.rubbish < _LETTER_LOGIT and main.is_number > 0.5
    return _LIKE_DIGITS if is_clear else _LIKE_LETTERS


def _nbest(
    pipeline: Pipeline, entries: list[Entry], box: Box, wordy: float, runs_over: bool
) -> NBest:
    rows = [_row(pipeline, entry, wordy) for entry in entries]
    nbest = nbest_of_cell([row for row in rows if row], box, inked=bool(entries))
    if entries:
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
