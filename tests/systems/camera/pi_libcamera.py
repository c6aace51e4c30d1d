"""A stand-in for a Pi's camera, at the level of the `libcamera` module that picamera2 calls.

Debian 12 has no such module, and the Pi's own needs its hardware. The sensor's modes are the
published ones. Like the Pi, it crops a mode to the shape of the frame, and pads the rows.
"""

import os
import threading
import time
from collections import namedtuple
from dataclasses import dataclass
from enum import Enum, IntEnum
from types import SimpleNamespace

import cv2
import numpy as np

# Each mode's size, and the part of the sensor that it sees.
SENSORS = {
    "v2": {
        (640, 480): (1280, 960),
        (1640, 1232): (3280, 2464),
        (1920, 1080): (1920, 1080),
        (3280, 2464): (3280, 2464),
    },
    "v3": {(1536, 864): (3072, 1728), (2304, 1296): (4608, 2592), (4608, 2592): (4608, 2592)},
}

StreamRole = Enum("StreamRole", "StillCapture Raw VideoRecording Viewfinder")
ControlType = Enum("ControlType", "Rectangle Size Other")
Orientation = Enum(
    "Orientation", [f"Rotate{turn}{flip}" for turn in (0, 90, 180, 270) for flip in ("", "Mirror")]
)
Control = namedtuple("Control", "name type", defaults=[ControlType.Other])
PixelFormat, SensorConfiguration = str, SimpleNamespace
CameraConfiguration = SimpleNamespace(Status=Enum("Status", "Valid Adjusted Invalid"))
FrameMetadata = SimpleNamespace(Status=Enum("Status", "Success"))
controls = SimpleNamespace(
    AfModeEnum=IntEnum("AfModeEnum", "Manual Auto Continuous", start=0),
    ExposureTime=Control("ExposureTime"),
    AnalogueGain=Control("AnalogueGain"),
)


@dataclass
class Size:
    width: int
    height: int


class Rectangle:
    pass


class Transform:
    def __init__(self, other=None, hflip=0, vflip=0, transpose=0):
        self.hflip, self.vflip, self.transpose = hflip, vflip, transpose

    def __str__(self):
        return "transform"


class ColorSpace:
    YcbcrEncoding, Range = SimpleNamespace(Null=0), SimpleNamespace(Full=0)
    primaries = transferFunction = ycbcrEncoding = range = None
    Sycc = Smpte170m = Rec709 = Raw = classmethod(lambda cls: cls())

    def __str__(self):
        return "colour space"


_libcamera = SimpleNamespace(ColorSpace=ColorSpace, Transform=Transform)


class FrameBuffer:
    Plane = SimpleNamespace
    metadata = SimpleNamespace(status=FrameMetadata.Status.Success)

    def __init__(self, planes):
        self.planes = planes


class Request:
    Status = Enum("Status", "Complete")
    status = Status.Complete

    def __init__(self, cookie):
        self.cookie, self.buffers = cookie, {}
        self.add_buffer = self.buffers.__setitem__

    def reuse(self):
        pass


class Configuration(list):
    at = list.__getitem__
    sensor_config = None

    def validate(self):
        for stream in self:
            stream.stride = -(-stream.size.width // 64) * 64
            stream.frame_size = stream.stride * stream.size.height * 3 // 2
        return CameraConfiguration.Status.Valid


class Camera:
    """`scene` is all that the sensor sees. Without `connected`, no request is answered."""

    id = "/base/i2c/sensor"

    def __init__(self, sensor, scene):
        self._modes, self._scene, self.connected, self.taken = SENSORS[sensor], scene, True, False
        self.properties = {Control("Model"): sensor, Control("ColorFilterArrangement"): 0}
        names = ["FrameDurationLimits", *["AfMode", "LensPosition"] * (sensor == "v3")]
        self.controls = {Control(name): SimpleNamespace(min=0, max=0, default=0) for name in names}
        self.create_request = Request

    def acquire(self):
        if self.taken:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        self.taken = True

    def release(self):
        self.taken = False

    def generate_configuration(self, roles):
        sizes = [Size(*mode) for mode in self._modes]
        formats = SimpleNamespace(pixel_formats=["SRGGB10_CSI2P"], sizes=lambda _: sizes)
        return Configuration(SimpleNamespace(formats=formats, stream=role) for role in roles)

    def configure(self, configuration):
        mode, main = configuration.sensor_config.output_size, configuration[0]
        self.mode, size = (mode.width, mode.height), np.array([main.size.width, main.size.height])
        seen = size * min(self._modes[self.mode] / size) / max(self._modes)
        whole = np.array(self._scene.shape[::-1])
        left, top = (whole * (1 - seen) / 2).round().astype(int)
        part = self._scene[top : whole[1] - top, left : whole[0] - left]
        grey = cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA)
        self._frame = np.pad(grey, ((0, 0), (0, main.stride - size[0]))).tobytes()

    def start(self, settings):
        self.settings = {control.name: value for control, value in settings.items()}

    def stop(self):
        pass

    def queue_request(self, request):
        if self.connected:
            os.pwrite(request.buffers[StreamRole.Viewfinder].planes[0].fd, self._frame, 0)
            time.sleep(0.005)
            CameraManager.complete(request)


class CameraManager:
    cameras, event_fd = (), os.eventfd(0, os.EFD_NONBLOCK)
    _ready, _lock = (), threading.Lock()

    @classmethod
    def singleton(cls):
        return cls

    @classmethod
    def complete(cls, request):
        with cls._lock:
            cls._ready += (request,)
            os.eventfd_write(cls.event_fd, 1)

    @classmethod
    def get_ready_requests(cls):
        with cls._lock:
            ready, cls._ready = cls._ready, ()
            if ready:
                os.eventfd_read(cls.event_fd)
        return ready
