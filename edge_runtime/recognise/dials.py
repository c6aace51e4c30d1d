"""Reads pointer dials: one alone, or a meter's row of them as more digits after its drums."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, Texts, ranked
from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine
from edge_runtime.model.manifest import Manifest
from edge_runtime.model.network import FIELD
from edge_runtime.recognise.interpretation import Trace
from edge_runtime.recognise.naming import class_posteriors
from edge_runtime.vision.box import Box
from edge_runtime.vision.dial_input import dial_input
from edge_runtime.vision.pictures import Picture

# Places and their errors are in digits: a dial has ten.
_NEAR = 0.5  # A place counts as right within this.
_SLACK = 0.17  # The spread of a pointer about where its finer neighbour says it should stand.
_DRUM_SLACK = 0.17  # The same for the last drum, in its own digits.
_EARLY = 0.1  # A drum that turns with its dial leads it by about this much.
_JUMPING = 0.05  # The weight of the other kind of drum.
_BEAM = 8
_LAST_DIGITS = re.compile(r"[0-9]+$")


class Dial(NamedTuple):
    roi: Box
    counterclockwise: bool = False


class Dials:
    def __init__(self, engine: Engine, manifest: Manifest, _: Grammar | None = None) -> None:
        self._engine, self._manifest = engine, manifest
        self._places = np.array([float(label) for label in manifest.labels])

    def recognise(self, picture: Picture, region: Box) -> Trace:
        """Name the pointer's place in tenths, clockwise from the top."""
        (posteriors,), seen = self._posteriors(picture, [Dial(region)])
        texts = ranked(
            (f"{round(10 * at) % 100 / 10:.1f}", own) for at, own in self._peaks(posteriors)
        )
        return Trace([NBest(texts, region, weakness=Doubt.DIAL, of_classes=True)], seen=seen)

    def after_drums(
        self, picture: Picture, dials: Sequence[Dial], drums: NBest | None, turn: float
    ) -> NBest:
        """Return a meter's number, with one digit for each dial, the highest first.

        `turn` is how far the last drum has gone past the digit that `drums` gives it.
        """
        *coarser, finest = each = self._posteriors(picture, dials)[0]
        beam = [(str(int(at)), at / 10, own) for at, own in self._peaks(finest)]
        for posteriors in reversed(coarser):
            beam = [
                (f"{digit}{text}", (digit + share) / 10, own * probability)
                for text, share, own in beam
                for digit, probability in enumerate(self._digits(posteriors, share))
            ]
            beam = sorted(beam, key=lambda one: -one[2])[:_BEAM]
        boxes = tuple(zip(beam[0][0], (dial.roi for dial in dials), strict=True))
        nbest = NBest(
            ranked((text, own) for text, _, own in beam), Box.around(d.roi for d in dials), boxes
        )
        if drums:
            wholes = drums.calibrated().texts
            texts = ranked(
                (whole + text, own * probability)
                for text, share, own in beam
                for whole, probability in _carried(wholes, turn, share).items()
            )
            nbest = NBest(
                texts, Box.around([drums.box, nbest.box]), drums.characters + boxes, drums.against
            )
        if sum(own for _, _, own in beam[:1]) < (
            drums.calibrated().texts[drums.best] if drums else 1
        ):
            nbest = replace(nbest, weakness=Doubt.DIAL)
        for dial, posteriors in zip(dials, each, strict=True):
            nbest = (
                nbest.doubting(Doubt.DIAL, float(posteriors.sum()), dial.roi)
                if posteriors is not finest
                else nbest
            )
        return nbest

    def _posteriors(
        self, picture: Picture, dials: Sequence[Dial]
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return each dial's posteriors over the places, in its own direction, and what was seen.

        Each is seen as it is and in a mirror, which evens out a lean of the network's.
        """
        crops = (picture.colour(roi, max(1, min(roi[2:]) / (2 * FIELD))) for roi, _ in dials)
        seen = np.array([dial_input(crop) for crop in crops])
        distances = self._engine.run(np.concatenate([seen, seen[..., ::-1]]))[:, 0]
        plain, mirrored = np.split(class_posteriors(distances, self._manifest.confidence), 2)
        both = (plain + _reversed(mirrored)) / 2
        own = [
            _reversed(row) if dial.counterclockwise else row
            for row, dial in zip(both, dials, strict=True)
        ]
        return own, np.hstack(list(seen))

    def _peaks(self, posteriors: np.ndarray) -> list[tuple[float, float]]:
        """Return the two likeliest places, each with the probability of all that lie near it."""
        found, rest = [], posteriors + 1e-12
        for _ in range(2):
            peak = self._places[rest.argmax()]
            offsets = _offsets(self._places, peak)
            near = rest * (np.abs(offsets) < _NEAR + 0.15)
            found.append((float(peak + near @ offsets / near.sum()) % 10 % 10, float(near.sum())))
            rest = rest - near
        return found

    def _digits(self, posteriors: np.ndarray, share: float) -> list[float]:
        """Return each digit's probability, given the share of a turn that the finer dial has made."""
        offsets = _offsets(self._places, np.arange(10)[:, None] + share)
        fits = np.exp(-0.5 * (offsets / _SLACK) ** 2) @ posteriors + 1e-12
        return (fits / fits.sum()).tolist()


def _carried(drums: Texts, turn: float, share: float) -> Texts:
    """Settle the last drum by the first dial, which has made this share of a turn."""
    best, found = _last_drums(next(iter(drums))), []
    for text, probability in drums.items():
        # If two neighbours are both likely, the drum stands between them.
        own = {1: -1 / 3, -1: 1 / 3}.get(_last_drums(text) - best, turn)
        fits = {step: _drum_fit(own - step, share) for step in (-1, 0, 1)}
        total = sum(fits.values()) + 1e-9
        found += [(_stepped(text, step), probability * fit / total) for step, fit in fits.items()]
    return ranked(found)


def _drum_fit(past: float, share: float) -> float:
    """The likelihood that a drum stands so far `past` its true digit.

    Most turn with their dial, and a little early. A few move only in the dial's last tenth.
    """
    turning, jumping = past - share - _EARLY, past - max(0.0, 10 * share - 9)
    fits = [math.exp(-0.5 * (off / _DRUM_SLACK) ** 2) for off in (turning, jumping)]
    return fits[0] + _JUMPING * fits[1]


def _last_drums(text: str) -> int:
    return int(found[0]) if (found := _LAST_DIGITS.search(text)) else 0


def _stepped(text: str, step: int) -> str:
    return _LAST_DIGITS.sub(lambda m: f"{(int(m[0]) + step) % 10 ** len(m[0]):0{len(m[0])}}", text)


def _reversed(posteriors: np.ndarray) -> np.ndarray:
    return np.roll(posteriors[..., ::-1], 1, -1)


def _offsets(places: np.ndarray, origin: np.ndarray | float) -> np.ndarray:
    """Return the shorter way round the dial."""
    return (places - origin + 5) % 10 - 5
