"""What scenes say: numbers, and words that are none."""

import string

import numpy as np

from training.synthesis.fonts import SIGNS

_LENGTHS = np.repeat([1, 2, 3, 4, 5, 6, 7], [4, 5, 4, 4, 3, 1, 1])
# Alone, these are fair digits in many hands, so they are never taught as rubbish.
LIKE_DIGITS = "OoIlZzSsgqbDGJjQ$/\\()[]"
_LONE = [c for c in string.ascii_letters + SIGNS if c not in LIKE_DIGITS]
_LETTERS = "eeeettaaaooiinnssrrhhlldcumwfgypbvkxjqz"


def number(rng: np.random.Generator, length: int | None = None) -> str:
    length = length or int(rng.choice(_LENGTHS))
    text = "".join(map(str, rng.integers(10, size=length)))
    if length > 1 and rng.random() < 0.22:  # Three real numbers in ten begin with 1.
        text = "1" + text[1:]
    if length > 2 and rng.random() < 0.2:  # Round amounts, whose zeros are often small and joined.
        text = text[: rng.integers(1, length - 1)].ljust(length, "0")
    if length > 1 and rng.random() < 0.38:
        at = length - rng.integers(1, min(length, 4))
        text = text[:at] + str(rng.choice(list(".......,,,,,,-"))) + text[at:]
    if rng.random() < 0.035:
        text = "-" + text
    if length > 1 and rng.random() < 0.07:
        text += str(rng.choice([".", ".", "-", ".-", "="]))
    return text


def word(rng: np.random.Generator) -> str:
    if rng.random() < 0.4:
        return str(rng.choice(_LONE))
    while True:
        text = "".join(_LETTERS[i] for i in rng.integers(len(_LETTERS), size=rng.integers(2, 8)))
        text = (text, text, text.title(), text.upper())[rng.integers(4)]
        if set(text) - set(LIKE_DIGITS):
            return text
