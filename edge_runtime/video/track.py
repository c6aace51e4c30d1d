"""One line of writing, followed from frame to frame."""

from collections import deque
from dataclasses import replace

from edge_runtime.reading import Line
from edge_runtime.video.window import SLACK, Window, spelling, vote

PATIENCE = 1.6  # In holds: the wait before a line is given up, or reported as unsure.
_GLIMPSED = 3  # A line of which parts stay in sight gets this many times as long.
_EVIDENCE = 25  # Frames that must together be sure before a doubt is withdrawn.


class Track:
    def __init__(self, line: Line, hold: float, sure: float) -> None:
        self.last = line  # As last seen.
        self.steady: Line | None = None
        self._hold, self._sure = hold, sure
        self._window = Window(hold)
        self._evidence: deque[Line] = deque(maxlen=_EVIDENCE)
        self._differs_since: float | None = None  # When frames stopped showing `steady`.
        self._glimpsed = 0.0  # When they last showed a part of it.
        self._clearing_up = False

    @property
    def restless(self) -> bool:
        """Whether the next frames may change `steady`."""
        return self._differs_since is not None or self._clearing_up

    @property
    def arriving(self) -> bool:
        return self._differs_since is not None and self._window.ends[1] is not None

    @property
    def leaving(self) -> bool:
        return self.steady is not None and self._window.ends[1] is None

    @property
    def gone(self) -> bool:
        return self.steady is None and not self._window.lines

    def placed(self) -> Line | None:
        """Return `steady` with its boxes where the line was last seen."""
        if not self.steady or not _shows(self.last, self.steady):
            return self.steady
        pairs = zip(self.steady.digits, self.last.digits, strict=True)
        digits = tuple(replace(digit, box=seen.box) for digit, seen in pairs)
        return replace(self.steady, box=self.last.box, digits=digits)

    def see(self, now: float, line: Line | None) -> None:
        self._window.add(now, line)
        self.last = line or self.last
        if line and self.steady and _shows(line, self.steady):
            self._differs_since = None
            self._evidence.append(line)
        elif self._differs_since is None:
            self._differs_since = self._glimpsed = now
        elif line and self.steady and _is_part(line, self.steady):
            self._glimpsed = now  # Something is passing in front of it.
        if line and self.steady and self.steady.sure and spelling(line) == spelling(self.steady):
            self._clearing_up = False
            return
        self._decide(now)

    def interrupt(self) -> None:
        """Keep `steady`, and let the next frame begin a new hold."""
        self._window.keep_last()
        self._differs_since, self._clearing_up = None, False

    def hurry(self, now: float) -> None:
        """Give up at once what has been missing for a whole hold, since the page has changed."""
        if (
            self.steady
            and self._differs_since is not None
            and now - self._glimpsed >= self._hold - SLACK
        ):
            self._give_up(self._window.vote(self._sure))

    def _decide(self, now: float) -> None:
        candidate = self._window.vote(self._sure)
        self._clearing_up = False
        if candidate and candidate.sure:
            if self.steady and not self.steady.sure and _shows(candidate, self.steady):
                # Given months of tries, some short run of frames would be sure by luck.
                self._clearing_up = True
                candidate = vote(self._evidence, self._sure)
            ends = self._window.ends
            if candidate.sure and all(end and spelling(end) == spelling(candidate) for end in ends):
                self._settle(candidate)
                return
        if self._differs_since is not None:
            waited = max(now - self._glimpsed, (now - self._differs_since) / _GLIMPSED)
            if waited >= PATIENCE * self._hold - SLACK:
                self._give_up(candidate)

    def _give_up(self, candidate: Line | None) -> None:
        if candidate is None:
            self.steady = None
        elif not candidate.sure:  # A sure one needs only a frame or two more to have held.
            self._settle(candidate)

    def _settle(self, line: Line) -> None:
        self.steady, self._differs_since, self._clearing_up = line, None, False
        self._evidence = deque(self._window.lines, _EVIDENCE)


def _is_part(line: Line, steady: Line) -> bool:
    """Whether a frame could be the steady reading with some of it hidden."""
    rest = iter(spelling(steady))
    fits = all(digit.label in rest for digit in line.digits if digit.sure)
    related = not set(spelling(line)).isdisjoint(spelling(steady))
    return len(line.digits) <= len(steady.digits) and fits and related


def _shows(line: Line, steady: Line) -> bool:
    """Whether a frame agrees with the steady reading, but for a few digits that are in doubt."""
    if line.top or len(line.digits) != len(steady.digits):
        return bool(line.top) and line.text == steady.text
    pairs = zip(line.digits, steady.digits, strict=True)
    changed = [known for seen, known in pairs if seen.label != known.label]
    return len(changed) <= max(1, len(line.digits) // 3) and not any(d.sure for d in changed)
