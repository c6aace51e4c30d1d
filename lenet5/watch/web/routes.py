"""The routes. docs/watch.md describes them."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.exceptions import HTTPException

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import Manifest, is_name
from edge_runtime.vision.box import Box
from lenet5.config import save_boxes
from lenet5.region import Layout, Region
from lenet5.watch.framing import fitted, size_of, turned
from lenet5.watch.placing import ShapeError
from lenet5.watch.service import Service
from lenet5.watch.watcher import Watcher
from lenet5.watch.web.access import guard, has_token

_HERE = Path(__file__).parent
_PREVIEW = (1280, 1280)
_OFFERED = 12  # Collected lines in one answer.


def make_app(service: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app, service.settings.token)
    app.register_error_handler(
        HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    app.register_error_handler(Lenet5Error, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        OSError, lambda error: ({"error": f"Not saved: {error.strerror}."}, 500)
    )
    for add in (_status, _aim, _collection):
        add(app, service)
    return app


def _status(app: Flask, service: Service) -> None:
    @app.get("/")
    def page() -> Response:
        status = 200 if has_token(service.settings.token) else 401
        return Response((_HERE / "page.html").read_bytes(), status, mimetype="text/html")

    @app.get("/page.<any(js, css):kind>")
    def asset(kind: str) -> Response:
        return send_from_directory(_HERE, f"page.{kind}")

    @app.get("/api/reading")
    def reading() -> dict[str, Any]:
        return {"readings": [event.to_dict() for event in service.latest.copy().values()]}

    @app.get("/api/events")
    def events() -> dict[str, Any]:
        return {"events": [event.to_dict() for event in reversed(service.recent.copy())]}

    @app.get("/api/health")
    def health() -> dict[str, Any]:
        return {
            **service.health.to_dict(),
            "source": service.source.name,
            "engine": service.engine,
        }

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(service.health.to_prometheus(), content_type="text/plain; version=0.0.4")


def _aim(app: Flask, service: Service) -> None:
    watcher, saving = service.watcher, threading.Lock()

    def picture() -> np.ndarray:
        if watcher.picture is None:
            abort(503, "No frame has come yet.")
        return watcher.picture

    @app.get("/frame.jpg")
    def frame() -> Response:
        service.shown_until = time.monotonic() + 3
        upright = turned(picture(), _angle(request.args.get("rotate", watcher.layout.rotate)))
        upright = watcher.scene.aligned(upright)
        content = cv2.imencode(".jpg", fitted(upright, _PREVIEW), [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
        size = {"X-Frame-Size": f"{upright.shape[1]}x{upright.shape[0]}"}
        return Response(content.tobytes(), headers=size, mimetype="image/jpeg")

    @app.get("/api/view")
    def layout() -> dict[str, Any]:
        regions = [
            {"name": region.name, "roi": _shown(watcher, region)}
            for region in watcher.layout.regions
        ]
        seen = [line.to_dict() for reading in watcher.scene.seen.values() for line in reading.lines]
        return {
            "rotate": watcher.layout.rotate,
            "regions": regions,
            "lines": seen,
            "saves": bool(service.settings.config),
        }

    @app.put("/api/view")
    def change_aim() -> dict[str, Any]:
        with saving:
            size = size_of(picture())
            new = _changed(watcher, request.get_json(), size)
            for region in new.regions:
                with suppress(ShapeError):  # It was left alone, and waits to be set again.
                    watcher.box(region, size, new.rotate)
            config = service.settings.config
            service.change(new, lambda: save_boxes(config, new) if config else None)
        return layout()


def _angle(value: Any) -> float:
    try:
        if math.isfinite(angle := float(value)):
            return angle % 360
    except (TypeError, ValueError, OverflowError):
        pass
    abort(400, "rotate must be a number of degrees.")


def _shown(watcher: Watcher, region: Region) -> Box | None:
    """Return the roi in the pixels of the picture that the page shows."""
    if region.roi and watcher.picture is not None:
        with suppress(Lenet5Error):
            return watcher.box(region, size_of(watcher.picture), watcher.layout.rotate)
    return region.roi


def _changed(watcher: Watcher, wish: Any, size: tuple[int, int]) -> Layout:
    layout = watcher.layout
    try:
        boxes = {region["name"]: region["roi"] for region in wish.get("regions", [])}
        if wish.keys() - {"rotate", "regions"} or boxes.keys() - {r.name for r in layout.regions}:
            raise KeyError
        boxes = {name: None if roi is None else Box(*map(int, roi)) for name, roi in boxes.items()}
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        abort(
            400,
            'Send {"rotate": 90, "regions": [{"name": null, "roi": [x, y, width, height]}]}, with known names.',
        )

    def placed(region: Region) -> Region:
        """The page sends every box. One that it has not moved keeps the frame it was set in."""
        if layout.reference:
            return replace(region, roi=boxes.get(region.name, region.roi), roi_frame=None)
        if region.name in boxes and boxes[region.name] != _shown(watcher, region):
            return replace(region, roi=boxes[region.name], roi_frame=size)
        return replace(region, roi_frame=watcher.placer.frame_of(region))

    return replace(
        layout,
        rotate=_angle(wish.get("rotate", layout.rotate)),
        regions=tuple(map(placed, layout.regions)),
    )


def _collection(app: Flask, service: Service) -> None:
    collection = service.outputs.collection

    @app.get("/api/collected")
    def collected() -> dict[str, Any]:
        rows = collection.rows() if collection else []
        waiting = [row for row in rows if row.get("lines") is None]
        counts = {"waiting": len(waiting), "confirmed": len(rows) - len(waiting)}
        return {"collecting": bool(collection), **counts, "rows": waiting[:_OFFERED]}

    @app.route("/api/collected/images/<name>", methods=["GET", "PUT", "DELETE"])
    def one(name: str) -> Any:
        file = f"images/{name}"
        rows = [row for row in collection.rows() if row["file"] == file] if collection else []
        if not collection or not rows:
            abort(404, "There is no such collected line.")
        if request.method == "PUT":
            regions = service.watcher.layout.regions
            region = next((r for r in regions if r.name == rows[0].get("region")), regions[0])
            collection.label(file, _lines(request.get_json(), service.watcher.model(region)[1]))
        elif request.method == "DELETE":
            collection.label(file, None)
        else:
            return send_from_directory(collection.folder.resolve(), file)
        return collected()


def _lines(body: Any, manifest: Manifest) -> list[str]:
    lines = body.get("lines") if isinstance(body, dict) else None
    if not isinstance(lines, list) or not all(
        isinstance(line, str) and line.strip() for line in lines
    ):
        abort(400, 'Send {"lines": ["123"]}, or {"lines": []} for ink that is no number.')
    lines, labels = [line.strip() for line in lines], manifest.labels
    if manifest.input == "picture":
        if len(lines) > 1 or not all(map(is_name, lines)):
            abort(400, "Give the name of one class, without a ?.")
    elif set("".join(lines).replace(",", ".")) - {*labels, " "}:
        abort(400, f"The model reads only the characters '{''.join(labels)}'.")
    return lines
