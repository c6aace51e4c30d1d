"""The line that installs or mends each part on a given system."""

from lenet5.device.system import System

# Each part's packages from apt, and from pip.
_PACKAGES = {
    "numpy": ("python3-numpy", "numpy"),
    "opencv": ("python3-opencv", "opencv-python-headless"),
    "pillow": ("python3-pil", "pillow"),
    "flatbuffers": ("python3-flatbuffers", "flatbuffers"),
    "tqdm": ("python3-tqdm", "tqdm"),
    "http": ("python3-requests", "requests"),
    "mqtt": ("python3-paho-mqtt", "paho-mqtt"),
    "web": ("python3-flask python3-waitress python3-tomlkit", "flask waitress tomlkit"),
    "gpio": ("python3-gpiozero", "gpiozero"),
    "xlsx": ("python3-openpyxl", "openpyxl"),
}
_NUMPY_CLASH = ("numpy.core.multiarray", "numpy.dtype size changed", "_ARRAY_API", "NumPy 1.x")
_SHARED_VENV = "python3 -m venv --system-site-packages VENV"
_NOT_NEEDED = "The native and numpy engines need none."


def remedy(part: str, system: System, numpy: str, error: str = "") -> str:
    """`numpy` is its version, and `error` what importing the part said."""
    if any(sign in error for sign in _NUMPY_CLASH):
        line = (
            "pip uninstall numpy opencv-python-headless"
            if system.sees_apt
            else "pip install 'numpy<2'"
        )
        return f"{line}  # It was built for numpy 1, and pip installed {numpy}."
    if part == "native":
        compiler = "sudo apt install gcc libc6-dev && " * system.has_apt
        return f"{compiler}pip install --no-deps --force-reinstall .  # In the lenet5-edge folder."
    if part == "litert":
        return _litert(system, numpy)
    if part in ("onnx", "heic") and system.bits == 32:
        return "There is no 32-bit wheel. " + (
            _NOT_NEEDED if part == "onnx" else "Convert to JPEG."
        )
    if part in ("onnx", "heic"):
        return _beside_numpy("onnxruntime" if part == "onnx" else "pillow-heif", system, numpy)
    if part == "pdf":
        return "pip install 'pypdfium2>=5'"
    if part == "picamera":
        if not system.is_pi:
            return "Only a Raspberry Pi has a ribbon camera."
        return "sudo apt install python3-picamera2" + f" && {_SHARED_VENV}" * (not system.sees_apt)
    if part in ("usb", "video"):
        return "Plug one in." if part == "usb" else remedy("opencv", system, numpy)
    from_apt, from_pip = _PACKAGES[part]
    if system.sees_apt:
        return f"sudo apt install {from_apt}"
    if system.arm32 and part in ("numpy", "opencv", "pillow"):  # pip would compile for hours.
        return f"sudo apt install {from_apt} && {_SHARED_VENV}"
    return f"pip install {from_pip}"


def _litert(system: System, numpy: str) -> str:
    if system.bits == 64:
        return _beside_numpy("ai-edge-litert", system, numpy)
    if not system.arm32 or system.kernel == "armv6l" or not system.python.startswith("3.11."):
        return f"There is no TFLite runtime for this 32-bit system. {_NOT_NEEDED}"
    if not numpy.startswith("1."):
        return f"pip install tflite-runtime 'numpy<2'  # It fails under numpy {numpy}."
    return "pip install --no-deps tflite-runtime"


def _beside_numpy(package: str, system: System, numpy: str) -> str:
    """If pip replaced apt's numpy, apt's OpenCV and picamera2 would break."""
    return f"pip install {package}" + f" 'numpy=={numpy}'" * (system.sees_apt and bool(numpy))


def warnings(system: System) -> list[str]:
    if system.arm32 and system.kernel == "aarch64":
        return [
            "This is a 32-bit OS on a 64-bit kernel. It calls itself aarch64, but only armv7 wheels fit."
        ]
    return []
