"""Everything that one word may say, and the n-best list of a row of words."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np

from edge_runtime.decide.nbest import NBest, Texts, followed, ranked
from edge_runtime.decode.grammar import Grammar
from edge_runtime.decode.graph import Graph, Hypothesis, joined, search
from edge_runtime.decode.sweep import likely_outputs, sweep_graph, sweep_texts, without_edges
from edge_runtime.model.manifest import GAP, Manifest
from edge_runtime.vision.box import Box
from edge_runtime.vision.patch import Patch
from edge_runtime.vision.pictures import Picture
from edge_runtime.vision.words import Word

_ENOUGH_FIT = 0.9  # If the free texts that fit a grammar have this much, no others are sought.

Locating = Callable[[list[Any]], list[Box]]  # From a hypothesis's places to the picture.
_Views = Sequence[tuple[float, Sequence[Hypothesis]]]  # Each one's weight, and what it says.


class Lattice(NamedTuple):
    """The word in one view."""

    hypotheses: list[Hypothesis]
    graph: Callable[[], Graph]  # Only a pattern needs it. Its paths sum to 1.
    locate: Locating
    weight: float = 1  # Beside the word's other views.

    @classmethod
    def of_graph(cls, graph: Graph, locate: Locating) -> "Lattice":
        return cls(search(graph), lambda: graph, locate)

    @classmethod
    def of_sweep(cls, distances: np.ndarray, manifest: Manifest, locate: Locating) -> "Lattice":
        temperature, labels = manifest.confidence.temperature, manifest.spellings
        return cls(
            sweep_texts(distances, temperature, labels),
            lambda: sweep_graph(
                without_edges(likely_outputs(distances, temperature), len(labels)), labels
            ),
            locate,
        )


@dataclass(frozen=True)
class Interpretation:
    patch: Patch
    rubbish: float  # LeNet-5's logit that it is no number, over all its ink,
    worst: float  # and for its least likely character.
    lattices: list[Lattice]  # Empty if it is surely no number.
    seen: np.ndarray  # uint8 [32, W]: what the network was given first.
    marked: float  # The probability that it holds a mark that changes the number.

    @property
    def guess(self) -> Hypothesis | None:
        """The likeliest hypothesis of the first view that spells anything."""
        for hypothesis in self.lattices[0].hypotheses if self.lattices else ():
            if hypothesis.text.strip():
                return hypothesis
        return None

    @property
    def text(self) -> str:
        return guess.text.strip() if (guess := self.guess) else ""

    @property
    def posterior(self) -> float:
        return math.exp(-guess.forward) if (guess := self.guess) else 0


@dataclass(frozen=True)
class Trace:
    """What a recogniser found in a picture, and the steps that led there."""

    nbests: list[NBest]  # One for each row, from top to bottom.
    words: list[Word] = field(default_factory=list)
    tried: list[Interpretation] = field(default_factory=list)
    rows: list[list[Interpretation]] = field(default_factory=list)  # Those taken for numbers.
    seen: np.ndarray | None = None  # The network's input, from a model of whole pictures.
    advice: str | None = None  # What may read it better.
    turn: float = 0  # How far a counter's last drum has gone past its digit, in digits.


class Recogniser(Protocol):
    """Each kind of model has one."""

    def recognise(self, picture: Picture, region: Box) -> Trace: ...


def nbest_of(words: Sequence[Interpretation], manifest: Manifest, grammar: Grammar | None) -> NBest:
    """Return the likely texts of a row's words together. A grammar adds the likeliest that fit it."""
    texts, characters = {"": 1.0}, list[tuple[str, Box]]()
    for word in words:
        own, view, best = _averaged([(one.weight, one.hypotheses) for one in word.lattices])
        texts = followed(texts, own)
        characters += zip(best.text, word.lattices[view].locate(best.places), strict=True)
    if grammar and sum(own for text, own in texts.items() if grammar.fits(text)) < _ENOUGH_FIT:
        count = max(len(word.lattices) for word in words)
        views = [[word.lattices[at % len(word.lattices)] for word in words] for at in range(count)]
        found = [search(joined(one.graph() for one in lattices), grammar) for lattices in views]
        if any(one.text.strip() for hypotheses in found for one in hypotheses):
            weights = (math.prod(one.weight for one in lattices) for lattices in views)
            fitting, view, best = _averaged(list(zip(weights, found, strict=True)))
            texts |= fitting
            boxes = (
                box
                for index, own in groupby(best.places, lambda place: place[0])
                for box in views[view][index].locate([place for _, place in own])
            )
            characters = list(zip(best.text, boxes, strict=True))
    placed = tuple((label, box) for label, box in characters if label != GAP)
    box = Box.around(word.patch.word.box for word in words)
    return NBest(texts, box, placed, calibration=manifest.confidence.calibration)


def best_posterior(lattices: Sequence[Lattice]) -> float:
    """Of the likeliest text in all views together, whatever signs stand round it."""
    shares = _shares([(one.weight, one.hypotheses) for one in lattices])
    texts = ranked((text.strip(), share) for text, share in shares if text.strip())
    return next(iter(texts.values()), 0)


def _averaged(views: _Views) -> tuple[Texts, int, Hypothesis]:
    """Return each text's mean posterior, and the view and path where the best was clearest."""
    texts = ranked(_shares(views))
    best = next((text for text in texts if text.strip()), next(iter(texts)))
    paths = ((at, one) for at, (_, found) in enumerate(views) for one in found if one.text == best)
    return texts, *min(paths, key=lambda path: path[1].forward)


def _shares(views: _Views) -> Iterator[tuple[str, float]]:
    """Yield what each view adds to the mean posterior of each of its texts."""
    total = sum(weight for weight, _ in views) or 1
    for weight, hypotheses in views:
        for one in hypotheses:
            yield one.text, weight / total * math.exp(-one.forward)
