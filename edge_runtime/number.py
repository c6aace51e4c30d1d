"""From a line's text to its number.

A comma reads as a point, so a point may begin the decimals or set off thousands.
"""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal

from edge_runtime.errors import UsageError
from edge_runtime.reading import Line

MOST_DECIMALS = 15  # A float holds no more.
_NUMERAL = re.compile(r"(-?)([0-9.]*[0-9])")
_WHOLE = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(\.[0-9]{3})+")


@dataclass(frozen=True)
class NumberRules:
    """What is known of a place's numbers. `min` and `max` are inclusive."""

    decimals: int | None = None
    min: float | None = None
    max: float | None = None
    joined: bool = False  # The digits were counted, so a gap does not begin a second number.

    def __post_init__(self) -> None:
        if self.decimals is not None and not (
            isinstance(self.decimals, int) and 0 <= self.decimals <= MOST_DECIMALS
        ):
            raise UsageError(
                f"decimals must be a whole number from 0 to {MOST_DECIMALS}, not {self.decimals}."
            )
        for name, limit in (("min", self.min), ("max", self.max)):
            if limit is not None and not math.isfinite(limit):
                raise UsageError(f"{name} must be a finite number, not {limit}.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise UsageError(f"min ({self.min:g}) is above max ({self.max:g}). Swap them.")

    def advice(self, line: Line) -> str | None:
        """Say why a line has no number, where `decimals` is the cause or the remedy."""
        meanings = self.meanings(line.best)
        if len(meanings) > 1:
            return (
                f"{line.best} can mean {meanings[0]} or {meanings[1]}, so it has no number. "
                "Give --decimals 0 or --decimals 3."
            )
        if line.sure and not meanings and replace(self, decimals=None).meanings(line.best):
            return f"{line.best} does not fit --decimals {self.decimals}, so it has no number."
        return None

    def number(self, text: str) -> float | None:
        """Return None unless the text means one number, in one way."""
        meanings = self.meanings(text)
        return meanings[0] if len(meanings) == 1 else None

    def allows(self, text: str) -> bool:
        """Whether all that the text can mean lies in the range."""
        if self.min is None and self.max is None:
            return True
        meanings = self.meanings(text)
        return bool(meanings) and all(map(self.holds, meanings))

    def holds(self, number: float) -> bool:
        return (self.min is None or self.min <= number) and (self.max is None or number <= self.max)

    def meanings(self, text: str) -> list[float]:
        found = _NUMERAL.fullmatch(text.replace(" ", "") if self.joined else text)
        if not found:
            return []
        sign, body = found.groups()
        _, point, tail = body.rpartition(".")
        written = len(tail) if point else 0
        places = sorted({0, written}) if self.decimals is None else [self.decimals]
        values = (_value(sign, body, count) for count in places)
        return [value for value in values if value is not None]


def places_of(text: str) -> int:
    return len(text.rpartition(".")[2]) if "." in text else 0


def with_point(text: str, decimals: int | None) -> str:
    """Return a reading with the point that `decimals` implies, if it is only digits and ? marks."""
    sign, digits = ("-", text[1:]) if text.startswith("-") else ("", text)
    if not decimals or len(digits) <= decimals or not re.fullmatch(r"[0-9?]+", digits):
        return text
    return f"{sign}{digits[:-decimals]}.{digits[-decimals:]}"


def _value(sign: str, body: str, places: int) -> float | None:
    """Take the last `places` digits for decimals. Each point must stand where one then can."""
    cut = max(0, len(body) - places)
    whole, fraction = body[:cut].removesuffix("."), body[cut:]
    if "." in fraction or not _WHOLE.fullmatch(whole):
        return None
    whole = whole.replace(".", "")
    if not places:
        return int(sign + whole)
    exact = Decimal(f"{sign}{whole}.{fraction.zfill(places)}")
    return float(exact) + 0.0 if Decimal(repr(float(exact))) == exact else None  # No -0.0.
