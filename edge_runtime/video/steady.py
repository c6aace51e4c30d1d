"""From each frame's lines to a reading that changes only when the writing does."""

import math

from edge_runtime.model.manifest import Manifest
from edge_runtime.reading import Line, Reading
from edge_runtime.video.track import PATIENCE, Track
from edge_runtime.video.window import SLACK, spelling

HOLD = 0.5  # Seconds for which a reading must hold, unless the user says otherwise.
# The least confidence of a published value, where confidence is calibrated. A misread hand stays
# so in every frame, whereas a display moves on.
_UNATTENDED, _UNATTENDED_WRITING = 0.85, 0.91
_DOUBT_ALLOWED = 0.25  # Where it is not: the share of the doubt that `read` allows.


def unattended_threshold(manifest: Manifest) -> float:
    """Nobody checks a value that a service publishes, so it may ask for more than `read` does."""
    own = manifest.confidence
    if own.is_calibrated:
        return max(own.sure, _UNATTENDED_WRITING if manifest.kind.reads_writing else _UNATTENDED)
    return 1 - _DOUBT_ALLOWED * (1 - own.sure)


class Steady:
    """With a `hold` of 0, each frame stands alone."""

    def __init__(self, hold: float, sure: float) -> None:
        self._hold, self._sure = hold, sure
        self._tracks: list[Track] = []
        self._reported: list[tuple[str, str]] = []
        self._due: float | None = None  # When a change goes out, even if other lines still waver.

    @property
    def restless(self) -> bool:
        return self._due is not None or any(track.restless for track in self._tracks)

    def update(self, now: float, lines: list[Line]) -> Reading | None:
        """Take one frame's lines. Return the steady reading if it has just changed."""
        if not self._hold:
            return self._if_new(lines)
        for track, line in self._matched(lines):
            before = track.steady
            track.see(now, line)
            if track.steady is not before:
                wait = (PATIENCE - 1) * self._hold if track.steady and track.steady.sure else 0
                self._due = min(now + wait, math.inf if self._due is None else self._due)
        self._forget(now)
        # Lines that come or go together make one event.
        if self._due is None or (now < self._due - SLACK and any(t.arriving for t in self._tracks)):
            return None
        for track in self._tracks:
            track.hurry(now)
        if any(track.leaving for track in self._tracks):
            return None
        self._due = None
        tracks = sorted(self._tracks, key=lambda track: track.last.box.centre[1])
        return self._if_new(list(filter(None, map(Track.placed, tracks))))

    def interrupt(self) -> None:
        for track in self._tracks:
            track.interrupt()

    def _forget(self, now: float) -> None:
        """Drop the tracks that are gone, and those that have come to follow an older one's line."""
        kept: list[Track] = []
        for track in self._tracks:
            if not track.gone and not any(_same_place(track.last, old.last) for old in kept):
                kept.append(track)
            elif track.steady and self._due is None:
                self._due = now
        self._tracks = kept

    def _if_new(self, lines: list[Line]) -> Reading | None:
        texts = [(line.text.replace(" ", ""), spelling(line)) for line in lines]
        if texts == self._reported:
            return None
        self._reported = texts
        return Reading(lines)

    def _matched(self, lines: list[Line]) -> list[tuple[Track, Line | None]]:
        """Pair each track with its line in this frame, and start a track for each new line."""
        pairs = [
            (_likeness(track, line), t, n)
            for t, track in enumerate(self._tracks)
            for n, line in enumerate(lines)
        ]
        found: dict[int, int] = {}
        for likeness, t, n in sorted(pairs, reverse=True):
            if likeness > 0 and t not in found and n not in found.values():
                found[t] = n
        for n in sorted(set(range(len(lines))) - set(found.values())):
            found[len(self._tracks)] = n
            self._tracks.append(Track(lines[n], self._hold, self._sure))
        return [
            (track, lines[found[t]] if t in found else None) for t, track in enumerate(self._tracks)
        ]


def _same_place(line: Line, other: Line) -> bool:
    return line.box.overlap(other.box) > 0.6 * max(line.box.area, other.box.area)


def _likeness(track: Track, line: Line) -> float:
    old, new = track.last.box, line.box
    if spelling(line) == spelling(track.steady or track.last):
        return 1 + 1 / (1 + math.dist(old.centre, new.centre) / old.height)
    return old.overlap(new) / min(old.area, new.area) - 0.2
