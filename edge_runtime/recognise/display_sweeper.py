"""Reads the one row of a display that a box holds.

A clear row takes one view. Else the network's rubbish output chooses the polarity, and corrects a
framing that was wrong.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from edge_runtime.decode.graph import Hypothesis
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.recognise.display_views import DisplayView, Sweep, lattices_of, sweeps
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.vision.box import Box
from edge_runtime.vision.display_strip import Cutout, cutout_of, patch_of
from edge_runtime.vision.framing import Framing, Survey
from edge_runtime.vision.pictures import Picture

# A view with lower log odds of rubbish and a higher share of the paths needs no others.
_CLEAR_ODDS, _CLEAR_WORST, _CLEAR_SHARE = -3.5, -1.0, 0.85
_AT_REST = 0.02  # Unless more paths than these see a drum on its way.
_WELL_FRAMED = -4.5  # Below these log odds, only views near the first are tried.
_OTHER_POLARITY = 2.0  # Log odds by which it must be worse to be tried no further.
# Scale, shift and stretch, where a framing may be wrong. Most often it took in a whole window.
_FAR = ((0.8, 0, 1), (0.75, -0.13, 1), (0.75, 0.13, 1), (0.6, 0, 1), (1.25, 0, 1), (1, 0, 0.65))
_WIDER = ((1.2, 0, 1.1), (1.15, -0.1, 1.1), (1.15, 0.1, 1.1))  # These see more of a turning drum.
_BARS = (0.25, 0.75)
_FILLINGS = (0.6, 0.72, 0.85)  # Of its box, by a lone digit.
_NEAR = ((1.08, 0, 1.2), (0.92, 0, 0.85), (1, -0.07, 1.05), (1, 0.07, 0.95))
_AS_GOOD, _MOST_VIEWS = 1.5, 6  # Views within these log odds of the best are averaged.
_HOPELESS = 3.0  # Log odds of rubbish above which a row is not even spelt.
_A_DIGIT = 2.5  # Log odds from which a character surely is one.
_UNLIT = re.compile(r"-?1?[.:]*8[.:]*8[8.:]*")  # All segments show.
_LIT = 64  # The least contrast of eights that are more than unlit segments.

_Sweeping = Callable[[Sequence[DisplayView]], list[Sweep]]


@dataclass(frozen=True)
class DisplayRow(Interpretation):
    cutout: Cutout
    box: Box
    view: DisplayView  # The best one.
    spelt: str  # What that one says, with the marks of drums.
    goes_on: tuple[bool, bool]  # More digits follow outside the box, to its left and its right.


class DisplaySweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._sweeps = partial(sweeps, engine, manifest)

    def read(self, picture: Picture, box: Box, framing: Framing | None = None) -> DisplayRow:
        cutout = cutout_of(picture, box)
        sweep, survey = partial(self._sweeps, cutout, box), Survey(cutout.part(box), box)
        framing = framing or survey.framing()
        (first,) = found = sweep([DisplayView(framing, survey.seems_light(framing))])
        is_lone = box.width < box.height
        if first.odds < _CLEAR_ODDS and first.worst < _CLEAR_WORST:
            if not is_lone and _is_clear(first):
                return _row(cutout, found)
        else:
            found += sweep([first.view._replace(light=not first.view.light)])
            found = sweep([mixed]) if (mixed := _mixed(*found)) else found
        if is_lone:  # One digit tells little of its row, so its box does.
            framings = (Framing(*box.centre, 0, share * box.height) for share in _FILLINGS)
            found += sweep([DisplayView(one, light) for one in framings for light in (True, False)])
        if _best(found).odds > _WELL_FRAMED:
            found += _reframed(sweep, found, survey)
        if _best(found).odds < _HOPELESS:
            found += sweep([_best(found).view.varied(*change) for change in _NEAR])
        found.sort(key=lambda one: one.odds)
        alike = [one for one in found if one.odds < found[0].odds + _AS_GOOD]
        alike = alike[:_MOST_VIEWS]
        if alike[0].odds < _HOPELESS and any(map(_rolls, alike)):
            alike += sweep([alike[0].view.varied(*change) for change in _WIDER])
        return _row(cutout, alike)


def _is_clear(sweep: Sweep) -> bool:
    """Whether nearly all paths spell one text. A gap that only some of them see changes no digit."""
    best, *rivals = sweep.lattice.hypotheses
    text = best.text.strip()
    alike = [best, *(one for one in rivals if one.text.replace(GAP, "") == text)]
    return _share(alike) > _CLEAR_SHARE and _share(sweep.rolling) < _AT_REST


def _share(texts: Sequence[Hypothesis]) -> float:
    return sum(math.exp(-one.forward) for one in texts)


def _rolls(sweep: Sweep) -> bool:
    return sweep.lattice.hypotheses[0] in sweep.rolling


def _best(found: Sequence[Sweep]) -> Sweep:
    return min(found, key=lambda one: one.odds)


def _reframed(sweep: _Sweeping, found: Sequence[Sweep], survey: Survey) -> list[Sweep]:
    least, framing = _best(found).odds, found[0].view.framing
    starts = [one.view for one in found if one.odds < least + _OTHER_POLARITY or least > 0]
    others = dict.fromkeys([framing, framing._replace(slope=0), *map(survey.framing, _BARS)])
    views = [view._replace(framing=other) for view in starts for other in list(others)[1:]]
    return sweep(views + [view.varied(*change) for view in starts for change in _FAR])


def _mixed(one: Sweep, other: Sweep) -> DisplayView | None:
    """Return the view of a counter whose last drums have the other polarity, if this is one."""
    sums = [view.digits[view.inside].cumsum() for view in (one, other)]
    if min(own[-1] for own in sums) < _A_DIGIT:
        return None
    for first, before, after in ((one, sums[0], sums[1]), (other, sums[1], sums[0])):
        both = before + after[-1] - after
        if both.max() > max(before[-1], after[-1]) + _A_DIGIT:
            start, end = np.flatnonzero(both > both.max() - 0.5)[[0, -1]].tolist()
            return first.view._replace(switch=(first.x_of(start) + first.x_of(end + 1)) / 2)
    return None


def _row(cutout: Cutout, views: Sequence[Sweep]) -> DisplayRow:
    best, lattices, places, spelt = views[0], [], [], ""
    odds = sum(one.odds for one in views) / len(views)
    worst = sum(one.worst for one in views) / len(views)
    if odds < _HOPELESS and not _is_unlit(best):
        lattices = lattices_of(views)
        spelt, _, _, each = best.lattice.hypotheses[0]
        places = [best.x_of(at) for label, at in zip(spelt, each, strict=True) if label.isdigit()]
    patch = patch_of(best.strip, *(places[at] if places else best.box.centre[0] for at in (0, -1)))
    seen, goes_on = best.strip.pixels, _goes_on(best, cutout, places)
    more = (cutout, best.box, best.view, spelt, goes_on)
    return DisplayRow(patch, odds, worst, lattices, seen, *more)


def _is_unlit(sweep: Sweep) -> bool:
    """A display that is off shows faint eights, and one that tests its lamps every point too."""
    text = sweep.lattice.hypotheses[0].text.strip()
    is_test = text.count(".") > 1 or ":" in text
    return bool(_UNLIT.fullmatch(text)) and (is_test or sweep.strip.contrast < _LIT)


def _goes_on(sweep: Sweep, cutout: Cutout, places: Sequence[float]) -> tuple[bool, bool]:
    if not places or cutout.box.width == sweep.box.width:
        return False, False
    height, box = sweep.view.framing.height, sweep.box
    positions = np.flatnonzero(sweep.digits > _A_DIGIT) - sweep.inside.start
    others = [sweep.x_of(position) for position in positions.tolist()]
    pitch = max((b - a for a, b in pairwise(places)), default=1.3 * height)
    reach = max(1.3 * height, 1.4 * pitch)
    return (
        any(places[0] - reach < x < box.x for x in others),
        any(box.right <= x < places[-1] + reach for x in others),
    )
