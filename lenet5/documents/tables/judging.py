"""What each cell says, in the light of its row and its column."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from edge_runtime.model.manifest import UNSURE
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.marking import doubted
from edge_runtime.recognise.verdict import Candidate, judge_line
from edge_runtime.recognise.weighing import chance, log_odds
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell
from lenet5.documents.tables.entries import Entry, Token
from lenet5.documents.tables.layouts import settled
from lenet5.documents.tables.page import Page
from lenet5.documents.tables.rows import Slot

# Log odds that a row or a column is one of words: at first, and for each other cell in it that
# looks like letters, or does not. Seven in ten of lone capitals do, and one in ten of numbers.
_AT_FIRST, _LIKE_LETTERS, _LIKE_DIGITS = -1.5, 1.95, -1.1
_LETTER_ODDS = -1.5  # LeNet-5's log odds of rubbish, from which a word looks like letters.
# Log odds of being a number: among numbers, and among words for a short and a long one.
_AMONG_NUMBERS, _SHORT_AMONG_WORDS, _LONG_AMONG_WORDS = 2.0, -14.0, -4.0
_JOINED = 0.4  # Heights between two digits of one number.
_POSSIBLY = 0.05  # The chance of being a number from which a cell gets a guess.


def cells_of(pipeline: Pipeline, page: Page, slots: list[list[Slot]]) -> list[list[Cell]]:
    rows = [
        [
            _cell(pipeline, slot.entries, page.in_picture(slot.box), wordy, runs_over)
            for slot, wordy, runs_over in zip(row, chances, _running_over(row), strict=True)
        ]
        for row, chances in zip(slots, _among_words(slots).tolist(), strict=True)
    ]
    columns = [settled(list(column), pipeline.sure) for column in zip(*rows, strict=True)]
    return [list(row) for row in zip(*columns, strict=True)]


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

    def odds(axis: int, counted: np.ndarray) -> np.ndarray:
        return _AT_FIRST + (votes * counted).sum(axis, keepdims=True) - votes * counted

    # Headings say nothing of their columns, nor names of their rows.
    rows, columns = (votes.sum(axis, keepdims=True) <= 0 for axis in (1, 0))
    heading = (np.arange(len(slots)) == 0)[:, None] & ~rows
    both = np.maximum(odds(0, ~heading), odds(1, columns))
    return 1 / (1 + np.exp(-both.clip(-20, 20)))


def _vote(entries: list[Entry]) -> float:
    if not entries:
        return 0
    main = max(
        (token for entry in entries for token in entry.tokens), key=lambda t: t.word.box.width
    )
    if main.tried and main.tried.text == "1" and main.is_number > _POSSIBLY:
        return 0  # A bar looks like everything.
    is_clear = main.tried and main.tried.odds < _LETTER_ODDS and main.is_number > 0.5
    return _LIKE_DIGITS if is_clear else _LIKE_LETTERS


def _cell(
    pipeline: Pipeline, entries: list[Entry], box: Box, wordy: float, runs_over: bool
) -> Cell:
    if not entries:
        return Cell.empty(box)
    judged = [_line(pipeline, entry, wordy) for entry in entries]
    lines, words = [line for line, _ in judged if line], any(words for _, words in judged)
    if words or runs_over or len(entries) > 1 or entries[0].cutting.partial:
        lines = [doubted(line) for line in lines]
    cell = Cell.of(pipeline.numbers.apply(Reading(lines)), box)
    ink = entries[0].ink if len(entries) == 1 else None
    return replace(cell, text=UNSURE if words else cell.text, ink=ink)


def _line(pipeline: Pipeline, entry: Entry, wordy: float) -> tuple[Line | None, bool]:
    """Also return whether the entry holds words."""

    def weighed(token: Token, wordy: float) -> float:
        if not token.tried or not token.is_number:
            return 0.0
        against = _SHORT_AMONG_WORDS if len(token.tried.text) <= 2 else _LONG_AMONG_WORDS
        odds = log_odds(token.is_number)
        return (1 - wordy) * chance(odds + _AMONG_NUMBERS) + wordy * chance(odds + against)

    hopes = [weighed(token, 0) for token in entry.tokens]
    least = min(1 - pipeline.manifest.confidence.leave_out, max(*hopes, _POSSIBLY))
    read, left_out, letters = [], [], False
    for token, hope in zip(entry.tokens, hopes, strict=True):
        if token.tried and hope >= least:
            read.append(Candidate(token.tried, weighed(token, wordy)))
        else:
            left_out.append((token.word.box, hope))
            letters |= token.word.rubbish > 0 and token.word.score > 1
    if not read or entry.is_number < max(0.5 * wordy, 0.3 * letters):
        return None, True
    line = judge_line(read, left_out, pipeline.manifest, pipeline.grammar, pipeline.sure)
    return line, letters or max(candidate.is_number for candidate in read) < 0.5
