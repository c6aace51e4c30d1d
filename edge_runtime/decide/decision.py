"""The one decision: which text is reported, where it gets a ?, and what the doubt is called."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, Texts, shared_ends
from edge_runtime.model.manifest import GAP, UNSURE
from edge_runtime.number import NumberRules
from edge_runtime.reading import Digit, Guess, Line
from edge_runtime.vision.box import Box

_TOP = 5  # Classes that a line lists.
# When doubt is spread over more of a word than this, its exact places tip on a rounding error.
_SPREAD = 1 / 3


def decide(nbest: NBest, sure: float) -> Line:
    """`sure` is the least confidence of a reading without a ?."""
    texts, best, trust = nbest.calibrated().texts, nbest.best, nbest.trust
    confidence = min(1.0, texts.get(best, 0)) * trust
    doubt = None if confidence >= sure and confidence else _doubt(nbest, texts)
    if nbest.of_classes:  # The one `Digit` is the class, so whatever draws digits draws it too.
        top = tuple(Guess(name, own * trust) for name, own in list(texts.items())[:_TOP])
        digits: tuple[Digit, ...] = (Digit(best, not doubt, confidence, nbest.box),)
        text = UNSURE if doubt else best
        return Line(text, best, confidence, nbest.box, digits, None, doubt, top, nbest)
    labels, boxes = best.replace(GAP, ""), nbest.boxes_of(best)
    each = _character_confidences(nbest, texts, boxes)
    unsure = _set_aside(each, confidence, sure, best) if doubt else set()
    digits = tuple(
        Digit(labels[at], at not in unsure, each[at], box) for at, box in enumerate(boxes)
    )
    marks = (UNSURE if at in unsure else label for at, label in enumerate(labels))
    text = "".join([GAP if label == GAP else next(marks) for label in best]) or UNSURE * bool(doubt)
    box = Box.around(boxes) if boxes else nbest.box
    if doubt is Doubt.WORDS and not trust:  # Words have no digits to count.
        text = UNSURE
    return Line(text, best, confidence, box, digits, None, doubt, (), nbest)


def nbest_of_line(line: Line) -> NBest:
    """Return a line's n-best list in the line's present place. A stored line has only its best."""
    characters = () if line.top else tuple((digit.label, digit.box) for digit in line.digits)
    nbest = line.nbest or NBest({line.best: line.confidence}, line.box, of_classes=bool(line.top))
    return replace(nbest, box=line.box, characters=characters)


def doubted(line: Line, doubt: Doubt) -> Line:
    """Return the line with nothing of it sure."""
    return decide(nbest_of_line(line).doubting(doubt), 1)


def numbered(line: Line, numbers: NumberRules) -> Line:
    """Give a line its number, or make it unsure if it may lie outside the range."""
    if line.sure and line.text and not numbers.allows(line.text):
        return doubted(line, Doubt.RANGE)
    return replace(line, number=numbers.number(line.text))


def _doubt(nbest: NBest, texts: Texts) -> Doubt:
    """Name whatever takes most from the confidence."""
    if not texts:
        return nbest.against[0].doubt if nbest.against else Doubt.WORDS
    worst = min(nbest.against, key=lambda evidence: evidence.probability, default=None)
    if worst and worst.probability < texts[nbest.best]:
        return worst.doubt
    if nbest.weakness or nbest.of_classes:
        return nbest.weakness or Doubt.CLASS
    rivals = list(texts)[1:2]
    is_point = rivals and rivals[0].replace(".", "") == nbest.best.replace(".", "")
    return Doubt.POINT if is_point else Doubt.DIGIT


def _character_confidences(nbest: NBest, texts: Texts, boxes: Sequence[Box]) -> list[float]:
    """Lay each rival's probability on the characters of the best text where the two differ."""
    best = nbest.best.replace(GAP, "")
    blame, listed = [1e-9] * len(best), 1e-9
    for rival, probability in texts.items():
        if rival != nbest.best:
            listed += probability
            for at in _differences(best, rival.replace(GAP, "")):
                blame[at] += probability
    # The list holds only the likeliest rivals. The others are taken to differ where those do.
    lost = max(0, 1 - texts.get(nbest.best, 0))
    each = [1 - min(1, own / listed) * lost for own in blame]
    for _, probability, where in nbest.against:
        for at in _characters_at(where, boxes) if where and boxes else range(len(best)):
            each[at] *= probability
    return each


def _differences(best: str, rival: str) -> Iterable[int]:
    if len(best) == len(rival):
        return [at for at in range(len(best)) if best[at] != rival[at]]
    start, end = shared_ends(best, rival)
    return range(start, len(best) - end) or [min(start, len(best) - 1)][: len(best)]


def _characters_at(where: Box, boxes: Sequence[Box]) -> list[int]:
    """Return those that stand in its columns, or else the nearest."""
    away = [max(where.x - box.centre[0], box.centre[0] - where.right, 0) for box in boxes]
    return [at for at, own in enumerate(away) if own == min(away)]


def _set_aside(each: Sequence[float], confidence: float, sure: float, best: str) -> set[int]:
    """Return the least confident characters, without which the rest are sure together."""
    unsure, rest = set(), confidence
    for at in sorted(range(len(each)), key=each.__getitem__):
        if rest < sure or each[at] < sure or not rest:
            unsure.add(at)
            rest /= max(each[at], 1e-9)
    start = 0
    for word in best.split(GAP):
        own = range(start, start := start + len(word))
        if len(unsure.intersection(own)) > max(1, _SPREAD * len(word)):
            unsure.update(own)
    return unsure
