"""A column's usual format as a prior. It settles a close call, and doubts what stands out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from string import digits

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, ranked

# For the signs and decimals, and for the length of the whole part: the count that a layout starts
# with. The smaller it is, the more a column's other cells weigh.
_STARTS = (1.0, 2.0)
_SELDOM = 0.15  # Factor on a dash or a colon between digits, unless the column has them too.
_DASHES = ("-", ":")
_TWO_PARTS = re.compile(r"(-?\d+)[-:](\d+)")
_RAISED = 0.5  # How often those are then a raised point.
_TRUST = 0.7  # A power. Cells are less alike than their counts make them.
_ENOUGH = 3  # Other cells, from which one can stand out.
_IN_LINE = 0.25  # The logit that a number gains by having its column's format.
_ODD = 0.4  # The probability that a number is right which stands out, or which its column chose.


def _layout(text: str) -> tuple[str, int]:
    """Return what follows the whole part, with 9 for each digit, and that part's length."""
    tail = (body := text.removeprefix("-")).lstrip(digits)
    return re.sub(r"\d", "9", tail), len(body) - len(tail)


def by_column(column: Sequence[NBest]) -> list[NBest]:
    """A cell that stands out becomes unsure. One that has its column's format is trusted more."""
    layouts = {at: _layout(one.best) for at, one in enumerate(column) if one.best and one.trust}
    tails = Counter(tail for tail, _ in layouts.values())
    lengths = Counter(length for _, length in layouts.values())
    rescored = list(column)
    for at, (tail, length) in layouts.items():
        rescored[at] = _by_others(
            [tails - Counter([tail]), lengths - Counter([length])], column[at]
        )
    return rescored


def _by_others(counts: list[Counter], nbest: NBest) -> NBest:
    def weight(text: str) -> float:
        tail, length = _layout(text)
        usual = (counts[0][tail] + _STARTS[0]) * (counts[1][length] + _STARTS[1])
        return usual**_TRUST * (_SELDOM if _is_odd(tail, counts[0]) else 1)

    pointed = [
        (".".join(parts.groups()), _RAISED * probability)
        for text, probability in nbest.texts.items()
        if _is_odd(_layout(text)[0], counts[0]) and (parts := _TWO_PARTS.fullmatch(text))
    ]
    texts = (
        replace(nbest, texts=ranked([*nbest.texts.items(), *pointed]))
        .rescored(weight, Doubt.COLUMN)
        .texts
    )
    if (best := next(iter(texts))) != nbest.best:
        texts = {
            text: probability / max(1, sum(texts.values())) for text, probability in texts.items()
        }
        return replace(nbest, texts=texts).doubting(Doubt.COLUMN, _ODD)
    if _stands_out(best, counts):
        return nbest.doubting(Doubt.COLUMN if _layout(best)[0] else Doubt.POINT, _ODD)
    weakness = Doubt.COLUMN if texts[best] < nbest.texts[best] else nbest.weakness
    if min(count[own] for count, own in zip(counts, _layout(best), strict=True)) < _ENOUGH:
        return replace(nbest, texts=texts, weakness=weakness) if weakness is Doubt.COLUMN else nbest
    # Calibration doubts a short text, since it may be a fragment. The column rules that out.
    slope, bias = nbest.calibration[:2]
    calibration = (slope, bias + _IN_LINE, 0, *nbest.calibration[3:])
    return replace(nbest, texts=texts, weakness=weakness, calibration=calibration)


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
