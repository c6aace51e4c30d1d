"""The routes that correct collected lines."""

from contextlib import suppress
from typing import Any

from flask import Flask, abort, request, send_file

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.pictures import Picture
from lenet5.service.outputs.collection import DISCARDED, Collection, Label
from lenet5.service.service import Service
from lenet5.typed import checked_text
from lenet5.web.exchange import body
from lenet5_common.scoring import room_in

_OFFERED = 12  # Lines in one answer.


def add_routes(app: Flask, service: Service) -> None:
    collection = service.outputs.collection

    @app.get("/api/collected")
    def collected() -> dict[str, Any]:
        rows, discarded = (collection.rows(kind) if collection else [] for kind in (False, True))
        kinds = {
            "waiting": [row for row in rows if row.get("lines") is None],
            "confirmed": [row for row in reversed(rows) if row.get("lines") is not None],
            DISCARDED: discarded[::-1],
        }
        shown = kinds.get(request.args.get("show", "waiting"), [])
        rest = shown[max(0, request.args.get("skip", 0, type=int)) :]
        offered, after = rest[:_OFFERED], next(iter(rest[_OFFERED:]), None)
        counts = {kind: len(some) for kind, some in kinds.items()}
        return {"collecting": bool(collection), **counts, "rows": offered, "after": after}

    @app.route("/api/collected/images/<name>", methods=["GET", "PUT", "DELETE"])
    def one(name: str) -> Any:
        if not collection or not (row := collection.find(f"images/{name}")):
            abort(404, "There is no such collected line.")
        told = body() if request.method == "PUT" else {}
        if row.get("lines") == DISCARDED and not ("was" in told or "discarded" in request.args):
            abort(404, "That line was discarded.")
        if request.method in ("GET", "HEAD"):
            return send_file(collection.path_of(row).resolve())
        label = _label(told, row, service, collection) if request.method == "PUT" else DISCARDED
        collection.label(row["file"], label, [told["was"]] if "was" in told else None)
        return collected() | {"lines": label}


def _label(
    told: dict[str, Any], row: dict[str, Any], service: Service, collection: Collection
) -> Label:
    lines = told.get("lines", False)
    if "was" in told and lines in (None, DISCARDED):
        return lines
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        abort(400, 'Send {"lines": ["123"]}, or {"lines": []} for ink that is no number.')
    regions, room = service.layout.regions, None
    region = next((one for one in regions if one.name == row.get("region")), regions[0])
    manifest, guess = service.watcher.model(region)[1], str(row.get("guess") or "")
    if not manifest.kind.spells and len(lines) > 1:
        abort(400, "Give the name of one class.")
    with suppress(Lenet5Error):
        room = room_in(Picture(collection.path_of(row)).box.area)
    if len(lines) > 1:
        checked_text(" ".join(lines), guess * len(lines), manifest, room)
    return [checked_text(line, guess, manifest, room) for line in lines]
