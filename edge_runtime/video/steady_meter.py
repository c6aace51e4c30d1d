"""From each frame's lines to a meter's verdicts.

A meter's last drum may never rest, so its number need not hold. The frames of one hold vote
instead, and the meter takes that vote as one look.
"""

from edge_runtime.decide.decision import doubted
from edge_runtime.decide.doubts import Doubt
from edge_runtime.reading import Line, Reading
from edge_runtime.video.meter import Meter, Verdict
from edge_runtime.video.window import Window, spelling


class SteadyMeter:
    """With a `hold` of 0, each frame stands alone."""

    def __init__(self, meter: Meter, hold: float, sure: float) -> None:
        self.meter, self._hold, self._sure = meter, hold, sure
        self._window: Window | None = None  # It opens when a frame differs from the last vote.
        self._voted = Reading([])
        self._reported: object = None

    @property
    def restless(self) -> bool:
        return self._window is not None

    def update(self, now: float, time: float, lines: list[Line]) -> Verdict | None:
        """Take one frame's lines, and return the verdict if it is news. `time` is its date."""
        reading = Reading(lines)
        if self._hold and (self._window or _gist(lines) != _gist(self._voted.lines)):
            window = self._window = self._window or Window(self._hold)
            window.add(now, lines[0] if len(lines) == 1 else None)
            if not window.is_full:
                return None
            if voted := window.vote(self._sure):
                reading = Reading([voted])
            elif len(lines) == 1:
                reading = Reading([doubted(lines[0], Doubt.CHANGING)])
            self._voted, self._window = reading, None
        return self._if_news(self.meter.judge(time, reading))

    def interrupt(self) -> None:
        self._window, self._voted = None, Reading([])

    def finish(self) -> Verdict | None:
        verdict = self.meter.finish()
        return verdict and self._if_news(verdict)

    def _if_news(self, verdict: Verdict) -> Verdict | None:
        """One doubt is as good as another, and blur never takes a sure number back."""
        reading, number = verdict.reading, verdict.value and verdict.value.number
        guess = " ".join(map(spelling, reading.lines))
        if reading.sure or not reading.lines:
            gist: object = (guess, number)
        elif verdict.refused or not self._hold:
            gist = (guess, number, verdict.refused)
        else:
            gist = self._reported if (guess, number) == self._reported else ("?", number)
        is_news, self._reported = gist != (self._reported or ("", number)), gist
        return verdict if is_news or verdict.recovered else None


def _gist(lines: list[Line]) -> list[tuple[str, bool]]:
    return [(spelling(line), line.sure) for line in lines]
