"""The stored past: as points for graphs, and as CSV."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import Any

from lenet5.service.event import Event
from lenet5.service.outputs.text import COLUMNS, cells_of, csv_row
from lenet5.service.state import State

Point = tuple[float, float]  # Seconds since 1970, and a number.
_AT_ONCE = 1000  # Events. The state is free for the reader in between.
_SLICES = 150  # Of a graph. Each keeps its lowest, highest and last point.


def graphs(state: State, since: float, now: float) -> dict[str, Any]:
    """A region's first point may be from before `since`: it is the value that it had then."""
    taken, refused = (defaultdict[str, list[Point]](list) for _ in range(2))
    for region, point, is_refused in _points(state, since):
        (refused if is_refused else taken)[region or ""].append(point)
    times = [time for points in (*taken.values(), *refused.values()) for time, _ in points]
    start, end = max(since, min(times, default=now)), max([now, *times])
    regions = {}
    for name in taken.keys() | refused.keys():
        earlier = sorted(point for point in taken[name] if point[0] < start)[-1:]
        regions[name] = {
            "points": earlier + _thinned(taken[name], start, end),
            "refused": _thinned(refused[name], start, end),
        }
    spans = [
        (_seconds(outage["began"]), _seconds(outage["ended"]) if outage["ended"] else now)
        for outage in state.outages()
    ]
    outages = [span for span in spans if span[1] > start]
    return {"start": start, "end": end, "regions": regions, "outages": outages}


def as_csv(state: State) -> Iterator[str]:
    """Yield the log's rows with each one's number and note, and outages among them, oldest first."""
    yield "\ufeff" + csv_row([*COLUMNS, "note"])
    outages, newest = state.outages()[::-1], state.serial
    for start in range(state.oldest(), newest + 1, _AT_ONCE):
        end = min(start + _AT_ONCE, newest + 1)
        for event in state.recent(end - start, before=end):
            while outages and str(outages[-1]["began"]) <= event.stamp:
                yield _outage_row(outages.pop())
            for part in event.parts() + event.table_cells() if event.serial >= start else ():
                note = f"Refused: {part.refused.reason}" if part.refused else part.recovered
                yield csv_row([*cells_of(part), note])
    yield from map(_outage_row, outages[::-1])


def _outage_row(outage: dict[str, str | None]) -> str:
    note = f"Outage until {outage['ended'] or 'now'}: {outage['reason']}"
    return csv_row([outage["began"], *[""] * (len(COLUMNS) - 1), note])


def _points(state: State, since: float) -> Iterator[tuple[str | None, Point, bool]]:
    before, time = state.serial + 1, math.inf
    while time >= since and (rows := state.numbers(_AT_ONCE, before)):
        for before, stamp, region, number, text in rows:
            time = _seconds(stamp)
            if not text and number is not None:
                yield region, (time, number), False
            with suppress(ValueError, KeyError, TypeError):
                for part in Event.from_dict(json.loads(text), before).parts() if text else ():
                    if (own := part.refused.number if part.refused else part.number) is not None:
                        yield part.region, (time, own), bool(part.refused)


def _thinned(points: list[Point], start: float, end: float) -> list[Point]:
    width, kept = max(end - start, 1) / _SLICES, list[Point]()
    inside = sorted(point for point in points if point[0] >= start and math.isfinite(point[1]))
    for _, group in groupby(inside, lambda point: (point[0] - start) // width):
        some = list(group)
        kept += sorted({min(some, key=lambda p: p[1]), max(some, key=lambda p: p[1]), some[-1]})
    return kept


def _seconds(stamp: str | None) -> float:
    return datetime.fromisoformat(stamp or "").timestamp()
