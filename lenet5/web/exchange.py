"""What several routes take and give."""

import math
from typing import Any

import cv2
import numpy as np
from flask import Response, abort, request

from lenet5.frames import fitted


def body() -> dict[str, Any]:
    told = request.get_json()
    if not isinstance(told, dict):
        abort(400, "Send a JSON object.")
    return told


def finite(name: str, value: Any) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    abort(400, f"{name} must be a number.")


def jpeg(grey: np.ndarray, longest: int, shape: tuple[int, ...] | None = None) -> Response:
    """A header gives the size that boxes refer to: the picture's before it shrinks, or `shape`."""
    small, (height, width) = fitted(grey, (longest, longest)), shape or grey.shape[:2]
    content = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
    return Response(content, headers={"X-Frame-Size": f"{width}x{height}"}, mimetype="image/jpeg")
