"""Where the optional C libraries are."""

from pathlib import Path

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
