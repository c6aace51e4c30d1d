"""The numbers of a column are mostly written alike. That settles close calls, and casts doubt."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from string import digits

from edge_runtime.model.manifest import UNSURE
from lenet5.documents.cell import Cell

# For the signs and decimals, and for the length of the whole part: the count that a layout starts
# with. The smaller it is, the more a column's other cells weigh.
_STARTS = (1.0, 2.0)
_SELDOM = 0.15  # Factor on a dash or a colon between digits, unless the column has them too.
_DASHES = ("-", ":")
_TWO_PARTS = re.compile(r"(-?\d+)[-:](\d+)")
_RAISED = 0.5  # How often those are then a raised point.
_TRUST = 0.7  # A power. Cells are less alike than their counts make them.
_ENOUGH = 3  # Other cells, from which one can stand out.
_STILL_SURE = 0.8  # Of the threshold: what a sure text must keep when its column is weighed in.


def _layout(text: str) -> tuple[str, int]:
    """Return what follows the whole part, with 9 for each digit, and that part's length."""
    tail = (body := text.removeprefix("-")).lstrip(digits)
    return re.sub(r"\d", "9", tail), len(body) - len(tail)


def settled(column: list[Cell], sure: float) -> list[Cell]:
    """A cell may get another guess or lose its sureness. None becomes sure by its neighbours."""
    layouts = {at: _layout(cell.rivals[0][0]) for at, cell in enumerate(column) if cell.rivals}
    tails = Counter(tail for tail, _ in layouts.values())
    lengths = Counter(length for _, length in layouts.values())
    cells = list(column)
    for at, (tail, length) in layouts.items():
        cells[at] = _settled(
            cells[at], [tails - Counter([tail]), lengths - Counter([length])], sure
        )
    return cells


def _settled(cell: Cell, counts: list[Counter], sure: float) -> Cell:
    def weight(text: str) -> float:
        tail, length = _layout(text)
        usual = (counts[0][tail] + _STARTS[0]) * (counts[1][length] + _STARTS[1])
        return usual**_TRUST * (_SELDOM if _is_odd(tail, counts[0]) else 1)

    weighed = defaultdict[str, float](float)
    for text, share in cell.rivals:
        weighed[text] += share * weight(text)
        if _is_odd(_layout(text)[0], counts[0]) and (parts := _TWO_PARTS.fullmatch(text)):
            pointed = ".".join(parts.groups())
            weighed[pointed] += _RAISED * share * weight(pointed)
    scale = sum(share for _, share in cell.rivals) / max(sum(weighed.values()), 1e-12)
    rivals = sorted(((t, w * scale) for t, w in weighed.items()), key=lambda rival: -rival[1])
    best, share = rivals[0]
    if best != cell.rivals[0][0]:
        confidence = min(share, cell.confidence, sure / 2)
        return replace(
            cell,
            text=UNSURE * len(best),
            best=best,
            confidence=confidence,
            number=None,
            rivals=tuple(rivals),
        )
    if cell.sure and (share < _STILL_SURE * sure or _stands_out(best, counts)):
        confidence = min(share, sure / 2)
        return replace(cell, text=UNSURE * len(best), confidence=confidence, number=None)
    return cell


def _is_odd(tail: str, tails: Counter) -> bool:
    """Whether it has a dash or a colon between digits, and its column is not one of such."""
    alike = sum(count for other, count in tails.items() if other[:1] == tail[:1])
    return tail[:1] in _DASHES and 4 * alike < tails.total()


def _stands_out(text: str, counts: list[Counter]) -> bool:
    """Whether it has an odd dash or colon, or lacks the usual point and is the longer for it."""
    (tail, length), (tails, lengths) = _layout(text), counts
    if tails.total() < _ENOUGH or 4 * tails[tail] > tails.total():
        return False
    ((usual, _),), ((whole, _),) = tails.most_common(1), lengths.most_common(1)
    lost = not tail and usual.startswith(".") and length >= whole + len(usual) - 1
    return lost or _is_odd(tail, tails)
