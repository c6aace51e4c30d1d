"""Which texts a line may spell: a subset of regular expressions, as an automaton."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import NoReturn

from edge_runtime.errors import UsageError
from edge_runtime.model.manifest import GAP

State = frozenset[int]  # Empty once no text can fit any more.
_NOWHERE = State()

_MAX_NODES = 2000  # Of the automaton that the pattern spells out. A state is a set of them.
# A search keeps texts for every state, and `\d*1\d{n}` has 2 to the n of them.
_MAX_STATES = 2000
_MAX_NODES_IN_STATES = 200_000  # Summed. `(\d?){n}` has few states, but large ones.
_MAX_LENGTH = 200
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\{\d+(?:,\d*)?\}|\(\?:|.", re.DOTALL)
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_Tree = tuple  # ("any of", characters), ("then", trees), ("or", trees), ("repeat", tree, min, max)


class Grammar:
    """A pattern over `labels`. It must match a whole line, whose spaces do not count."""

    def __init__(self, pattern: str, labels: Iterable[str]) -> None:
        self.pattern = pattern
        self._labels = frozenset(labels)
        if not 0 < len(pattern) <= _MAX_LENGTH:
            self._refuse(f"it must have 1 to {_MAX_LENGTH} characters")
        self._tokens = [t for t in _TOKEN.findall(pattern.removeprefix("^")) if t != " "]
        if self._tokens[-1:] == ["$"]:
            self._tokens.pop()
        tree = self._alternatives()
        if self._tokens:
            self._refuse("a ) has no (")
        self._edges: list[list[tuple[frozenset[str] | None, int]]] = [[]]
        # A point that ends a line is never reported, so it must not spoil a fit.
        self._end = self._wire(("then", [tree, ("repeat", ("any of", frozenset(".")), 0, 1)]), 0)
        self.start = self._closure([0])
        self._steps = self._every_step()

    def step(self, state: State, label: str) -> State:
        return state if label == GAP else self._steps.get((state, label), _NOWHERE)

    def spelt(self, text: str) -> str:
        """Return a text that fits as it is reported: a colon is a point where only one is asked for."""
        return (text if ":" in self.pattern else text.replace(":", ".")).rstrip(". ")

    def fits(self, text: str) -> bool:
        return self.accepts(reduce(self.step, text, self.start))

    def accepts(self, state: State) -> bool:
        return self._end in state

    def _refuse(self, reason: str) -> NoReturn:
        raise UsageError(
            f"The pattern '{self.pattern}' is not supported: {reason}. Use characters, "
            r"\d, \., [0-5], (a|b), ?, *, + and {1,4}."
        )

    def _alternatives(self) -> _Tree:
        options: list[list[_Tree]] = [[]]
        while self._tokens and self._tokens[0] != ")":
            token, parts = self._tokens.pop(0), options[-1]
            if token == "|":
                options.append([])
            elif token in ("(", "(?:"):
                parts.append(self._alternatives())
                if not self._tokens:
                    self._refuse("a ( has no )")
                self._tokens.pop(0)
            elif token in _REPEATS or (token[0] == "{" and len(token) > 1):
                if not parts or parts[-1][0] == "repeat":
                    self._refuse(f"{token} has nothing to repeat")
                parts[-1] = ("repeat", parts[-1], *self._counts(token))
            else:
                parts.append(("any of", self._characters(token)))
        return ("or", [("then", parts) for parts in options])

    def _counts(self, token: str) -> tuple[int, int | None]:
        if token in _REPEATS:
            return _REPEATS[token]
        counts = token[1:-1].split(",")
        least, most = int(counts[0]), int(counts[-1]) if counts[-1] else None
        if most is not None and most < least:
            self._refuse(f"{token} counts backwards")
        return least, most

    def _characters(self, token: str) -> frozenset[str]:
        escapes = re.findall(r"\\(.)", token)
        if token in ("^", "$", "[", "{", "\\") or set(escapes) - set("d" + string.punctuation):
            self._refuse(f"{token} has no meaning here")
        try:
            matches = re.compile(token).fullmatch
        except re.error as error:
            self._refuse(f"{token}: {error.msg}")
        found = {label for label in self._labels if matches(label)}
        if "," in token and token[:2] != "[^":  # A comma is read as a point.
            found |= self._labels & {"."}
        if "." in found and ":" not in self.pattern:
            found |= self._labels & {":"}
        if not found:
            self._refuse(f"the model reads no {token}")
        return frozenset(found)

    def _node(self, source: int, on: frozenset[str] | None = None) -> int:
        if len(self._edges) > _MAX_NODES:
            self._refuse("it repeats too much")
        self._edges[source].append((on, len(self._edges)))
        self._edges.append([])
        return len(self._edges) - 1

    def _wire(self, tree: _Tree, at: int) -> int:
        """Add the states that read `tree` from state `at`, and return the one where they end."""
        match tree:
            case ("any of", characters):
                return self._node(at, characters)
            case ("then", parts):
                for part in parts:
                    at = self._wire(part, at)
                return at
            case ("or", options):
                ends = [self._wire(option, self._node(at)) for option in options]
            case _:
                _, part, least, most = tree
                for _ in range(least):
                    at = self._wire(part, at)
                ends = [at := self._node(at)]
                if most is None:
                    self._edges[self._wire(part, at)].append((None, at))
                for _ in range(least, most or 0):
                    ends.append(at := self._wire(part, at))
        end = self._node(ends[0])
        for other in ends[1:]:
            self._edges[other].append((None, end))
        return end

    def _every_step(self) -> dict[tuple[State, str], State]:
        """Find all states now, so that a pattern with too many is refused before it is used."""
        steps, known, waiting, size = {}, {self.start: self.start}, [self.start], 0
        while waiting:
            state = waiting.pop()
            edges = [(on, to) for node in state for on, to in self._edges[node] if on]
            alike = defaultdict(list)  # Most labels lead to the same nodes.
            for label in self._labels:
                alike[tuple(to for on, to in edges if label in on)].append(label)
            alike.pop((), None)
            for nodes, labels in alike.items():
                if (reached := self._closure(nodes)) not in known:
                    known[reached], size = reached, size + len(reached)
                    waiting.append(reached)
                steps.update({(state, label): known[reached] for label in labels})
            if len(known) > _MAX_STATES or size > _MAX_NODES_IN_STATES:
                self._refuse("a text can fit it in too many ways")
        return steps

    def _closure(self, nodes: Iterable[int]) -> State:
        reached = set(waiting := list(nodes))
        while waiting:
            for on, to in self._edges[waiting.pop()]:
                if on is None and to not in reached:
                    reached.add(to)
                    waiting.append(to)
        return frozenset(reached)
