"""Words for an error that nobody foresaw. A library's own may hold the camera's URL."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.address import Address


def unexpected(error: Exception, address: Address | None = None) -> str:
    """Say on one line what was raised, and where."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    said = " ".join((address.without_secrets(str(error)) if address else str(error)).split())
    return (
        f"It failed with {type(error).__name__} in {Path(place.filename).name}, "
        f"line {place.lineno}" + (f": {said.rstrip('.')}." if said else ".")
    )


@contextmanager
def secrets_hidden(address: Address) -> Iterator[None]:
    """Let any error leave the block as a Lenet5Error, which may be printed."""
    try:
        yield
    except Lenet5Error:
        raise
    except Exception as error:
        raise Lenet5Error(unexpected(error, address)) from None
