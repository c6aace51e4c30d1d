"""Pictures of tables, composed from MNIST digits. Needs no desktop package.

python -m demo.tables logbook.jpg
"""

import sys
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from demo.pages import SAMPLE, line_ink
from lenet5_common import data

Labels = list[list[str | None]]  # "" is an empty cell, and None one with words.
_HEADINGS = ("Date", "Item", "Qty", "Mass", "Temp", "Rate", "Time", "Total", "Mark", "Unit")
_NAMES = ("Apples", "Beans", "Flour", "Rice", "Salt", "Tea", "Milk", "Sugar", "Oats", "Nuts")
_HEIGHT = 26  # Pixels of a digit.


@dataclass(frozen=True)
class Style:
    by_hand: bool = False  # The rules waver, and overshoot or stop short.
    border: bool = True
    row_rules: bool = True  # Without them, only the headings are underlined.
    column_rules: bool = True
    headings: bool = True
    paper: str = "plain"  # Or "lined", or "squared".
    tilt: float = 0  # Degrees.
    perspective: float = 0  # How much shorter the far side is, as a share.
    curl: float = 0  # How far the middle of a row sags, as a share of the page's width.
    empty: float = 0.15  # Share of the cells.
    dashed: bool = False
    chalk: bool = False


KINDS = {
    "printed": Style(),
    "by hand": Style(by_hand=True, tilt=2),
    "tilted": Style(tilt=-12),
    "perspective": Style(perspective=0.25, tilt=4),
    "curled": Style(curl=0.035, tilt=-3),
    "no border": Style(by_hand=True, border=False),
    "no headings": Style(headings=False, empty=0.5),
    "lines of writing": Style(by_hand=True, row_rules=False, tilt=3),
    "lined paper": Style(by_hand=True, row_rules=False, paper="lined", tilt=-2),
    "squared paper": Style(by_hand=True, paper="squared", tilt=2),
    "row rules only": Style(column_rules=False, border=False, tilt=2),
    "no rules": Style(row_rules=False, column_rules=False, border=False, tilt=-3),
    "dashed": Style(dashed=True),
    "chalk": Style(by_hand=True, chalk=True),
}


def compose(
    style: Style = Style(), seed: int = 0, shape: tuple[int, int] | None = None
) -> tuple[np.ndarray, Labels]:
    """Return a grey photo of a table, and what it says. `shape` counts its rows and columns."""
    random = np.random.default_rng(seed)
    rows, columns = shape or (int(random.integers(4, 10)), int(random.integers(3, 7)))
    labels = _labels(random, style, rows, columns)
    pitch = int(_HEIGHT * random.uniform(1.6, 2.4))
    widths = [
        max(len(label or "") if label is not None else 5 for label in column) * 0.85 + 1.5
        for column in zip(*labels, strict=True)
    ]
    xs = 90 + np.append(0, np.cumsum(_HEIGHT * (widths + random.uniform(0, 2, columns))))
    ys = pitch * (3 + np.arange(rows + 1))
    ink = np.zeros((ys[-1] + 2 * pitch, int(xs[-1]) + 90), np.uint8)
    _rule_paper(ink, style, pitch)
    _rule_table(ink, random, style, xs, ys)
    if style.dashed:
        ink[np.indices(ink.shape).sum(0) % 12 < 5] = 0
    _stamp(ink, _word("Stock count"), xs[0], 1.4 * pitch)
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            if (label := labels[row][column]) != "":
                name = _NAMES[row % 10] if row else _HEADINGS[column % 10]
                writing = _word(name) if label is None else _number(random, label)
                x = left + random.uniform(0.2, 0.8) * (right - left - writing.shape[1])
                _stamp(ink, writing, x, (top + bottom) / 2 + random.normal(0, 0.07 * pitch))
    return photograph((235 - 0.8 * ink).astype(np.uint8), style, random), labels


def _labels(random: np.random.Generator, style: Style, rows: int, columns: int) -> Labels:
    digits, decimals = random.integers(1, 4, columns), random.choice([0, 0, 1], columns)

    def number(column: int) -> str:
        value = random.uniform(10.0 ** (digits[column] - 1), 10.0 ** digits[column] - 1)
        return f"{value:.{decimals[column]}f}"

    def label(row: int, column: int) -> str | None:
        if style.headings and not (row and column):
            return None
        return "" if random.random() < style.empty and column != 1 + row % 2 else number(column)

    return [[label(row, column) for column in range(columns)] for row in range(rows)]


@cache
def _digits() -> dict[str, np.ndarray]:
    """The ten most typical of each digit."""
    glyphs = data.load(SAMPLE, "train")
    assert isinstance(glyphs, data.Glyphs)
    whole = [cv2.connectedComponents(image)[0] == 2 for image in glyphs.images]
    groups = {label: glyphs.images[(glyphs.labels == label) & whole] for label in "0123456789"}
    point = cv2.circle(np.zeros((28, 28), np.uint8), (14, 22), 2, (255,), -1)
    return {".": point[None]} | {
        label: group[np.abs(group - group.mean(0)).sum((1, 2)).argsort()[:10]]
        for label, group in groups.items()
    }


def _number(random: np.random.Generator, text: str) -> np.ndarray:
    digits = [random.choice(_digits()[character]) for character in text]
    return line_ink(digits, round(_HEIGHT * random.uniform(0.9, 1.1)))


def _word(text: str) -> np.ndarray:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.9, 2)
    ink = np.zeros((height + 16, width + 4), np.uint8)
    return cv2.putText(
        ink, text, (2, height + 6), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255,), 2, cv2.LINE_AA
    )


def _stamp(ink: np.ndarray, writing: np.ndarray, left: float, middle: float) -> None:
    place = ink[int(middle - len(writing) / 2) :, int(left) :][: len(writing), : writing.shape[1]]
    np.maximum(place, writing[:, : place.shape[1]], out=place)


def _rule_paper(ink: np.ndarray, style: Style, pitch: int) -> None:
    if style.paper == "lined":
        ink[::pitch], ink[1::pitch], ink[:, 40:42] = 50, 50, 70
    if style.paper == "squared":
        ink[:: pitch // 2], ink[:, :: pitch // 2] = 60, 60


def _rule_table(
    ink: np.ndarray, random: np.random.Generator, style: Style, xs: np.ndarray, ys: np.ndarray
) -> None:
    def rule(at: float, start: float, end: float, way: int) -> None:
        loose = style.by_hand * 1.0
        along = np.linspace(
            start - loose * random.uniform(-5, 12), end + loose * random.uniform(-5, 12), 40
        )
        knots = at + loose * random.normal(0, 2, 5)
        aside = cv2.resize(knots[None], (40, 1), interpolation=cv2.INTER_CUBIC)[0]
        points = (16 * np.column_stack([along, aside][::way])).astype(np.int32)
        cv2.polylines(
            ink,
            [points],
            False,
            (int(random.uniform(170, 230)),),
            1 + style.by_hand,
            cv2.LINE_AA,
            4,
        )

    underline = ys[1 : 1 + (style.headings and style.column_rules)]
    for y in [
        *(ys[1:-1] if style.row_rules else underline),
        *(ys[[0, -1]] if style.border else []),
    ]:
        rule(y, xs[0], xs[-1], 1)
    for x in [*(xs[1:-1] if style.column_rules else []), *(xs[[0, -1]] if style.border else [])]:
        rule(x, ys[0], ys[-1], -1)


def photograph(sheet: np.ndarray, style: Style, random: np.random.Generator) -> np.ndarray:
    """Curl the sheet, lay it on a desk, and light it from one side."""
    height, width = sheet.shape
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    sag = np.float32(style.curl * width) * (np.sin(np.pi * (x / width) ** 1.5) - 0.5)
    sheet = cv2.remap(sheet, x, y - sag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    seen = corners + np.multiply([[1, 0], [-1, 0], [0, 0], [0, 0]], style.perspective * width / 2)
    seen = seen @ cv2.getRotationMatrix2D((0, 0), style.tilt, 1)[:, :2].T
    seen = (seen - seen.min(0) + 20).astype(np.float32)
    size = (seen.max(0) + 20).astype(int).tolist()
    photo = cv2.warpPerspective(
        sheet, cv2.getPerspectiveTransform(corners, seen), size, borderValue=(110,)
    )
    photo = 270.0 - photo if style.chalk else photo
    lit = cv2.GaussianBlur(photo * np.linspace(1, 0.7, size[0]), (3, 3), 0.6)
    return (lit + random.normal(0, 2, lit.shape)).clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    cv2.imwrite(sys.argv[1], compose(KINDS["by hand"], shape=(5, 4))[0])
