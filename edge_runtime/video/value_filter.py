"""From one look after another to the value that a meter has surely reached."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from edge_runtime.number import NumberRules
from edge_runtime.video import belief
from edge_runtime.video.belief import Mixture, Span
from edge_runtime.video.course import HOUR, Course, Estimate, Limits
from edge_runtime.video.look import Look, number_of

_RISK = 0.2  # Of the doubt that a sure reading may have. A value is too high no more often.
_ALIKE = 8  # Frames that read alike count as one look, which is the mean of this many.
_LONGEST_LOOK = HOUR  # After that, the light has changed enough to make another.


class Filtered(NamedTuple):
    estimate: Estimate
    text: str | None  # How the look spells it, if it is sure to its last digit,
    confidence: float  # and how sure.


class ValueFilter:
    """Values are in steps of the last digit."""

    def __init__(self, numbers: NumberRules, limits: Limits, sure: float) -> None:
        self._numbers, self._limits, self._sure = numbers, limits, sure
        self._run = deque[Look](maxlen=_ALIKE)  # The latest frames, which look alike.
        self._run_ends, self._before_run = 0.0, (0.0, 0.0)
        self._belief: Mixture = []  # Before that run,
        self._posterior: Mixture = []  # and after it.

    def restart(self) -> None:
        """Believe the course of the next update, and nothing from before."""
        self._run.clear()

    def update(self, time: float, look: Look, taken: Course) -> Filtered | None:
        """Return nothing if the look adds nothing to what is known."""
        step, rises = look.own.step, self._limits.rises
        places, last = round(-math.log10(step)), round(taken.value / step)
        evidence = self._take_in(time, look, taken, last)
        low, high = belief.bounds(self._posterior, _RISK * (1 - self._sure))
        # A counter that may show the next number has reached this one.
        possible = (value for value in look.texts if value >= last or not rises)
        likely = {one: belief.probability(self._posterior, one, one + rises) for one in possible}
        whole = max((value for value, own in likely.items() if own >= self._sure), default=None)
        if whole is not None and self._numbers.holds(number_of(whole, places)):
            reached = whole
        elif rises and (look.is_clear or low > last):
            # Only what a picture has shown is published, never where the prior alone has drifted.
            shown = (span.low for span in evidence if span.low <= low)
            whole, reached = None, max(shown, default=last)
        else:
            return None
        high = max(high, reached)
        if rises and reached > last:
            seen = belief.mean_of([one.evidence for one in self._run])
            reached = max(last, belief.borne_out(seen, reached))
        if reached == whole:
            estimate = Estimate(number_of(whole, places), 0, step, look.own.digits)
            return Filtered(estimate, look.texts[whole], likely[whole])
        number, uncertainty = number_of(reached, places), number_of(high - reached, places)
        return Filtered(Estimate(number, uncertainty, step, look.own.digits), None, 0)

    def _take_in(self, time: float, look: Look, taken: Course, last: int) -> Mixture:
        """Bring the posterior up to date, and return the run's evidence."""
        step, rises = look.own.step, self._limits.rises
        if not (self._run and self._run[-1].own.step == step):
            self._posterior = [Span(last, last + round(taken.uncertainty / step), 1)]
            self._run.clear()
        if not (self._run and look.is_like(self._run[-1]) and time < self._run_ends):
            self._run_ends, self._before_run = time + _LONGEST_LOOK, (taken.seen, taken.spare)
            self._belief = self._posterior
            self._run.clear()
        self._run.append(look)
        seen, spare = self._before_run
        reach = replace(taken, seen=seen, spare=spare).reach(time, self._limits) / step + 1e-3
        each = [one.evidence_from(last) if rises else one.evidence for one in self._run]
        evidence = belief.mean_of(each)
        self._posterior = belief.updated(self._belief, evidence, reach, rises)
        return evidence
