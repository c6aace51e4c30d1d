"""The C code. It is optional: without a compiler the install still works."""

from pathlib import Path

from setuptools import Extension, setup

SOURCES = Path("edge_runtime/c")


def library(name: str, files: list[str]) -> Extension:
    """A plain shared library, opened by ctypes or by TFLite. It needs no Python headers."""
    return Extension(
        f"edge_runtime.c.{name}",
        [f"{SOURCES}/{file}.c" for file in files],
        depends=sorted(map(str, SOURCES.glob("*.h"))),
        # Python's own flags let signed integers wrap, which keeps most loops from being vectorised.
        extra_compile_args=["-std=gnu11", "-O3", "-g0", "-fno-wrapv"],
        libraries=["m"],
        py_limited_api=True,
        optional=True,
    )


setup(
    ext_modules=[
        library("_delegate", ["delegate"]),
        library("_lenet5", ["paths", "portable", "avx2", "vnni", "neon", "neon_dot"]),
        library("_reading", ["cleaning", "framing", "display_strip", "texts"]),
    ],
    options={
        "bdist_wheel": {"py_limited_api": "cp311"},
        # Put the checkout on sys.path. The default import hook comes after any plain folder of a
        # package's name, such as the ~/lenet5 of docs/pi.md.
        "editable_wheel": {"mode": "compat"},
    },
)
