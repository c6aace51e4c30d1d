"""Follows a counter, not its pictures: the meter's past is the prior, and each frame is evidence.

The past may itself be wrong, and meters get replaced. So clear readings that contradict it are
followed too, as a rival course, which takes over once it has lasted.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from edge_runtime.decide.decision import decide, doubted, nbest_of_line, numbered
from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest
from edge_runtime.number import NumberRules, places_of
from edge_runtime.reading import Reading
from edge_runtime.video.course import HOUR, Course, Estimate, Limits
from edge_runtime.video.look import Look, look_of
from edge_runtime.video.rival import LEAST_READINGS, SHORTEST_WAIT, USUAL_WAIT, Rival
from edge_runtime.video.value_filter import ValueFilter
from edge_runtime.vision.box import Box

# With no value to go by, this many looks must agree, over this many seconds.
_FIRST_LOOKS, FIRST_SECONDS = 3, 30
_WILD = 3  # Times the allowed rise. A smaller excess may only mean that `max_rate` is tight.


class Refusal(NamedTuple):
    number: float | None
    reason: str


class Value(NamedTuple):
    """Where a rising meter stands."""

    number: float  # That it has surely reached.
    uncertainty: float  # It may be this much higher.
    total: float  # The number, carried on over a wrap or a new meter. Each step is consumption.


@dataclass(frozen=True)
class Verdict:
    reading: Reading
    refused: Refusal | None = None
    recovered: str | None = None  # Why a number was taken that does not follow from the last.
    value: Value | None = None


class Meter:
    def __init__(
        self,
        numbers: NumberRules,
        limits: Limits,
        sure: float,
        first_seconds: float = FIRST_SECONDS,
    ) -> None:
        """`first_seconds` is the time over which the first looks must agree."""
        self._numbers, self._limits, self._sure = numbers, limits, sure
        self._first_seconds = first_seconds
        self.taken: Course | None = None
        self._rival = Rival(limits)
        self._offset = 0.0  # From the number to the total.
        self._filter = ValueFilter(numbers, limits, sure)
        self._trial_look: tuple[Look, float] | None = None
        self.problem: str | None = None  # Why the latest clear reading was not taken.

    @property
    def value(self) -> Value | None:
        if not (self.taken and self._limits.rises):
            return None
        number = self.taken.value
        return Value(number, self.taken.uncertainty, _tidy(number + self._offset))

    @property
    def recovers_in(self) -> float | None:
        """Seconds until the refused readings take over, if they go on agreeing."""
        if not (self.taken and self._rival.course and self.problem) or self._rival.is_cycling:
            return None
        return max(0, self._rival.wait(self.taken) - self._rival.course.lasted)

    @property
    def memory(self) -> dict[str, Any]:
        courses = {"taken": self.taken, "refused": self._rival.course}
        return {name: asdict(one) for name, one in courses.items() if one} | {
            "offset": self._offset
        }

    @property
    def progress(self) -> tuple[object, ...]:
        """It changes when `memory` is worth storing again, which is seldom while nothing happens."""
        courses = filter(None, (self.taken, self._rival.course))
        return tuple(
            (c.value, c.seen // SHORTEST_WAIT, min(c.lead, LEAST_READINGS)) for c in courses
        )

    def remember(self, memory: dict[str, Any]) -> None:
        """Go on from an earlier meter's `memory`."""
        self.taken, self._rival.course = (
            Course(**memory[name]) if name in memory else None for name in ("taken", "refused")
        )
        self._offset = memory.get("offset", 0.0)

    def count_from(self, total: float) -> None:
        """Let the present value stand for this total."""
        assert self.taken
        self._offset = _tidy(total - self.taken.value)

    def refusal_of(self, number: float) -> str | None:
        """Say why the meter cannot show a number."""
        if self._numbers.decimals is not None and round(number, self._numbers.decimals) != number:
            return f"{number} has more than the meter's {self._numbers.decimals} decimals."
        return outside(self._numbers, number)

    def reading(self) -> Reading:
        """Return its value as if it had been read."""
        assert self.taken
        text = f"{self.taken.value:.{self._places(self.taken.value)}f}"
        return Reading([numbered(decide(NBest({text: 1}, Box(0, 0, 1, 1)), 0), self._numbers)])

    def _places(self, number: float) -> int:
        return (
            places_of(f"{number:.15g}")
            if self._numbers.decimals is None
            else self._numbers.decimals
        )

    def tell(self, time: float, number: float, new_meter: bool = False) -> None:
        """Take the owner's word for what the meter shows."""
        places = self._places(number)
        said = Estimate(number, 0, 10.0**-places, len(str(round(number * 10**places))))
        taken, course = self.taken, Course.beginning(time, said)
        if taken and number >= taken.value and not new_meter:
            # A rise that not even a day could bring, in one digit, corrects a misread first value.
            is_possible = taken.vouched or taken.allows(time + 24 * HOUR, said, self._limits)
            new_meter = not is_possible and taken.is_one_digit_from(time, said, self._limits)
        elif taken:
            new_meter = new_meter or taken.came_from(number) is None
        course.vouched, course.lasted = True, USUAL_WAIT
        self._take_over(course, is_consumption=not new_meter)

    def judge(self, time: float, reading: Reading) -> Verdict:
        """Take what the meter showed at `time`. Only the number that it takes comes back as sure."""
        unsure = Reading(
            [doubted(line, Doubt.METER) if line.sure else line for line in reading.lines]
        )
        look = (
            look_of(reading.lines[0], self._numbers, self._sure)
            if len(reading.lines) == 1
            else None
        )
        if not look or (look.has_stray_point and not self._expects(time, look.own)):
            shown = reading.text.replace("\n", " ")
            refusal = Refusal(None, f"{shown} is not one number.") if reading.sure else None
            return Verdict(unsure, refusal, value=self.value)
        number = self._numbers.number(look.line.best)
        if look.line.sure and number is not None and (reason := outside(self._numbers, number)):
            self.problem = reason
            return Verdict(unsure, Refusal(number, reason), value=self.value)
        if not self.taken:
            return self._on_trial(time, look, unsure)
        if look.is_clear and (reason := self._objection(time, self.taken, look.own)):
            return self._challenged(time, look, unsure, reason)
        return self._filtered(time, look, unsure)

    def _expects(self, time: float, own: Estimate) -> bool:
        return bool(self.taken and self.taken.expects(time, own.value, own.step, self._limits))

    def finish(self) -> Verdict | None:
        """A recording has ended. If all its looks have agreed, give their value after all."""
        if self.taken or not (self._rival.course and self._trial_look) or self._rival.given_up:
            return None
        look, time = self._trial_look
        self._take_over(self._rival.course, is_consumption=True)
        return self._filtered(time, look, Reading([look.line]))

    def _filtered(self, time: float, look: Look, unsure: Reading) -> Verdict:
        assert self.taken
        if not (found := self._filter.update(time, look, self.taken)):
            return Verdict(unsure, value=self.value)
        if self._numbers.holds(found.estimate.value):
            self.taken.go_on(time, found.estimate, self._limits)
        if look.is_clear:
            self._rival.set_back(self.taken)
            self.problem = self._cycling()
        reading = self._spelt(look, found.text, found.confidence) if found.text else unsure
        return Verdict(reading, value=self.value)

    def _spelt(self, look: Look, text: str, confidence: float) -> Reading:
        """Return the line, sure of one of its texts."""
        place = nbest_of_line(look.line)
        line = decide(NBest({text: min(1, confidence)}, place.box, place.characters), 0)
        return Reading([numbered(line, self._numbers)])

    def _on_trial(self, time: float, look: Look, unsure: Reading) -> Verdict:
        """With no value to go by, a number counts once looks that are spread over time agree."""
        if look.is_clear:
            if self._rival.contradicts(time, look.own, _WILD):
                self._rival.count_return(look.own)
                self._rival.give_up()
            course = self._rival.follow(time, look.own)
            self._trial_look, self.problem = (look, time), self._cycling()
            looks = _FIRST_LOOKS + 2 * bool(self._rival.given_up)
            if self._rival.is_cycling:
                looks = 2 * LEAST_READINGS
            is_borne_out = course.lead >= looks and course.lasted >= self._first_seconds
            if not self._limits.rises or (is_borne_out and look.is_distinct):
                self._take_over(course, is_consumption=True)
                return self._filtered(time, look, unsure)
        return Verdict(unsure)

    def _objection(self, time: float, taken: Course, own: Estimate) -> str | None:
        rival, since = self._rival.course, time
        if rival and rival.suspect and rival.value > taken.value:
            # A misread digit must not become possible merely by staying.
            since -= rival.lasted * rival.allows(time, own, self._limits)
        if taken.allows(since, own, self._limits):
            return None
        if self._limits.rises and own.value < taken.value:
            return f"{own.value} is below the last value, {taken.value}."
        return (
            f"{own.value} is too far from the last value, {taken.value}, "
            f"for a max_rate of {self._limits.max_rate:g} an hour."
        )

    def _challenged(self, time: float, look: Look, unsure: Reading, reason: str) -> Verdict:
        """Refuse a clear reading, unless those like it have now lasted long enough."""
        taken, own, rises = self.taken, look.own, self._limits.rises
        assert taken
        refusal = Verdict(
            unsure, Refusal(own.value, reason) if look.line.sure else None, value=self.value
        )
        if rises and 0 < taken.value - own.value - own.uncertainty < 1.5 * own.step:
            taken.seen = time  # A drum that stands between two digits is read as either.
            return refusal
        self.problem = self._cycling() or reason
        if self._rival.contradicts(time, own):
            self._rival.set_back(taken)
            if self._rival.course:
                return refusal
        is_new, whole_turn = not self._rival.course, 10**own.digits * own.step
        rival = self._rival.follow(time, own)
        past_zero = rival.past[0][0] + whole_turn
        has_wrapped = rises and taken.value < whole_turn
        has_wrapped &= taken.expects(time, past_zero, own.step, self._limits)
        is_fast = own.value > taken.value and taken.allows(time, own, self._limits, _WILD)
        if is_new:
            rival.suspect = (
                rises
                and not (is_fast or has_wrapped)
                and taken.is_one_digit_from(time, own, self._limits)
            )
            self._rival.count_return(own)
        wait = 0 if has_wrapped else self._rival.wait(taken)
        is_borne_out = rival.lead >= (2 if has_wrapped else LEAST_READINGS) and rival.lasted >= wait
        if not is_borne_out or (rival.suspect and not look.is_distinct):
            return refusal
        news = (
            f"{rival.value} replaces {taken.value}, since the readings of "
            f"{rival.lasted / 60:.0f} minutes agree with it."
        )
        if has_wrapped:
            news, self._offset = (
                f"The counter has gone from {taken.value} past zero.",
                self._offset + whole_turn,
            )
        is_correction = taken.came_from(rival.past[0][0]) is not None
        self._take_over(rival, is_consumption=has_wrapped or is_fast or is_correction)
        return replace(self._filtered(time, look, unsure), recovered=news)

    def _take_over(self, course: Course, is_consumption: bool) -> None:
        if self.taken and not is_consumption:
            self._offset = _tidy(self._offset + self.taken.value - course.past[0][0])
        self.taken, self._rival, self.problem = course, Rival(self._limits), None
        self._filter.restart()

    def _cycling(self) -> str | None:
        if not self._rival.is_cycling:
            return None
        return "The display seems to cycle through several numbers. Set when to read one screen."


def outside(numbers: NumberRules, value: float) -> str | None:
    """Say which limit a number breaks."""
    if numbers.min is not None and value < numbers.min:
        return f"{value} is below min, {numbers.min}."
    if numbers.max is not None and value > numbers.max:
        return f"{value} is above max, {numbers.max}."
    return None


def _tidy(number: float) -> float:
    """Drop what float sums add to a decimal number."""
    return float(f"{number:.14g}")
