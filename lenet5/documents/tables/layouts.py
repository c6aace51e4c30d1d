"""The numbers of a column are mostly written alike. That settles close calls, and casts doubt."""

import re
from collections import Counter
from dataclasses import replace

from edge_runtime.model.manifest import UNSURE
from lenet5.documents.cell import Cell

# For the signs and decimals, and for the length of the whole part: the count that a layout starts
# with. The smaller it is, the more a column's other cells weigh.
_STARTS = (1.0, 2.0)
_SELDOM = 0.15  # Factor on a dash or a colon between digits, unless the column has them too.
_DASHES = ("-", ":")
_ENOUGH = 3  # Other cells, from which one can stand out.
_STILL_SURE = 0.8  # Of the threshold: what a sure text must keep when its column is weighed in.


def _layout(text: str) -> tuple[str, int]:
    whole = re.match(r"-?\d*", text)[0]  # type: ignore[index]
    return re.sub(r"\d", "9", text[len(whole) :]), len(whole.lstrip("-"))


def settled(column: list[Cell], sure: float) -> list[Cell]:
    """A cell may get another guess or lose its sureness. None becomes sure by its neighbours."""
    layouts = [_layout(cell.rivals[0][0]) if cell.rivals else None for cell in column]
    counts = [Counter(layout[part] for layout in layouts if layout) for part in (0, 1)]
    return [
        _settled(cell, [n - Counter([key]) for n, key in zip(counts, own, strict=True)], sure)
        if own
        else cell
        for cell, own in zip(column, layouts, strict=True)
    ]


def _settled(cell: Cell, counts: list[Counter], sure: float) -> Cell:
    def weight(text: str) -> float:
        tail, length = _layout(text)
        odd = tail[:1] in _DASHES and not counts[0][tail]
        return (counts[0][tail] + _STARTS[0]) * (counts[1][length] + _STARTS[1]) * _SELDOM**odd

    weighed = {text: share * weight(text) for text, share in cell.rivals}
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


def _stands_out(text: str, counts: list[Counter]) -> bool:
    """Whether it alone has a dash or a colon, or alone has no point and is the longer for it."""
    (tail, length), (tails, lengths) = _layout(text), counts
    if tails.total() < _ENOUGH or tails[tail]:
        return False
    return tail[:1] in _DASHES or (not tail and length > max(lengths))
