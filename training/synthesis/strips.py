"""Scenes, passed through the runtime's own preparation, as labelled strips."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from edge_runtime.model.network import FIELD, positions
from edge_runtime.vision.strip import DIGIT_HEIGHT, Strip, cut_patch
from edge_runtime.vision.words import Word, find_words
from training.synthesis.scenes import Scene
from training.synthesis.writing import NO_NUMBER

_MOST_CLUTTER = 4  # Words of one scene that are no writing at all.
_WIDEST = 240


@dataclass(frozen=True)
class Sample:
    pixels: np.ndarray  # uint8 [32, W].
    text: str | None  # None for ink that is no number.


def steps_needed(text: str) -> int:
    """A sweep needs an output for each character, and a blank between two that are the same."""
    return len(text) + sum(a == b for a, b in pairwise(text))


def samples_of(scene: Scene) -> Iterator[Sample]:
    """Yield each word that the runtime finds, unless what it shows is in doubt."""
    page, clutter = find_words(scene.picture), 0
    for word in page.words[: 1 if page.is_crop else None]:
        written = any(word.box.overlap(character.box) for character in scene.characters)
        clutter += not written
        if not written and (clutter > _MOST_CLUTTER or (page.is_crop and scene.characters)):
            continue
        strip = cut_patch(page, word).strip()
        if strip.pixels.shape[1] > _WIDEST:
            continue
        text = _shown(scene, word, strip) if written else NO_NUMBER
        if set(text) == {NO_NUMBER}:
            yield Sample(strip.pixels, None)
        elif (
            NO_NUMBER not in text
            and text.strip(".-")
            and steps_needed(text) <= positions(strip.pixels.shape[1])
        ):
            yield Sample(strip.pixels, text)


def _shown(scene: Scene, word: Word, strip: Strip) -> str:
    """Return the characters in the strip, or nothing if one is cut or far off its proper size."""
    to_strip, width = cv2.invertAffineTransform(strip.to_page), strip.pixels.shape[1]
    text, heights = "", []
    for character in scene.characters:
        x, y = to_strip @ (*character.box.centre, 1)
        covered = word.box.overlap(character.box) / character.box.area
        if character.label in ".-":
            if 10 < x < width - 10 and 8 < y < FIELD + 1:
                text += character.label
        elif 12 < x < width - 12 and 5 < y < FIELD - 5:
            text += character.label
            heights.append(character.box.height * to_strip[1, 1] / DIGIT_HEIGHT)
        elif covered > 0.2:
            return ""
    return text if heights and 0.6 < np.mean(heights) < 1.45 else ""
