"""Which of a page's words are worth reading, and which of those are numbers.

The network judges each word alone. Here its log odds of rubbish get what only the page can tell.
"""

import math
import re
from dataclasses import replace

from edge_runtime.recognise.interpretation import Interpretation, Recogniser
from edge_runtime.vision.words import Page, Word

_FIRST_BATCH, _BATCH = 4, 12
_PATIENCE = 24  # Words of rubbish in a row, heaviest first, after which the rest is taken for more.
_MOST_WORDS = 400
# Beside clear writing, a word that is much fainter, smaller or larger is probably something else.
_FAINT, _SMALL, _LARGE = 0.55, 0.45, 2.2  # Ratios from which that counts against it.
_SUSPICION = 9.0  # Log odds for each factor of e beyond those.
_BEYOND_HOPE = 8.0
_PENCIL = 1.0  # The most against a clear number of several digits, such as pencil beside print.
_KINSHIP = 2.5  # Log odds in favour of a word like the clear ones.
_ILLEGIBLE = 3.0  # Log odds for each unit of penalty that a character of the best text has.
_AT_EDGE = 2.5  # Log odds for a lone character at the picture's edge, and again if it is a 1.
_CLUTTERED = 6  # Among more rubbish than this, and no clear word, a 1 is as suspect as at an edge.
_ALONE = 2  # With no more words than this, the picture was taken for the heaviest one's sake.


def select_words(
    page: Page, recogniser: Recogniser, leave_out: float
) -> tuple[list[Interpretation], list[Interpretation]]:
    """Return the words that may be numbers, and all that were tried."""
    tried, clear = _try_words(page, recogniser)
    spelt = [one for one in tried if one.text.strip(".-")]
    kept: list[Interpretation] = []
    for one in spelt:
        if any(_is_part(one.word, other.word) for other in kept):
            continue
        context, in_row = _context(page, one, clear, has_company=bool(kept))
        # Leaving a digit out of a row would make the rest sure and wrong.
        missed = in_row and context < 0 and len(one.text) == 1
        if missed or _rubbish_share(one, context) < leave_out:
            kept.append(replace(one, odds=one.odds + context))
    if len(tried) - len(kept) > _CLUTTERED and not clear:
        kept = [replace(one, odds=one.odds + _AT_EDGE * (one.text == "1")) for one in kept]
    if not kept and (page.is_crop or len(tried) <= _ALONE):
        kept = [replace(one, odds=max(one.odds, 0)) for one in spelt[:1] if one is tried[0]]
    return kept, tried


def _context(
    page: Page, one: Interpretation, clear: list[Word], has_company: bool
) -> tuple[float, bool]:
    """Return the page's log odds against a word, and whether it stands in a row with its like."""
    others = [word for word in clear if word is not one.word]
    context = _suspicion(one.word, others)
    in_row = context < 0 and any(_in_row(one.word, word) for word in others)
    if in_row and one.word.is_stroke:
        context -= max(one.odds, 0)
    context += _edge_odds(page, one, has_company or bool(others))
    if one.odds > 0 and len(one.text) > 1:  # Words are written as large and dark as numbers.
        context = max(context, 0)
    elif one.confidence > 0.5 and len(re.findall("[^1.-]", one.text)) > 1:
        context = min(context, _PENCIL)
    return context, in_row


def _rubbish_share(one: Interpretation, context: float) -> float:
    """A number that is hard to spell is still one, unless the network doubts that too."""
    illegible = _ILLEGIBLE * one.penalty / len(one.text) if one.odds > -1 else 0
    odds = one.odds + illegible + (max(context, 0) if illegible > 1 else context)
    return 1 / (1 + math.exp(-max(odds, -50)))


def _try_words(page: Page, recogniser: Recogniser) -> tuple[list[Interpretation], list[Word]]:
    """Go from the heaviest word down. Also return those that are clearly numbers."""
    waiting, tried = page.words[:_MOST_WORDS], list[Interpretation]()
    clear: list[Word] = []
    misses, size = 0, _FIRST_BATCH
    while waiting and misses < _PATIENCE:
        batch = recogniser.interpret(page, waiting[:size])
        tried += batch
        for one in batch:
            misses = 0 if one.confidence > 0.5 else misses + 1
            telling = one.confidence > (0.5 if one.text.strip("1.-") else 0.98)
            if telling and not _edge_odds(page, one, True) and _suspicion(one.word, clear) <= 0:
                clear.append(one.word)
        waiting = [word for word in waiting[size:] if _suspicion(word, clear) < _BEYOND_HOPE]
        size = _BATCH
    return tried, clear


def _suspicion(word: Word, clear: list[Word]) -> float:
    """Log odds of rubbish from comparing a word with the clear word that it is most like."""
    least = 0.0 if not clear else math.inf
    for other in clear[:8]:
        strength, height = word.strength / other.strength, word.height / other.height
        if 0.7 < strength < 1.4 and 0.7 < height < 1.4:
            return -_KINSHIP
        # A heading is large too, but no fainter than the rest.
        ratios = (_FAINT / strength, _SMALL / height, height / _LARGE * (strength < 0.85))
        least = min(least, _SUSPICION * sum(math.log(ratio) for ratio in ratios if ratio > 1))
    return least


def _in_row(word: Word, other: Word) -> bool:
    (x, y), (other_x, other_y) = word.box.centre, other.box.centre
    gap = abs(x - other_x) - other.box.width / 2
    return 0 < gap < 4 * other.height and abs(y - other_y) < 0.4 * other.height


def _is_part(word: Word, heavier: Word) -> bool:
    shared = word.box.overlap(heavier.box)
    if not shared:
        return False
    inside = shared > 0.7 * word.box.area and word.height < 0.6 * heavier.height
    return inside or word.body[0] in heavier.marks


def _edge_odds(page: Page, one: Interpretation, has_company: bool) -> float:
    """What the frame cuts off is seldom the writing: a paper's edge, a cell's side, a thumb."""
    box, (height, width) = one.word.box, page.grey.shape
    margin = 0.1 * width if page.is_crop else 1
    touches = (
        box.x <= margin or box.right >= width - margin or box.y <= 1 or box.bottom >= height - 1
    )
    fills = box.height > 0.5 * height and not has_company
    if not touches or fills or len(one.text.strip(".-")) > 1 or (page.is_crop and not has_company):
        return 0.0
    if page.is_crop:  # Its own line would have taken in a true digit.
        return 2 * _BEYOND_HOPE
    return _AT_EDGE * (1 + has_company * (1 + ("1" in one.text)))
