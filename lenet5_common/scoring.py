"""Scoring readings against labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from edge_runtime.errors import Lenet5Error
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.vision.pictures import Picture
from lenet5_common.data import Glyphs, Row


@dataclass(frozen=True)
class Result:
    source: str
    label: str  # This and the next two as `comparable` gives them.
    best: str
    text: str
    confidence: float  # Of the least confident line.
    sure: bool
    lines: list[Line]
    error: str | None = None

    @property
    def right(self) -> bool:
        return self.best == self.label and not self.error

    @property
    def any_sure(self) -> bool:
        return any(line.sure for line in self.lines)

    @property
    def failed(self) -> bool:
        return not self.right if self.label else self.any_sure or bool(self.error)


def room_in(pixels: int) -> int:
    """The most characters of a picture's label. Each covers 12 by 12, with its margins."""
    return max(3, pixels // (12 * 12))


def comparable(lines: Iterable[str], ignore: str = "") -> str:
    """Join lines without spaces. A comma is a point, and a point that ends a line does not count."""
    text = "".join("".join(line.split()).replace(",", ".").rstrip(".") for line in lines)
    return text.translate(dict.fromkeys(map(ord, ignore.replace(",", "."))))


def edit_distance(a: str, b: str) -> int:
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (x != y)))
    return row[-1]


def compare(source: str, label: Sequence[str], reading: Reading, ignore: str = "") -> Result:
    lines = reading.lines
    text = comparable((line.text for line in lines), ignore)
    return Result(
        source,
        comparable(label, ignore),
        comparable((line.best for line in lines), ignore),
        text,
        min((line.confidence for line in lines), default=0),
        reading.sure and bool(text),
        lines,
    )


def read_all(
    pipeline: Pipeline, data: Glyphs | list[Row], ignore: str = "", roi: Sequence[int] | None = None
) -> Iterator[Result]:
    """Read every sample as a picture. One that cannot be opened counts as wrong."""
    if isinstance(data, Glyphs):
        for number, (image, label) in enumerate(
            zip(data.images, data.labels.tolist(), strict=True), 1
        ):
            yield compare(f"row {number}", [label], pipeline.read(Picture(image), roi), ignore)
        return
    for row in data:
        try:
            yield compare(
                str(row.file), row.lines, pipeline.read(Picture(row.file), row.roi or roi), ignore
            )
        except Lenet5Error as error:
            label = comparable(row.lines, ignore)
            yield Result(str(row.file), label, "", "", 0, False, [], f"{row.where}: {error}")


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    """Shares are percentages of the pictures that hold digits."""
    written = [result for result in results if result.label]

    def share(count: int, total: int = len(written)) -> float | None:
        return round(100 * count / total, 2) if total else None

    edits = sum(edit_distance(result.label, result.best) for result in written)
    return {
        "pictures": len(written),
        "exact": share(sum(r.right for r in written)),
        "sure_right": share(sum(r.sure and r.right for r in written)),
        "sure_wrong": share(sum(r.sure and not r.right for r in written)),
        "character_error": share(edits, sum(len(r.label) for r in written)),
        "empty_pictures": len(results) - len(written),
        "false_readings": sum(r.any_sure for r in results if not r.label),
        "failures": [
            {"source": r.source, "label": r.label, "best": r.best, "text": r.text, "error": r.error}
            for r in results
            if r.failed
        ],
    }
