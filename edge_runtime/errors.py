"""Errors that a user can act on. Each message names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class Lenet5Error(Exception):
    """An input could not be read, or a check failed. The command exits with status 1."""


class UsageError(Lenet5Error, ValueError):
    """An argument or option is wrong. The command exits with status 2."""


class MissingError(Lenet5Error):
    """An optional part is not installed."""


@contextmanager
def needs_extra(option: str, package: str) -> Iterator[None]:
    """Wrap the import of an optional package."""
    try:
        yield
    except ImportError as error:
        raise MissingError(
            f"{option} needs {package} ({error}). `lenet5 doctor` gives the line that installs it."
        ) from error
