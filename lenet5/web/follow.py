"""The routes that tell what `watch` sees and has seen."""

import time
from datetime import UTC, datetime
from typing import Any

from flask import Flask, Response, abort, request

from edge_runtime.decide.doubts import SENTENCES, Doubt
from edge_runtime.number import with_point
from lenet5.documents.form import VALUE
from lenet5.frames import turned
from lenet5.keys import decimal_text
from lenet5.region import Region
from lenet5.service import history
from lenet5.service.regions import Regions
from lenet5.service.service import Service
from lenet5.web.exchange import body, finite, jpeg

_LONGEST, _CUTOUT = 1280, 640  # Pixels.
_LATEST = 1e11  # Seconds since 1970 that a date can have.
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
        return {"readings": [event.to_dict() for event in service.shown.latest.copy().values()]}

    @app.get("/api/follow")
    def follow() -> dict[str, Any]:
        blindness = service.sight.blindness
        rows = [_row(service, region, bool(blindness)) for region in service.layout.regions]
        return {"regions": rows, "blindness": blindness, "newest": state.serial}

    @app.get("/api/events")
    def events() -> dict[str, Any]:
        before = min(max(request.args.get("before", 0, type=int), 0), state.serial)
        found = (
            state.recent(_LISTED + 1, before + 1) if before else list(service.shown.recent.copy())
        )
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
        text = service.health.to_prometheus() + _values_for_prometheus(service)
        return Response(text, content_type="text/plain; version=0.0.4")

    @app.put("/api/regions/<name>/value")
    def tell(name: str) -> dict[str, Any]:
        told = body()
        number, new_meter = told.get("number"), told.get("new_meter", False)
        if isinstance(number, bool) or not isinstance(new_meter, bool):
            abort(400, 'Send {"number": 13795.02}, and "new_meter": true if it is one.')
        number = finite("number", decimal_text(number) if isinstance(number, str) else number)
        service.tell(
            region := _region(service, name).name,
            int(number) if number % 1 == 0 else number,
            new_meter,
        )
        return _row(service, _region(service, region or name), False)

    @app.get("/api/regions/<name>/cutout.jpg")
    def cutout(name: str) -> Response:
        scene = service.watcher.scene
        monitor = (
            scene.monitors.get(_region(service, name).name) if isinstance(scene, Regions) else None
        )
        picture, box = (monitor.picture, monitor.box) if monitor else (None, None)
        if picture is None or box is None:
            abort(404, "The region has not been read.")
        return jpeg(
            picture[box.grown(box.height / 4, box.height / 8, picture.shape).slices], _CUTOUT
        )

    @app.delete("/api/regions/<name>/points/<float:seconds>")
    def hide(name: str, seconds: float) -> dict[str, Any]:
        time_of_point = datetime.fromtimestamp(min(seconds, _LATEST) + 1e-4, UTC)
        state.hide(_region(service, name).name, time_of_point)
        return {}


def _region(service: Service, name: str) -> Region:
    """The region that has no name goes by `reading`, as in its topics."""
    regions = {region.name or "reading": region for region in service.layout.regions}
    if name not in regions:
        abort(404, f"There is no such region. The regions are {', '.join(regions)}.")
    return regions[name]


def _row(service: Service, region: Region, blind: bool) -> dict[str, Any]:
    """While a region shows nothing, it has the last thing that it did show, as old."""
    name = region.name if region.name or VALUE not in service.shown.latest else VALUE
    shown, good = service.shown.with_text.get(name), service.shown.with_value.get(name)
    meter, status = service.watcher.scene.meters.get(region.name), service.meters.get(region.name)
    lines = shown.reading.lines if shown else []
    row = {
        "name": name,
        "unit": region.unit,
        "lines": [with_point(line.text, region.decimals) for line in lines],
        "number": shown and shown.number,
        "age": shown and round(time.time() - shown.time.timestamp(), 1),
        "old": blind or service.shown.latest.get(name) is not shown,
        "refused": shown and shown.refused and shown.refused.reason,
        "good": good.shown if good and good is not shown and good.reading.sure else None,
        "guess": " ".join(with_point(line.best, region.decimals) for line in lines),
        "doubts": list(dict.fromkeys(SENTENCES[line.doubt] for line in lines if line.doubt)),
        "is_meter": bool(meter),
    }
    if meter and meter.taken:
        row |= {"good": meter.reading().text, "recovers_in": meter.recovers_in}
    elif meter and lines and all(line.doubt is Doubt.METER for line in lines):
        row["doubts"] = ["It waits for more looks to agree. If the guess is right, accept it."]
    return row | {"problem": status and status.problem}


def _values_for_prometheus(service: Service) -> str:
    values, ages = [], []
    for region in service.layout.regions:
        good, status = service.shown.with_value.get(region.name), service.meters.get(region.name)
        number, date = (good.level, good.time.timestamp()) if good else (None, None)
        if status and status.value:
            number, date = status.value.number, status.last_read
        if number is not None and date is not None:
            label = f'{{region="{region.name or "reading"}"}}'
            values.append(f"lenet5_value{label} {number}\n")
            ages.append(f"lenet5_value_age_seconds{label} {max(0, time.time() - date):.1f}\n")
    return "".join(
        f"# HELP lenet5_{name} {text}.\n# TYPE lenet5_{name} gauge\n{''.join(rows)}"
        for name, text, rows in (
            ("value", "Each region's last good number", values),
            ("value_age_seconds", "Time since it changed, or since a meter last showed it", ages),
        )
    )
