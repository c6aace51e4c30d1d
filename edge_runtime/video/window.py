"""The latest frames' readings of one line, and their vote."""

from collections import deque
from collections.abc import Sequence
from statistics import fmean

from edge_runtime.decide.decision import decide, nbest_of_line
from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, ranked
from edge_runtime.reading import Line

PRESENT = 0.6  # The share of a window's frames in which a line must be found.
SLACK = 1e-3  # Seconds, for clocks that round.


class Window:
    """The frames of one hold. A frame that lacks the line has None."""

    def __init__(self, hold: float) -> None:
        self._hold, self._frames = hold, deque[tuple[float, Line | None]]()

    def add(self, now: float, line: Line | None) -> None:
        self._frames.append((now, line))
        while len(self._frames) > 1 and now - self._frames[1][0] >= self._hold - SLACK:
            self._frames.popleft()

    def keep_last(self) -> None:
        """Forget the frames, but for the time of the last."""
        self._frames = deque((now, None) for now, _ in list(self._frames)[-1:])

    @property
    def lines(self) -> list[Line]:
        return [line for _, line in self._frames if line]

    @property
    def ends(self) -> tuple[Line | None, Line | None]:
        return self._frames[0][1], self._frames[-1][1]

    @property
    def is_full(self) -> bool:
        return self._frames[-1][0] - self._frames[0][0] >= self._hold - SLACK

    def vote(self, sure: float) -> Line | None:
        """Return nothing unless the line has been there for a whole hold."""
        held = all(self.ends) and self.is_full and len(self.lines) >= PRESENT * len(self._frames)
        return vote(self.lines, sure) if held else None


def spelling(line: Line) -> str:
    """Of a class, one ? is as good as another, whatever its best guess."""
    return line.text if line.top else line.best.replace(" ", "")


def vote(lines: Sequence[Line], sure: float) -> Line:
    """Return the likeliest text, in the place where it was last seen.

    Frames of one scene share their mistakes, so probabilities are averaged and not multiplied.
    In that mean a frame weighs the square of its confidence: a blurred one hardly counts, while a
    clear one that disagrees counts in full. The choice of the text is milder, because a hand that
    hides the hardest digit leaves a frame that is clearer than the whole ones.
    """
    chosen = next(iter(ranked((spelling(line), line.confidence) for line in lines)))
    latest = next(line for line in reversed(lines) if spelling(line) == chosen)
    nbests = [nbest_of_line(line).calibrated() for line in lines]
    weights = [line.confidence**2 + 1e-9 for line in lines]
    trust = fmean([nbest.trust for nbest in nbests], weights)
    weights = [weight * (nbest.trust + 1e-9) for weight, nbest in zip(weights, nbests, strict=True)]
    total = sum(weights)
    texts = ranked(
        (
            latest.best if text.replace(" ", "") == latest.best.replace(" ", "") else text,
            probability * weight / total,
        )
        for nbest, weight in zip(nbests, weights, strict=True)
        for text, probability in nbest.texts.items()
    )
    place = nbest_of_line(latest)
    texts = {latest.best: texts.get(latest.best, 0)} | texts
    weakness = latest.doubt or Doubt.CHANGING
    nbest = NBest(
        texts, place.box, place.characters, weakness=weakness, of_classes=place.of_classes
    )
    return decide(nbest.doubting(weakness, trust), sure)
