"""Where frames come from."""

import os
import stat
import sys
from functools import partial
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.address import parse_address
from edge_runtime.video.health import Health, log
from edge_runtime.video.sources import capture, http, mjpeg, picamera
from edge_runtime.video.sources.frame import FrameSource
from edge_runtime.video.sources.live import Live
from edge_runtime.video.sources.recording import Recording

_SCHEMES = ("rtsp", "rtsps", "http", "https")


def is_path(source: str) -> bool:
    return (
        not (source in ("-", "picamera") or source.isdecimal() or ":/" in source or "@" in source)
        or Path(source).is_absolute()
    )


def open_source(
    source: str, size: tuple[int, int] | None, focus: float | None, health: Health
) -> FrameSource:
    """`size` and `focus`, in centimetres, are asked of a camera on this device."""
    if source == "picamera":
        return Live(source, partial(picamera.frames, size, focus), health, must_open=True)
    if source.isdecimal() or (source.startswith("/dev/") and not Path(source).is_file()):
        return Live(
            source, partial(capture.usb_frames, source, size, focus), health, must_open=True
        )
    if focus:
        log.warning("Only a camera on this device can be focused, so --focus is ignored.")
    if source == "-":
        read = partial(os.read, sys.stdin.fileno())
        if stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode):
            return Recording(source, mjpeg.recorded(read, health), health)
        return Live(source, lambda _: mjpeg.decoders(read, health), health, reopens=False)
    if not is_path(source) and not os.path.exists(source):
        address = parse_address(source, _SCHEMES, "camera")
        if address.scheme.startswith("http"):
            return Live(
                address.shown, partial(http.frames, address, health), health, stall=http.SLOWEST + 2
            )
        return Live(address.shown, partial(capture.rtsp_frames, address), health)
    path = Path(source)
    if not path.exists():
        raise Lenet5Error(
            f"There is no file or folder {source}. Give a video, a folder of pictures, "
            "a camera's index or URL, picamera, or - for MJPEG on standard input."
        )
    return Recording(source, capture.recorded(path, health), health)
