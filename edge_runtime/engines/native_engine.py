"""The C networks in `edge_runtime/c`, through ctypes, which releases the GIL."""

import ctypes
import functools
import os
import weakref
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int32, c_size_t, c_void_p
from itertools import count, takewhile

import numpy as np

from edge_runtime.compiled import address, library_path
from edge_runtime.engines.pixels import checked
from edge_runtime.errors import MissingError, UsageError
from edge_runtime.model.finder_network import FinderNetwork
from edge_runtime.model.network import IntegerNetwork, positions
from edge_runtime.vision.finder_maps import CELL, GRID

FORCE_PATH = "LENET5_NATIVE_PATH"  # The environment variable that names a path.


class _Layer(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("weights", "biases", "multipliers", "exponents", "table")),
        ("input_zero_point", c_int32),
        ("zero_point", c_int32),
    )


class _FinderLayer(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("weights", "biases", "multipliers")),
        *((name, c_int32) for name in ("maps", "size", "inputs", "stride", "skip")),
    )


class _Path(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("load", CFUNCTYPE(c_void_p, POINTER(_Layer), c_void_p, c_int)),
        ("run", CFUNCTYPE(None, c_void_p, c_void_p, c_size_t, c_size_t, c_void_p)),
        ("load_finder", CFUNCTYPE(c_void_p, POINTER(_FinderLayer), c_int, c_void_p)),
        ("run_finder", CFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_int, c_void_p)),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(library_path("_lenet5"))
    except OSError as error:
        raise MissingError(
            f"The C code does not load ({error}). Install lenet5-edge again."
        ) from error
    library.lenet5_path.restype = POINTER(_Path)
    library.lenet5_free.argtypes = (c_void_p,)
    return library


def native_paths() -> dict[str, _Path]:
    """Return the paths that this CPU can run, the fastest first."""
    found = takewhile(bool, map(_library().lenet5_path, count()))
    return {path.contents.name.decode(): path.contents for path in found}


def _chosen(name: str | None) -> _Path:
    paths = native_paths()
    name = name or os.environ.get(FORCE_PATH) or next(iter(paths))
    if name not in paths:
        raise UsageError(
            f"This CPU has no path {name!r}. Set {FORCE_PATH} to one of: {', '.join(paths)}."
        )
    return paths[name]


def _owned(owner: object, network: int | None) -> int:
    """Free a loaded network with its owner."""
    if not network:
        raise MemoryError
    weakref.finalize(owner, _library().lenet5_free, network).atexit = False
    return network


class NativeEngine:
    name = "native"

    def __init__(self, network: IntegerNetwork, path: str | None = None) -> None:
        chosen = _chosen(path)
        self.description = f"C, {chosen.name.decode()} path"
        layers, alive = (_Layer * len(network.layers))(), list[list[np.ndarray]]()
        for index, layer in enumerate(network.layers):
            whole = [
                np.ascontiguousarray(x, np.int32) for x in (layer.biases, *layer.multipliers())
            ]
            alive.append([np.ascontiguousarray(layer.weights, np.int8), *whole, layer.tanh_table()])
            layers[index] = _Layer(
                *map(address, alive[-1]), layer.input_zero_point, layer.zero_point
            )
        prototypes = np.ascontiguousarray(network.prototypes, np.int16)
        self._outputs = len(prototypes)
        self._network = _owned(self, chosen.load(layers, address(prototypes), self._outputs))
        self._run = chosen.run

    def run(self, pixels: np.ndarray) -> np.ndarray:
        pixels = checked(pixels)
        lines, _, width = pixels.shape
        distances = np.empty((lines, positions(width), self._outputs), np.float32)
        self._run(self._network, address(pixels), lines, width, address(distances))
        return distances


class NativeFinder:
    def __init__(self, network: FinderNetwork, path: str | None = None) -> None:
        chosen, layers = _chosen(path), (_FinderLayer * len(network.layers))()
        for index, layer in enumerate(network.layers):
            arrays = map(address, (layer.weights, layer.biases, layer.multipliers))
            maps, size, _, inputs = layer.weights.shape
            layers[index] = _FinderLayer(*arrays, maps, size, inputs, layer.stride, layer.skip)
        self.description, self._run = f"C, {chosen.name.decode()} path", chosen.run_finder
        self._finder = _owned(
            self, chosen.load_finder(layers, len(layers), address(network.scales))
        )
        self._channels = len(network.scales)

    def run(self, detail: np.ndarray) -> np.ndarray:
        """int8 [H, W] -> float32 [CHANNELS, H / 4, W / 4]."""
        height, width = detail.shape
        if detail.dtype != np.int8 or height % GRID or width % GRID:
            raise ValueError(f"Expected int8 with sides that {GRID} divides, not {detail.shape}.")
        maps = np.empty((self._channels, height // CELL, width // CELL), np.float32)
        detail = np.ascontiguousarray(detail)
        if not self._run(self._finder, address(detail), height, width, address(maps)):
            raise MemoryError
        return maps
