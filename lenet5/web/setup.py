"""The routes that set up regions."""

import base64
from dataclasses import replace
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request

from edge_runtime.decide.doubts import SENTENCES
from edge_runtime.number import with_point
from lenet5.documents.batch import png
from lenet5.documents.cell import Cell
from lenet5.documents.form import VALUE
from lenet5.editing import draft
from lenet5.editing.editor import Editor
from lenet5.frames import fitted
from lenet5.region import Layout
from lenet5.service.service import Service
from lenet5.web.exchange import body, finite, jpeg

_STILL, _LIVE = 2400, 1280  # A picture's longer side at most.
_INK = (320, 64)


def add_routes(app: Flask, editor: Editor) -> None:
    def page() -> str | None:
        return request.args.get("page")

    def sent() -> draft.Draft:
        return draft.from_dict(body().get("draft"), editor.models())

    def changed(new: Layout) -> dict[str, Any]:
        told, origins = draft.to_dict(new), sent().origins
        for region in told["regions"]:
            del region["was"]
            region |= {"was": origins[region["name"]]} if region["name"] in origins else {}
        return {"draft": told}

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        return {
            "draft": draft.to_dict(editor.shown(page())),
            "models": editor.models(),
            "config": editor.config and editor.config.name,
        }

    @app.put("/api/setup")
    def save() -> dict[str, Any]:
        base = draft.from_dict(body().get("base"), None).layout
        overriding = editor.save(base, sent(), page(), insist=body().get("insist") is True)
        return setup() | {"overriding": overriding, "form": editor.host.is_form(editor.host.layout)}

    @app.get("/api/setup/picture")
    def picture() -> Response:
        name = request.args.get("reference")
        rotate = finite("rotate", request.args.get("rotate", 0))
        host, reference = editor.host, Path(Path(name).name) if name else None
        if isinstance(host, Service):
            if host.is_lost and _is_in_use(host, reference):
                reference = None  # The owner needs to see what the camera sees.
            if not reference:
                host.wake()
        response = jpeg(
            editor.picture(rotate, reference, page()), _STILL if reference or page() else _LIVE
        )
        response.headers["X-Aligned"] = "no" if name and not reference else "yes"
        return response

    @app.post("/api/setup/turn")
    def turn() -> dict[str, Any]:
        return changed(editor.turned(sent().layout, finite("rotate", body().get("rotate")), page()))

    @app.post("/api/setup/reference")
    def reference() -> dict[str, Any]:
        return changed(editor.with_reference(sent().layout, page(), bool(body().get("wanted"))))

    @app.post("/api/setup/preview")
    def preview() -> dict[str, Any]:
        read = editor.preview(layout := sent().layout, page())
        decimals = {region.name or VALUE: region.decimals for region in layout.regions}
        lines = (with_point(line.text, decimals.get(VALUE)) for line in read.lines)
        doubts = dict.fromkeys(
            SENTENCES[one.doubt] for one in read.cells if one.doubt and not read.tables
        )
        regions = {name: _preview(cell, decimals[name]) for name, cell in read.regions.items()}
        for table in read.tables:
            size = f"{len(table.rows)} × {len(table.rows[0])} cells"
            regions[table.region or VALUE] = {"text": size}
        return {
            "regions": regions or {VALUE: {"text": " ".join(lines)}},
            "failed_checks": read.failed_checks,
            "advice": read.advice or list(doubts),
            "form": editor.host.is_form(layout),
        }


def _is_in_use(service: Service, reference: Path | None) -> bool:
    own = service.layout.reference
    return bool(own and reference and own.name == reference.name)


def _preview(cell: Cell, decimals: int | None) -> dict[str, Any]:
    ink = b"" if cell.ink is None else base64.b64encode(png(fitted(cell.ink, _INK)))
    return {"text": with_point(cell.text, decimals), "ink": ink.decode()}


def add_view_routes(app: Flask, service: Service, editor: Editor) -> None:
    """The turn and the boxes alone, for programs."""

    @app.get("/api/view")
    def view() -> dict[str, Any]:
        layout, seen = editor.shown(None), service.watcher.scene.seen
        return {
            "rotate": layout.rotate,
            "regions": [{"name": region.name, "roi": region.roi} for region in layout.regions],
            "lines": [line.to_dict() for reading in seen.values() for line in reading.lines],
            "saves": bool(editor.config),
        }

    @app.put("/api/view")
    def aim() -> dict[str, Any]:
        base, wish = editor.shown(None), body()
        names = {region.name: region.name for region in base.regions}
        try:
            rois = {region["name"]: region["roi"] for region in wish.get("regions", [])}
            if wish.keys() - {*view(), "overriding"} or rois.keys() - names.keys():
                raise KeyError
        except (KeyError, TypeError):
            form = '{"rotate": 90, "regions": [{"name": null, "roi": [x, y, width, height]}]}'
            abort(400, f"Send {form}, with known names.")
        boxes = {name: None if roi is None else draft.box_of(roi) for name, roi in rois.items()}
        regions = tuple(replace(r, roi=boxes.get(r.name, r.roi)) for r in base.regions)
        rotate = finite("rotate", wish.get("rotate", base.rotate)) % 360
        mine = draft.Draft(replace(base, rotate=rotate, regions=regions), names)
        overriding = editor.save(base, mine, None)
        return view() | ({"overriding": overriding} if overriding else {})
