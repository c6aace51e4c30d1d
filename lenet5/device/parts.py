"""Trying each part that a device may need. Nothing is imported before it is tried."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from edge_runtime.quiet import native_logs_hidden
from lenet5.device.remedies import remedy
from lenet5.device.system import System


@dataclass(frozen=True)
class Part:
    name: str
    kind: str  # "required", "engine", "camera" or "extra".
    ok: bool
    detail: str
    remedy: str | None = None


def _imports(*names: str) -> Callable[[], str]:
    def probe() -> str:
        modules = [import_module(name) for name in names]
        return vars(modules[0]).get("__version__", "installed")

    return probe


def _engine(name: str) -> Callable[[], str]:
    def probe() -> str:
        import numpy as np

        from edge_runtime.engines import open_engine
        from edge_runtime.model.folder import DEFAULT_MODEL, open_model

        engine = open_engine(name, open_model(DEFAULT_MODEL))
        engine.run(np.zeros((1, 32, 32), np.uint8))
        return engine.description

    return probe


def _usb() -> str:
    cameras = sorted(Path("/dev/v4l/by-id").glob("*index0"))
    if not cameras:
        raise LookupError("no USB camera")
    return ", ".join(
        f"{c}{'' if os.access(c, os.R_OK) else ' (join the group video)'}" for c in cameras
    )


def _video() -> str:
    cv2: Any = import_module("cv2")
    if not cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG):
        raise LookupError("OpenCV has no FFmpeg")
    return "RTSP and files, through FFmpeg"


def _picamera() -> str:
    cameras = import_module("picamera2").Picamera2.global_camera_info()
    return ", ".join(camera["Model"] for camera in cameras) or "installed; no camera is connected"


_PROBES = {
    "required": {
        "numpy": _imports("numpy"),
        "opencv": _imports("cv2"),
        "pillow": _imports("PIL", "PIL.Image"),
        "flatbuffers": _imports("flatbuffers"),
        "tqdm": _imports("tqdm"),
    },
    "engine": {name: _engine(name) for name in ("native", "litert", "onnx", "numpy")},
    "camera": {"usb": _usb, "video": _video, "http": _imports("requests"), "picamera": _picamera},
    "extra": {
        "mqtt": _imports("paho.mqtt", "paho.mqtt.client"),
        "web": _imports("waitress", "flask", "tomlkit"),
        "gpio": _imports("gpiozero"),
        "heic": _imports("pillow_heif"),
        "pdf": _imports("pypdfium2"),
        "xlsx": _imports("openpyxl"),
    },
}


def try_parts(system: System) -> list[Part]:
    parts: list[Part] = []
    for kind, probes in _PROBES.items():
        for name, probe in probes.items():
            try:
                with native_logs_hidden():
                    parts.append(Part(name, kind, True, probe()))
            except Exception as error:  # A broken binary package may raise anything.
                numpy = parts[0].detail if parts and parts[0].ok else ""
                said = str(error).strip().partition("\n")[0].partition(". ")[0]
                parts.append(Part(name, kind, False, said, remedy(name, system, numpy, str(error))))
    return parts
