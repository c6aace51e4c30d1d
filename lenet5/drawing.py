"""Pictures that show a reading, and how it came about."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from edge_runtime.model.network import FIELD
from edge_runtime.reading import Line
from edge_runtime.recognise.looks import Look
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture, colour_of

SURE, DOUBT, LEFT_OUT = (60, 140, 20), (0, 120, 240), (150, 150, 150)  # BGR.
_SIDES = (480, 1600)  # A drawing's longer side lies between these.
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(source: Path | np.ndarray, lines: Sequence[Line]) -> np.ndarray:
    """Draw each digit's box, and by each line its text and confidence. Returns BGR."""
    size = Picture(source).box
    zoom = min(max(max(size), _SIDES[0]), _SIDES[1]) / max(size)
    canvas = colour_of(
        source, (max(1, round(size.width * zoom)), max(1, round(size.height * zoom)))
    )
    scale = max(0.55, max(canvas.shape) / 1100)
    weight = max(1, round(1.8 * scale))
    for line in lines:
        for digit in line.digits:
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


def stages(looks: Sequence[Look]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a name and a picture for the ink, the lines, and exactly what the network saw."""
    for number, look in enumerate(looks, 1):
        name = f"look{number}-" if len(looks) > 1 else ""
        yield f"{name}1-ink", look.page.unruled
        canvas = cv2.cvtColor(look.page.grey, cv2.COLOR_GRAY2BGR)
        kept = {id(one.word): order for order, one in enumerate(look.kept, 1)}
        for one in look.tried:
            cv2.rectangle(canvas, one.word.box, SURE if id(one.word) in kept else LEFT_OUT)
            if id(one.word) in kept:
                _caption(canvas, f"{kept[id(one.word)]}: {one.text}", one.word.box, SURE, 0.4)
        yield f"{name}2-lines", canvas
        width = max((one.seen.shape[1] for one in look.tried), default=FIELD)
        rows = [
            np.pad(one.seen, ((0, 1), (0, width - one.seen.shape[1])), constant_values=96)
            for one in look.tried
        ]
        yield f"{name}3-network", np.vstack(rows or [np.zeros((FIELD, width), np.uint8)])
