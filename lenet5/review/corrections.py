"""What a person has confirmed, stored as a folder that `lenet5 train --data` takes.

A correction belongs to a place on a page. So it outlasts a new name for its region, another model,
and a grid that is found with one more row.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime import atomic
from edge_runtime.data.tables import COLLECTED, json_records
from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from lenet5.documents.batch import png
from lenet5.review.values import Value

Row = dict[str, Any]
_SAME_PLACE = 0.5  # The share of two boxes' union that both cover.


class Corrections:
    def __init__(self, folder: Path) -> None:
        self._folder, self._table = folder, folder / COLLECTED
        self._rows = defaultdict[str, list[Row]](list)
        for where, row in json_records(self._table) if self._table.exists() else ():
            match row:
                case {
                    "on": str(),
                    "at": str(),
                    "typed": str(),
                    "box": [int(), int(), int(), int()],
                }:
                    self._rows[row["on"]].append(row)
                case _:
                    raise Lenet5Error(f"{where} is no correction. Choose another --work.")

    def on(self, page: str, rotate: float, values: Sequence[Value]) -> dict[str, Row]:
        """Return the rows that belong to these values, by key."""
        found, by_key = {}, {value.key: value for value in values}
        for row in self._rows.get(page, ()):
            box, own = Box(*row["box"]), by_key.get(row["at"])
            if not own or _shared(box, own.cell.box) < _SAME_PLACE:
                own = max(values, key=lambda value: _shared(box, value.cell.box), default=None)
            if own and row.get("rotate", 0) == rotate and _shared(box, own.cell.box) >= _SAME_PLACE:
                found[own.key] = row
        return found

    def replace(self, page: str, old: Row | None, new: Row | None, ink: np.ndarray | None) -> None:
        """With `ink`, the new row is one to learn from."""
        rows = [row for row in self._rows[page] if row is not old]
        if new:
            rows.append({"file": None, "lines": None, "on": page, **new})
        if new and ink is not None:
            name = hashlib.sha256(f"{page} {new['box']}".encode()).hexdigest()[:16]
            rows[-1] |= {"file": f"images/{name}.png", "lines": [new["typed"]]}
            (self._folder / "images").mkdir(exist_ok=True)
            atomic.write_file(self._folder / rows[-1]["file"], png(ink))
        every = (row for own in (self._rows | {page: rows}).values() for row in own)
        atomic.write_file(self._table, "".join(f"{json.dumps(row)}\n" for row in every).encode())
        self._rows[page] = rows

    @property
    def learnable(self) -> int:
        return sum(bool(row.get("lines")) for rows in self._rows.values() for row in rows)


def _shared(one: Box, other: Box) -> float:
    both = one.overlap(other)
    return both / max(1, one.area + other.area - both)
