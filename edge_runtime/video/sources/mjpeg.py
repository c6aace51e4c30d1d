"""JPEG pictures one after the other, from a pipe or over HTTP."""

import re
from collections.abc import Callable, Generator, Iterator
from functools import partial

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import Health
from edge_runtime.video.sources.capture import USUAL_RATE
from edge_runtime.video.sources.frame import CorruptFrameError, Decode
from edge_runtime.vision.picture_files import pixels_of_content

Read = Callable[[int], bytes]  # Returns what has arrived, and nothing only at the end.

_LARGEST = 16 << 20  # Bytes of one frame.
_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")


def split(read: Read) -> Iterator[bytes | None]:
    """Yield each JPEG as soon as it is whole, and None for one that breaks off.

    Segments are skipped by their length, since an EXIF thumbnail has an end marker of its own.
    """
    buffer, at = bytearray(), 0  # At 0, no picture has begun.
    while chunk := read(1 << 16):
        buffer += chunk
        while True:
            if not at:
                start = buffer.find(_START + b"\xff")
                del buffer[: start if start >= 0 else -2]
                if start < 0:
                    break
                at = 2
            if not (marker := _MARKER.search(buffer, at)):
                at = max(at, len(buffer) - 1)
                break
            end = marker.end()
            if marker[0] in (_START, _END):
                whole = marker[0] == _END
                yield bytes(buffer[:end]) if whole else None
                del buffer[: end if whole else end - 2]
                at = 0
            elif end + 2 <= len(buffer):
                at = end + int.from_bytes(buffer[end : end + 2])
            else:
                break
        if len(buffer) > _LARGEST:
            yield None
            buffer, at = bytearray(), 0
    if at:
        yield None


def decoded(content: bytes, in_colour: bool = False) -> np.ndarray:
    try:
        return pixels_of_content(content, "A frame", in_colour)
    except Lenet5Error as error:
        raise CorruptFrameError("a frame is damaged or too large.") from error


def decoders(read: Read, health: Health) -> Generator[Decode | None, None, None]:
    for content in split(read):
        health.count("corrupt_frames", content is None)
        yield partial(decoded, content) if content else None


def recorded(read: Read, health: Health) -> Iterator[tuple[int, float, Decode]]:
    return (
        (i, i / USUAL_RATE, decode) for i, decode in enumerate(decoders(read, health)) if decode
    )
