"""The ribbon camera through the real picamera2. Only what lies below that is a stand-in."""

import fcntl
import os
import sys
from contextlib import closing
from unittest.mock import MagicMock

import cv2
import numpy as np
import pi_libcamera
import pytest

from edge_runtime import Lenet5Error
from edge_runtime.video.sources import picamera

# `kms` drives the Pi's screen. picamera2 imports it for previews, and nothing here calls it.
sys.modules.update(libcamera=pi_libcamera, kms=MagicMock())
from picamera2 import dma_heap  # noqa: E402

# Any crop loses a bright edge.
SCENE = np.pad(np.full((600, 800), 60, np.uint8), ((15, 15), (20, 20)), constant_values=250)


@pytest.fixture
def connect(monkeypatch):
    def heap(_, request, argument):
        """The Pi's device for frame buffers."""
        if request == dma_heap.DMA_HEAP_IOCTL_ALLOC:
            argument.fd = os.memfd_create("frame")
            os.ftruncate(argument.fd, argument.len)
        return 0

    def connect(sensor):
        camera = pi_libcamera.Camera(sensor, SCENE)
        monkeypatch.setattr(pi_libcamera.CameraManager, "cameras", [camera])
        return camera

    monkeypatch.setattr(dma_heap, "heapNames", [os.devnull])
    monkeypatch.setattr(fcntl, "ioctl", heap)
    return connect


def opened(size=None, focus=None):
    return closing(picamera.frames(size, focus, lambda: True))


@pytest.mark.parametrize(
    ("sensor", "asked", "mode", "given"),
    [
        ("v2", None, (1640, 1232), (638, 480)),
        ("v2", (1280, 720), (1640, 1232), (958, 720)),
        ("v2", (1920, 1080), (1640, 1232), (1438, 1080)),
        ("v2", (2000, 2000), (3280, 2464), (2000, 1502)),
        ("v3", None, (2304, 1296), (640, 360)),
        ("v3", (1280, 720), (2304, 1296), (1280, 720)),
        ("v3", (301, 999), (2304, 1296), (300, 168)),
        ("v3", (9000, 9000), (4608, 2592), (4608, 2592)),
    ],
)
def test_any_size_shows_the_full_view(connect, sensor, asked, mode, given):
    camera = connect(sensor)
    with opened(asked) as frames:
        grey = next(frames)()
    assert np.abs(cv2.resize(SCENE, grey.shape[::-1]).astype(int) - grey).mean() < 2
    assert (camera.mode, grey.shape[::-1]) == (mode, given)


@pytest.mark.parametrize(
    ("sensor", "focus", "settings"),
    [("v3", None, {"AfMode": 2}), ("v3", 25, {"AfMode": 0, "LensPosition": 4}), ("v2", 25, {})],
)
def test_the_focus_is_set_where_there_is_one(connect, sensor, focus, settings):
    camera = connect(sensor)
    with opened(focus=focus) as frames:
        next(frames)
    assert camera.settings == {"FrameDurationLimits": (66666, 66666), **settings}


def test_a_loose_cable_is_named_and_the_camera_opens_again(connect, monkeypatch):
    monkeypatch.setattr(picamera, "TIMEOUT", 1)
    camera = connect("v3")
    with opened() as frames, pytest.raises(Lenet5Error, match="cable"):
        for _ in frames:
            camera.connected = False
    camera.connected = True
    with opened() as frames:
        assert next(frames)().shape == (360, 640)


def test_a_busy_camera_says_so(connect):
    connect("v2").acquire()
    with opened() as frames, pytest.raises(Lenet5Error, match="is busy"):
        next(frames)


def test_a_missing_camera_says_so():
    with opened() as frames, pytest.raises(Lenet5Error, match="No camera opens"):
        next(frames)
