"""What OpenCV opens: USB cameras, RTSP streams and video files."""

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.address import Address
from edge_runtime.video.health import Health, log
from edge_runtime.video.sources import v4l2
from edge_runtime.video.sources.failures import secrets_hidden
from edge_runtime.video.sources.frame import TIMEOUT, CorruptFrameError, Decode
from edge_runtime.video.sources.live import Wanted
from edge_runtime.vision.picture_files import check_size
from edge_runtime.vision.pictures import as_grey

USUAL_RATE = 25.0  # Frames a second, for a recording that states none.
_MOST_MISSES = 100  # Frames in a row that fail before a file counts as ended.


@contextmanager
def _opened(refusal: str, *arguments: Any) -> Iterator[cv2.VideoCapture]:
    # Both libraries would print a URL with its password.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    logs: Any = getattr(cv2.utils, "logging", cv2)  # OpenCV 4.6 has this function at the top.
    logs.setLogLevel(0)
    capture = cv2.VideoCapture(*arguments)
    try:
        if not capture.isOpened():
            raise Lenet5Error(refusal)
        yield capture
    finally:
        capture.release()


def _pixels(found: bool, picture: np.ndarray, in_colour: bool = False) -> np.ndarray:
    if not found:
        raise CorruptFrameError("a frame is damaged.")
    return picture if in_colour else as_grey(picture)


def _retrieved(capture: cv2.VideoCapture, in_colour: bool = False) -> np.ndarray:
    found, picture = capture.retrieve()
    return _pixels(found, picture, in_colour)


def _streamed(capture: cv2.VideoCapture, wanted: Wanted) -> Iterator[Decode | None]:
    """Take every frame, so that none queues up, but unpack only those that are wanted."""
    while capture.grab():
        yield partial(_pixels, *capture.retrieve()) if wanted() else None


def usb_frames(
    device: str, size: tuple[int, int] | None, focus: float | None, wanted: Wanted
) -> Generator[Decode | None, None, None]:
    if sys.platform != "linux":
        yield from _local(size, focus, wanted, int(device) if device.isdecimal() else device)
        return
    path = f"/dev/video{int(device)}" if device.isdecimal() else os.path.realpath(device)
    # OpenCV's own 10 seconds are past the stall, so the next try would find the camera busy.
    os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(TIMEOUT)
    try:
        # Left to choose, OpenCV goes through GStreamer or FFmpeg, which can take half a minute.
        yield from _local(size, focus, wanted, path, cv2.CAP_V4L2)
    except Lenet5Error as error:
        raise Lenet5Error(v4l2.fault(path) or error) from error


def _local(
    size: tuple[int, int] | None, focus: float | None, wanted: Wanted, *arguments: Any
) -> Generator[Decode | None, None, None]:
    ribbon = "If it is on the ribbon cable, watch picamera."
    failure = f"This camera gives no frames. {ribbon}"
    with _opened(f"This camera does not open. {ribbon}", *arguments) as capture:
        if size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_AUTOFOCUS, 1.0 if focus is None else 0.0)
        if focus:
            log.warning(
                "A USB camera's focus has no unit, so it was only locked. "
                "Set it with: v4l2-ctl -c focus_absolute=N"
            )
        for decode in _streamed(capture, wanted):
            failure = "This camera has stopped sending frames. Check its cable and its power."
            yield decode
    raise Lenet5Error(failure)


def rtsp_frames(address: Address, wanted: Wanted) -> Generator[Decode | None, None, None]:
    refusal = "The stream does not open. Check the camera, the path and the password."
    limits = [
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        1000 * TIMEOUT,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        1000 * TIMEOUT,
    ]
    with secrets_hidden(address), _opened(refusal, address.url, cv2.CAP_FFMPEG, limits) as capture:
        yield from _streamed(capture, wanted)
    raise Lenet5Error(f"The stream ended, or has been silent for {TIMEOUT} seconds.")


def recorded(path: Path, health: Health) -> Iterator[tuple[int, float, Decode]]:
    """Yield each frame's number and time. It can be decoded until the next is asked for."""
    refusal = f"{path} is not a video, or is incomplete. Give a whole MP4, AVI, MKV or MJPEG file."
    with _opened(refusal, str(path.resolve()), cv2.CAP_FFMPEG) as capture:
        check_size(
            path,
            *(
                int(capture.get(side))
                for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
            ),
        )
        rate = capture.get(cv2.CAP_PROP_FPS)
        period = 1 / (rate if rate > 0 else USUAL_RATE)
        length, clock, misses = capture.get(cv2.CAP_PROP_FRAME_COUNT) * period, -period, 0
        for index in count():
            if capture.grab():
                health.count("corrupt_frames", misses)
                stated, misses = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0
                clock = stated if stated > clock else clock + period
                yield index, clock, partial(_retrieved, capture)
            elif (misses := misses + 1) > _MOST_MISSES:
                break
        if clock + 3 * period < 0.9 * length:  # Some formats only estimate their length.
            raise Lenet5Error(
                f"{path} is cut short or damaged: it ends after {clock + period:.1f} of its "
                f"{length:.1f} seconds. Copy it again."
            )
