"""One person's changes, applied to a layout that another may have changed meanwhile."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from edge_runtime.errors import Lenet5Error
from lenet5.editing.draft import KEYS, Draft, Origins
from lenet5.region import Layout, Region

T = TypeVar("T", Layout, Region)


class ConflictError(Lenet5Error):
    """Someone else has changed the same thing."""


def merged(base: Layout, mine: Draft, theirs: Layout, insist: bool = False) -> Draft:
    """Both began as `base`. A change that is already there is no conflict, so a retry is safe.

    With `insist`, mine wins each conflict, and their other changes stay.
    """

    def conflict(what: str) -> None:
        if not insist:
            raise ConflictError(f"Someone else has changed {what} meanwhile.")

    if frames_conflict(base, mine.layout, theirs):
        conflict("the picture or its boxes")
    before, now = ({r.name: r for r in layout.regions} for layout in (base, theirs))
    regions, origins = list[Region](), Origins()
    for name in before.keys() - mine.origins.values():
        if now.pop(name, before[name]) != before[name]:
            conflict(_title(name))
    for region in mine.layout.regions:
        was = mine.origins.get(region.name)
        old = before.get(was) if region.name in mine.origins else None
        if old and was in now:
            keys = ("name", *KEYS)
            region = _keys(old, region, now.pop(was), keys, f" of {_title(was)}", conflict)
            origins[region.name] = was
        elif region == old:  # They have removed or renamed it.
            continue
        elif now.pop(region.name, None if old else region) != region:
            conflict(_title(was if old else region.name))
        elif any(other.name == region.name for other in theirs.regions):
            origins[region.name] = region.name
        regions.append(region)
    regions += now.values()
    origins |= {name: name for name in now}
    places = {region.name: at for at, region in enumerate(theirs.regions)}
    regions.sort(key=lambda r: places[origins[r.name]] if r.name in origins else len(places))
    names = [region.name for region in regions]
    if len(set(names)) < len(names) or (None in names and len(names) > 1):
        # Even with `insist`, since one of the two regions would be lost.
        raise ConflictError("Someone else has named the regions meanwhile. Give yours a new name.")
    layout = _keys(
        base, mine.layout, theirs, ("rotate", "reference", "checks", "columns"), "", conflict
    )
    return Draft(replace(layout, regions=tuple(regions) or (Region(),)), origins)


def frames_conflict(base: Layout, mine: Layout, theirs: Layout) -> bool:
    """A box means another place once the picture is turned or has another reference."""

    def frame(layout: Layout) -> tuple:
        return layout.rotate, layout.reference

    def boxes(layout: Layout) -> set:
        return {box for region in layout.regions for box in region.boxes_read}

    return any(
        frame(one) not in (frame(base), frame(other)) and boxes(other) - boxes(base)
        for one, other in ((mine, theirs), (theirs, mine))
    )


def _keys(
    base: T, mine: T, theirs: T, keys: tuple[str, ...], owner: str, conflict: Callable[[str], None]
) -> T:
    changes: dict[str, Any] = {}
    for key in keys:
        old, wanted, found = (getattr(one, key) for one in (base, mine, theirs))
        if wanted != old:
            if found not in (old, wanted):
                conflict(f"the {'box' if key == 'roi' else key}{owner}")
            changes[key] = wanted
    return replace(theirs, **changes)


def _title(name: str | None) -> str:
    return name or "the region"
