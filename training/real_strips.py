"""A user's pictures and their text, as labelled strips. No boxes are needed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from edge_runtime.data import Glyphs, Row
from edge_runtime.errors import Lenet5Error
from edge_runtime.model.network import positions
from edge_runtime.reader import Pipeline
from edge_runtime.scoring import comparable
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.strip import View, cut_patch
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
    pipeline: Pipeline, example: Example, views: Sequence[View] = (View(),)
) -> Iterator[Sample]:
    """Yield nothing for a picture whose words cannot be matched with its text."""
    source, text = example
    look = pipeline.looks(picture_of(source))[0]
    pairs: list[tuple] = []
    if not text:
        pairs = [(one.word, None) for one in look.tried[:_MOST_RUBBISH]]
    elif len(look.kept) > 1 and not (look.page.is_crop and len(look.lines) > 1):
        pairs = list(
            zip(
                (one.word for one in look.kept),
                _shared_out(text, [one.text for one in look.kept]),
                strict=False,
            )
        )
    elif look.tried:
        pairs = [
            (
                (look.kept if len(look.kept) == 1 and not look.page.is_crop else look.tried)[
                    0
                ].word,
                text,
            )
        ]
    if text and isinstance(source, Row):
        height, width = look.page.grey.shape
        lines = max(1, len(source.lines))
        if look.page.is_crop and len(text) > lines * (2 + 6 * width / height):
            raise Lenet5Error(
                f"{source.where} has {len(text)} characters, more than its picture can hold. "
                "Correct or remove the row."
            )
    for word, own in pairs:
        patch = cut_patch(look.page, word)
        for view in views:
            pixels = patch.strip(view).pixels
            if own != "" and steps_needed(own or "") <= positions(pixels.shape[1]):
                yield Sample(pixels, own)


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
