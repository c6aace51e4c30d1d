"""Errors that a user can act on. Each message names the cause and the remedy."""


class Lenet5Error(Exception):
    """An input could not be read, or a check failed. The command exits with status 1."""


class UsageError(Lenet5Error, ValueError):
    """An argument or option is wrong. The command exits with status 2."""


class MissingError(Lenet5Error):
    """An optional part is not installed."""
