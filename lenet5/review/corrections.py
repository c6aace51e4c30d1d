"""What a person has confirmed, stored as a folder that `lenet5 train --data` takes."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from lenet5.documents.batch import png
from lenet5.review.identity import Identity
from lenet5_common import atomic
from lenet5_common.data.tables import COLLECTED, json_records


@dataclass(frozen=True, eq=False)
class Correction:
    """One row of `labels.jsonl`. The fields are its keys."""

    on: str  # The page, by its file's content and its number.
    at: str  # The value's name.
    box: Box  # Where the value lay, in the page as `rotate` had turned it.
    typed: str
    rotate: float = 0
    guess: str = ""  # What the reader made of it then.
    number: float | None = None  # What it means, where its region's rules do not settle that.
    content: str | None = None  # The page, by its pixels.
    source: str | None = None  # The page, by its name.
    removed: bool = False  # Its region was removed, so one of that name or place is another.
    file: str | None = None  # Its ink, if a model can learn from that.
    lines: list[str] | None = None

    @property
    def id(self) -> str:
        return hashlib.sha256(ascii((self.at, self.box, self.typed)).encode()).hexdigest()[:12]


class Corrections:
    def __init__(self, folder: Path) -> None:
        self._folder, self._table = folder, folder / COLLECTED
        self._all, keys = list[Correction](), {key.name for key in fields(Correction)}
        for where, row in json_records(self._table) if self._table.exists() else ():
            match row:
                case {
                    "on": str(),
                    "at": str(),
                    "typed": str(),
                    "box": [int(), int(), int(), int()],
                }:
                    # Format 1 put an "a" after the id of each further copy of a file.
                    row |= {"box": Box(*row["box"]), "on": row["on"].rstrip("a")}
                    self._all.append(Correction(**{key: row[key] for key in keys & row.keys()}))
                case _:
                    raise Lenet5Error(f"{where} is no correction. Choose another --work.")

    @property
    def learnable(self) -> list[Correction]:
        return [one for one in self._all if one.lines]

    def of_page(self, page: Identity) -> list[Correction]:
        return [one for one in self._all if page.is_called(one.on, one.content)]

    def of_namesake(self, page: Identity) -> list[Correction]:
        """Return those of another picture that once had this page's name."""
        named = (one for one in self._all if one.source == page.name)
        return [one for one in named if not page.is_called(one.on, one.content)]

    def with_ink(self, correction: Correction, ink: np.ndarray) -> Correction:
        """Save the ink, under a name that tells its content."""
        content = png(ink)
        file = f"images/{hashlib.sha256(content).hexdigest()[:16]}.png"
        (self._folder / "images").mkdir(exist_ok=True)
        atomic.write_file(self._folder / file, content)
        return replace(correction, file=file, lines=[correction.typed])

    def replace(self, old: Collection[Correction], new: Collection[Correction]) -> None:
        """Nothing changes unless the table can be written."""
        kept = [*(one for one in self._all if one not in old), *new]
        rows = (json.dumps({"file": one.file, "lines": one.lines} | asdict(one)) for one in kept)
        atomic.write_file(self._table, "".join(f"{row}\n" for row in rows).encode())
        self._all = kept

    def follow(self, names: Mapping[str, str | None]) -> None:
        """Take each region's new name, by its old one. None stands for a region that is removed."""
        old = [one for one in self._all if not one.removed and names.get(one.at, one.at) != one.at]
        if old:
            new = [
                replace(one, at=names[one.at] or one.at, removed=not names[one.at]) for one in old
            ]
            self.replace(old, new)
