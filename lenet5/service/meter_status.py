"""How each rising meter is doing, for health, Home Assistant, Prometheus and the page."""

from dataclasses import dataclass

from edge_runtime.decide.doubts import SENTENCES
from edge_runtime.reading import Reading
from edge_runtime.video.course import HOUR
from edge_runtime.video.meter import Value
from lenet5.service.stored_meter import StoredMeter

_LOOKS = 3  # A meter is silent once it has missed this many looks,
_FIRST_WAIT, _WAIT = 600, HOUR  # and these seconds: before it has ever had a value, and after.


@dataclass(frozen=True)
class MeterStatus:
    value: Value | None
    last_read: float | None  # Seconds since 1970.
    rate: float | None  # Units an hour.
    problem: str | None
    is_silent: bool


def status_of(
    meter: StoredMeter, seen: Reading, now: float, began: float, pause: float
) -> MeterStatus:
    """`began` is when the meter was first looked at in this run, and `pause` the time between looks."""
    silence = now - max(began, meter.last_read or began)
    is_silent = silence > max(_WAIT if meter.taken else _FIRST_WAIT, (_LOOKS + 1) * pause)
    problem = meter.problem
    if is_silent:
        doubts = [SENTENCES[line.doubt] for line in seen.lines if line.doubt]
        cause = problem or next(iter(doubts), "No number is seen. Check the box and the light.")
        problem = f"It has given no value for too long. {cause}"
    return MeterStatus(meter.value, meter.last_read, meter.rate, problem, is_silent)
