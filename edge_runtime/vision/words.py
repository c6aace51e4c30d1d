"""Grouping marks into words: runs of characters with no clear gap, of about one size."""

from dataclasses import dataclass

import numpy as np

from edge_runtime.vision.box import Box
from edge_runtime.vision.ink import SMALL, find_ink, widest_stroke
from edge_runtime.vision.marks import Marks
from edge_runtime.vision.rules import remove_rules

LEAST_HEIGHT = 7  # Pixels. A lower mark may join a word but cannot make one.
_LEAST_IN_CROP = 5
_THUMBNAIL = 32  # Pixels each way.
# Lengths below are in heights of the taller mark of a pair.
_WORD_GAP = 0.6
_MINOR = 0.4  # Points, dashes and the loose top of a 5 are lower than this.
_BOLD = 0.7  # A solid mark is a blot, unless it is this near in height to a character beside it.
_FAINT = 0.38  # A mark this much fainter than its neighbour is part of the paper.


@dataclass(frozen=True)
class Word:
    box: Box
    marks: np.ndarray  # Their numbers in `Page.labels`.
    body: np.ndarray  # Those of them that are neither points nor dashes.
    height: int  # Of the tallest mark.
    strength: float
    mass: float  # Total amount of ink.

    @property
    def is_stroke(self) -> bool:
        """Alone, such a word may as well be an edge as a 1."""
        return self.box.width < 0.35 * self.height


@dataclass(frozen=True)
class Page:
    """Everything found in one picture of dark ink, in its own pixels."""

    grey: np.ndarray
    paper: np.ndarray
    ink: np.ndarray
    unruled: np.ndarray
    safe_height: float  # See `Unruled`.
    labels: np.ndarray
    marks: Marks
    words: list[Word]  # The heaviest first.

    @property
    def is_crop(self) -> bool:
        return len(self.grey) <= SMALL


def find_words(grey: np.ndarray) -> Page:
    ink = find_ink(grey)
    unruled = remove_rules(ink)
    marks = unruled.marks
    words = group_marks(marks, in_crop=len(grey) <= SMALL)
    return Page(
        grey, ink.paper, ink.amount, unruled.amount, unruled.safe_height, marks.labels, marks, words
    )


def group_marks(marks: Marks, in_crop: bool) -> list[Word]:
    words = _group(marks.take(~_frames(marks)), in_crop) if len(marks) else []
    return sorted(words, key=lambda word: -word.mass)


def _frames(marks: Marks) -> np.ndarray:
    """Find boxes and rings drawn around writing: hollow marks with a sizeable mark well inside."""
    hollow = np.flatnonzero((marks.area < 0.3 * marks.width * marks.height) & (marks.height > 20))
    outer = marks.take(hollow)
    inside = (
        (marks.left > outer.left[:, None] + 2)
        & (marks.right < outer.right[:, None] - 2)
        & (marks.top > outer.top[:, None] + 2)
        & (marks.bottom < outer.bottom[:, None] - 2)
        & (marks.height > 0.3 * outer.height[:, None])
        & (marks.strength > 0.6 * outer.strength[:, None])
    )
    frames = np.zeros(len(marks), bool)
    for index in hollow[inside.any(1)]:
        box = Box(marks.left[index], marks.top[index], marks.width[index], marks.height[index])
        own = marks.labels[box.slices] == marks.number[index]
        frames[index] = (
            min(
                own.any(0).mean(),
                own[: box.height // 4].any(0).mean(),
                own[-box.height // 4 :].any(0).mean(),
            )
            > 0.85
        )
    return frames


def _group(marks: Marks, small: bool) -> list[Word]:
    height, width = marks.height, marks.width
    # A thumbnail holds one line, however bold or broken its characters are.
    thumbnail = max(marks.labels.shape) <= _THUMBNAIL
    solid = (marks.area > (0.92 if thumbnail else 0.72) * width * height) & (width > 0.55 * height)
    solid &= np.minimum(width, height) <= widest_stroke(marks.labels.shape)  # No blot is wider.
    can_lead = (height >= (_LEAST_IN_CROP if small else LEAST_HEIGHT)) | (
        thumbnail & (width >= LEAST_HEIGHT)
    )
    if solid[can_lead].all():
        return []
    # Every pair of a mark that can lead and a mark no taller, beside it or just above or below.
    leaders = np.flatnonzero(can_lead)
    reach = height[leaders, None]
    first, b = np.nonzero(
        (marks.top < marks.bottom[leaders, None] + reach // 3)
        & (marks.bottom > marks.top[leaders, None] - reach // 3)
        & (height <= reach)
    )
    a = leaders[first]
    tall = height[a]
    gap = (
        np.maximum(marks.left[a], marks.left[b]) - np.minimum(marks.right[a], marks.right[b])
    ) / tall
    shared = np.minimum(marks.bottom[a], marks.bottom[b]) - np.maximum(marks.top[a], marks.top[b])
    ratio = marks.strength[b] / marks.strength[a]
    faint = np.where(gap < 0, _FAINT / 2, _FAINT)  # A pen may skip inside one character.
    alike = (ratio > faint) & (ratio < 1 / _FAINT) & (a != b)
    least = np.where(solid[a] | solid[b], _BOLD, 0 if thumbnail else _MINOR)
    major = can_lead[b] & (height[b] >= least * tall)
    beside = (gap < (3 if small else _WORD_GAP)) & (shared > 0.4 * height[b])
    # Two halves of one broken character, where a crop cannot hold two lines.
    stacked = (
        small & (gap < 0.1) & (shared > -0.12 * tall) & (tall + height[b] < 0.7 * len(marks.labels))
    )
    # Or anywhere, if they overlap and are too low together for two lines.
    stacked |= (gap * tall < -0.5 * width[b]) & (shared > 0) & (height[b] - shared < 0.55 * tall)
    joined = alike & major & (beside | stacked | thumbnail)
    root = _components(len(marks), a[joined], b[joined])
    # A minor mark goes to the nearest word, but may still be a word of its own in smaller writing.
    near = alike & ~major & (gap < 0.7) & (shared > np.where(gap < 0.1, -0.22, -0.05) * tall)
    near &= (width[b] < 2.5 * tall) & ~solid[a]
    extras: dict[int, list[int]] = {}
    claimed = set()
    for pair in np.flatnonzero(near)[
        np.argsort((gap - shared / tall)[near], kind="stable")
    ].tolist():
        host, minor = root[a[pair]], int(b[pair])
        if minor not in claimed and root[minor] != host:
            claimed.add(minor)
            extras.setdefault(host, []).append(minor)
    bodies: dict[int, list[int]] = {}
    for index in leaders.tolist():
        bodies.setdefault(root[index], []).append(index)
    table = np.column_stack([marks.left, marks.top, marks.right, marks.bottom]).tolist()
    masses, areas = (marks.area * marks.strength).tolist(), marks.area.tolist()
    words = []
    for key, body in bodies.items():
        if solid[body].all():
            continue
        members = body + extras.get(key, [])
        lefts, tops, rights, bottoms = zip(*(table[i] for i in members), strict=True)
        mass = sum(masses[i] for i in body)
        words.append(
            Word(
                Box.between(min(lefts), min(tops), max(rights), max(bottoms)),
                marks.number[members],
                marks.number[body],
                max(table[i][3] - table[i][1] for i in body),
                mass / sum(areas[i] for i in body),
                mass,
            )
        )
    return words


def _components(count: int, a: np.ndarray, b: np.ndarray) -> list[int]:
    """Return, for each of `count` items, one representative of the group that the pairs form."""
    parent = list(range(count))

    def find(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for one, other in zip(a.tolist(), b.tolist(), strict=True):
        parent[find(one)] = find(other)
    return [find(item) for item in range(count)]
