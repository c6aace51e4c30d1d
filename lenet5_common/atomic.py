"""Files and folders that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_runtime.errors import Lenet5Error


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a kill or a power cut leaves the old or the new file."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # It may hold secrets and be private.
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append(path: Path, lines: bytes) -> None:
    """Add lines to `path` in one write. On a full disk, no part of them stays.

    A last line that an editor or a power cut left open is ended first.
    """
    if path.exists() and not path.is_file():  # A pipe or a device has no end to look at.
        path.write_bytes(lines)
        return
    with path.open("a+b", buffering=0) as file:
        if end := file.tell():
            file.seek(-1, os.SEEK_END)
            lines = lines if file.read(1) == b"\n" else b"\n" + lines
        if file.write(lines) < len(lines):
            file.truncate(end)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        os.fsync(file.fileno())


def check_replaceable(target: Path, marker: str, overwrite: bool) -> None:
    """Refuse a folder that holds anything, unless told to and its `marker` file shows it is ours."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not (target / marker).is_file():
        raise Lenet5Error(f"{target} exists and holds something else. Choose another --out.")
    if not overwrite:
        raise Lenet5Error(f"{target} exists already. Choose another --out, or add --overwrite.")


def publish(draft: Path, target: Path) -> None:
    """Give a finished folder its name. What had that name is deleted only afterwards."""
    target = target.resolve()
    old = target.with_name(f".{target.name}.{os.getpid()}.old")
    if target.exists():
        target.rename(old)
    draft.rename(target)
    shutil.rmtree(old, ignore_errors=True)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `target` if the block ends without an error."""
    target = target.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    draft.mkdir(parents=True)
    try:
        yield draft
        publish(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
