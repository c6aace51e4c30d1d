"""From each frame's class to a reading that changes only when the thing in view does."""

from collections import defaultdict, deque

from edge_runtime.reading import Line, Reading
from edge_runtime.recognise.naming import named_line
from edge_runtime.watch.track import PATIENCE, SLACK


class SteadyClass:
    """`Steady` for a model of whole pictures. With a `hold` of 0, each frame stands alone.

    A name goes out when the frames of one hold are sure of it on average. It gives way to `?` only
    after a longer doubt, and one `?` is as good as another, whatever its best guess.
    """

    def __init__(self, hold: float, sure: float) -> None:
        self._hold, self._sure = hold, sure
        self._window = deque[tuple[float, Line | None]]()
        self._reported: str | None = None  # None while the region shows nothing at all.
        self._doubted: float | None = None  # Since when no hold has borne that out.
        self.restless = False  # Whether the next frames may change the reading.

    def update(self, now: float, lines: list[Line]) -> Reading | None:
        """Take one frame's line, if any. Return the steady reading if it has just changed."""
        line = lines[0] if lines else None
        self._window.append((now, line))
        while len(self._window) > 1 and now - self._window[1][0] >= self._hold - SLACK:
            self._window.popleft()
        vote = self._vote()
        self.restless = self._reported != _text(line) or self._reported != _text(vote)
        if self._reported == _text(vote):
            self._doubted = None
            return None
        self._doubted = now if self._doubted is None else self._doubted
        if vote and vote.sure:
            start, first = self._window[0]
            agreed = all(end and end.best == vote.best for end in (first, line))
            due = agreed and now - start >= self._hold - SLACK
        else:
            due = now - self._doubted >= PATIENCE * self._hold - SLACK
        if not due:
            return None
        self._reported, self._doubted = _text(vote), None
        self.restless = self._reported != _text(line)
        return Reading([vote] if vote else [])

    def _vote(self) -> Line | None:
        """Frames of one scene share their mistakes, so their confidences are averaged."""
        latest, shares = self._window[-1][1], defaultdict[str, float](float)
        for _, line in self._window:
            for label, confidence in line.top if line else ():
                shares[label] += confidence / len(self._window)
        return latest and named_line(shares.items(), latest.box, self._sure)


def _text(line: Line | None) -> str | None:
    return line.text if line else None
