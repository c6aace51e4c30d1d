"""Connected pieces of ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.vision.ink import stroke_mask

MAX_MARKS = 2000  # A picture with more keeps its heaviest.


@dataclass(frozen=True)
class Layout:
    """Which pixel belongs to which mark, both ways round."""

    labels: np.ndarray  # Each pixel's mark's number, or 0.
    pixels: np.ndarray  # Indices into the flattened `labels`, mark after mark.
    ends: np.ndarray  # In `pixels`, by number.

    def pixels_of(self, numbers: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [self.pixels[self.ends[number - 1] : self.ends[number]] for number in numbers.tolist()]
        )


@dataclass(frozen=True)
class Marks:
    """One entry a mark in each array."""

    layout: Layout
    number: np.ndarray
    left: np.ndarray
    top: np.ndarray
    width: np.ndarray
    height: np.ndarray
    area: np.ndarray
    strength: np.ndarray  # Mean amount of ink.

    def __len__(self) -> int:
        return len(self.number)

    @property
    def labels(self) -> np.ndarray:
        return self.layout.labels

    @property
    def right(self) -> np.ndarray:
        return self.left + self.width

    @property
    def bottom(self) -> np.ndarray:
        return self.top + self.height

    def take(self, chosen: np.ndarray) -> "Marks":
        columns = (
            self.number,
            self.left,
            self.top,
            self.width,
            self.height,
            self.area,
            self.strength,
        )
        return Marks(self.layout, *(column[chosen] for column in columns))


def find_marks(amount: np.ndarray, floor: float) -> Marks:
    mask = stroke_mask(amount, floor)
    # Ink is sparse, so its pixels alone give the statistics much sooner than OpenCV's full pass.
    pixels = np.flatnonzero(mask.ravel() != 0)
    count, labels = cv2.connectedComponents(
        mask, ltype=cv2.CV_16U if len(pixels) < 2**16 - 1 else cv2.CV_32S
    )
    owners = labels.ravel()[pixels]
    counts = np.bincount(owners, minlength=count)
    order = owners.astype(np.uint16 if count < 2**16 else np.int32, copy=False).argsort(
        kind="stable"
    )
    layout, area = Layout(labels, pixels[order], counts.cumsum()), counts[1:]
    if count == 1:
        return Marks(layout, *[area] * 7)
    starts = layout.ends[:-1]
    mass = np.add.reduceat(amount.ravel()[layout.pixels], starts, dtype=np.int64)
    rows = layout.pixels // mask.shape[1]
    columns = layout.pixels - rows * mask.shape[1]
    left, top = np.minimum.reduceat(columns, starts), rows[starts]
    width, height = (
        np.maximum.reduceat(columns, starts) - left + 1,
        rows[starts + area - 1] - top + 1,
    )
    marks = Marks(layout, np.arange(1, count), left, top, width, height, area, mass / area)
    heaviest = np.argsort(-mass, kind="stable")[:MAX_MARKS]
    # A mark that nowhere rises well above the grain is grain.
    return marks.take(heaviest[(marks.strength[heaviest] > 1.15 * floor) & (area[heaviest] > 1)])
