"""A table's rules, in order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.tables.grids.ridges import STEP
from lenet5.documents.tables.grids.rules import Rule


@dataclass(frozen=True)
class Grid:
    """Where a table has no border, its outer rule is one that is nowhere `seen`."""

    across: list[Rule]  # From top to bottom.
    down: list[Rule]  # From left to right.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.across) - 1, len(self.down) - 1

    @property
    def transposed(self) -> "Grid":
        return Grid(self.down, self.across)

    @cached_property
    def corners(self) -> np.ndarray:
        """float [across, down, 2]: x and y of each crossing."""
        return crossings(self.across, self.down)

    @property
    def box(self) -> Box:
        return box_around(self.corners)

    @cached_property
    def drawn(self) -> np.ndarray:
        """float [across, columns]: the share of each cell's top edge that is seen."""
        knots = (self.corners[..., 0] / STEP).round().astype(int)
        shares = []
        for rule, ends in zip(self.across, knots.clip(0, len(self.across[0].seen)), strict=True):
            counts = np.append(0, rule.seen.cumsum())[ends]
            shares.append(np.diff(counts) / np.diff(ends).clip(1))
        return np.array(shares)

    @property
    def completeness(self) -> float:
        """The share of its cells' edges that are drawn, where there is a rule at all."""
        edges = [
            side.drawn[[r.seen.any() for r in side.across]] for side in (self, self.transposed)
        ]
        return min(float(shares.mean()) if shares.size else 0 for shares in edges)

    @property
    def size(self) -> int:
        return max(0, self.shape[0]) * max(0, self.shape[1])

    @property
    def uprights(self) -> int:
        """How many of its rules down are drawn."""
        return sum(bool(rule.seen.any()) for rule in self.down)

    def only(self, kept: np.ndarray) -> "Grid":
        """With some of its rules across."""
        return self.with_across([self.across[index] for index in np.flatnonzero(kept)])

    def with_across(self, rules: list[Rule]) -> "Grid":
        return replace(self, across=rules)


def crossings(across: list[Rule], down: list[Rule]) -> np.ndarray:
    """float [across, down, 2]."""
    rows, columns = np.array([rule.at for rule in across]), np.array([rule.at for rule in down])
    y = rows[:, rows.shape[1] // 2, None].repeat(len(down), 1)
    for _ in range(2):  # Each round multiplies the error by two slopes.
        x = _aside(columns, y.T).T
        y = _aside(rows, x)
    return np.stack([_aside(columns, y.T).T, y], -1)


def _aside(rules: np.ndarray, along: np.ndarray) -> np.ndarray:
    """As `Rule.aside`, for each row of knots."""
    knots = np.minimum(np.maximum(along / STEP - 0.5, 0), rules.shape[1] - 1.001)
    before = knots.astype(int)
    flat = before + rules.shape[1] * np.arange(len(rules))[:, None]
    start = rules.take(flat)
    return start + (knots - before) * (rules.take(flat + 1) - start)


def box_around(points: np.ndarray) -> Box:
    flat = points.reshape(-1, 2)
    return Box.between(*flat.min(0).tolist(), *flat.max(0).tolist())
