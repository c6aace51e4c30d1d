"""Where a region lies in a frame, whatever size the frames now have."""

from collections.abc import MutableMapping
from typing import Any

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box, checked_roi
from lenet5.frames import Size, turned_size
from lenet5.region import Region

_SAME_SHAPE = 0.01  # Of width over height. Codecs round sizes: 1920×1088 stands for 1920×1080.


class ShapeError(Lenet5Error):
    """A frame of another shape may be cropped, padded or stretched, and nothing tells which."""


class Placer:
    """A roi is in the pixels of its `roi_frame`, or else of the first frame that it was used on."""

    def __init__(self, asked: Size | None, first_frames: MutableMapping[str, Any]) -> None:
        """`asked` is `--size`. `first_frames` may outlive a restart."""
        self._asked, self._first_frames = asked, first_frames

    def frame_of(self, region: Region) -> Size | None:
        """Return the size, before turning, that its boxes refer to. None if it has met no frame."""
        size = region.roi_frame or self._first_frames.get(self._key(region))
        return (size[0], size[1]) if size and region.boxes_read else None

    def placed(self, region: Region, size: Size, rotate: float) -> Region:
        """Return the region with its boxes in a frame of this size, once that is turned."""
        if not region.boxes_read:
            return region
        own = self.frame_of(region) or size
        whole, own_whole = (Box(0, 0, *turned_size(one, rotate)) for one in (size, own))
        region.placed(lambda box: checked_roi(box, own_whole))
        if not region.roi_frame:
            self._first_frames[self._key(region)] = list(own)
        across, down = whole.width / own_whole.width, whole.height / own_whole.height
        if abs(across / down - 1) > _SAME_SHAPE:
            raise ShapeError(
                f"The region was set in frames of {own[0]}x{own[1]}, and {size[0]}x{size[1]} is "
                "another shape, so it is not read. Restore the camera's size, or set it again."
            )

        def scaled(box: Box) -> Box:
            sides = (box.x * across, box.y * down, box.right * across, box.bottom * down)
            return Box.between(*sides).within(whole)

        return region.placed(scaled)

    def _key(self, region: Region) -> str:
        """Whoever changes the roi or `--size` means the frames that come next."""
        first = next(iter(region.boxes_read), ())
        return f"{region.name or ''} {list(first)} {list(self._asked or ())}"
