"""Labels that a spreadsheet took for numbers: `007` came back as `7`, and `12.50` as `12.5`.

The labels alone cannot show that, so they are compared with what a model reads.
"""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from edge_runtime import data
from edge_runtime.errors import Lenet5Error
from edge_runtime.model import folder
from edge_runtime.reader import Reader
from edge_runtime.scoring import comparable

Pair = tuple[str, str]  # A label and the best reading, both as `comparable` gives them.

_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+")
_ZEROS = {"leading": re.compile(r"^-?(0+)[0-9]"), "trailing": re.compile(r"\.[0-9]*?(0+)$")}
# By mistake a model adds such a zero to about one picture in 2,000. A spreadsheet takes one from
# every tenth number that has a fixed length, or fixed decimals.
_LEAST_CASES, _LEAST_SHARE = 3, 0.01
_MOST_READ = 1000  # Pictures of one data set, before training. It bounds the wait.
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


def _same_number(label: str, best: str) -> bool:
    return all(map(_NUMBER.fullmatch, (label, best))) and Decimal(label) == Decimal(best)


def _count(zeros: re.Pattern[str], text: str) -> int:
    return len(match[1]) if (match := zeros.search(text)) else 0


def complaint(pairs: Sequence[Pair], names: Sequence[str]) -> str | None:
    """Give the cause, examples and the remedy, if zeros were lost. `names` has one for each pair."""
    if not (found := lost_zeros(pairs)):
        return None
    examples = sorted({index for lost in found.values() for index in lost[:_EXAMPLES]})
    return "\n".join(
        [
            f"{len(set().union(*found.values()))} of {len(pairs)} labels seem to have lost their "
            f"{' and '.join(found)} zeros, as happens in a spreadsheet:",
            *(f"  {names[i]} has '{pairs[i][0]}', and reads as '{pairs[i][1]}'" for i in examples),
            "Label every zero that is written. In a spreadsheet, import or format the column as text.",
        ]
    )


def refuse_lost_zeros(paths: Iterable[str], model: str) -> None:
    """Raise if training on the data at one of `paths` would teach `model` to drop zeros."""
    is_run = (folder.locate(model) / folder.RUN_SETTINGS).exists()  # No engine opens a run.
    reader = Reader() if is_run else Reader(model)
    for path in paths:
        rows = data.load(path, "train")
        if isinstance(rows, data.Glyphs):
            continue
        rows = rows[:: math.ceil(len(rows) / _MOST_READ)]
        pairs = [(comparable(row.lines), _best(reader, row)) for row in rows]
        if words := complaint(pairs, [row.where for row in rows]):
            raise Lenet5Error(
                f"Training on {path} would teach the model to drop zeros. {words}\n"
                "If the labels are right as they are, add --trust-labels."
            )


def _best(reader: Reader, row: data.Row) -> str:
    try:
        return comparable(line.best for line in reader.read(row.file).lines)
    except Lenet5Error as error:
        raise Lenet5Error(f"{row.where}: {error}") from error
