"""The routes that tell what `watch` sees and has seen."""

import time
from typing import Any

from flask import Flask, Response, abort, request

from lenet5.documents.form import VALUE
from lenet5.region import Region
from lenet5.watch import history
from lenet5.watch.framing import turned
from lenet5.watch.service import Service
from lenet5.web.exchange import finite, jpeg

_LONGEST = 1280
_LISTED = 50  # Events in one answer, and as many outages.


def add_routes(app: Flask, service: Service) -> None:
    state = service.state

    @app.get("/frame.jpg")
    def frame() -> Response:
        if (picture := service.picture()) is None:
            abort(503, "No frame has come yet.")
        rotate = finite("rotate", request.args.get("rotate", service.layout.rotate))
        aligned = service.watcher.scene.aligned(upright := turned(picture, rotate % 360))
        response = jpeg(upright if aligned is None else aligned, _LONGEST)
        response.headers["X-Aligned"] = "no" if aligned is None else "yes"
        return response

    @app.get("/api/reading")
    def reading() -> dict[str, Any]:
        return {"readings": [event.to_dict() for event in service.latest.copy().values()]}

    @app.get("/api/follow")
    def follow() -> dict[str, Any]:
        blindness = service.blindness
        rows = [_row(service, region, bool(blindness)) for region in service.layout.regions]
        return {"regions": rows, "blindness": blindness, "newest": state.serial}

    @app.get("/api/events")
    def events() -> dict[str, Any]:
        before = min(max(request.args.get("before", 0, type=int), 0), state.serial)
        found = state.recent(_LISTED + 1, before + 1) if before else list(service.recent.copy())
        until = found.pop().stamp if before and found else "9"
        older = found[0].serial if found and 0 < state.oldest() < found[0].serial else None
        since = found[0].stamp if older else ""
        outages = [outage for outage in state.outages() if since <= str(outage["began"]) < until]
        return {
            "events": [event.to_dict() for event in reversed(found)],
            "outages": outages[::-1][:_LISTED],
            "older": older,
        }

    @app.get("/api/events.csv")
    def download() -> Response:
        rows = (row.encode(errors="replace") for row in history.as_csv(state))
        return Response(rows, mimetype="text/csv")

    @app.get("/api/history")
    def graphs() -> dict[str, Any]:
        now, seconds = time.time(), finite("seconds", request.args.get("seconds", 86400))
        return history.graphs(state, now - seconds, now)

    @app.get("/api/health")
    def health() -> dict[str, Any]:
        told = service.health.to_dict()
        return {**told, "source": service.source.name, "engine": service.engine}

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(service.health.to_prometheus(), content_type="text/plain; version=0.0.4")


def _row(service: Service, region: Region, blind: bool) -> dict[str, Any]:
    """While a region shows nothing, it has the last thing that it did show, as old."""
    name = region.name if region.name or VALUE not in service.latest else VALUE
    shown = service.last_shown.get(name)
    return {
        "name": name,
        "unit": region.unit,
        "lines": [line.text for line in shown.reading.lines] if shown else [],
        "number": shown and shown.number,
        "age": shown and round(time.time() - shown.time.timestamp(), 1),
        "old": blind or service.latest.get(name) is not shown,
        "refused": shown and shown.refused and shown.refused.reason,
    }
