"""The way into `training` and `export`, whose packages a device neither has nor needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from edge_runtime.errors import MissingError
from lenet5_common.namesakes import check_not_hidden


@contextmanager
def needs_desktop() -> Iterator[None]:
    """Wrap a late import of either."""
    check_not_hidden("training")
    check_not_hidden("export")
    try:
        import_module("training.tensorflow_start")  # A package that gave way has not done so.
        yield
    except ImportError as error:
        raise MissingError(
            f"This needs the desktop packages ({error}). In the lenet5-edge folder, run: "
            "pip install '.[desktop]'"
        ) from error
