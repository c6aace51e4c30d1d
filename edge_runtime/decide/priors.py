"""What is known of a number before it is seen. Each prior takes an n-best list and returns one."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from statistics import median

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest
from edge_runtime.decode.grammar import Grammar
from edge_runtime.model.manifest import DIGIT, GAP, Habits
from edge_runtime.number import NumberRules
from edge_runtime.vision.box import Box

# A text that misfits still counts this much against one that fits. So a reading can be sure only
# if the picture, too, makes it about as likely as all misfits together.
MISFIT = 0.2
_LEAST_FIT = 1e-3
_OUTSIDE = 0.05  # The weight of a number outside its range.
# People write these more seldom than the training scenes do. A point at the start is more often a
# speck, a lone slash a 1, and a sign that is really a digit would be lost without a trace.
_SELDOM = (
    (re.compile(r"^\.|\.\d?\.\d"), 0.3),
    (re.compile(r"(^|\D)[/:]|[/:]$|:\D|/[./:]"), 0.02),
    (re.compile(r"^[^/]*/\d[^/]*$|:\d(?!\d)"), 0.3),
    (re.compile(GAP), 0.5),
)
_LEAST_NORMALISER = 0.15
_FLOURISH = re.compile(r"(/(?=[- ]))?[-. ]*$")  # What closes an amount, as in 250.- and 250/-.
_NO_TIME = re.compile(r"(?<=\d):(?=\d(?!\d))")  # Minutes have two digits, so this is a point.
_WHOLE_NUMBER = re.compile(r"-?[0-9]{2,7}")
# Fitted on logbook cells. In writing of this height in pixels, this share of the gaps hides a point,
_SMALL_WRITING, _UNSEEN_POINT = 18, 0.01
_PER_GAP = 6.7  # and its logit grows by this for each height by which the gap is wider than others.
_FAINT_POINT = 0.7  # In such writing the network overlooks points, so its logit for one gains this.
_USUAL_GAP, _WIDE_GAP = 0.15, 0.6
_APART = 1.0  # Digits with a wider gap stand alone, and no point joins them.
# Habits choose only among texts that are this likely beside the likeliest. So a meter that rolls
# over to digits that it never showed is read as it is.
_CLOSE = 0.25
_LAYOUT_POWER, _DIGIT_POWER = 0.3, 0.7  # Under 1, since the network has learnt some of this too.
_UNSEEN_LAYOUT, _UNSEEN_DIGIT = 0.5, 2  # Added to each count.
_DIGITS = re.compile("[0-9]")
# In heights of the digits:
_CLEAR_GAP = 0.8  # A wider gap parts two numbers, unless all gaps are alike.
_NARROWEST = 0.5  # A bare 1 takes this much room.
_WIDEST_PITCH = 2.2  # Digits that stand farther apart are never one number.
_UNEVEN = 1.45  # The widest step between evenly spaced digits, over the narrowest.


def by_usual_formats(nbest: NBest) -> NBest:
    """Without a pattern, prefer what people usually write, and drop the dash after an amount."""
    nbest = nbest.rescored(_usual_format, Doubt.DIGIT, _LEAST_NORMALISER)
    return _without_empty(nbest.respelt(_tidied))


def by_lost_points(nbest: NBest) -> NBest:
    """A point that can hardly be seen still leaves its gap, and a lost one is a factor of ten."""
    text, boxes = nbest.best, nbest.boxes_of(nbest.best)
    if not _WHOLE_NUMBER.fullmatch(text) or len(boxes) != len(text):
        return nbest
    height, first = median(box.height for box in boxes), text.startswith("-")
    gaps = [(b.x - a.right) / height for a, b in pairwise(boxes[first:])]
    if max(gaps) > _APART:
        return nbest
    smallness = min(1, _SMALL_WRITING / height) ** 2  # In large writing, a point would show.
    unseen, weights = _UNSEEN_POINT * smallness, {}
    for at, gap in enumerate(gaps, 1 + first):
        others = (sum(gaps) - gap + _USUAL_GAP) / len(gaps)
        wider = min(gap - others, _WIDE_GAP)
        weights[f"{text[:at]}.{text[at:]}"] = math.exp(
            smallness * (_PER_GAP * wider + _FAINT_POINT)
        )
    texts = nbest.texts | {text: nbest.texts[text] * (1 - unseen * len(weights))}
    texts |= {pointed: texts.get(pointed, 0) + unseen * nbest.texts[text] for pointed in weights}
    return replace(nbest, texts=texts).rescored(lambda text: weights.get(text, 1), Doubt.POINT)


def by_pattern(grammar: Grammar, nbest: NBest) -> NBest:
    """Keep the texts that fit. An empty field fits any pattern."""
    nbest = nbest.respelt(_without_signs)
    nbest = _without_empty(nbest) if nbest.characters else nbest
    fitting = {text for text in nbest.texts if not text or grammar.fits(text)}
    if sum(nbest.texts[text] for text in fitting) < _LEAST_FIT:
        return nbest.respelt(lambda text: text.rstrip(". ")).doubting(Doubt.PATTERN)
    weakness = nbest.weakness if nbest.best in fitting else Doubt.PATTERN
    texts = nbest.rescored(lambda text: 1 if text in fitting else MISFIT, Doubt.PATTERN).texts
    texts = {text: probability for text, probability in texts.items() if text in fitting}
    return replace(nbest, texts=texts, weakness=weakness).respelt(grammar.spelt)


def by_range(numbers: NumberRules, nbest: NBest) -> NBest:
    return nbest.rescored(lambda t: 1 if not t or numbers.allows(t) else _OUTSIDE, Doubt.RANGE)


def by_habits(habits: Habits, nbest: NBest) -> NBest:
    """Let a user's usual layouts and digits settle a close call. That makes nothing surer."""
    least = _CLOSE * max(nbest.texts.values(), default=1)
    close = {
        text: own * _habitual(text, habits) for text, own in nbest.texts.items() if own >= least
    }
    if not close:
        return nbest
    best = max(close, key=close.__getitem__)
    return replace(nbest, texts={best: nbest.texts[best]} | nbest.texts)


def by_spacing(nbest: NBest) -> NBest:
    """Write a gap wherever the characters stand clearly apart. A minus stays with its number."""
    best = nbest.best.replace(GAP, "")
    if len(nbest.characters) < 2 or not (usual := _gaps(nbest.boxes_of(best))):
        return nbest
    gaps_of = cache(_gaps)

    def spaced(text: str) -> str:
        is_usual = len(text) - text.count(GAP) == len(best)
        gaps = usual if is_usual else gaps_of(tuple(nbest.boxes_of(text)))
        characters = list(text)
        places = [at for at, character in enumerate(text) if character != GAP]
        for gap in gaps:
            characters[places[gap]] = GAP + characters[places[gap]]
        words = _without_signs("".join(characters))
        return "-" + words[2:] if words.startswith("- ") else words

    texts = nbest.respelt(spaced).texts
    return replace(nbest, texts={(first := spaced(nbest.best)): texts[first]} | texts)


def count_habits(words: Iterable[str]) -> Habits:
    habits: Habits = {}
    for word in words:
        if digits := _DIGITS.findall(word):
            places = habits.setdefault(_DIGITS.sub(DIGIT, word), [[0] * 10 for _ in digits])
            for counts, digit in zip(places, digits, strict=True):
                counts[int(digit)] += 1
    return habits


def _habitual(text: str, habits: Habits) -> float:
    places = habits.get(_DIGITS.sub(DIGIT, text), [])
    seen = sum(places[0]) if places else 0
    over_chance = math.prod(
        (counts[int(digit)] + _UNSEEN_DIGIT) / (seen / 10 + _UNSEEN_DIGIT)
        for counts, digit in zip(places, _DIGITS.findall(text), strict=False)
    )
    return (seen + _UNSEEN_LAYOUT) ** _LAYOUT_POWER * over_chance**_DIGIT_POWER


def _usual_format(text: str) -> float:
    if text.isdigit():
        return 1
    return math.prod([weight for pattern, weight in _SELDOM if pattern.search(text)])


def _tidied(text: str) -> str:
    return text if text.isdigit() else _without_signs(_NO_TIME.sub(".", _FLOURISH.sub("", text)))


def _without_signs(text: str) -> str:
    """Signs leave one gap between two numbers, and none at either end."""
    return GAP.join(text.split())


def _without_empty(nbest: NBest) -> NBest:
    if "" not in nbest.texts:
        return nbest
    return replace(nbest, texts={text: own for text, own in nbest.texts.items() if text})


def _gaps(boxes: Sequence[Box]) -> list[int]:
    """Return the characters before which there is a clear gap."""
    if len(boxes) < 2:
        return []
    height = sorted(box.height for box in boxes)[2 * len(boxes) // 3]
    steps = [(b - a) / height for a, b in pairwise([x + width / 2 for x, _, width, _ in boxes])]
    if len(steps) > 1 and max(steps) < min(_WIDEST_PITCH, _UNEVEN * min(steps)):
        return []
    widths = [max(box.width / height, _NARROWEST * (box.height > height / 2)) for box in boxes]
    gaps = (step - (a + b) / 2 for step, (a, b) in zip(steps, pairwise(widths), strict=True))
    return [index for index, gap in enumerate(gaps, 1) if gap > _CLEAR_GAP]
