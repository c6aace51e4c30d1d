"""Labelled pages in a `.jsonl` file: forms with `regions`, and tables with `table`."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from edge_runtime.errors import Lenet5Error
from lenet5.documents.pile import PageReference, leaves_of
from lenet5_common.data import tables

Label = str | None  # None is unknown in a form, and words in a table.
Grid = list[list[Label]]


@dataclass(frozen=True)
class Labelled:
    leaf: PageReference
    where: str  # Names the row in a message.
    regions: dict[str, Label]
    tables: dict[str | None, Grid]  # By region. None stands for any table on the page.
    lines: tuple[str, ...] | None = None


def labelled_pages(path: Path) -> list[Labelled] | None:
    """Return None for data of another kind, which `lenet5_common.data` loads."""
    path = path / tables.COLLECTED if path.is_dir() else path
    if path.suffix.lower() != ".jsonl" or not path.is_file():
        return None
    records = list(tables.json_records(path))
    if not any(tables.PAGE_KEYS & record.keys() for _, record in records):
        return None
    leaves = cache(leaves_of)
    return [
        _labelled(
            _leaf(
                leaves(str(tables.file_of(path, where, record.get("file")))),
                record.get("page"),
                where,
            ),
            where,
            record,
        )
        for where, record in records
    ]


def _leaf(leaves: list[PageReference], page: object, where: str) -> PageReference:
    if leaves[0].error or (page is None and len(leaves) == 1):
        return leaves[0]
    if type(page) is not int or not 1 <= page <= len(leaves):
        raise Lenet5Error(
            f'{where} needs a "page" from 1 to {len(leaves)}, for {leaves[0].source}.'
        )
    return leaves[page - 1]


def _labelled(leaf: PageReference, where: str, record: dict[str, Any]) -> Labelled:
    named, lines = record.get("regions", {}), record.get("lines")
    if isinstance(named, dict):
        grids = {name: own for name, own in named.items() if isinstance(own, list)}
        regions = {name: own for name, own in named.items() if name not in grids}
        grids |= {None: record["table"]} if "table" in record else {}
        rows = [row for grid in grids.values() for row in (grid if isinstance(grid, list) else [0])]
        rows += [list(regions.values()), [] if lines is None else lines]
        leaf = replace(leaf, roi=tables.roi_of(where, record))
        if (
            (regions or grids or lines is not None)
            and all(map(_is_row, rows))
            and None not in rows[-1]
        ):
            return Labelled(
                leaf, where, regions, grids, None if regions or grids else tuple(lines or ())
            )
    raise Lenet5Error(
        f'{where} has no label, or one without quotes. Write "regions": {{"total": "012"}}, '
        '"table": [["1", ""], [null, "2.5"]] or "lines": ["123"].'
    )


def _is_row(row: object) -> bool:
    return isinstance(row, list) and all(label is None or isinstance(label, str) for label in row)
