"""Which of a page's words are worth reading, and which of those are numbers."""

import math
from dataclasses import replace

from edge_runtime.recognise.interpretation import Interpretation, Recogniser
from edge_runtime.vision.words import Page, Word

_FIRST_BATCH, _BATCH = 4, 12
_PATIENCE = 24  # Words of rubbish in a row, heaviest first, after which the rest is taken for more.
_MOST_WORDS = 400
# Beside clear writing, a word that is much fainter or smaller is probably part of the paper.
_FAINT, _SMALL = 0.55, 0.45  # Ratios from which that counts against it.
_SUSPICION = 9.0  # Log odds for each factor of e below those.
_BEYOND_HOPE = 8.0
_KINSHIP = 2.5  # Log odds in favour of a word like the clear ones.


def select_words(
    page: Page, recogniser: Recogniser, leave_out: float
) -> tuple[list[Interpretation], list[Interpretation]]:
    """Return the words that may be numbers, and all that were tried."""
    waiting, tried = page.words[:_MOST_WORDS], list[Interpretation]()
    clear: list[Word] = []
    misses, size = 0, _FIRST_BATCH
    while waiting and misses < _PATIENCE:
        batch = recogniser.interpret(page, waiting[:size])
        tried += batch
        for one in batch:
            misses = 0 if one.confidence > 0.5 else misses + 1
            if one.confidence > 0.5 and one.text.strip("1.-") and _suspicion(one.word, clear) <= 0:
                clear.append(one.word)
        waiting = [word for word in waiting[size:] if _suspicion(word, clear) < _BEYOND_HOPE]
        size = _BATCH
    kept: list[Interpretation] = []
    for one in tried:
        if not one.text.strip(".-") or any(_is_part(one.word, other.word) for other in kept):
            continue
        others = [word for word in clear if word is not one.word]
        weighed = replace(one, odds=one.odds + _suspicion(one.word, others) + _edge_odds(page, one))
        if 1 - weighed.is_number < leave_out:
            kept.append(weighed)
    return kept, tried


def _suspicion(word: Word, clear: list[Word]) -> float:
    """Log odds of rubbish from comparing a word with the clear word that it is most like."""
    least = 0.0 if not clear else math.inf
    for other in clear[:8]:
        strength, height = word.strength / other.strength, word.height / other.height
        if 0.7 < strength < 1.4 and 0.7 < height < 1.4:
            return -_KINSHIP
        lacking = max(0, math.log(_FAINT / strength)) + max(0, math.log(_SMALL / height))
        least = min(least, _SUSPICION * lacking)
    return least


def _is_part(word: Word, heavier: Word) -> bool:
    if word.box.overlap(heavier.box) == 0:
        return False
    return (
        word.body[0] in heavier.marks
        or (word.box.overlap(heavier.box) > 0.7 * word.box.area > 0
        and word.height < 0.6 * heavier.height)
    )


def _edge_odds(page: Page, one: Interpretation) -> float:
    return 0.0
