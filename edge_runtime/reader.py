"""A picture in, its numbers out."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_runtime.decode.grammar import Grammar
from edge_runtime.engines import Engine, open_engine
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import DEFAULT_MODEL, open_model
from edge_runtime.model.manifest import Manifest
from edge_runtime.number import NumberRules
from edge_runtime.reading import Reading
from edge_runtime.recognise.cutter import Cutter
from edge_runtime.recognise.hand import Hand
from edge_runtime.recognise.lines import chain
from edge_runtime.recognise.looks import Look, look_at
from edge_runtime.recognise.selection import select_words
from edge_runtime.recognise.sweeper import Sweeper
from edge_runtime.recognise.verdict import Knowledge, judge_line
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture, Source
from edge_runtime.vision.words import Page, find_words

_MOST_DIGITS = 100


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
        self.recogniser = (Sweeper if manifest.input == "line" else Cutter)(engine, manifest)
        self._grammar = _grammar(manifest.labels, pattern, digits)
        self.numbers = NumberRules(**numbers, joined=digits is not None)

    def read(self, picture: Picture, roi: Sequence[int] | None = None) -> Reading:
        return self.numbers.apply(reading_of(self.looks(picture, roi)))

    def looks(self, picture: Picture, roi: Sequence[int] | None = None) -> list[Look]:
        return look_at(
            picture, picture.box if roi is None else checked_roi(roi, picture.box), self._examine
        )

    def _examine(self, grey: np.ndarray, region: Box) -> Look:
        return self.recognise(find_words(grey), region)

    def recognise(self, page: Page, region: Box) -> Look:
        """Read a page's words. `region` is the part of the picture that the page shows."""
        words, tried = select_words(page, self.recogniser, self.manifest.confidence.leave_out)

        def place(box: Box) -> Box:
            return box.scaled(region.width / page.grey.shape[1], region.x, region.y).within(region)

        chained, hand = chain(words), Hand(page.unruled, words)
        knowledge = Knowledge(hand, self.manifest.habits, self._grammar)
        lines = (judge_line(line, knowledge, self.sure, place) for line in chained)
        return Look(
            page, tried, [one for line in chained for one in line], list(filter(None, lines))
        )


def open_pipeline(model: str | os.PathLike[str], engine: str = "auto", **options: Any) -> Pipeline:
    folder = open_model(model)
    return Pipeline(open_engine(engine, folder), folder.manifest, **options)


def reading_of(looks: list[Look]) -> Reading:
    lines = [line for look in looks for line in look.lines]
    several = sum(bool(look.lines) for look in looks) > 1
    return Reading(sorted(lines, key=lambda line: line.box.centre[1]) if several else lines)


def checked_roi(roi: Sequence[int], whole: Box) -> Box:
    if len(roi) != 4 or min(roi[:2]) < 0 or min(roi[2:]) < 1:
        raise UsageError(
            f"A region is x, y, width, height, in pixels from the top left, not {list(roi)}."
        )
    region = Box(*map(int, roi))
    if region.overlap(whole) < region.area:
        raise Lenet5Error(
            f"The region {','.join(map(str, region))} is not inside the {whole.width}x{whole.height} "
            "picture. Move or shrink it."
        )
    return region


def _grammar(labels: tuple[str, ...], pattern: str | None, digits: int | None) -> Grammar | None:
    if digits is None:
        return None if pattern is None else Grammar(pattern, labels)
    if pattern is not None:
        raise UsageError("Give a pattern or a number of digits, not both.")
    if not 1 <= digits <= _MOST_DIGITS:
        raise UsageError(f"The number of digits must be from 1 to {_MOST_DIGITS}, not {digits}.")
    sign, point = "-?" * ("-" in labels), r"\.?" * ("." in labels)
    return Grammar(f"{sign}({point}[^.-]){{{digits}}}", labels)
