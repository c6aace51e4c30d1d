"""A user's pictures and their text, as labelled strips. No boxes are needed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from edge_runtime.decode.drums import settled
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.network import positions
from edge_runtime.reader import Pipeline
from edge_runtime.recognise.display_sweeper import DisplayRow
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.vision.display_strip import Cutout
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.strip import PLAIN, View, strip_of
from lenet5_common.data import Glyphs, Row
from lenet5_common.scoring import comparable, room_in
from training.synthesis.strips import Sample, steps_needed

Example = tuple[Row | np.ndarray, str]  # A picture, and its text without spaces.
_LEAST_AGREEMENT = 0.6  # Between reading and label, for the label to be shared out among words.
_MOST_RUBBISH = 8  # Words of a picture that holds no number.


def examples_of(data: Glyphs | list[Row], labels: Sequence[str]) -> list[Example]:
    if isinstance(data, Glyphs):
        examples: list[Example] = list(zip(data.images, data.labels.tolist(), strict=True))
    else:
        examples = [(row, comparable(row.lines)) for row in data]
    for number, (source, text) in enumerate(examples, 1):
        if unknown := sorted(set(text) - set(labels)):
            where = source.where if isinstance(source, Row) else f"Row {number}"
            raise Lenet5Error(
                f"{where} has '{unknown[0]}', and the model reads only '{''.join(labels)}'. "
                "Correct or remove the row."
            )
    return examples


def picture_of(source: Row | np.ndarray) -> Picture:
    return source.picture() if isinstance(source, Row) else Picture(source)


def strips_of(
    pipeline: Pipeline, example: Example, views: Sequence[View] = (PLAIN,)
) -> Iterator[Sample]:
    """Yield nothing for a picture whose words cannot be matched with its text."""
    source, text = example
    picture = picture_of(source)
    if isinstance(source, Row) and len(text) > room_in(picture.box.area):
        raise Lenet5Error(
            f"{source.where} has {len(text)} characters, more than its picture can hold. "
            "Correct or remove the row."
        )
    trace = pipeline.trace(picture)
    kept = [one for row in trace.rows for one in row]
    pairs: list[tuple[Interpretation, str | None]]
    if not text:
        pairs = [(one, None) for one in trace.tried[:_MOST_RUBBISH]]
    elif len(kept) > 1:
        guesses = [comparable([one.text]) for one in kept]
        pairs = list(zip(kept, _shared_out(text, guesses), strict=False))
    else:  # Where the model took all for rubbish, it has the most to learn.
        largest = sorted(kept or trace.tried, key=lambda one: -one.patch.word.box.area)
        pairs = [(one, text) for one in largest[:1]]
    for one, own in pairs:
        if isinstance(one, DisplayRow) and own and comparable([settled(one.spelt)]) == own:
            own = one.spelt.strip(" .")  # A label does not say which drums were on their way.
        for view in views:
            pixels = _pixels(one, view)
            if own != "" and steps_needed(own or "") <= positions(pixels.shape[1]):
                yield Sample(pixels, own)


def _pixels(word: Interpretation, view: View) -> np.ndarray:
    if not isinstance(word, DisplayRow):
        return strip_of(word.patch, view).pixels
    cutout = Cutout(word.cutout.part(word.box), word.box)  # Digits beside the box have no label.
    return word.view.varied(1 / view.scale, 0, view.stretch).strip(cutout).pixels


def _shared_out(text: str, guesses: list[str]) -> list[str]:
    """Give each word the part of the text that lines up with the model's guess for it."""
    matcher = SequenceMatcher(None, "".join(guesses), text, autojunk=False)
    if matcher.ratio() < _LEAST_AGREEMENT:
        return []
    owners = [index for index, guess in enumerate(guesses) for _ in guess]
    parts = [""] * len(guesses)
    for _, start, end, first, last in matcher.get_opcodes():
        for offset, character in enumerate(text[first:last]):
            parts[owners[max(0, min(start + offset, end - 1))]] += character
    return parts
