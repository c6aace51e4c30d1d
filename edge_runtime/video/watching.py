"""A camera's steady readings, from the runtime alone."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from edge_runtime.engines import open_engine
from edge_runtime.model.folder import DEFAULT_MODEL, open_model
from edge_runtime.reader import Pipeline
from edge_runtime.reading import Line, Reading
from edge_runtime.video.change_detector import ChangeDetector
from edge_runtime.video.health import Health
from edge_runtime.video.lost_digits import with_hidden_doubted
from edge_runtime.video.sources import open_source
from edge_runtime.video.sources.frame import CorruptFrameError, FrameSource
from edge_runtime.video.steady import HOLD, Steady, unattended_threshold
from edge_runtime.vision.box import checked_roi
from edge_runtime.vision.pictures import Picture, as_grey


@dataclass(frozen=True)
class Event:
    reading: Reading
    frame: int  # Counted from 0.
    time: datetime


def watch(
    source: int | str | os.PathLike[str],
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    roi: Sequence[int] | None = None,
    *,
    engine: str = "auto",
    size: tuple[int, int] | None = None,
    hold: float = HOLD,
    **options: Any,
) -> Iterator[Event]:
    """Yield an event, with `reading`, `frame` and `time`, for each change of the steady reading.

    Args:
        source: A USB camera's index or device, "picamera", an RTSP or HTTP URL, or a video file.
        model: A shipped name or a model folder.
        roi: Read only this x, y, width and height.
        engine: As for `Reader`.
        size: The width and height to ask of a camera on this device.
        hold: Seconds for which a reading must hold.
        options: `Reader`'s other keywords, such as `digits`.
    """
    folder = open_model(model)
    if options.get("min_confidence") is None:
        options["min_confidence"] = unattended_threshold(folder.manifest)
    pipeline = Pipeline(open_engine(engine, folder), folder.manifest, **options)
    return _events(open_source(str(source), size, None, Health()), pipeline, roi, hold)


def _events(
    source: FrameSource, pipeline: Pipeline, roi: Sequence[int] | None, hold: float
) -> Iterator[Event]:
    steady, changes, known = Steady(hold, pipeline.sure), ChangeDetector(), list[Line]()
    for frame in filter(None, source.frames()):
        try:
            picture = Picture(pixels := frame.decode(pipeline.manifest.kind.in_colour))
        except CorruptFrameError:
            continue
        box = picture.box if roi is None else checked_roi(roi, picture.box)
        if not changes.wants(frame.clock, as_grey(pixels[box.slices]), not hold or steady.restless):
            continue
        lines = pipeline.read(picture, roi).lines
        if hold and pipeline.manifest.kind.spells:
            lines = with_hidden_doubted(lines, known, pixels, box)
        if reading := steady.update(frame.clock, lines):
            known = reading.lines if reading.sure else known
            yield Event(reading, frame.index, frame.time)
