"""From the interpretations of one line's words to its text, with doubt where it belongs."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from edge_runtime.decode.grammar import Grammar
from edge_runtime.decode.graph import Hypothesis, forward, joined, search
from edge_runtime.model.manifest import Habits
from edge_runtime.reading import Digit, Line
from edge_runtime.recognise.habits import preferred
from edge_runtime.recognise.hand import Hand
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.recognise.marking import marked_line
from edge_runtime.vision.box import Box

# Texts that do not fit a pattern still count this much against one that does. So a reading can
# be sure only if the picture, too, makes it about as likely as all of those together.
_MISFIT_WEIGHT = 0.25
_LEAST_FIT = 1e-3
_SPECK = 0.3
_WORTH_COMPARING = 0.08


@dataclass(frozen=True)
class Knowledge:
    """What bears on a line besides its own ink."""

    hand: Hand
    habits: Habits
    grammar: Grammar | None


@dataclass(frozen=True)
class _Character:
    label: str
    box: Box
    doubt: float  # The share of paths that spell something else here.
    is_number: float  # Of its word.


def judge_line(
    words: Sequence[Interpretation],
    knowledge: Knowledge,
    sure: float,
    place: Callable[[Box], Box],
) -> Line | None:
    """`place` takes a box from the page to the picture."""
    grammar = knowledge.grammar
    fitted = _fitted(words, grammar, knowledge.habits) if grammar else None
    characters, share = fitted or _free(words, knowledge)
    if not characters:
        return None
    if grammar and not fitted:
        characters, share = [replace(character, doubt=1.0) for character in characters], 0.0
    confidence = share * math.prod(word.is_number for word in words)
    digits = [Digit(c.label, True, (1 - c.doubt) * c.is_number, place(c.box)) for c in characters]
    return marked_line(digits, confidence, sure)


def _free(words: Sequence[Interpretation], knowledge: Knowledge) -> tuple[list[_Character], float]:
    """With no pattern, words do not depend on each other."""
    characters, share = [], 1.0
    for word in words:
        views = [lattice.hypotheses for lattice in word.lattices]
        dropped = ".-" if word is words[-1] else ""
        shares, (view, best) = _averaged(views, dropped, knowledge.habits, _plausibility)
        boxes = word.lattices[view].locate([arc.place for arc in best.path])
        shares = _compared(shares, boxes, knowledge)
        text = next(iter(shares))
        characters += [
            _Character(*parts, word.is_number)
            for parts in zip(text, boxes, _doubts(shares), strict=False)
        ]
        share *= shares[text]
    return characters, share


def _compared(shares: dict[str, float], boxes: list[Box], knowledge: Knowledge) -> dict[str, float]:
    """Weigh the best text against its first rival of that length, by the writer's other digits.

    Likeness is weak evidence. It may change the guess or add doubt, but makes nothing surer.
    """
    best, *rivals = shares
    rival = next((text for text in rivals if len(text) == len(best)), None)
    if rival is None or shares[rival] < _WORTH_COMPARING:
        return shares
    pair, places = (best, rival), list(_differences(best, rival))
    weights = [
        shares[text] * math.prod(knowledge.hand.favour(text[i], boxes[i]) for i in places)
        for text in pair
    ]
    most, scale = shares[best], (shares[best] + shares[rival]) / sum(weights)
    shares = shares | {text: scale * weight for text, weight in zip(pair, weights, strict=True)}
    first = preferred({text: shares[text] for text in pair}, knowledge.habits)
    share = min(shares.pop(first), most if first == best else min(most, 0.5))
    return {first: share} | shares


def _fitted(
    words: Sequence[Interpretation], grammar: Grammar, habits: Habits
) -> tuple[list[_Character], float] | None:
    count = max(len(word.lattices) for word in words)
    views = [[word.lattices[view % len(word.lattices)] for word in words] for view in range(count)]
    graphs = [joined(lattice.graph for lattice in lattices) for lattices in views]
    fit = sum(math.exp(-forward(graph, grammar)) for graph in graphs) / count
    if fit < _LEAST_FIT:
        return None
    found = [search(graph, grammar) for graph in graphs]
    shares, (view, best) = _averaged(found, ".", habits if len(words) == 1 else {})
    total = fit + _MISFIT_WEIGHT * max(0, 1 - fit)
    shares = {text: min(1, share / total) for text, share in shares.items()}
    placed = [
        (box, words[index].is_number)
        for index, arcs in groupby(best.path, lambda arc: arc.place[0])
        for box in views[view][index].locate([arc.place[1] for arc in arcs])
    ]
    text = next(iter(shares))
    parts = zip(text, placed, _doubts(shares), strict=False)
    characters = [
        _Character(label, box, doubt, is_number) for label, (box, is_number), doubt in parts
    ]
    return (characters, shares[text]) if text else None


def _plausibility(text: str) -> float:
    """A point that starts a word or follows another is more often a speck."""
    return _SPECK if text.startswith(".") or text.count(".") > 1 else 1


def _averaged(
    views: list[list[Hypothesis]],
    dropped: str,
    habits: Habits,
    weight: Callable[[str], float] = lambda _: 1,
) -> tuple[dict[str, float], tuple[int, Hypothesis]]:
    """Return each text's mean share, the best first, and where that one was seen most clearly.

    The characters of `dropped` do not count at a text's end.
    """
    shares: dict[str, float] = {}
    clearest: dict[str, tuple[int, Hypothesis]] = {}
    for view, hypotheses in enumerate(views):
        for hypothesis in hypotheses:
            text = hypothesis.text.rstrip(dropped)
            shares[text] = shares.get(text, 0) + math.exp(-hypothesis.forward) / len(views)
            if text not in clearest or hypothesis.forward < clearest[text][1].forward:
                clearest[text] = view, hypothesis
    total = 1 - sum(share * (1 - weight(text)) for text, share in shares.items())
    shares = {text: share * weight(text) / total for text, share in shares.items()}
    best = preferred({text: share for text, share in shares.items() if text} or shares, habits)
    ranked = sorted(shares, key=lambda text: (text != best, not text, -shares[text]))
    return {text: min(1, shares[text]) for text in ranked}, clearest[best]


def _doubts(shares: dict[str, float]) -> list[float]:
    """Lay each rival's share on the characters of the best text where the two differ."""
    best, *rivals = shares
    blame = [1e-9] * len(best)
    for rival in rivals:
        for index in _differences(best, rival):
            blame[index] += shares[rival]
    # The beam lists only the likeliest rivals. The others are taken to differ where those do.
    listed = sum(shares[rival] for rival in rivals) + 1e-9 * len(best)
    return [min(1, share / listed) * (1 - shares[best]) for share in blame]


def _differences(best: str, rival: str) -> Iterable[int]:
    if len(best) == len(rival):
        return [i for i, (a, b) in enumerate(zip(best, rival, strict=True)) if a != b]
    start = _shared(best, rival)
    end = len(best) - _shared(best[start:][::-1], rival[start:][::-1])
    return range(start, end) or [min(start, len(best) - 1)][: len(best)]


def _shared(a: str, b: str) -> int:
    """The length of the start that two texts have in common."""
    return next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )
