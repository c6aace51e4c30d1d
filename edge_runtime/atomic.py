"""Files and folders that appear whole or not at all."""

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
