"""Clear readings that contradict a meter's value, and may come to replace it."""

from collections import deque

from edge_runtime.video.course import HOUR, Course, Estimate, Limits

LEAST_READINGS = 5
# A rival wins when it has lasted as long as the value that it contradicts, within these seconds.
# The longest is for what looks like one misread digit, since a reflection can last all night.
SHORTEST_WAIT, USUAL_WAIT, _LONGEST_WAIT = 900, HOUR, 12 * HOUR
_SETBACK = 4  # Readings of a rival that one against it cancels.
_RETURNS = 3  # Times that the readings come back to another number before a display is cycling.
_NEAR = 1000  # Steps within which a number is the same one again.


class Rival:
    """While a meter has no value, its first one is on trial here."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.course: Course | None = None
        self.given_up = deque[float](maxlen=8)  # The values of earlier courses.
        self._returns = 0

    @property
    def is_cycling(self) -> bool:
        return self._returns >= _RETURNS

    def contradicts(self, time: float, own: Estimate, leeway: float = 1) -> bool:
        return bool(self.course and not self.course.allows(time, own, self._limits, leeway))

    def follow(self, time: float, own: Estimate) -> Course:
        if self.course:
            self.course.go_on(time, own, self._limits)
        self.course = self.course or Course.beginning(time, own)
        return self.course

    def wait(self, taken: Course) -> float:
        """Return the seconds that it must last to replace the course that was taken."""
        assert self.course
        against = taken.lasted if (since := taken.came_from(self.course.value)) is None else since
        longest = _LONGEST_WAIT if self.course.suspect else USUAL_WAIT
        return min(max(against * self._limits.rises, SHORTEST_WAIT), longest)

    def count_return(self, own: Estimate) -> None:
        self._returns += any(abs(own.value - old) < _NEAR * own.step for old in self.given_up)

    def give_up(self) -> None:
        assert self.course
        self.given_up.append(self.course.value)
        self.course = None

    def set_back(self, taken: Course) -> None:
        """Count a clear reading against it. A run of those also shows that nothing cycles."""
        if self.course:
            self.course.lead -= _SETBACK
            if self.course.lead <= 0:
                self.give_up()
        elif taken.lead % LEAST_READINGS == 0:
            self._returns = max(0, self._returns - 1)
