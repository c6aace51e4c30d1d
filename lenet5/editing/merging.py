"""One person's changes, applied to a layout that another may have changed meanwhile."""

from dataclasses import replace
from typing import Any, TypeVar

from edge_runtime.errors import Lenet5Error
from lenet5.editing.draft import KEYS, Draft, Origins
from lenet5.region import Layout, Region

T = TypeVar("T", Layout, Region)


class ConflictError(Lenet5Error):
    """Someone else has changed the same thing."""


def merged(base: Layout, mine: Draft, theirs: Layout) -> Draft:
    """Both began as `base`. A change that is already there is no conflict, so a retry is safe."""
    _check_frames(base, mine.layout, theirs)
    before, now = ({r.name: r for r in layout.regions} for layout in (base, theirs))
    regions, origins = list[Region](), Origins()
    for name in before.keys() - mine.origins.values():
        if now.pop(name, before[name]) != before[name]:
            raise _conflict(_title(name))
    for region in mine.layout.regions:
        was = mine.origins.get(region.name)
        old = before.get(was) if region.name in mine.origins else None
        if old and was in now:
            region = _keys(old, region, now.pop(was), ("name", *KEYS), f" of {_title(was)}")
            origins[region.name] = was
        elif region == old:  # They have removed or renamed it.
            continue
        elif now.pop(region.name, None if old else region) != region:
            raise _conflict(_title(was if old else region.name))
        elif any(other.name == region.name for other in theirs.regions):
            origins[region.name] = region.name
        regions.append(region)
    regions += now.values()
    origins |= {name: name for name in now}
    places = {region.name: at for at, region in enumerate(theirs.regions)}
    regions.sort(key=lambda r: places[origins[r.name]] if r.name in origins else len(places))
    names = [region.name for region in regions]
    if len(set(names)) < len(names) or (None in names and len(names) > 1):
        raise _conflict("the regions")
    layout = _keys(base, mine.layout, theirs, ("rotate", "reference", "checks"), "")
    return Draft(replace(layout, regions=tuple(regions) or (Region(),)), origins)


def _check_frames(base: Layout, mine: Layout, theirs: Layout) -> None:
    """A box means another place once the picture is turned or has another reference."""

    def frame(layout: Layout) -> tuple:
        return layout.rotate, layout.reference

    def boxes(layout: Layout) -> set:
        return {region.roi for region in layout.regions if region.roi}

    for one, other in ((mine, theirs), (theirs, mine)):
        if frame(one) not in (frame(base), frame(other)) and boxes(other) - boxes(base):
            raise _conflict("the picture or its boxes")


def _keys(base: T, mine: T, theirs: T, keys: tuple[str, ...], owner: str) -> T:
    changes: dict[str, Any] = {}
    for key in keys:
        old, wanted, found = (getattr(one, key) for one in (base, mine, theirs))
        if wanted != old:
            if found not in (old, wanted):
                raise _conflict(f"the {'box' if key == 'roi' else key}{owner}")
            changes[key] = wanted
    return replace(theirs, **changes)


def _title(name: str | None) -> str:
    return name or "the region"


def _conflict(what: str) -> ConflictError:
    return ConflictError(f"Someone else has changed {what} meanwhile.")
