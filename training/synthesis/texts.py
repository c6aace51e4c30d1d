"""What scenes say: numbers, and words that are none."""

import string

import numpy as np

from training.synthesis.fonts import SIGNS

_LENGTHS = np.repeat([1, 2, 3, 4, 5, 6, 7], [4, 5, 4, 4, 3, 1, 1])
# Alone, these are fair digits in many hands, so they are never taught as rubbish.
LIKE_DIGITS = "OoIlZzSsgqbDGJjQ$/\\()[]"
_LONE = [c for c in string.ascii_letters + SIGNS if c not in LIKE_DIGITS]
_LETTERS = "eeeettaaaooiinnssrrhhlldcumwfgypbvkxjqz"
_BEFORE = ("$", "$", "€", "£", "£", "¥", "₹", "+", "#", "=", "x=", "X", "XX", "Rs", "No")
_AFTER = (
    *("%", "%", "%", "°", "°", "°C", "°F", "€", "€", "$", "£", "=", "X", "x", "/-", "/-", "/="),
    *("g", "g", "kg", "kg", "mg", "ml", "cm", "mm", "km", "m", "h", "kWh", "V", "W", "A"),
)
_MARKED = ("({})",) * 4 + ("{}½",) * 4 + ("<{}", "<{}", ">{}", "{}K", "{}K", "{}M")


def digits(rng: np.random.Generator, length: int | None = None) -> str:
    length = length or int(rng.choice(_LENGTHS))
    text = "".join(map(str, rng.integers(10, size=length)))
    if length > 1 and rng.random() < 0.22:  # Three real numbers in ten begin with 1.
        text = "1" + text[1:]
    if length > 2 and rng.random() < 0.2:  # Round amounts, whose zeros are often small and joined.
        text = text[: rng.integers(1, length - 1)].ljust(length, "0")
    if length == 1 and rng.random() < 0.08:  # A lone stroke is the hardest digit to find.
        text = "1"
    if length > 2 and rng.random() < 0.03:  # A run of one digit.
        text = text[0] + text[1] * (length - 1)
    return text


def number(rng: np.random.Generator, length: int | None = None) -> str:
    """With a `length`, only digits."""
    text, kind = digits(rng, length), rng.random()
    if length:
        return text
    if kind < 0.035:  # A date or a fraction.
        return "/".join(digits(rng, int(n)) for n in rng.integers(1, 3, rng.integers(2, 4)))
    if kind < 0.06:
        return f"{rng.integers(24)}:{digits(rng, 2)}"
    if len(text) > 3 and kind < 0.085:
        return text[:-3] + "'" + text[-3:]
    if len(text) > 1 and rng.random() < 0.38:
        at = len(text) - rng.integers(1, min(len(text), 4))
        text = text[:at] + str(rng.choice(list(".......,,,,,,-"))) + text[at:]
        if at > 3 and rng.random() < 0.5:
            text = text[: at - 3] + str(rng.choice(list(".,"))) + text[at - 3 :]
    return _dressed("-" * (rng.random() < 0.035) + text, rng)


def with_sign(rng: np.random.Generator) -> str:
    while True:
        if set(text := number(rng)) - set("0123456789.,-"):
            return text


def marked(rng: np.random.Generator) -> str:
    """A number with a mark that changes it."""
    return str(rng.choice(_MARKED)).format(digits(rng, int(rng.integers(1, 4))))


def _dressed(text: str, rng: np.random.Generator) -> str:
    kind = rng.random()
    if kind < 0.04:
        return str(rng.choice(_BEFORE)) + text
    if kind < 0.115:
        return text + str(rng.choice(_AFTER))
    if kind < 0.125:
        return text + str(rng.choice(list("+=xX"))) + digits(rng, int(rng.integers(1, 3)))
    if kind < 0.19 and len(text) > 1:
        return text + str(rng.choice([".", ".", "-", ".-"]))
    return text


def word(rng: np.random.Generator) -> str:
    if rng.random() < 0.4:
        return str(rng.choice(_LONE))
    while True:
        text = "".join(_LETTERS[i] for i in rng.integers(len(_LETTERS), size=rng.integers(2, 8)))
        text = (text, text, text.title(), text.upper())[rng.integers(4)]
        if set(text) - set(LIKE_DIGITS):
            return text
