"""The n-best list: all that a row may say. Every recogniser gives one, and every prior takes one."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter, mul
from typing import NamedTuple

from edge_runtime.decide.doubts import Doubt
from edge_runtime.model.manifest import GAP, UNCALIBRATED
from edge_runtime.vision.box import Box

_MOST_TEXTS = 24
_NEGLIGIBLE = 1e-3  # Beside the likeliest text. No prior lifts a text by so much.
_NO_DIGITS = dict.fromkeys(map(ord, ".:-" + GAP))
_USUAL_LENGTH, _LONG = 3, 8  # Characters. Calibration has seen few texts that are longer.
_UNLISTED_SHARE = 0.1  # Of what the listed texts leave, one rival may have this much.
_WIDE_MARGIN = 5  # The logarithm of the best text's lead, from which more says nothing.

Texts = dict[str, float]  # Each with its probability. What they leave of 1 is for unlisted texts.


class Against(NamedTuple):
    """Evidence against all texts alike."""

    doubt: Doubt
    probability: float  # That the reading holds all the same.
    where: Box | None = None  # It bears on the characters there, or else on all.


@dataclass(frozen=True)
class NBest:
    texts: Texts  # The best guess comes first. With none, there is ink that is no number.
    box: Box
    characters: tuple[tuple[str, Box], ...] = ()  # Where the characters of one text lie.
    against: tuple[Against, ...] = ()
    calibration: tuple[float, ...] = UNCALIBRATED  # It multiplies `calibration_features`.
    weakness: Doubt | None = None  # Names the prior that took most from the text that was seen.
    of_classes: bool = False  # The texts are names, and are not spelt.

    @property
    def best(self) -> str:
        return next(iter(self.texts), "")

    @property
    def trust(self) -> float:
        return math.prod(evidence.probability for evidence in self.against)

    def doubting(self, doubt: Doubt, probability: float = 0, where: Box | None = None) -> "NBest":
        if probability > 1 - _NEGLIGIBLE / 10:
            return self
        return replace(self, against=(*self.against, Against(doubt, probability, where)))

    def rescored(self, weight: Callable[[str], float], doubt: Doubt, floor: float = 0) -> "NBest":
        """Multiply each text by its prior `weight`. Unlisted texts keep their probability.

        The normaliser is at least `floor`, so that a lone unlikely text stays unlikely.
        """
        weighted = {text: probability * weight(text) for text, probability in self.texts.items()}
        if not (total := sum(weighted.values())):
            return self
        normaliser = max(floor, total / sum(self.texts.values()))
        texts = ranked((text, own / normaliser) for text, own in weighted.items())
        weakened = texts[self.best] < self.texts[self.best] / 2
        return replace(self, texts=texts, weakness=doubt if weakened else self.weakness)

    def respelt(self, spelling: Callable[[str], str]) -> "NBest":
        return replace(self, texts=ranked((spelling(t), p) for t, p in self.texts.items()))

    def moved(self, place: Callable[[Box], Box]) -> "NBest":
        characters = tuple((label, place(box)) for label, box in self.characters)
        against = tuple(one._replace(where=one.where and place(one.where)) for one in self.against)
        return replace(self, box=place(self.box), characters=characters, against=against)

    def calibrated(self) -> "NBest":
        """Return how often each text is right. The rivals share what the best gains or loses."""
        if self.calibration == UNCALIBRATED or not self.texts:
            return self
        posterior = self.texts[self.best]
        right = sigmoid(sum(map(mul, self.calibration, self.calibration_features())))
        factor = (1 - right) / max(1 - posterior, sum(self.texts.values()) - posterior, 1e-9)
        texts = {text: own * factor for text, own in self.texts.items()} | {self.best: right}
        return replace(self, texts=texts, calibration=UNCALIBRATED)

    def calibration_features(self) -> tuple[float, float, float, float]:
        """The same posterior is worth more in a long text, and where no one rival comes close."""
        best, second, *_ = *self.texts.values(), 0
        second = max(second, _UNLISTED_SHARE * (1 - sum(self.texts.values())))
        length = min(max(1, len(self.best)), _LONG)
        margin = min(math.log(max(best, 1e-4) / max(second, 1e-4)), _WIDE_MARGIN)
        return logit(best), 1, math.log(length / _USUAL_LENGTH), margin

    def boxes_of(self, text: str) -> list[Box]:
        """Place any text's characters. Those that were not seen share the room of those that were."""
        text, boxes = text.replace(GAP, ""), [box for _, box in self.characters]
        if len(text) == len(boxes) or not boxes:
            return boxes
        start, end = shared_ends("".join(label for label, _ in self.characters), text)
        count, room = len(text) - start - end, boxes[start : len(boxes) - end]
        x, y, width, height = Box.around(room or boxes[max(0, start - 1) : start + 1])
        if not room:
            x, width = x + width // 3, width // 3
        new = [
            Box(x + at * width // count, y, max(1, width // count), height) for at in range(count)
        ]
        return boxes[:start] + new + boxes[len(boxes) - end :]


Prior = Callable[[NBest], NBest]


def ranked(texts: Iterable[tuple[str, float]]) -> Texts:
    """Sum the probabilities of equal texts, and keep the likeliest."""
    summed: Texts = {}
    for text, probability in texts:
        summed[text] = summed.get(text, 0) + probability
    return dict(sorted(summed.items(), key=itemgetter(1), reverse=True)[:_MOST_TEXTS])


def followed(starts: Mapping[str, float], ends: Mapping[str, float], between: str = "") -> Texts:
    least = _NEGLIGIBLE * max(starts.values(), default=0) * max(ends.values(), default=0)
    return ranked(
        (start + between + end, first * second)
        for start, first in starts.items()
        for end, second in ends.items()
        if first * second >= least
    )


def stacked(rows: Sequence[NBest]) -> NBest:
    """Join the rows of one field, with a gap between them."""
    nbest = rows[0]
    for row in rows[1:]:
        texts, box = followed(nbest.texts, row.texts, GAP), Box.around([nbest.box, row.box])
        nbest = replace(
            nbest, texts=texts, box=box, characters=(), against=nbest.against + row.against
        )
    return nbest


def shared_ends(one: str, other: str) -> tuple[int, int]:
    """Return the lengths of the start, and then of the end, that two texts have in common."""
    start = _shared_start(one, other)
    return start, _shared_start(one[start:][::-1], other[start:][::-1])


def _shared_start(one: str, other: str) -> int:
    for at, character in enumerate(one[: len(other)]):
        if character != other[at]:
            return at
    return min(len(one), len(other))


def digits_of(text: str) -> str:
    """Return a text without its points, colons, dashes and gaps."""
    return text.translate(_NO_DIGITS)


def logit(probability: float) -> float:
    return math.log(max(probability, 1e-6) / max(1 - probability, 1e-6))


def sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(min(-value, 50)))
