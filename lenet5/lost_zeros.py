"""Labels that a program took for numbers: `007` came back as `7`, `12.50` as `12.5`, `167` as `167.0`.

The labels alone cannot show that, so they are compared with what a model reads.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

Pair = tuple[str, str]  # A label and the best reading, both as `comparable` gives them.

_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+")
_ZEROS = {"leading": re.compile(r"^-?(0+)[0-9]"), "trailing": re.compile(r"\.[0-9]*?(0+)$")}
# By mistake a model adds such a zero to about one picture in 2,000. A spreadsheet takes one from
# every tenth number that has a fixed length, or fixed decimals.
_LEAST_CASES, _LEAST_SHARE = 3, 0.01
_EXAMPLES = 3


def lost_zeros(pairs: Sequence[Pair]) -> dict[str, list[int]]:
    """Return the indices of the pairs whose labels lost "leading" or "trailing" zeros.

    A kind is left out where chance explains its cases, or where as many labels have kept theirs.
    """
    found = {}
    for kind, zeros in _ZEROS.items():
        lost = [
            index
            for index, (label, best) in enumerate(pairs)
            if _same_number(label, best) and _count(zeros, best) > _count(zeros, label)
        ]
        kept = sum(bool(zeros.search(label)) for label, _ in pairs)
        if len(lost) >= max(_LEAST_CASES, _LEAST_SHARE * len(pairs), kept + 1):
            found[kind] = lost
    return found


def added_zeros(pairs: Sequence[Pair]) -> list[int]:
    """Return the indices of the pairs whose labels have gained a `.0`, as pandas writes numbers."""
    ending = [index for index, (label, _) in enumerate(pairs) if label.endswith(".0")]
    added = [i for i in ending if _same_number(*pairs[i]) and "." not in pairs[i][1]]
    written = sum(pairs[index][1].endswith(".0") for index in ending)
    return added if len(added) >= max(_LEAST_CASES, _LEAST_SHARE * len(pairs), written + 1) else []


def _same_number(label: str, best: str) -> bool:
    return all(map(_NUMBER.fullmatch, (label, best))) and Decimal(label) == Decimal(best)


def _count(zeros: re.Pattern[str], text: str) -> int:
    return len(match[1]) if (match := zeros.search(text)) else 0


def complaint(pairs: Sequence[Pair], names: Sequence[str]) -> str | None:
    """Give the cause, examples and the remedy, if zeros have changed. `names` has one for each pair."""
    lost = lost_zeros(pairs)
    found = list(lost.values())
    changes = [f"lost their {' and '.join(lost)} zeros"] if lost else []
    if added := added_zeros(pairs):
        found.append(added)
        changes.append("gained a .0")
    if not found:
        return None
    examples = sorted({index for indices in found for index in indices[:_EXAMPLES]})
    return "\n".join(
        [
            f"{len(set().union(*found))} of {len(pairs)} labels seem to have {' or '.join(changes)}, "
            "as happens in a spreadsheet or in pandas:",
            *(f"  {names[i]} has '{pairs[i][0]}', and reads as '{pairs[i][1]}'" for i in examples),
            "Label just the zeros that are written. Import or format the column as text.",
        ]
    )
