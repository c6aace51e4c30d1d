"""A picture in, its numbers out."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_runtime.decode.drums import PAST, SHORT
from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine, open_engine
from edge_runtime.errors import UsageError
from edge_runtime.model.folder import DEFAULT_MODEL, DISPLAY_MODEL, open_model
from edge_runtime.model.manifest import Manifest
from edge_runtime.number import NumberRules
from edge_runtime.reading import Line, Reading
from edge_runtime.recognise import sight
from edge_runtime.recognise.cutter import Cutter
from edge_runtime.recognise.display_rows import DisplayRows, as_seen
from edge_runtime.recognise.display_sweeper import DisplaySweeper
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.recognise.lines import rows_of
from edge_runtime.recognise.marking import doubted
from edge_runtime.recognise.naming import name_picture
from edge_runtime.recognise.sweeper import Sweeper
from edge_runtime.recognise.verdict import Candidate, judge_line
from edge_runtime.recognise.weighing import kept_of, number_chances
from edge_runtime.vision.box import Box, checked_roi
from edge_runtime.vision.finder import Finder
from edge_runtime.vision.locate import locate
from edge_runtime.vision.patch import cut_patch
from edge_runtime.vision.pictures import Picture, Source
from edge_runtime.vision.words import Word

_MOST_DIGITS = 100
SURELY_RUBBISH = 4.0  # The finder's log odds above which a word is not even cut out.


@dataclass(frozen=True)
class Trace:
    """A reading, and the steps that led to it."""

    words: list[Word]
    tried: list[Interpretation]
    rows: list[list[Interpretation]]  # Those that were taken for numbers.
    reading: Reading
    seen: np.ndarray | None = None  # The network's input, from a model of whole pictures.


class Reader:
    """Reads handwritten numbers. Use one reader in one thread at a time.

    `pattern` or `digits` says what each line must look like. `min_confidence` replaces the
    model's own threshold for a sure reading. `decimals` is the count of decimal places in a line's
    `number`, whether or not a point is seen. A line outside `min` and `max` is unsure.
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
        """Read a path, a PIL image, or a grey or BGR array; with `roi`, only that x, y, width, height."""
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
        if manifest.input == "picture" and (pattern is not None or digits is not None):
            raise UsageError("This model names whole pictures. Leave out pattern and digits.")
        marks = (PAST, SHORT) if manifest.subject == "display" else ()
        printed = tuple(label for label in manifest.labels if label not in marks)
        self.grammar = _grammar(printed, pattern, digits)
        if manifest.input == "picture":
            return
        self.recogniser = (Sweeper if manifest.input == "line" else Cutter)(engine, manifest)
        self.finder = Finder()
        self.displays = DisplayRows(DisplaySweeper(engine, manifest), self.finder, manifest)

    def read(self, picture: Picture, roi: Sequence[int] | None = None) -> Reading:
        return self.numbers.apply(self.trace(picture, roi).reading)

    def trace(self, picture: Picture, roi: Sequence[int] | None = None) -> Trace:
        """Locate, cut, recognise and judge. The lines have no `number` yet."""
        region = picture.box if roi is None else checked_roi(roi, picture.box)
        if self.manifest.input == "picture":
            named, seen = name_picture(self.engine, self.manifest, picture, region, self.sure)
            return Trace([], [], [], Reading([named]), seen)
        if self.manifest.subject == "display":
            return self._trace_display(picture, region)
        words = locate(self.finder, picture, sight.surroundings(region, picture.shape), region)
        inside, outside, no_numbers = list[Word](), list[Word](), list[Word]()
        for word in words:
            if word.rubbish > SURELY_RUBBISH and not self.manifest.reads_letters:
                no_numbers.append(word)
            else:
                (inside if roi is None or sight.is_inside(word, region) else outside).append(word)
        tried = self.recogniser.interpret([cut_patch(picture, word) for word in inside])
        chances = number_chances(tried, self.manifest)
        kept = kept_of(tried, chances, region, self.manifest)
        no_numbers += [word for word, is_kept in zip(inside, kept, strict=True) if not is_kept]
        chances, kept = chances + [0.0] * len(outside), kept + [False] * len(outside)
        rows, lines = [], list[Line]()
        for row in rows_of(inside + outside, kept):
            read = [Candidate(tried[i], chances[i]) for i in row if kept[i]]
            left_out = [(inside[i].box, chances[i]) for i in row if not kept[i] and chances[i]]
            if line := judge_line(read, left_out, self.manifest, self.grammar, self.sure):
                line = doubted(line) if sight.lies_sideways(line, no_numbers) else line
                beyond = [outside[i - len(inside)] for i in row if i >= len(inside)]
                rows.append([candidate.word for candidate in read])
                lines.append(sight.within(line, region, beyond))
        reading = Reading(lines)
        if not reading.sure and any(word.is_on_a_display for word in inside):
            reading = Reading(lines, f"This looks like a display. Try --model {DISPLAY_MODEL}.")
        return Trace(words, tried, rows, reading)

    def _trace_display(self, picture: Picture, region: Box) -> Trace:
        counted = self.grammar is not None
        found = self.displays.within(picture, region)
        tried: list[Interpretation] = [as_seen(row, counted) for row, _ in found]
        words = [one.patch.word for one in tried]
        chances = [chance for _, chance in found]
        kept = kept_of(tried, chances, region, self.manifest)
        rows, lines = [], []
        for row in [[0]] if kept == [True] else rows_of(words, kept):
            read = [Candidate(tried[i], chances[i]) for i in row if kept[i]]
            left_out = [(words[i].box, chances[i]) for i in row if not kept[i]]
            if line := judge_line(read, left_out, self.manifest, self.grammar, self.sure):
                rows.append([candidate.word for candidate in read])
                lines.append(line)
        return Trace(words, tried, rows, Reading(lines))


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
