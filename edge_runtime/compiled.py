"""The optional C libraries."""

import ctypes
from ctypes import c_char, c_double, c_int, c_void_p
from functools import cache
from pathlib import Path

import numpy as np

from edge_runtime.errors import MissingError


def library_path(name: str) -> str:
    found = sorted((Path(__file__).parent / "c").glob(f"{name}.*so"))
    if not found:
        raise MissingError(
            "lenet5-edge was installed without its C code. Install a C compiler "
            "(sudo apt install gcc libc6-dev), then install lenet5-edge again."
        )
    return str(found[0])


def delegate_path() -> str:
    """Return the library that lets a stock TFLite interpreter run `model.tflite`."""
    return library_path("_delegate")


@cache
def reading_library() -> ctypes.CDLL | None:
    """Return the C forms of a few steps of reading. Without it, their Python forms run."""
    try:
        library = ctypes.CDLL(library_path("_reading"))
    except (MissingError, OSError):
        return None
    library.sweep_texts.argtypes = (c_void_p, c_int, c_int, c_double, c_double, c_int, c_void_p)
    library.ink_and_paper.argtypes = (c_void_p, c_int, c_int, c_int, c_void_p)
    library.clean_ink.argtypes = (c_void_p, c_void_p, *[c_int] * 5, c_void_p, c_void_p)
    library.display_ink.argtypes = (c_void_p, c_int, c_int, c_void_p)
    library.best_band.argtypes = (c_void_p, c_int, *[c_void_p] * 3, c_int, c_double)
    return library


def address(array: np.ndarray) -> int:
    # `array.ctypes` takes as long as the network needs for half a digit.
    return (
        ctypes.addressof(c_char.from_buffer(array.data))
        if array.flags.writeable
        else array.ctypes.data
    )
