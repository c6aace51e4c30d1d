"""A run of readings that agree with each other, as one meter's would. A state stores it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

HOUR = 3600
_USUAL_RISE = 100  # Steps that a counter is expected to rise by, without a `max_rate`.
_MOST_LEAD = 20
_REMEMBERED = 16  # Changes of the value.


class Estimate(NamedTuple):
    """A value that a meter has surely reached."""

    value: float
    uncertainty: float  # It may be this much higher.
    step: float  # Of the last digit.
    digits: int


class Limits(NamedTuple):
    rises: bool
    max_rate: float | None  # Units an hour.


@dataclass
class Course:
    """Times are seconds by the meter's own clock."""

    value: float
    seen: float
    spare: float  # What is left of the one step by which rounding can outrun `max_rate`.
    lasted: float = 0
    lead: int = 1  # Its readings, less what those against it have cancelled.
    suspect: bool = False  # Whether its first reading looked like one misread digit.
    # Its latest values, each with what `lasted` was when it came.
    past: list[list[float]] = field(default_factory=list)
    uncertainty: float = 0
    vouched: bool = False  # The owner has said what the meter showed.

    @classmethod
    def beginning(cls, time: float, first: Estimate) -> "Course":
        past = [[first.value, 0]]
        return cls(first.value, time, first.step, past=past, uncertainty=first.uncertainty)

    def reach(self, time: float, limits: Limits) -> float:
        """Return how far the meter can have moved by then."""
        hours = max(time - self.seen, 1e-9) / HOUR
        return self.spare + (limits.max_rate or math.inf) * hours

    def allows(self, time: float, new: Estimate, limits: Limits, leeway: float = 1) -> bool:
        slack, reach = new.step / 1000, leeway * self.reach(time, limits)
        rise, fall = (
            new.value - self.value - self.uncertainty,
            self.value - new.value - new.uncertainty,
        )
        return rise <= reach + slack and fall <= (0 if limits.rises else reach) + slack

    def expects(self, time: float, value: float, step: float, limits: Limits) -> bool:
        reach = self.reach(time, limits) if limits.max_rate else _USUAL_RISE * step
        return -step / 1000 <= value - self.value <= reach + self.uncertainty + step / 1000

    def is_one_digit_from(self, time: float, new: Estimate, limits: Limits) -> bool:
        """Whether changing, adding or dropping one digit would give an expected number."""
        digits = f"{abs(round(new.value / new.step)):0{new.digits}}"
        edits = (
            digits[:at] + digit + digits[at + dropped :]
            for at in range(len(digits) + 1)
            for dropped in (0, 1)
            for digit in ("", *"0123456789")
        )
        return any(self.expects(time, int(e) * new.step, new.step, limits) for e in edits if e)

    def go_on(self, time: float, new: Estimate, limits: Limits) -> None:
        value = max(new.value, self.value) if limits.rises else new.value
        self.spare = max(0, min(new.step, self.reach(time, limits) - abs(value - self.value)))
        self.lasted += min(time - self.seen, HOUR)  # An outage is no evidence.
        if value != self.value:
            self.past = [*self.past, [value, self.lasted]][-_REMEMBERED:]
        self.uncertainty = round(max(0, new.value + new.uncertainty - value), 15)
        self.value, self.seen, self.lead = value, time, min(self.lead + 1, _MOST_LEAD)

    def came_from(self, value: float) -> float | None:
        """If a value lies within this course's past, return for how long it has been above it."""
        if not self.past[0][0] <= value < self.value:
            return None
        return self.lasted - next(came for own, came in self.past if own > value)
