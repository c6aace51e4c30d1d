"""Reads the one row of a display that a box holds.

A clear row takes one view. Else the network's rubbish output chooses the polarity, and corrects a
framing that was wrong.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import median

import numpy as np

from edge_runtime.decode.graph import posterior_of
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.recognise.display_views import DisplayView, Sweep, lattices_of, sweeps
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.vision.box import Box
from edge_runtime.vision.display_strip import Cutout, cutout_of, patch_of
from edge_runtime.vision.framing import Framing, Survey, tilted_framings
from edge_runtime.vision.pictures import Picture

# A view with lower logit of rubbish and a higher share of the paths needs no others.
_CLEAR_RUBBISH, _CLEAR_WORST, _CLEAR_POSTERIOR = -3.5, -1.0, 0.85
_AT_REST = 0.02  # Unless more paths than these see a drum on its way.
_WELL_FRAMED = -4.0  # Below this misfit, only views near the first are tried.
_OTHER_POLARITY = 2.0  # The logit by which it must be worse to be tried no further.
# Scale, shift and stretch, where a framing may be wrong. Most often it took in a whole window.
_FAR = ((0.8, 0, 1), (0.75, -0.13, 1), (0.75, 0.13, 1), (0.6, 0, 1), (1.25, 0, 1), (1, 0, 0.65))
_WIDER = ((1.2, 0, 1.1), (1.15, -0.1, 1.1), (1.15, 0.1, 1.1))  # These see more of a turning drum.
_TILTABLE = 3.2  # In a box that is wider, over its height, no row is tilted steeply.
_BARS = (0.25, 0.75)
_FILLINGS = (0.6, 0.72, 0.85)  # Of its box, by a lone digit.
_NEAR = ((1.08, 0, 1.2), (0.92, 0, 0.85), (1, -0.07, 1.05), (1, 0.07, 0.95))
_AS_GOOD, _MOST_VIEWS = 1.8, 6  # Views within these logit of the best are averaged.
_HOPELESS = 3.0  # The logit of rubbish above which a row is not even spelt.
_A_DIGIT = 2.5  # The logit from which a character surely is one.
_LEAST_BLACK = 0.3  # The share of a counter that its first drums have. Less is a frame.
_FARTHEST = 1.5  # Pitches between the last digit and one outside the box.

_Sweeping = Callable[[Sequence[DisplayView]], list[Sweep]]


@dataclass(frozen=True)
class DisplayRow(Interpretation):
    cutout: Cutout
    box: Box
    view: DisplayView  # The best one.
    spelt: str  # What that one says, with the marks of drums.
    goes_on: tuple[float, float]  # The probabilities that more digits follow to its left and right.


class DisplaySweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._sweeps = partial(sweeps, engine, manifest)

    def read(
        self,
        picture: Picture,
        box: Box,
        framing: Framing | None = None,
        known: DisplayView | None = None,
    ) -> DisplayRow:
        """`framing` is a guess at the row's place, and `known` a view that has read it before."""
        cutout = cutout_of(picture, box, tilted=bool(known and known.framing.is_tilted))
        sweep = partial(self._sweeps, cutout, box)
        if known and (kept := sweep([known]))[0].misfit < _WELL_FRAMED:
            return _row(cutout, kept if _is_clear(kept[0]) else _with_views_near(sweep, kept, True))
        survey = Survey(cutout.part(box), box)
        framing = framing or survey.framing()
        (first,) = found = sweep([DisplayView(framing, survey.seems_light(framing))])
        is_lone = box.width < box.height
        if first.rubbish < _CLEAR_RUBBISH and first.worst < _CLEAR_WORST:
            if not is_lone and _is_clear(first):
                return _row(cutout, found)
        else:
            found += sweep([first.view._replace(light=not first.view.light)])
            found = sweep([mixed]) if (mixed := _mixed(*found)) else found
        if is_lone:  # One digit tells little of its row, so its box does.
            framings = [Framing(*box.centre, 0, share * box.height) for share in _FILLINGS]
            found += sweep([DisplayView(one, light) for one in framings for light in (True, False)])
        if _best(found).misfit > _WELL_FRAMED:
            found += _reframed(sweep, found, survey)
        # A row that the survey finds tilted may be steeper than the survey can tell.
        may_be_steep = _best(found).misfit > _WELL_FRAMED or framing.is_tilted
        if may_be_steep and box.width < _TILTABLE * box.height:
            finer = cutout_of(picture, box, tilted=True)
            if framings := tilted_framings(finer.part(box), box):
                cutout, sweep = finer, partial(self._sweeps, finer, box)
                found += sweep([DisplayView(f, light) for f in framings for light in (False, True)])
        return _row(cutout, _with_views_near(sweep, found, False))


def _with_views_near(sweep: _Sweeping, found: list[Sweep], keeps_first: bool) -> list[Sweep]:
    """Return the views that are averaged, the best first. A kept one stays so, or it would drift."""
    if _best(found).rubbish < _HOPELESS:
        found = found + sweep([_best(found).view.varied(*change) for change in _NEAR])
    ranked = found[:keeps_first] + sorted(found[keeps_first:], key=lambda one: one.misfit)
    alike = [one for one in ranked if one.misfit < ranked[0].misfit + _AS_GOOD][:_MOST_VIEWS]
    if alike[0].rubbish < _HOPELESS and any(map(_rolls, alike)):
        alike += sweep([alike[0].view.varied(*change) for change in _WIDER])
    return alike


def _is_clear(sweep: Sweep) -> bool:
    """Whether nearly all paths spell one text. A gap that only some of them see changes no digit."""
    best, *rivals = sweep.lattice.hypotheses
    text = best.text.strip()
    alike = [best, *(one for one in rivals if one.text.replace(GAP, "") == text)]
    return posterior_of(alike) > _CLEAR_POSTERIOR and posterior_of(sweep.rolling) < _AT_REST


def _rolls(sweep: Sweep) -> bool:
    return sweep.lattice.hypotheses[0] in sweep.rolling


def _best(found: Sequence[Sweep]) -> Sweep:
    return min(found, key=lambda one: one.misfit)


def _reframed(sweep: _Sweeping, found: Sequence[Sweep], survey: Survey) -> list[Sweep]:
    least, framing = _best(found).rubbish, found[0].view.framing
    starts = [one.view for one in found if one.rubbish < least + _OTHER_POLARITY or least > 0]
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
        has_black_drums = before[both.argmax()] > _LEAST_BLACK * both.max()
        if has_black_drums and both.max() > max(before[-1], after[-1]) + _A_DIGIT:
            start, end = np.flatnonzero(both > both.max() - 0.5)[[0, -1]].tolist()
            return first.view._replace(switch=(first.x_of(start) + first.x_of(end + 1)) / 2)
    return None


def _row(cutout: Cutout, views: Sequence[Sweep]) -> DisplayRow:
    best, lattices, places, spelt = views[0], [], [], ""
    rubbish = sum(one.rubbish for one in views) / len(views)
    worst = sum(one.worst for one in views) / len(views)
    if rubbish < _HOPELESS:
        lattices = lattices_of(views)
        spelt, _, _, each = best.lattice.hypotheses[0]
        places = [best.x_of(at) for label, at in zip(spelt, each, strict=True) if label.isdigit()]
    patch = patch_of(best.strip, *(places[at] if places else best.box.centre[0] for at in (0, -1)))
    seen, goes_on = best.strip.pixels, _goes_on(best, cutout, places)
    more = (cutout, best.box, best.view, spelt, goes_on)
    return DisplayRow(patch, rubbish, worst, lattices, seen, 0, *more)


def _goes_on(sweep: Sweep, cutout: Cutout, places: Sequence[float]) -> tuple[float, float]:
    """A digit outside the box belongs to the number if it keeps the pitch, and is as clear."""
    if not places or cutout.box.width == sweep.box.width:
        return 0, 0
    box, height = sweep.box, sweep.view.framing.height
    pitch = median([b - a for a, b in pairwise(places)] or [height])
    others = list(sweep.digits_outside())
    left = (own for x, own in others if x < box.x and places[0] - x < _FARTHEST * pitch)
    right = (own for x, own in others if x >= box.right and x - places[-1] < _FARTHEST * pitch)
    return max(left, default=0), max(right, default=0)
