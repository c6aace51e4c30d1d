"""The Pi's ribbon camera. It opens in OpenCV too, but gives no frames there."""

import os
from collections.abc import Generator
from functools import partial

import numpy as np

from edge_runtime.errors import Lenet5Error, needs_extra
from edge_runtime.watch.health import log
from edge_runtime.watch.sources.frame import TIMEOUT, Decode
from edge_runtime.watch.sources.live import Wanted

_USUAL_SIZE = (640, 480)
_RATE = 15  # Frames a second. Fewer than the usual 30 cost less, and allow for dim light.


def frames(
    size: tuple[int, int] | None, focus: float | None, _wanted: Wanted
) -> Generator[Decode | None, None, None]:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    with needs_extra("The ribbon camera", "picamera2"):
        import libcamera
        from picamera2 import Picamera2
    try:
        camera = Picamera2()
    except (RuntimeError, IndexError) as error:
        raise Lenet5Error(
            f"No camera opens ({error}). Check the cable, and stop other programs that use it."
        ) from error
    try:
        controls: dict[str, object] = {"FrameDurationLimits": (10**6 // _RATE,) * 2}
        if "AfMode" in camera.camera_controls:
            modes = libcamera.controls.AfModeEnum
            manual = {"AfMode": modes.Manual, "LensPosition": 100 / (focus or 1)}  # Dioptres.
            controls |= manual if focus else {"AfMode": modes.Continuous}
        elif focus:
            log.warning("This camera has a fixed focus, so --focus is ignored.")
        main = {"format": "YUV420", "size": size or _USUAL_SIZE}
        camera.configure(camera.create_video_configuration(main=main, controls=controls))
        width, height = camera.camera_configuration()["main"]["size"]  # It may have been adjusted.
        camera.start()
        while True:
            # The brightness comes first, in rows that are padded.
            yield partial(
                np.ascontiguousarray, camera.capture_array("main", wait=TIMEOUT)[:height, :width]
            )
    except TimeoutError as error:
        raise Lenet5Error("The camera gives no frames. Check its cable.") from error
    except RuntimeError as error:
        raise Lenet5Error(
            f"The camera refuses its set-up ({error}). Try another --size."
        ) from error
    finally:
        camera.cancel_all_and_flush()  # Else stopping waits for ever behind an unanswered capture.
        camera.close()
