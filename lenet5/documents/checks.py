"""Rules over a form's numbers, such as `total == paid + owed`. They are parsed, never executed."""

import ast
import operator
import re
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any, NoReturn

from edge_runtime.errors import UsageError

MOST_TERMS = 200
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_SIGNS: dict[type, Callable] = {ast.USub: operator.neg, ast.UAdd: operator.pos}
_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NUMBER = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?")

Values = Mapping[str, Fraction]  # Exact, so that 0.1 + 0.2 is 0.3.
_Term = Callable[[Values], Fraction]


class Check:
    def __init__(self, text: str, names: Collection[str]) -> None:
        """`names` are those of the regions that hold a number."""
        self.text = text
        # A name may hold a hyphen or be a word of Python's, so each term is replaced by its index.
        known = "".join(f"{re.escape(name)}(?![\\w.])|" for name in sorted(names, key=len)[::-1])
        terms = re.compile(known + r"[\w.]+")
        self._terms: list[str] = terms.findall(text)
        self.names = tuple(dict.fromkeys(term for term in self._terms if term in names))
        if stray := re.search(r"[^-+*()<>=!\s]", terms.sub("", text)):
            self._refuse(f"{stray[0]} has no meaning here")
        for term in self._terms:
            if term not in names and not _NUMBER.fullmatch(term):
                self._refuse(f"{term} is no region with a number ({', '.join(names) or 'none is'})")
        if not self.names or len(self._terms) > MOST_TERMS or len(text) > 100 * MOST_TERMS:
            self._refuse(f"it must name a region, and have at most {MOST_TERMS} terms")
        indices = iter(range(len(self._terms)))
        plain = " ".join(terms.sub(lambda _: f" _{next(indices)} ", text).split())
        try:
            tree = ast.parse(plain, mode="eval").body
            if not isinstance(tree, ast.Compare):
                self._refuse("it compares nothing")
            self._sides = [self._term(side, 0) for side in (tree.left, *tree.comparators)]
        except (SyntaxError, RecursionError, MemoryError):
            self._refuse("it is no comparison of sums")
        self._comparisons = [_COMPARISONS[type(sign)] for sign in tree.ops]

    def holds(self, values: Values) -> bool:
        pairs = pairwise(side(values) for side in self._sides)
        return all(compare(*pair) for compare, pair in zip(self._comparisons, pairs, strict=True))

    def _term(self, node: Any, depth: int) -> _Term:
        kind: Any = type(getattr(node, "op", None))
        if isinstance(node, ast.Name):
            term = self._terms[int(node.id[1:])]
            return operator.itemgetter(term) if term in self.names else lambda _: Fraction(term)
        if depth <= MOST_TERMS and kind in _SIGNS:
            inner = self._term(node.operand, depth + 1)
            return lambda values: _SIGNS[kind](inner(values))
        if depth <= MOST_TERMS and kind in _ARITHMETIC:
            left, right = self._term(node.left, depth + 1), self._term(node.right, depth + 1)
            return lambda values: _ARITHMETIC[kind](left(values), right(values))
        self._refuse("it is no comparison of sums")

    def _refuse(self, reason: str) -> NoReturn:
        raise UsageError(
            f"The check '{self.text[:200]}' is not supported: {reason}. "
            "Use regions' names, numbers, + - * ( ) and == != < <= > >=."
        )
