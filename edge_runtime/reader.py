"""A picture in, its numbers out."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from edge_runtime.decide import priors
from edge_runtime.decide.decision import decide, numbered
from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, Prior, digits_of
from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine, open_engine
from edge_runtime.errors import UsageError
from edge_runtime.model.folder import DEFAULT_MODEL, DIAL_MODEL, open_model
from edge_runtime.model.manifest import DIAL, DISPLAY, GLYPH, HANDWRITING, PICTURE, Kind, Manifest
from edge_runtime.number import NumberRules
from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.dials import Dial, Dials
from edge_runtime.recognise.displays import Displays
from edge_runtime.recognise.handwriting import Handwriting
from edge_runtime.recognise.interpretation import Recogniser, Trace
from edge_runtime.recognise.naming import Naming
from edge_runtime.vision.box import checked_roi
from edge_runtime.vision.pictures import Picture, Source

_MOST_DIGITS = 100
_RECOGNISERS: dict[Kind, Callable[[Engine, Manifest, Grammar | None], Recogniser]] = {
    HANDWRITING: Handwriting,
    GLYPH: Handwriting,
    DISPLAY: Displays,
    PICTURE: Naming,
    DIAL: Dials,
}


class Reader:
    """Reads the numbers in pictures. Use one reader in one thread at a time.

    Args:
        model: A shipped name, such as "camera" or "display", or a model folder.
        engine: "native", "litert", "onnx" or "numpy". "auto" takes the first that can run.
        pattern: A regular expression that each line must match.
        digits: How many digits each line has. Give this or `pattern`.
        min_confidence: From where a reading is sure, from 0 to 1. By default it is the model's own.
        decimals: The decimal places of a line's `number`, whether or not a point is seen.
        min: A smaller number is unsure.
        max: A larger number is unsure.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        engine: str = "auto",
        *,
        pattern: str | None = None,
        digits: int | None = None,
        min_confidence: float | None = None,
        decimals: int | None = None,
        min: float | None = None,
        max: float | None = None,
    ) -> None:
        numbers = {"decimals": decimals, "min": min, "max": max}
        self._pipeline = open_pipeline(
            model, engine, pattern=pattern, digits=digits, min_confidence=min_confidence, **numbers
        )

    def read(self, picture: Source, roi: Sequence[int] | None = None) -> Reading:
        """Return the picture's lines, from top to bottom.

        Args:
            picture: A path, a picture file's bytes, a file that is open in binary mode, a PIL
                image, or a uint8 array in grey, BGR or BGRA.
            roi: Read only this x, y, width and height.
        """
        return self._pipeline.read(Picture(picture), roi)


class Pipeline:
    """The reader's stages around any engine, the float model included."""

    def __init__(
        self,
        engine: Engine,
        manifest: Manifest,
        pattern: str | None = None,
        digits: int | None = None,
        min_confidence: float | None = None,
        **numbers: Any,
    ) -> None:
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"The least confidence must be from 0 to 1, not {min_confidence}.")
        self.engine, self.manifest = engine, manifest
        self.sure = manifest.confidence.sure if min_confidence is None else min_confidence
        self.numbers = NumberRules(**numbers, joined=digits is not None)
        if not manifest.kind.spells and (pattern is not None or digits is not None):
            raise UsageError("This model names whole pictures. Leave out pattern and digits.")
        self.grammar = _grammar(manifest.printed, pattern, digits)
        self.recogniser = _RECOGNISERS[manifest.kind](engine, manifest, self.grammar)
        self.priors = _priors(manifest, self.grammar, self.numbers)

    @property
    def handwriting(self) -> Handwriting:
        """The recogniser, for forms and tables, which locate the writing themselves."""
        if not isinstance(self.recogniser, Handwriting):
            raise UsageError("Boxes and tables need a model of handwriting, such as camera.")
        return self.recogniser

    def read(
        self, picture: Picture, roi: Sequence[int] | None = None, dials: Sequence[Dial] = ()
    ) -> Reading:
        return self.reading(self.trace(picture, roi, dials))

    def trace(
        self, picture: Picture, roi: Sequence[int] | None = None, dials: Sequence[Dial] = ()
    ) -> Trace:
        """Return each row's n-best list, rescored by the priors. Dials without a `roi` stand alone."""
        region = picture.box if roi is None else checked_roi(roi, picture.box)
        trace = Trace([]) if dials and roi is None else self.recogniser.recognise(picture, region)
        nbests = [nbest for nbest in map(self.rescored, trace.nbests) if nbest.best]
        if dials and (roi is None or len(nbests) == 1):
            dials = [dial._replace(roi=checked_roi(dial.roi, picture.box)) for dial in dials]
            nbests = [self._dials.after_drums(picture, dials, next(iter(nbests), None), trace.turn)]
        elif dials:
            nbests = [nbest.doubting(Doubt.INK) for nbest in nbests]
        return replace(trace, nbests=nbests)

    def reading(self, trace: Trace) -> Reading:
        lines = [self.decided(nbest) for nbest in trace.nbests]
        return Reading(lines, None if Reading(lines).sure else trace.advice)

    def rescored(self, nbest: NBest) -> NBest:
        for prior in self.priors:
            nbest = prior(nbest)
        return nbest

    def decided(self, nbest: NBest) -> Line:
        return numbered(decide(nbest, self.sure), self.numbers)

    def shows(self, nbest: NBest, digits: str) -> bool:
        """Whether a row surely has these digits. Points do not count."""
        bare = nbest.respelt(digits_of).calibrated()
        return bare.texts.get(digits_of(digits), 0) * bare.trust >= self.sure

    @cached_property
    def _dials(self) -> Dials:
        folder = open_model(DIAL_MODEL)
        return Dials(open_engine(self.engine.name, folder), folder.manifest)


def _priors(manifest: Manifest, grammar: Grammar | None, numbers: NumberRules) -> list[Prior]:
    if not manifest.kind.spells:
        return []
    found: list[Prior] = [
        partial(priors.by_pattern, grammar) if grammar else priors.by_usual_formats
    ]
    if manifest.habits:  # A fine-tuned network has also learnt what its writers' gaps mean.
        found.append(partial(priors.by_habits, manifest.habits))
    elif manifest.kind is HANDWRITING and not grammar and numbers.decimals is None:
        found.append(priors.by_lost_points)
    return [*found, priors.by_spacing]


def open_pipeline(model: str | os.PathLike[str], engine: str = "auto", **options: Any) -> Pipeline:
    folder = open_model(model)
    return Pipeline(open_engine(engine, folder), folder.manifest, **options)


def _grammar(labels: tuple[str, ...], pattern: str | None, digits: int | None) -> Grammar | None:
    if digits is None:
        return None if pattern is None else Grammar(pattern, labels)
    if pattern is not None:
        raise UsageError("Give a pattern or a number of digits, not both.")
    if not 1 <= digits <= _MOST_DIGITS:
        raise UsageError(f"The number of digits must be from 1 to {_MOST_DIGITS}, not {digits}.")
    sign, between = "-?" * ("-" in labels), "".join(c for c in "./:" if c in labels)
    between = f"[{between}]?" * bool(between)
    return Grammar(f"{sign}({between}[^./:-]){{{digits}}}", labels)
