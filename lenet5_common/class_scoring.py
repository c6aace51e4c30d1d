"""Scoring samples that each show one class: whole pictures, and a glyph model's arrays."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from edge_runtime.decide.doubts import Doubt
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import GLYPH, UNSURE
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Reading
from edge_runtime.recognise.naming import class_nbest
from edge_runtime.vision.box import Box
from edge_runtime.vision.glyph import as_fields
from edge_runtime.vision.pictures import Picture
from lenet5_common.data import Glyphs, Row
from lenet5_common.data.thumbnails import class_of
from lenet5_common.data.types import in_natural_order
from lenet5_common.scoring import Result, summarise


def shows_classes(pipeline: Pipeline, data: Glyphs | list[Row], roi: Sequence[int] | None) -> bool:
    """An array is one glyph already, and cutting it again would give other pixels than training."""
    kind = pipeline.manifest.kind
    return not kind.spells or (kind is GLYPH and isinstance(data, Glyphs) and roi is None)


def read_classes(
    pipeline: Pipeline, data: Glyphs | list[Row], ignore: str = "", roi: Sequence[int] | None = None
) -> Iterator[Result]:
    """As `scoring.read_all`, but a name counts just as it is written, spaces and points too."""
    if isinstance(data, Glyphs):
        readings = (
            _glyph_readings(pipeline, data)
            if pipeline.manifest.kind is GLYPH
            else (pipeline.read(Picture(image), roi) for image in data.images)
        )
        for number, (label, reading) in enumerate(zip(data.labels, readings, strict=True), 1):
            yield _result(f"row {number}", str(label), reading, ignore)
        return
    for row, label in zip(data, [class_of(row) for row in data], strict=True):
        try:
            yield _result(
                str(row.file), label, pipeline.read(Picture(row.file), row.roi or roi), ignore
            )
        except Lenet5Error as error:
            label = _kept(label, ignore + UNSURE)
            yield Result(str(row.file), label, "", "", 0, False, [], f"{row.where}: {error}")


def _glyph_readings(pipeline: Pipeline, data: Glyphs) -> Iterator[Reading]:
    box = Box(0, 0, data.images.shape[2], data.images.shape[1])
    for distances in pipeline.engine.run(as_fields(data.images))[:, 0]:
        nbest = class_nbest(distances, pipeline.manifest, box)
        if pipeline.grammar:
            nbest = nbest.rescored(pipeline.grammar.fits, Doubt.PATTERN, floor=1)
        yield Reading([pipeline.decided(nbest)])


def _kept(text: str, ignore: str) -> str:
    return "".join(character for character in text if character not in ignore)


def _result(source: str, label: str, reading: Reading, ignore: str) -> Result:
    (line,) = reading.lines
    label, best, text = (
        _kept(label, ignore + UNSURE),
        _kept(line.best, ignore),
        _kept(line.text, ignore),
    )
    return Result(source, label, best, text, line.confidence, line.sure and bool(text), [line])


def class_figures(results: Sequence[Result]) -> dict[str, dict[str, Any]]:
    """For each label: its figures, and how often its pictures were taken for each other class."""
    groups = defaultdict[str, list[Result]](list)
    for result in results:
        groups[result.label].append(result)
    figures = {}
    for label in in_natural_order(filter(None, groups)):
        summary = summarise(groups[label])
        others = Counter(r.best for r in groups[label] if r.best and not r.right)
        figures[label] = {
            **{key: summary[key] for key in ("pictures", "exact", "sure_right", "sure_wrong")},
            "taken_for": dict(others.most_common()),
        }
    return figures
