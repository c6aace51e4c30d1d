"""`lenet5 read` and `lenet5 watch` as Python calls. Each keyword is checked as its option is."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import click

from edge_runtime.errors import UsageError
from lenet5.commands import read as read_command
from lenet5.commands import watch as watch_command
from lenet5.documents.batch import Outcome
from lenet5.service.event import Event
from lenet5.service.service import Service

PathLike = str | os.PathLike[str]
_FOR_THE_COMMAND = ("as_json", "serve", "token")
T = TypeVar("T")


def read(pictures: PathLike | Iterable[PathLike], **options: Any) -> Iterator[Outcome]:
    """Yield each page of a pile. Its `to_dict()` is its row of `lenet5 read --json`.

    A page that cannot be read has an `error`. A sheet is written once the last page has been taken.

    Args:
        pictures: A picture, a folder or a PDF, or a list of them.
        options: Those of `lenet5 read`, such as `config="form.toml"`, `table=True` or
            `roi=(40, 60, 320, 80)`. `jobs` is 1 unless it is given.
    """
    paths = [pictures] if isinstance(pictures, str | os.PathLike) else list(pictures)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError("read takes paths. For an array or a picture's bytes, use a Reader.")
    # More processes would run the caller's script anew, unless it guards against that.
    options = {"jobs": 1} | options
    return iter(_parsed(read_command.read, paths, options, read_command.pile_reading))


def watch(source: int | PathLike | None = None, **options: Any) -> Iterator[Event]:
    """Yield each event of `lenet5 watch`, and print nothing. It has `reading` and `to_dict()`.

    Args:
        source: A camera, a URL, a video or a folder, unless the config names one.
        options: Those of `lenet5 watch`, such as `config="meter.toml"` or `model="display"`.
    """
    sources = [] if source is None else [source]
    return _events(
        Service(
            _parsed(watch_command.watch, sources, options, watch_command.settings_of), prints=False
        )
    )


def _events(service: Service) -> Iterator[Event]:
    try:
        yield from service.events()
    finally:
        service.close(None)


def _parsed(
    command: click.Command,
    arguments: Iterable[object],
    options: Mapping[str, Any],
    make: Callable[[dict[str, Any]], T],
) -> T:
    known = {
        str(option.name): option
        for option in command.params
        if isinstance(option, click.Option) and option.name not in _FOR_THE_COMMAND
    }
    flags = []
    for name, value in options.items():
        if name not in known:
            raise UsageError(f"There is no option {name!r}. Choose from {', '.join(known)}.")
        flags += _flags(known[name], value)
    try:
        with command.make_context(command.name, [*flags, "--", *map(str, arguments)]) as context:
            return make(context.params)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from error


def _flags(option: click.Option, value: Any) -> list[str]:
    if value is None or option.is_flag:
        return [option.opts[0]] * bool(value)
    is_list = isinstance(value, list | tuple)
    several = (
        is_list and option.multiple and all(isinstance(one, str | list | tuple) for one in value)
    )
    texts = (
        ",".join(map(str, one)) if isinstance(one, list | tuple) else str(one)
        for one in (value if several else [value])
    )
    return [f"{option.opts[0]}={text}" for text in texts]
