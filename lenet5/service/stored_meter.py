"""A region's meter, kept over restarts, new settings and clocks that lie."""

import json
from collections import deque
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from edge_runtime.number import NumberRules
from edge_runtime.reading import Reading
from edge_runtime.video.course import HOUR, Limits
from edge_runtime.video.meter import FIRST_SECONDS, Meter, Verdict
from lenet5.region import Region

_RATE_SECONDS = 900  # The rate of use is the mean over about this long.


class StoredMeter(Meter):
    """It runs by a clock of its own, which is the frames' own while their dates only go forwards."""

    def __init__(self, region: Region, notes: MutableMapping[str, Any], stills: bool) -> None:
        """With `stills`, the frames are files, which may have been read before."""
        assert region.min_confidence is not None
        self._region, self._notes, self._stills = region, notes, stills
        numbers = NumberRules(region.decimals, region.min, region.max, region.digits is not None)
        limits = Limits(region.rises, region.max_rate)
        super().__init__(numbers, limits, region.min_confidence, 0 if stills else FIRST_SECONDS)
        count = region.digits and region.digits + len(region.dials)
        self._meaning = json.dumps([count, region.decimals, region.unit])
        self._own: dict[str, Any] = {}  # What is stored beside the meter's memory.
        self._behind: float | None = None  # The last date, if that was earlier than one before it.
        self._recent = deque[tuple[float, float]]()  # Dates and totals.
        self._stored = self.progress
        with suppress(KeyError, TypeError, ValueError):
            ((meaning, memory),) = notes[region.name or ""].items()
            self._go_on_from(json.loads(meaning), memory, is_same=meaning == self._meaning)

    @property
    def last_read(self) -> float | None:
        """The date at which a frame last bore its value out."""
        return self.taken.seen - self._own.get("ahead", 0) if self.taken else None

    @property
    def rate(self) -> float | None:
        """Units an hour."""
        if len(self._recent) < 2:
            return None
        (start, first), (end, last) = self._recent[0], self._recent[-1]
        return round(max(0, last - first) / (end - start) * HOUR, 6)

    def judge(self, time: float, reading: Reading) -> Verdict:
        if self._was_read_before(time, reading):
            return Verdict(Reading([]), value=self.value)
        clock = self._tick(time)
        if self._region.start is not None and not (self.taken or "former" in self._own):
            self.tell(time, self._region.start)
            assert self.taken
            # Nothing says when the owner looked, so the meter may have gone on for a day since.
            self.taken.seen -= 24 * HOUR
        return self._kept(super().judge(clock, reading))

    def finish(self) -> Verdict | None:
        verdict = super().finish()
        return verdict and self._kept(verdict)

    def tell(self, time: float, number: float, new_meter: bool = False) -> None:
        super().tell(self._tick(time), number, new_meter)
        self._recent.clear()
        self._stored = ()
        self._kept(Verdict(Reading([])))

    def _go_on_from(self, meaning: list, memory: dict[str, Any], is_same: bool) -> None:
        """If the number has come to mean another thing, only the total goes on."""
        self._own = {
            key: memory[key] for key in ("latest", "ahead", "origin", "former") if key in memory
        }
        if taken := memory.get("taken"):
            self._own.setdefault("latest", taken["seen"])
            self._own.setdefault("origin", taken["past"][0][0])
        if is_same:
            self.remember(memory)
        elif taken:
            self._own["former"] = {
                "value": taken["value"],
                "seen": taken["seen"],
                "total": taken["value"] + memory.get("offset", 0),
                "decimals": meaning[1] or 0,
            }

    def _total_after(self, former: dict[str, float], first: float, seen: float) -> float:
        """Return the total that the first value under new settings stands for.

        With a drum more or less in its box, the number goes on as it was. With its point moved, it
        goes on at another scale, and so does all that was counted before.
        """
        most = (self._region.max_rate or 1) * (seen - former["seen"]) / HOUR
        origin = self._own["origin"]
        for scale in (1, 10.0 ** (former["decimals"] - (self._region.decimals or 0))):
            if -1 < (step := first - scale * former["value"]) <= 1 + most:
                return origin + scale * (former["total"] - origin) + step
        return former["total"]

    def _was_read_before(self, time: float, reading: Reading) -> bool:
        """An older file that shows no more than the meter has reached is its past, not a fall."""
        if not (self._stills and time < self._own.get("latest", time)):
            return False
        if not self.value:  # Under new settings, what was counted must not count again.
            return "former" in self._own
        numbers = [self._numbers.number(line.best) for line in reading.lines]
        return not any(n is not None and n > self.value.number for n in numbers)

    def _tick(self, time: float) -> float:
        """A date that steps back stops the clock. Dates that go on from there move it again."""
        latest, ahead = self._own.get("latest", time), self._own.get("ahead", 0)
        if time < latest and self._behind is not None and not self._stills:
            ahead += max(0, time - self._behind)
        self._behind = time if time < latest else None
        self._own |= {"latest": max(time, latest), "ahead": ahead}
        return max(time, latest) + ahead

    def _kept(self, verdict: Verdict) -> Verdict:
        if self.taken and (former := self._own.pop("former", None)):
            first = self.taken.past[0][0]
            total = self._total_after(former, first, self.taken.seen)
            self.count_from(total + self.taken.value - first)
        if value := self.value:
            assert self.taken
            self._own.setdefault("origin", value.total)
            if not self._recent or self.taken.seen > self._recent[-1][0] + _RATE_SECONDS / 30:
                self._recent.append((self.taken.seen, value.total))
            while len(self._recent) > 2 and self._recent[1][0] < self.taken.seen - _RATE_SECONDS:
                self._recent.popleft()
        if self.progress != self._stored:
            self._stored = self.progress
            self._notes[self._region.name or ""] = {self._meaning: self.memory | self._own}
        return replace(verdict, value=value)
