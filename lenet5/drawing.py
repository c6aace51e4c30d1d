"""Pictures that show a reading, and how it came about."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from edge_runtime.model.network import FIELD
from edge_runtime.reading import Digit, Line
from edge_runtime.recognise.interpretation import Trace
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture, colour_of
from lenet5.documents.cell import Cell

SURE, DOUBT, LEFT_OUT = (60, 140, 20), (0, 120, 240), (150, 150, 150)  # BGR.
_SIDES = (480, 1600)  # A drawing's longer side lies between these.
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(
    source: Path | np.ndarray, lines: Sequence[Line], cells: Sequence[Cell] = ()
) -> np.ndarray:
    """Draw each digit's box, and by each line its text and confidence. Returns BGR.

    Each of `cells` gets its frame, and its text in a corner of that.
    """
    size = Picture(source).box
    zoom = min(max(max(size), _SIDES[0]), _SIDES[1]) / max(size)
    canvas = colour_of(
        source, (max(1, round(size.width * zoom)), max(1, round(size.height * zoom)))
    )
    scale = max(0.55, max(canvas.shape) / 1100)
    weight = max(1, round(1.8 * scale))
    for cell in cells:
        colour = LEFT_OUT if not cell.best else SURE if cell.sure else DOUBT
        cv2.rectangle(canvas, box := cell.box.scaled(zoom), colour)
        if cell.text:
            text = cell.text if cell.sure else f"{cell.best}?"
            _caption(canvas, text, box._replace(x=box.x + 3, y=box.y + 14), colour, 0.4)
    for line in lines:
        for digit in line.digits or [Digit(line.best, line.sure, line.confidence, line.box)]:
            box = digit.box.scaled(zoom).grown(2, 2, canvas.shape)
            cv2.rectangle(canvas, box, SURE if digit.sure else DOUBT, weight)
        caption = line.text if line.sure else f"{line.text} (best {line.best})"
        caption += f"  {line.confidence:.0%}"
        others = [other.box.scaled(zoom) for other in lines if other is not line]
        _caption(
            canvas, caption, line.box.scaled(zoom), SURE if line.sure else DOUBT, scale, others
        )
    return canvas


def _caption(
    canvas: np.ndarray,
    text: str,
    box: Box,
    colour: tuple[int, ...],
    scale: float,
    others: Sequence[Box] = (),
) -> None:
    """Write above `box`, or beside it if that would hide one of `others`."""
    weight = max(1, round(1.5 * scale))
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
    x, y = max(0, min(box.x - 3, canvas.shape[1] - width - 8)), max(0, box.y - height - 14)
    hides = any(Box(x, y, width + 8, height + 9).overlap(other) for other in others)
    if hides and box.right + width + 16 <= canvas.shape[1]:
        x, y = box.right + 8, box.y
    elif hides and box.x >= width + 16:
        x, y = box.x - width - 16, box.y
    cv2.rectangle(canvas, (x, y, width + 8, height + 9), colour, cv2.FILLED)
    cv2.putText(
        canvas, text, (x + 4, y + height + 3), _FONT, scale, (255, 255, 255), weight, cv2.LINE_AA
    )


def stages(picture: Picture, trace: Trace) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a name and a picture for each word's ink, its place, and what the network saw."""
    if trace.seen is not None:
        yield "3-network", trace.seen
        return
    yield "1-ink", _stacked([one.patch.ink for one in trace.tried])
    canvas = cv2.cvtColor(picture.whole(_SIDES[1] ** 2 // 2), cv2.COLOR_GRAY2BGR)
    zoom = canvas.shape[1] / picture.box.width
    for word in trace.words:
        cv2.rectangle(canvas, word.box.scaled(zoom), LEFT_OUT)
    for order, one in enumerate((one for row in trace.rows for one in row), 1):
        cv2.rectangle(canvas, box := one.patch.word.box.scaled(zoom), SURE)
        _caption(canvas, f"{order}: {one.text}", box, SURE, 0.4)
    yield "2-lines", canvas
    yield "3-network", _stacked([one.seen for one in trace.tried])


def _stacked(strips: list[np.ndarray]) -> np.ndarray:
    width = max((strip.shape[1] for strip in strips), default=FIELD)
    rows = [np.pad(s, ((0, 1), (0, width - s.shape[1])), constant_values=96) for s in strips]
    return np.vstack(rows or [np.zeros((FIELD, width), np.uint8)])
