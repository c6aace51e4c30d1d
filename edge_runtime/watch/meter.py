"""A meter's sense: its number does not fall, and changes only so fast.

That knowledge is a prior on a line's rival texts, and a filter on the one that is chosen. Since the
filter may itself be wrong, refused readings that agree with each other overrule it in the end.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from edge_runtime.number import NumberRules
from edge_runtime.reading import Digit, Line, Reading
from edge_runtime.recognise.marking import doubted

# The prior of a number, beside 1 for one that the meter could have reached.
_UNCHANGED, _UNEXPECTED, _UNLISTED = 4.0, 0.02, 0.25
_LEAST_CHANCE = 0.25  # That the picture alone must give a number. The prior never invents one.
_NEAR = 100  # Steps of the last digit that a counter is expected to rise by, without a `max_rate`.

# Refused readings win when they have lasted as long as the value that they contradict, within
# these seconds. The longest is for what looks like one misread digit, which can last all night.
SHORTEST_WAIT, USUAL_WAIT, LONGEST_WAIT = 900, 3600, 12 * 3600
LEAST_READINGS = 5
_MOST_LEAD, _SETBACK = 20, 4  # Readings that are counted, and that one against them undoes.
_WILD = 3  # Times the allowed rise. A smaller excess may only mean that `max_rate` is tight.
_REMEMBERED = 16  # Changes of the value.


class Refusal(NamedTuple):
    number: float | None
    reason: str


@dataclass(frozen=True)
class Verdict:
    reading: Reading
    refused: Refusal | None = None
    recovered: str | None = None  # Why a number was taken that the rules would refuse.


@dataclass
class _Run:
    """Readings that agree with each other. Times are seconds since 1970."""

    value: float
    seen: float
    spare: float  # What is left of the one step by which rounding can outrun `max_rate`.
    lasted: float = 0
    lead: int = 1
    suspect: bool = False  # Whether its first reading looked like one misread digit.
    # Its latest values, each with what `lasted` was when it came.
    past: list[list[float]] = field(default_factory=list)


class _Option(NamedTuple):
    value: float
    step: float
    text: str
    chance: float


class Meter:
    def __init__(
        self,
        numbers: NumberRules,
        increasing: bool,
        max_rate: float | None,
        sure: float,
    ) -> None:
        """`max_rate` is in units an hour."""
        self._numbers, self._increasing, self._sure = numbers, increasing, sure
        self._max_rate = max_rate
        self._taken: _Run | None = None
        self._refused: _Run | None = None
        self.problem: str | None = None  # Why the latest clear reading was refused.

    @property
    def value(self) -> float | None:
        return self._taken.value if self._taken else None

    @property
    def memory(self) -> dict[str, Any]:
        runs = {"taken": self._taken, "refused": self._refused}
        return {name: asdict(run) for name, run in runs.items() if run}

    @property
    def progress(self) -> tuple[object, ...]:
        """It changes when `memory` is worth storing again, which is seldom while nothing happens."""
        runs = filter(None, (self._taken, self._refused))
        return tuple((r.value, r.seen // SHORTEST_WAIT, min(r.lead, LEAST_READINGS)) for r in runs)

    def remember(self, memory: dict[str, Any]) -> None:
        """Go on from an earlier meter's `memory`."""
        runs = [_Run(**memory[name]) if name in memory else None for name in ("taken", "refused")]
        self._taken, self._refused = runs

    def judge(self, time: float, reading: Reading) -> Verdict:
        """Take what the meter showed at `time`. Only a number that fits comes back as sure."""
        for run in filter(None, (self._taken, self._refused)):
            run.seen = min(run.seen, time)  # A Pi's clock is set back by a power cut.
        options = list(self._options(reading.lines[0])) if len(reading.lines) == 1 else []
        unsure = Reading([doubted(line) if line.sure else line for line in reading.lines])
        if reading.sure and not (options and options[0].text == reading.text.replace(" ", "")):
            shown = reading.text.replace("\n", " ")
            return Verdict(unsure, Refusal(None, f"{shown} is not one number."))
        if reading.sure and (reason := self._objection(time, options[0])):
            return self._challenged(time, reading.lines[0], options[0], reason)
        if not (choice := self._choice(time, options)):
            return Verdict(unsure)
        option, confidence = choice
        self._taken = self._continued(self._taken, time, option)
        if reading.sure:
            self._set_back()
        self.problem = None
        return Verdict(Reading([_spelt(reading.lines[0], option, confidence)]))

    def _options(self, line: Line) -> Iterator[_Option]:
        if " " in line.best and not self._numbers.joined:
            return
        unbounded = replace(self._numbers, min=None, max=None)
        for text, chance in line.rivals or [(line.best.replace(" ", ""), line.confidence)]:
            (spelt,) = unbounded.apply(Reading([replace(line, text=text, best=text)])).lines
            if spelt.number is not None:
                places = unbounded.decimals
                if places is None:
                    places = 0 if isinstance(spelt.number, int) else len(text.rpartition(".")[2])
                yield _Option(spelt.number, 10.0**-places, text, chance)

    def _choice(self, time: float, options: list[_Option]) -> tuple[_Option, float] | None:
        """Return the allowed number that is sure under the prior, with its confidence."""
        allowed = [one for one in options if not self._objection(time, one)]
        weights = {one: one.chance * self._prior(time, one, one in allowed) for one in options}
        unlisted = max(0, 1 - sum(one.chance for one in options))
        for option in sorted(allowed, key=lambda one: -weights[one]):
            # A counter that may show the next number has reached this one.
            reach = 1.5 * option.step * self._increasing
            behind = [one for one in allowed if 0 <= one.value - option.value <= reach]
            doubt = _UNLISTED * unlisted
            # A turning drum is half hidden, so its rivals count more.
            if option.value != self.value:
                near = (one for one in options if abs(one.value - option.value) < 10 * option.step)
                doubt += sum(one.chance for one in near if one not in behind)
            confidence = sum(weights[one] for one in behind) / (
                sum(weights.values()) + doubt * self._prior(time, option, True) + 1e-12
            )
            if confidence >= self._sure and option.chance >= min(_LEAST_CHANCE, self._sure):
                return option, confidence
        return None

    def _prior(self, time: float, option: _Option, allowed: bool) -> float:
        if not allowed or (self._taken and not self._is_expected(time, option.value, option.step)):
            return _UNEXPECTED
        return _UNCHANGED if option.value == self.value else 1

    def _is_expected(self, time: float, value: float, step: float) -> bool:
        assert self._taken
        reach = self._reach(self._taken, time) if self._max_rate else _NEAR * step
        return -reach * (not self._increasing) <= value - self._taken.value <= reach + step / 1000

    def _reach(self, run: _Run, time: float) -> float:
        return run.spare + (self._max_rate or math.inf) * max(time - run.seen, 1e-9) / 3600

    def _follows(self, run: _Run, time: float, option: _Option) -> bool:
        change = option.value - run.value
        falls = self._increasing and change < 0
        return not falls and abs(change) <= self._reach(run, time) + option.step / 1000

    def _objection(self, time: float, option: _Option) -> str | None:
        if reason := outside(self._numbers, option.value):
            return reason
        taken, refused, since = self._taken, self._refused, time
        if not taken:
            return None
        if refused and refused.suspect and refused.value > taken.value:
            # A misread digit must not become possible merely by staying.
            since -= refused.lasted * self._follows(refused, time, option)
        if self._follows(taken, since, option):
            return None
        if self._increasing and option.value < taken.value:
            return f"{option.value} is below the last value, {taken.value}."
        return (
            f"{option.value} is too far from the last value, {taken.value}, "
            f"for a max_rate of {self._max_rate:g} an hour."
        )

    def _challenged(self, time: float, line: Line, option: _Option, reason: str) -> Verdict:
        """Refuse a sure reading, unless those like it have now lasted long enough."""
        taken, refusal = (
            self._taken,
            Verdict(Reading([doubted(line)]), Refusal(option.value, reason)),
        )
        if taken and self._increasing and 0 < taken.value - option.value < 1.5 * option.step:
            taken.seen = time  # A drum that stands between two digits is read as either.
            return refusal
        self.problem = reason
        if not taken or outside(self._numbers, option.value):
            return refusal
        if self._refused and not self._follows(self._refused, time, option):
            self._set_back()
            if self._refused:
                return refusal
        is_new, run = not self._refused, self._continued(self._refused, time, option)
        if is_new:
            run.suspect = self._increasing and self._looks_misread(time, option)
        self._refused = run
        if run.lead < LEAST_READINGS or run.lasted < self._wait(taken, run):
            return refusal
        self._taken, self._refused, self.problem = run, None, None
        news = (
            f"{option.value} replaces {taken.value}, since the readings of "
            f"{run.lasted / 60:.0f} minutes agree with it."
        )
        return Verdict(Reading([_spelt(line, option, line.confidence)]), recovered=news)

    def _wait(self, taken: _Run, refused: _Run) -> float:
        against = taken.lasted
        if taken.past[0][0] <= refused.value < taken.value:  # It agrees with an earlier value.
            against -= next(came for value, came in taken.past if value > refused.value)
        longest = LONGEST_WAIT if refused.suspect else USUAL_WAIT
        return min(max(against * self._increasing, SHORTEST_WAIT), longest)

    def _looks_misread(self, time: float, option: _Option) -> bool:
        """Whether changing, adding or dropping one digit would give an expected number."""
        assert self._taken
        if 0 < option.value - self._taken.value < _WILD * self._reach(self._taken, time):
            return False
        digits = "".join(filter(str.isdecimal, option.text))
        edits = (
            digits[:at] + new + digits[at + dropped :]
            for at in range(len(digits) + 1)
            for dropped in (0, 1)
            for new in ("", *"0123456789")
        )
        values = (round(int(edit) * option.step, 15) for edit in edits if edit)
        return any(self._is_expected(time, v + option.step / 1e4, option.step) for v in values)

    def _continued(self, run: _Run | None, time: float, option: _Option) -> _Run:
        if not run:
            return _Run(option.value, time, option.step, past=[[option.value, 0]])
        left = self._reach(run, time) - abs(option.value - run.value)
        run.spare = max(0, min(option.step, left))
        run.lasted += min(time - run.seen, USUAL_WAIT)  # An outage is no evidence.
        if option.value != run.value:
            run.past = [*run.past, [option.value, run.lasted]][-_REMEMBERED:]
        run.value, run.seen, run.lead = option.value, time, min(run.lead + 1, _MOST_LEAD)
        return run

    def _set_back(self) -> None:
        if self._refused:
            self._refused.lead -= _SETBACK
            self._refused = self._refused if self._refused.lead > 0 else None


def outside(numbers: NumberRules, value: float) -> str | None:
    """Say which limit a number breaks."""
    if numbers.min is not None and value < numbers.min:
        return f"{value} is below min, {numbers.min}."
    if numbers.max is not None and value > numbers.max:
        return f"{value} is above max, {numbers.max}."
    return None


def _spelt(line: Line, option: _Option, confidence: float) -> Line:
    """Return the line, sure of one of its rivals."""
    boxes, count = [digit.box for digit in line.digits], len(option.text)
    if len(boxes) != count:
        width = max(1, line.box.width // count)
        boxes = [line.box._replace(x=line.box.x + at * width, width=width) for at in range(count)]
    pairs = zip(option.text, boxes, strict=True)
    digits = tuple(Digit(label, True, confidence, box) for label, box in pairs)
    return Line(option.text, option.text, confidence, line.box, digits, option.value)
