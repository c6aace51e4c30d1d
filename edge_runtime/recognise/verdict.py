"""From the interpretations of one row's words to its text, with doubt where it belongs."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple

from edge_runtime.decode.grammar import Grammar
from edge_runtime.decode.graph import Hypothesis, forward, joined, search
from edge_runtime.model.manifest import GAP, Habits, Manifest
from edge_runtime.reading import Digit, Line
from edge_runtime.recognise.habits import preferred
from edge_runtime.recognise.interpretation import Interpretation
from edge_runtime.recognise.marking import marked_line
from edge_runtime.recognise.sight import in_sight
from edge_runtime.recognise.weighing import calibrated
from edge_runtime.vision.box import Box

# Texts that do not fit a pattern still count this much against one that does. So a reading can
# be sure only if the picture, too, makes it about as likely as all of those together.
_MISFIT_WEIGHT = 0.25
_LEAST_FIT = 1e-3
_NEGLIGIBLE = 0.03  # Ink that is a digit with less than this chance casts no doubt on its row.
# The prior of what people write more seldom than the scenes do. A point at the start is more often
# a speck, a lone slash a 1, and a sign that is really a digit would be lost without a trace.
_SELDOM = (
    (re.compile(r"^\.|\.\d?\.\d"), 0.3),
    (re.compile(r"(^|\D)[/:]|[/:]$|:\D|/[./:]"), 0.02),
    (re.compile(r"^[^/]*/\d[^/]*$|:\d(?!\d)"), 0.3),
    (re.compile(GAP), 0.5),
)
_FLOURISH = re.compile(r"(/(?=[- ]))?[-. ]*$")  # What closes an amount, as in 250.- and 250/-.
_MOST_RIVALS = 7

_Shares = list[tuple[str, float]]  # Texts and their probabilities, the chosen one first.


@dataclass(frozen=True)
class Candidate:
    """A word of a row."""

    word: Interpretation
    is_number: float  # The chance of that.

    @property
    def trust(self) -> float:
        return self.is_number * in_sight(self.word.patch)


class _Character(NamedTuple):
    label: str
    box: Box
    doubt: float  # The share of paths that spell something else here.
    trust: float  # Of its word.


def judge_line(
    row: Sequence[Candidate],
    passed_over: Sequence[tuple[Box, float]],
    manifest: Manifest,
    grammar: Grammar | None,
    sure: float,
) -> Line | None:
    """`passed_over` holds the row's other ink, each with the chance that it is a digit too."""
    fitted = _fitted(row, grammar, manifest) if grammar else None
    characters, shares = fitted or _free(row, manifest)
    share = shares[0][1]
    if grammar and not fitted:
        characters, shares, share = [one._replace(doubt=1.0) for one in characters], [], 0.0
    signs = [at for at, character in enumerate(characters) if character.label == GAP]
    characters = [character for character in characters if character.label != GAP]
    if not characters:
        return None
    trust = math.prod(candidate.trust for candidate in row)
    digits = [Digit(c.label, True, (1 - c.doubt) * c.trust, c.box) for c in characters]
    for box, chance in (one for one in passed_over if one[1] > _NEGLIGIBLE):
        at = min(range(len(digits)), key=lambda at: math.dist(digits[at].box.centre, box.centre))
        digits[at] = replace(digits[at], confidence=digits[at].confidence * (1 - chance))
        trust *= 1 - chance
    parted = [at - count for count, at in enumerate(signs)]
    rivals = tuple((text, own * trust) for text, own in shares if text)
    return marked_line(digits, share * trust, sure, parted, rivals)


def _free(row: Sequence[Candidate], manifest: Manifest) -> tuple[list[_Character], _Shares]:
    """With no pattern, words do not depend on each other."""
    characters, texts = [], [("", 1.0)]
    prior = _display_prior if manifest.subject == "display" else _prior
    for candidate in row:
        lattices = candidate.word.lattices
        tidy = _without_flourish if candidate is row[-1] else _without_signs
        views = [lattice.hypotheses for lattice in lattices]
        shares, (view, best) = _averaged(views, tidy, manifest.habits, prior)
        text, shares = next(iter(shares)), _calibrated(shares, manifest)
        boxes = lattices[view].locate(best.places)
        parts = zip(text, _boxes_of(text, best.text, boxes), _doubts(shares), strict=True)
        trust = candidate.trust
        characters += [_Character(*part, trust) for part in parts]
        texts = _followed(texts, shares)
    return characters, texts


def _fitted(
    row: Sequence[Candidate], grammar: Grammar, manifest: Manifest
) -> tuple[list[_Character], _Shares] | None:
    words = [candidate.word for candidate in row]
    count = max(len(word.lattices) for word in words)
    views = [[word.lattices[view % len(word.lattices)] for word in words] for view in range(count)]
    graphs = [joined(lattice.graph() for lattice in lattices) for lattices in views]
    fit = sum(math.exp(-forward(graph, grammar)) for graph in graphs) / count
    if fit < _LEAST_FIT:
        return None
    found = [search(graph, grammar) for graph in graphs]
    habits = manifest.habits if len(words) == 1 else {}
    shares, (view, best) = _averaged(
        found, lambda text: grammar.spelt(_without_signs(text)), habits
    )
    total = fit + _MISFIT_WEIGHT * max(0, 1 - fit)
    shares = {text: min(1, share / total) for text, share in shares.items()}
    text, shares = next(iter(shares)), _calibrated(shares, manifest)
    placed = [
        (box, row[index].trust)
        for index, own in groupby(best.places, lambda place: place[0])
        for box in views[view][index].locate([place for _, place in own])
    ]
    parts = zip(text, _boxes_of(text, best.text, placed), _doubts(shares), strict=True)
    characters = [_Character(label, box, doubt, trust) for label, (box, trust), doubt in parts]
    return (characters, _followed([("", 1.0)], shares)) if text else None


def _calibrated(shares: dict[str, float], manifest: Manifest) -> dict[str, float]:
    """The rivals share what calibration takes from the best text, or gives to it."""
    best, share = next(iter(shares.items()))
    chance = calibrated(share, best, manifest)
    factor = (1 - chance) / max(1 - share, sum(shares.values()) - share, 1e-9)
    return {text: own * factor for text, own in shares.items()} | {best: chance}


def _followed(starts: _Shares, ends: dict[str, float]) -> _Shares:
    """Return the likeliest ways to go on from a row's texts with one more word's."""
    both = defaultdict[str, float](float)
    for (start, first), (end, second) in product(starts, ends.items()):
        both[start + end.replace(GAP, "")] += first * second
    best, *rivals = both.items()
    return [best, *sorted(rivals, key=lambda rival: -rival[1])[:_MOST_RIVALS]]


def _without_signs(text: str) -> str:
    """Signs leave one gap between two numbers, and none at either end."""
    return GAP.join(text.split())


def _without_flourish(text: str) -> str:
    return _without_signs(_FLOURISH.sub("", text))


def _boxes_of(text: str, spelt: str, boxes: list) -> list:
    """Return the box for each character of a tidied text. A gap gets its left neighbour's."""
    printed = (box for label, box in zip(spelt, boxes, strict=True) if label != GAP)
    found: list = []
    for character in text:
        found.append(found[-1] if character == GAP else next(printed))
    return found


@lru_cache(256)
def _prior(text: str) -> float:
    return math.prod(weight for pattern, weight in _SELDOM if pattern.search(text))


def _display_prior(text: str) -> float:
    """Between two drums, a gear's tooth is likelier than a dash."""
    return _prior(text) * (0.1 if "-" in text.lstrip(" -") else 1)


def _averaged(
    views: list[list[Hypothesis]],
    tidy: Callable[[str], str],
    habits: Habits,
    prior: Callable[[str], float] = lambda _: 1,
) -> tuple[dict[str, float], tuple[int, Hypothesis]]:
    """Return each text's mean share, the best first, and where that one was seen most clearly."""
    shares: dict[str, float] = {}
    clearest: dict[str, tuple[int, Hypothesis]] = {}
    total = 1.0
    for view, hypotheses in enumerate(views):
        for hypothesis in hypotheses:
            text, share = tidy(hypothesis.text), math.exp(-hypothesis.forward) / len(views)
            weighed = share * prior(hypothesis.text)
            shares[text], total = shares.get(text, 0) + weighed, total + weighed - share
            if text not in clearest or hypothesis.forward < clearest[text][1].forward:
                clearest[text] = view, hypothesis
    # A text that is very seldom stays so when it has no rival.
    shares = {text: share / max(total, 0.15) for text, share in shares.items()}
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
