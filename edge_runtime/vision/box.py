"""Upright rectangles."""

from collections.abc import Iterable, Sequence
from operator import add
from typing import NamedTuple

from edge_runtime.errors import Lenet5Error, UsageError


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Box":
        x, y = round(left), round(top)
        return cls(x, y, max(1, round(right) - x), max(1, round(bottom) - y))

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, widths, heights = zip(*boxes, strict=True)
        right, bottom = max(map(add, lefts, widths)), max(map(add, tops, heights))
        return cls.between(min(lefts), min(tops), right, bottom)

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """Index a picture with it."""
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def grown(self, across: float, down: float, shape: tuple[int, ...]) -> "Box":
        """Add margins, without leaving a picture of this shape."""
        return Box.between(
            max(0, self.x - across),
            max(0, self.y - down),
            min(shape[1], self.right + across),
            min(shape[0], self.bottom + down),
        )

    def within(self, outer: "Box") -> "Box":
        """Clip to `outer`, keeping at least a pixel."""
        right, bottom = outer.right, outer.bottom
        if outer.x <= self.x < self.right <= right and outer.y <= self.y < self.bottom <= bottom:
            return self
        x, y = min(max(outer.x, self.x), right - 1), min(max(outer.y, self.y), bottom - 1)
        return Box.between(x, y, min(self.right, right), min(self.bottom, bottom))

    def scaled(self, factor: float, x: float = 0, y: float = 0) -> "Box":
        """Scale about the origin, then move by `x` and `y`."""
        return Box.between(
            x + self.x * factor,
            y + self.y * factor,
            x + self.right * factor,
            y + self.bottom * factor,
        )

    def overlap(self, other: "Box") -> int:
        """The area that both cover."""
        across = min(self.right, other.right) - max(self.x, other.x)
        down = min(self.bottom, other.bottom) - max(self.y, other.y)
        return max(0, across) * max(0, down)


def checked_roi(roi: Sequence[int], whole: Box) -> Box:
    if len(roi) != 4 or min(roi[:2]) < 0 or min(roi[2:]) < 1:
        raise UsageError(
            f"A region is x, y, width, height, in pixels from the top left, not {list(roi)}."
        )
    region = Box(*map(int, roi))
    if region.overlap(whole) < region.area:
        raise Lenet5Error(
            f"The region {','.join(map(str, region))} is not inside the {whole.width}x{whole.height} "
            "picture. Move or shrink it."
        )
    return region
