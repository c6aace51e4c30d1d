"""Writing a layout's changes to its config file. The file's other keys and its comments stay."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.folder import SHIPPED
from lenet5.config import SHAPE, layout_in, text_of
from lenet5.editing.draft import Draft, column_to_dict, plain
from lenet5.keys import NESTED, flag_of
from lenet5.region import COLUMN_KEYS, REGION_KEYS, Column, Layout, Region
from lenet5_common import atomic

Field = tuple[str | None, str]  # A region's name or None, and a key.
_TOP = ("rotate", "reference", "checks", "columns")


def save(path: Path, old: Layout, new: Draft, flags: Mapping[str, Any]) -> list[str]:
    """Return the flags that would override the file at the next start."""
    text = text_of(path) if path.exists() else ""
    stored = layout_in(text, path)
    if stored.regions[0].name and ("roi" in flags or not old.regions[0].name):
        raise Lenet5Error(
            f"--roi overrides the regions in {path}. Start without it."
            if "roi" in flags
            else f"{path} has got regions since the start. Restart, then save again."
        )
    document: Any = tomlkit.parse(text)
    fields = set(_changed(old, new) if text else _changed(Layout(), Draft(new.layout, {})))
    for key in _TOP:  # A box is saved with the turn and the reference that it refers to.
        needed = (None, key) in fields or (
            key in ("rotate", "reference") and any(k in ("roi", "dials") for _, k in fields)
        )
        if needed and getattr(stored, key) != (value := getattr(new.layout, key)):
            _write(document, key, value, path)
    if new.layout.columns:  # A flag may have asked for tables until now.
        fields.add((None, "table"))
    _write_regions(document, old, new, fields, path)
    saved = layout_in(text := tomlkit.dumps(document), path)
    atomic.write_file(path, text.encode())
    fields |= set(_changed(Layout(), Draft(saved, {}), of_new=False))
    return [
        flag_of(key)
        for key, value in flags.items()
        if any(_at(layout_in(text, path, {key: value}), f) != _at(saved, f) for f in fields)
    ]


def _changed(old: Layout, new: Draft, of_new: bool = True) -> Iterator[Field]:
    """With `of_new`, a new region's defaults count too, since it may not inherit other values."""
    yield from ((None, key) for key in _TOP if getattr(old, key) != getattr(new.layout, key))
    before = {region.name: region for region in old.regions}
    for region in new.layout.regions:
        known = region.name in new.origins
        was = before[new.origins[region.name]] if known else Region()
        for key in REGION_KEYS:
            if getattr(was, key) != getattr(region, key) or (of_new and not known):
                yield region.name, key


def _at(layout: Layout, field: Field) -> Any:
    name, key = field
    if key in _TOP:
        return getattr(layout, key)
    region = next((region for region in layout.regions if region.name == name), None)
    return getattr(region, key, ...) if key != "roi_frame" else None  # That goes with its roi.


def _write_regions(document: Any, old: Layout, new: Draft, fields: set[Field], path: Path) -> None:
    if not (regions := new.layout.regions)[0].name:
        whole = document.pop("regions", None) is not None
        for key in REGION_KEYS:
            if whole or (None, key) in fields:
                _write(document, key, getattr(regions[0], key), path)
        return
    for key in ("roi", "roi_frame", "dials") if not old.regions[0].name else ():
        document.pop(key, None)
    stored = set(document.get("regions", ()))
    tables = _arranged(document, old, new)
    wanted = [
        (tables[region.name], key, getattr(region, key))
        for region in regions
        for key in REGION_KEYS
        if (region.name, key) in fields or new.origins.get(region.name) not in stored
    ]
    for key in {key for _, key, value in wanted if value is None and key in document}:
        value = document.pop(key).unwrap()  # TOML cannot say "none", so the others get their own.
        for table in tables.values():
            if not table.keys() & (SHAPE if key in SHAPE else {key}):
                table[key] = value
    for table, key, value in wanted:
        _write(table, key, value, path, inherits=key in document)


def _arranged(document: Any, old: Layout, new: Draft) -> Any:
    """Return the table of regions, with one under a heading for each new one, in their order."""
    tables = dict(document.get("regions", {}).items())
    headed = {name for name, own in tables.items() if getattr(own, "display_name", None)}
    sources = {region.name: new.origins.get(region.name) for region in new.layout.regions}
    known = [region.name for region in old.regions]
    if list(sources) == list(sources.values()) == known and headed >= set(known):
        return document["regions"]
    others = {name: name for name in tables if name not in (*known, *sources)}  # Added by hand.
    arranged = tomlkit.table(True)
    for name, source in (sources | others).items():
        own = tables[source] if source in headed else tomlkit.table()
        if source in tables and source not in headed:
            own.update(tables[source].unwrap())
        own.display_name = None  # Or it would keep its former heading.
        arranged[str(name)] = own
    document.pop("regions", None)
    document["regions"] = arranged
    return document["regions"]


def _write_columns(tables: Any, columns: Sequence[Column]) -> None:
    for name in set(tables) - {column.name for column in columns}:
        del tables[name]
    for column in columns:
        own, wanted = tables.setdefault(column.name, tomlkit.table()), column_to_dict(column)
        for key in COLUMN_KEYS:
            if key not in wanted:
                own.pop(key, None)
            elif own.get(key) != wanted[key]:
                own[key] = wanted[key]


def _write(table: Any, key: str, value: Any, path: Path, inherits: bool = False) -> None:
    default = getattr(Layout() if key in _TOP else Region(), key)
    if value in (None, ()) or (value == default and not inherits and key not in table):
        table.pop(key, None)
    elif key == "columns":
        _write_columns(table.setdefault(key, tomlkit.table(True)), value)
    elif key == "roi_frame":
        table[key] = "{}x{}".format(*value)
    elif key == "reference" or (key == "model" and value not in SHIPPED):
        file, folder = Path(value).resolve(), path.parent.resolve()
        name = file.relative_to(folder).as_posix() if folder in file.parents else str(file)
        table[key] = f"./{name}" if name in SHIPPED else name
    elif key == "rotate" and value % 1 == 0:
        table[key] = int(value)
    elif key in NESTED:  # As the manual writes them, on one line.
        holder = tomlkit.array()
        holder.append(plain(key, value))
        table[key] = holder[0]
    else:
        table[key] = plain(key, value)
