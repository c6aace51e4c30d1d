"""What each cell says, in the light of its row and its column."""

from dataclasses import replace

import numpy as np

from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.marking import doubted
from edge_runtime.recognise.verdict import Candidate, judge_line
from edge_runtime.recognise.weighing import chance, log_odds
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell
from lenet5.documents.tables.entries import Entry, Token
from lenet5.documents.tables.page import Page
from lenet5.documents.tables.rows import Slot

_MOST_FOR, _MOST_AGAINST = 2.0, 6.0  # Log odds that a cell's company gives to its being a number.
_POSSIBLY = 0.1  # The chance of being a number from which a cell gets a guess.


def cells_of(pipeline: Pipeline, page: Page, slots: list[list[Slot]]) -> list[list[Cell]]:
    return [
        [
            _cell(pipeline, slot, page.in_picture(slot.box), prior)
            for slot, prior in zip(row, priors, strict=True)
        ]
        for row, priors in zip(slots, _priors(slots).tolist(), strict=True)
    ]


def _priors(slots: list[list[Slot]]) -> np.ndarray:
    """Among grades a B is no 8, and among headings an O is no 0. Among numbers, a bar is a 1."""
    written = np.array([[bool(slot.entries) for slot in row] for row in slots])
    numbers = np.array(
        [[min((e.is_number for e in slot.entries), default=0) for slot in row] for row in slots]
    )

    def company(axis: int, counted: np.ndarray) -> np.ndarray:
        both = (numbers * counted, (written - numbers) * counted)
        others = [part.sum(axis, keepdims=True) - part + 0.5 for part in both]
        return np.log(others[0] / others[1])

    # Headings say nothing of their columns, nor names of their rows.
    shares = [numbers.sum(a, keepdims=True) / written.sum(a, keepdims=True).clip(1) for a in (0, 1)]
    in_column = company(0, shares[1] > 0.5 * shares[1].max())
    in_row = company(1, shares[0] > 0.5 * shares[0].max())
    worse = np.minimum(in_column, in_row)
    return np.where(worse < 0, 2 * worse, np.maximum(in_column, in_row)).clip(
        -_MOST_AGAINST, _MOST_FOR
    )


def _cell(pipeline: Pipeline, slot: Slot, box: Box, prior: float) -> Cell:
    entries = [entry for entry in slot.entries if _is_writing(entry)]
    if not entries:
        return Cell.empty(box)
    lines = [_line(pipeline, entry, prior) for entry in entries]
    read = [line for line in lines if line]
    if len(entries) > 1 or entries[0].cutting.partial:
        read = [doubted(line) for line in read]
    cell = Cell.of(pipeline.numbers.apply(Reading(read)), box)
    return replace(cell, ink=entries[0].ink) if len(entries) == 1 else cell


def _is_writing(entry: Entry) -> bool:
    return True


def _line(pipeline: Pipeline, entry: Entry, prior: float) -> Line | None:
    chances = [chance(log_odds(t.is_number) + prior) if t.is_number else 0 for t in entry.tokens]
    least = min(1 - pipeline.manifest.confidence.leave_out, max(*chances, _POSSIBLY))
    read, left_out, words = [], [], False
    for token, own in zip(entry.tokens, chances, strict=True):
        if token.tried and own >= least:
            read.append(Candidate(token.tried, own))
        else:
            left_out.append((token.word.box, own))
            words |= _is_letters(token)
    if not read:
        return None
    line = judge_line(read, left_out, pipeline.manifest, pipeline._grammar, pipeline.sure)
    return doubted(line) if line and words else line


def _is_letters(token: Token) -> bool:
    return token.word.rubbish > 0 and token.word.score > 1
