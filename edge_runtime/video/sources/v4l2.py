"""Why a Linux camera fails. OpenCV says only that it did, so the driver is asked."""

import errno
import os
import struct

_REQUEST_BUFFERS = 0xC0145608  # VIDIOC_REQBUFS, the same on 32 and 64 bits.
_NO_BUFFERS = struct.pack("5I", 0, 1, 1, 0, 0)  # A count of 0, for capture, mapped into memory.
_ABSENT = "This camera is not plugged in. Check its cable. `lenet5 doctor` lists the cameras."
_NO_CAMERA = "This device is not a camera. `lenet5 doctor` lists the cameras."
_FAULTS = {
    errno.ENOENT: _ABSENT,
    errno.ENODEV: _ABSENT,
    errno.ENXIO: _ABSENT,
    errno.EACCES: "This camera may not be opened. Join the group video, and log in again.",
    errno.EBUSY: "This camera is busy. Stop the other program that uses it.",
    errno.ENOTTY: _NO_CAMERA,
    errno.EINVAL: _NO_CAMERA,  # Most USB cameras bring a second device, for metadata.
}


def fault(device: str) -> str | None:
    """Return what keeps this process from capturing, if the driver knows of anything."""
    import fcntl  # Windows has none.

    try:
        descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
        try:
            fcntl.ioctl(descriptor, _REQUEST_BUFFERS, _NO_BUFFERS)
        finally:
            os.close(descriptor)
    except OSError as error:
        return _FAULTS.get(error.errno or 0, f"This camera's driver says: {error.strerror}.")
    return None
