"""The pages that a person keeps from the sheet, stored in `review.json`.

A mark belongs to one copy of a page, so another copy never inherits it.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from lenet5.review.identity import Identity
from lenet5_common import atomic

NOTES, _FORMAT = "review.json", 2


@dataclass(frozen=True)
class _Mark:
    on: str
    content: str | None
    name: str | None
    copy: int  # Which of the pile's copies of that page it was, from 0.
    copies: int | None  # How many there were. Format 1 did not say.

    @classmethod
    def of(cls, page: Identity, pile: Sequence[Identity]) -> "_Mark":
        alike = [one for one in pile if one.is_called(page.on, page.content)]
        return cls(page.on, page.content, page.name, alike.index(page), len(alike))

    def find(self, pile: Sequence[Identity], is_whole: bool) -> Identity | None:
        """A page is known by its name, or else by its place among as many copies as there were."""
        alike = [one for one in pile if one.is_called(self.on, self.content)]
        if named := [one for one in alike if one.name == self.name]:
            return named[min(self.copy, len(named) - 1)]
        if self.copies is None or (is_whole and len(alike) == self.copies):
            return alike[self.copy] if self.copy < len(alike) else None
        return None


class LeftOut:
    def __init__(self, folder: Path) -> None:
        self._file = folder / NOTES
        if not self._file.exists():
            self._save([])
        try:
            notes = json.loads(self._file.read_bytes())
            if notes["format"] > _FORMAT:
                raise Lenet5Error(f"{folder} is from a newer lenet5. Upgrade lenet5.")
            read = _of_format_1 if notes["format"] == 1 else lambda told: _Mark(**told)
            self._marks: list[_Mark] = [read(told) for told in notes["left_out"]]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise Lenet5Error(
                f"{self._file} is damaged. Replace its text with "
                f'{{"format": {_FORMAT}, "left_out": []}}, and leave those pages out again.'
            ) from error

    def among(self, pile: Sequence[Identity], is_whole: bool) -> list[Identity]:
        """`is_whole` says that every page has been decoded, so that its copies can be counted."""
        return [page for mark in self._marks if (page := mark.find(pile, is_whole))]

    def set(self, page: Identity, is_out: bool, pile: Sequence[Identity]) -> None:
        others = [mark for mark in self._marks if mark.find(pile, True) is not page]
        self._save(others + [_Mark.of(page, pile)] * is_out)

    def refresh(self, pile: Sequence[Identity]) -> None:
        """Describe each marked page as it is now, so that it is known after the next change too."""
        found = ((mark, mark.find(pile, True)) for mark in self._marks)
        marks = [_Mark.of(page, pile) if page else mark for mark, page in found]
        if marks != self._marks:
            self._save(marks)

    def _save(self, marks: list[_Mark]) -> None:
        notes = {"format": _FORMAT, "left_out": [asdict(mark) for mark in marks]}
        atomic.write_file(self._file, json.dumps(notes).encode())
        self._marks = marks


def _of_format_1(page: str) -> _Mark:
    """It held ids, with an "a" after each further copy of a file."""
    on = page.rstrip("a")
    return _Mark(on, None, None, len(page) - len(on), None)
