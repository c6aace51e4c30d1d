"""Where a box goes when its picture is turned."""

import math

from edge_runtime.vision.box import Box
from lenet5.frames import Size, turned_size


def turned_box(box: Box, size: Size, old: float, new: float) -> Box:
    """`size` is the picture's before any turn. A box keeps its own size, and stays inside."""
    (width, height), (wide, high) = turned_size(size, old), turned_size(size, new)
    x, y = box.x + (box.width - width) / 2, box.y + (box.height - height) / 2
    cos, sin = math.cos(math.radians(new - old)), math.sin(math.radians(new - old))
    across, down = turned_size((box.width, box.height), 90 * (round(new / 90) - round(old / 90)))
    across, down = min(across, wide), min(down, high)
    left, top = (wide - across) / 2 + x * cos - y * sin, (high - down) / 2 + x * sin + y * cos
    return Box(
        min(max(round(left), 0), wide - across), min(max(round(top), 0), high - down), across, down
    )
