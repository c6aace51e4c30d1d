"""From each frame's lines to a meter's verdicts.

A meter's last drum may never rest, so its number need not hold. The frames of one hold are pooled
instead, and the meter chooses among their rivals.
"""

from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.marking import doubted
from edge_runtime.watch.meter import Meter, Verdict
from edge_runtime.watch.track import PRESENT, SLACK
from edge_runtime.watch.votes import combine, spelling


class SteadyMeter:
    """With a `hold` of 0, each frame stands alone."""

    def __init__(self, meter: Meter, hold: float, sure: float) -> None:
        self.meter, self._hold, self._sure = meter, hold, sure
        self._pool: list[list[Line]] = []
        self._began = 0.0  # When the pool did.
        self._pooled = Reading([])  # What the last one gave.
        self._reported: object = ""

    @property
    def restless(self) -> bool:
        return bool(self._pool)

    def update(self, now: float, time: float, lines: list[Line]) -> Verdict | None:
        """Take one frame's lines, and return the verdict if it is news. `time` is its date."""
        if self._pool or not self._hold or _gist(lines) != _gist(self._pooled.lines):
            self._began = self._began if self._pool else now
            self._pool.append(lines)
            if now - self._began < self._hold - SLACK:
                return None
            self._pooled, self._pool = self._combined(), []
            reading = self._pooled
        else:
            reading = Reading(lines) if self._pooled.sure else self._pooled
            if not reading.sure:  # Given hours of tries, a single frame would pass by luck.
                return None
        verdict = self.meter.judge(time, reading)
        return verdict if self._is_news(verdict) else None

    def _combined(self) -> Reading:
        if len(self._pool) == 1:
            return Reading(self._pool[0])
        singles = [lines[0] for lines in self._pool if len(lines) == 1]
        if len(singles) >= PRESENT * len(self._pool):
            return Reading([combine(singles, self._sure)])
        latest = self._pool[-1]
        return Reading(latest if len(latest) > 1 else list(map(doubted, latest)))

    def _is_news(self, verdict: Verdict) -> bool:
        """One doubt is as good as another, and blur never takes a sure number back."""
        lines = verdict.reading.lines
        guess = " ".join(map(spelling, lines))
        if verdict.refused or verdict.reading.sure or not lines or not self._hold:
            gist: object = guess if verdict.reading.sure or not lines else (guess, verdict.refused)
        else:
            gist = guess if guess == self._reported else None
        is_news, self._reported = gist != self._reported, gist
        return is_news


def _gist(lines: list[Line]) -> list[tuple[str, bool]]:
    return [(spelling(line), line.sure) for line in lines]
