"""Reads the one row of a display that a box holds.

The network's rubbish output chooses the polarity, and corrects a framing that was wrong.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from edge_runtime.decode.drums import PAST, SHORT, settled_graph
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.recognise.display_views import DisplayView, Sweep, sweeps
from edge_runtime.recognise.interpretation import Interpretation, Lattice
from edge_runtime.vision.box import Box
from edge_runtime.vision.display_strip import Cutout, cutout_of, patch_of
from edge_runtime.vision.framing import Framing, framing_of
from edge_runtime.vision.pictures import Picture

# A first view with lower log odds of rubbish and a higher share of the paths needs no others.
_CLEAR_ODDS, _CLEAR_WORST, _CLEAR_SHARE = -4.0, -2.0, 0.97
_OTHER_POLARITY = 3.0  # Log odds by which it must be worse to be tried no further.
# Scale and shift of the framing, where it may be wrong. Most often it has taken in a whole window.
_FAR = ((0.8, 0), (0.75, -0.13), (0.75, 0.13), (0.62, 0), (1.25, 0), (1, -0.2), (1, 0.2))
_BARS = (0.25, 0.75)
# Scale, shift and stretch about the best of those. These views are averaged.
_NEAR = (
    (1.08, 0, 1.2),
    (0.92, 0, 0.8),
    (1, -0.07, 1.05),
    (1, 0.07, 0.9),
    (0.9, 0, 1.1),
    (1.1, 0, 0.95),
)
_AS_GOOD, _MOST_VIEWS = 2.0, 5  # Log odds within which a view is as good as the best.
_HOPELESS = 3.0  # Log odds of rubbish above which a row is not even spelt.
_A_DIGIT = 2.5  # Log odds from which a character surely is one.
_UNLIT = re.compile(r"-?1?[.:]*8[.:]*8[8.:]*")  # All segments show.
_LIT = 64  # The least contrast of eights that are more than unlit segments.


@dataclass(frozen=True)
class DisplayRow(Interpretation):
    cutout: Cutout
    box: Box
    view: DisplayView  # The best one.
    goes_on: tuple[bool, bool]  # More digits follow outside the box, to its left and its right.


class DisplaySweeper:
    def __init__(self, engine: Engine, manifest: Manifest) -> None:
        self._sweeps = partial(sweeps, engine, manifest)

    def read(self, picture: Picture, box: Box, framing: Framing | None = None) -> DisplayRow:
        cutout = cutout_of(picture, box)
        sweep, inner = partial(self._sweeps, cutout, box), cutout.part(box)
        framing = framing or framing_of(inner, box)
        found = sweep([DisplayView(framing, light) for light in (False, True)])
        if mixed := _mixed(*found):
            found = sweep([mixed])
        best = min(found, key=_badness)
        if best.odds < _CLEAR_ODDS and best.worst < _CLEAR_WORST:
            row = _row(cutout, [best])
            if row.share > _CLEAR_SHARE:
                return row
        starts = [
            one.view
            for one in found
            if one.odds < max(best.odds, -1) + _OTHER_POLARITY or best.odds > 0
        ]
        others = [framing_of(inner, box, bar) for bar in _BARS] + [framing._replace(slope=0)]
        others = [*dict.fromkeys(others), *(framing.varied(*change) for change in _FAR)]
        found += sweep([v._replace(framing=f) for v in starts for f in others if f != framing])
        best = min(found, key=_badness)
        if best.odds < _HOPELESS:
            found += sweep([best.view.varied(*change) for change in _NEAR])
        found.sort(key=_badness)
        alike = [one for one in found if _badness(one) < _badness(found[0]) + _AS_GOOD]
        return _row(cutout, alike[:_MOST_VIEWS])


def _badness(sweep: Sweep) -> float:
    return sweep.odds


def _mixed(dark: Sweep, light: Sweep) -> DisplayView | None:
    """Return the view of a counter whose last drums have the other polarity, if this is one."""
    sums = [one.digits[dark.inside].cumsum() for one in (dark, light)]
    if min(own[-1] for own in sums) < _A_DIGIT:
        return None
    for first, own, other in ((dark, *sums), (light, *sums[::-1])):
        both = own + other[-1] - other
        if both.max() > max(own[-1], other[-1]) + _A_DIGIT:
            between = dark.places[dark.inside][both > both.max() - 0.5]
            return first.view._replace(switch=float(between[0] + between[-1]) / 2)
    return None


def _row(cutout: Cutout, views: Sequence[Sweep]) -> DisplayRow:
    best, lattices, places = views[0], [], []
    odds, worst = fmean(one.odds for one in views), fmean(one.worst for one in views)
    if odds < _HOPELESS and not _is_unlit(best):
        locate = partial(_boxes, best.view.framing)
        if any(arc.label in (PAST, SHORT) for one in views for arc in one.graph):
            each = math.log(len(views))
            texts = [replace(h, forward=h.forward + each) for one in views for h in one.hypotheses]
            lattices = [Lattice(settled_graph(texts), locate)]
        else:
            lattices = [Lattice(one.graph, locate) for one in views]
        places = [arc.place for arc in best.hypotheses[0].path if arc.label.isdigit()]
    patch = patch_of(best.strip, *(places[at] if places else best.box.centre[0] for at in (0, -1)))
    seen, goes_on = best.strip.pixels, _goes_on(best, places)
    return DisplayRow(patch, odds, worst, lattices, seen, cutout, best.box, best.view, goes_on)


def _is_unlit(sweep: Sweep) -> bool:
    """A display that is off shows faint eights, and one that tests its lamps every point too."""
    text = sweep.hypotheses[0].text.strip()
    is_test = text.count(".") > 1 or ":" in text
    return bool(_UNLIT.fullmatch(text)) and (is_test or sweep.strip.contrast < _LIT)


def _goes_on(sweep: Sweep, places: Sequence[float]) -> tuple[bool, bool]:
    if not places or sweep.inside == slice(0, len(sweep.places)):
        return False, False
    height, others = sweep.view.framing.height, sweep.places[sweep.digits > _A_DIGIT]
    pitch = max((b - a for a, b in pairwise(places)), default=1.3 * height)
    reach, box = max(1.3 * height, 1.4 * pitch), sweep.box
    return (
        bool(np.any((others < box.x) & (others > places[0] - reach))),
        bool(np.any((others >= box.right) & (others < places[-1] + reach))),
    )


def _boxes(framing: Framing, places: list[float]) -> list[Box]:
    """Each character gets its share of the row, since a 1 stands at the side of its cell."""
    steps, height = [b - a for a, b in pairwise(places)], framing.height
    widest = max(0.45 * height, 0.75 * median(steps or [0]))
    halves = [min(step / 2, widest) for step in steps]
    boxes = []
    for x, left, right in zip(
        places, [0.3 * height, *halves], [*halves, 0.3 * height], strict=False
    ):
        y = framing.y + framing.slope * (x - framing.x)
        boxes.append(Box.between(x - left, y - height / 2, x + right, y + height / 2))
    return boxes
