"""The Pi's ribbon camera. It opens in OpenCV too, but gives no frames there."""

import os
from collections.abc import Generator
from functools import partial
from typing import Any

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error, needs_extra
from edge_runtime.video.health import log
from edge_runtime.video.sources.frame import TIMEOUT, Decode
from edge_runtime.video.sources.live import Wanted

Size = tuple[int, int]

_USUAL_SIZE = (640, 480)
_RATE = 15  # Frames a second. Fewer than the usual 30 cost less, and allow for dim light.


def frames(
    size: Size | None, focus: float | None, _wanted: Wanted
) -> Generator[Decode | None, None, None]:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    with needs_extra("The ribbon camera", "picamera2"):
        import libcamera
        from picamera2 import Picamera2
    if not hasattr(Picamera2, "cancel_all_and_flush"):
        raise Lenet5Error(
            "The ribbon camera needs picamera2 0.3.21 or later. "
            "Run: sudo apt update && sudo apt install python3-picamera2"
        )
    return _captured(Picamera2, libcamera.controls.AfModeEnum, size or _USUAL_SIZE, focus)


def _captured(
    open_camera: Any, focus_modes: Any, size: Size, focus: float | None
) -> Generator[Decode | None, None, None]:
    try:
        camera = open_camera()
    except (RuntimeError, IndexError) as error:
        if "busy" in str(error.__cause__ or error.__context__):
            raise Lenet5Error(
                "This camera is busy. Stop the other program that uses it."
            ) from error
        raise Lenet5Error(f"No camera opens ({error}). Check the cable.") from error
    try:
        controls: dict[str, object] = {"FrameDurationLimits": (10**6 // _RATE,) * 2}
        if "AfMode" in camera.camera_controls:
            manual = {"AfMode": focus_modes.Manual, "LensPosition": 100 / (focus or 1)}  # Dioptres.
            controls |= manual if focus else {"AfMode": focus_modes.Continuous}
        elif focus:
            log.warning("This camera has a fixed focus, so --focus is ignored.")
        mode, size = _full_view(camera.sensor_resolution, size)
        camera.configure(
            camera.create_video_configuration(
                main={"format": "YUV420", "size": size},
                raw=None,  # Its buffers would have the sensor's size, and nothing reads them.
                sensor={"output_size": mode},
                controls=controls,
            )
        )
        width, height = camera.camera_configuration()["main"]["size"]  # It may have been adjusted.
        camera.start()
        while True:
            yield partial(_pixels, camera.capture_array("main", wait=TIMEOUT), width, height)
    except TimeoutError as error:
        raise Lenet5Error(
            f"This camera has sent no frame for {TIMEOUT} seconds. Check its cable."
        ) from error
    except RuntimeError as error:
        raise Lenet5Error(
            f"The camera refuses its set-up ({error}). Try another --size."
        ) from error
    finally:
        camera.cancel_all_and_flush()  # Else stopping waits for ever behind an unanswered capture.
        camera.close()


def _pixels(yuv: np.ndarray, width: int, height: int, in_colour: bool = False) -> np.ndarray:
    """The brightness comes first, and then the two planes of colour, all in rows that are padded."""
    pixels = cv2.cvtColor(yuv, cv2.COLOR_YUV2BGR_I420) if in_colour else yuv
    return np.ascontiguousarray(pixels[:height, :width])


def _full_view(sensor: Size, most: Size) -> tuple[Size, Size]:
    """Return a sensor mode and a frame size within `most` that both show all that the sensor sees.

    Left to itself, picamera2 takes the mode nearest to the frame's size, and most small modes are
    crops. The whole sensor and its half are not. A frame of another shape would be cropped too.
    """
    zoom = min(1, most[0] / sensor[0], most[1] / sensor[1])
    mode = (sensor[0] // 2, sensor[1] // 2) if zoom <= 0.5 else sensor
    width, height = (max(2, round(side * zoom) // 2 * 2) for side in sensor)
    return mode, (width, height)
