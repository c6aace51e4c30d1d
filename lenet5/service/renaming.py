"""Regions keep their history, their last value and their sensor when they get another name."""

import json
from collections.abc import Sequence

from lenet5.editing.draft import Origins
from lenet5.region import Region
from lenet5.service.state import State

UNNAMED = ""  # The key of a region that has no name.


def follow_renames(state: State, regions: Sequence[Region], origins: Origins | None = None) -> None:
    """`origins` are the page's word. Without it, the config was edited, and the box tells."""
    known, meters = state.notes("regions"), state.notes("meters")
    for name in meters.keys() - known.keys():
        known[name] = {"sensor": name, "boxes": None}
    renames = (
        _guessed(state, regions)
        if origins is None
        else {new or UNNAMED: old or UNNAMED for new, old in origins.items() if new != old}
    )
    # Two regions may swap names, so all leave before any arrives.
    leaving = [
        (new, old, known.pop(old, None), meters.pop(old, None)) for new, old in renames.items()
    ]
    for new, old, *_ in leaving:
        state.rename(old or None, f"to {new}")
    for new, _, identity, meter in leaving:
        state.rename(f"to {new}", new or None)
        known.update({new: identity} if identity else {})
        meters.update({new: meter} if meter else {})
    names = {region.name or UNNAMED for region in regions}
    for name in known.keys() - names - meters.keys():
        del known[name]
    for region in regions:
        sensor = name = region.name or UNNAMED
        while name not in known and any(one["sensor"] == sensor for one in known.values()):
            sensor += "_2"
        known[name] = {
            "sensor": known.get(name, {"sensor": sensor})["sensor"],
            "boxes": _boxes(region),
        }


def sensor_of(state: State, name: str | None) -> str | None:
    """Return the name that a region had when its sensor was made."""
    return state.notes("regions").get(name or UNNAMED, {"sensor": name})["sensor"] or None


def _guessed(state: State, regions: Sequence[Region]) -> dict[str, str]:
    """A new name belongs to a former one with the same boxes, or to the only meter that has gone."""
    known, meters = state.notes("regions"), state.notes("meters")
    gone = [name for name in known if name not in {region.name or UNNAMED for region in regions}]
    new = {
        region.name or UNNAMED: region
        for region in regions
        if (region.name or UNNAMED) not in known
    }
    renames = {}
    for name, region in new.items():
        if same := [
            old for old in gone if region.boxes_read and known[old]["boxes"] == _boxes(region)
        ]:
            renames[name] = gone.pop(gone.index(same[0]))
    lost = [name for name in gone if name in meters]
    found = [name for name, region in new.items() if region.is_meter and name not in renames]
    if len(lost) == len(found) == 1 and _unit(meters[lost[0]]) == new[found[0]].unit:
        renames[found[0]] = lost[0]
    return renames


def _boxes(region: Region) -> list[list[int]]:
    return [list(box) for box in region.boxes_read]


def _unit(note: dict[str, object]) -> str | None:
    return json.loads(next(iter(note)))[2]
