"""The pile under review. A thread reads it while a person works through what has been read."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from edge_runtime.errors import Lenet5Error
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.pile import PageReference, leaves_of
from lenet5.documents.sheet import Sheet
from lenet5.editing.draft import Draft, column_to_dict
from lenet5.editing.merging import ConflictError
from lenet5.frames import turned
from lenet5.region import Layout
from lenet5.review.corrections import Correction, Corrections
from lenet5.review.identity import Identity, identities_of
from lenet5.review.ink import Inks
from lenet5.review.item import ReviewItem
from lenet5.review.items import Items
from lenet5.review.kept_sheet import KeptSheet
from lenet5.review.meanings import stored_text
from lenet5.review.page_edits import PageEdits, RowChange, box_of
from lenet5.review.typing_in import checked, correction_of, meanings
from lenet5.review.uploads import Uploads
from lenet5.review.values import Value

_PATIENCE = 12  # Seconds that a correction waits for its page to be read.
_PAUSE = 0.5  # Seconds between tries to write the sheet.


class ReviewSession:
    """Any thread may use it."""

    placer = None

    def __init__(
        self,
        work: Path,
        pile: Sequence[PageReference],
        layout: Layout,
        engine: str,
        out: KeptSheet | None = None,
    ) -> None:
        self.work, self._engine, self._out = work, engine, out
        self.reader = FormReader(layout, engine)  # Only the thread in `run` reads with it.
        self._items, self._wanted = Items(work), ""
        self._edits = PageEdits(work)
        self._corrections, self._uploads = Corrections(work), Uploads(work / "uploads")
        self._changed, self.version = threading.Condition(), time.time_ns() // 1000
        self._inks = Inks(self.form_reader)
        self._add(pile, uploaded=False)
        for file in self._uploads.files():
            self._add(leaves_of(str(file)), uploaded=True)

    @property
    def layout(self) -> Layout:
        return self.reader.layout

    def form_reader(self, layout: Layout) -> FormReader:
        return FormReader(layout, self._engine)

    def is_form(self, layout: Layout) -> bool:
        """Whether it has fields, which other pages must be aligned to."""
        return any(r.roi and (r.name or r.boxes) and not r.table for r in layout.regions)

    def picture(self, page: str | None) -> np.ndarray | None:
        with self._changed:
            item = self._items.get(page or "") or next(iter(self._items.whole), None)
        return self._inks.grey(item.leaf) if item else None

    def other_pages(self, page: str | None) -> list[str]:
        with self._changed:
            whole = [item.id for item in self._items.whole]
        return [key for key in whole if key != page] if page in whole else whole[1:]

    def upright(self, page: str) -> tuple[np.ndarray, tuple[int, ...]]:
        """Return a page to look at, and the shape that its values' boxes refer to."""
        item = self._items[page]
        turn = 0 if item.page and not item.error else item.edit.turn or 0
        grey = turned(self._inks.grey(item.leaf), self.layout.rotate + turn)
        if place := item.page and item.page.placement:
            return place.warp(grey, zoom=max(1, place.scale)), place.shape
        return grey, grey.shape

    def change(self, draft: Draft, save: Callable[[], None]) -> None:
        reader = self.form_reader(draft.layout)
        names = {was or VALUE: name or VALUE for name, was in draft.origins.items()}
        with self._changed:
            save()
            fields = [] if self.reader.is_free else self.reader.names
            self.reader = reader
            pages = (item for item in self._items if (item.leaf.form or 1) == 1)
            self._items.replace_all(item.unread() for item in pages)
            self._touch()
            self._corrections.follow({name: names.get(name) for name in fields})

    def run(self) -> None:
        """Read for ever, and keep the sheet's file up to date."""
        while True:
            if not self.read_next():
                self.save_sheet()
                with self._changed:
                    self._changed.wait_for(lambda: not self._items.are_read, _PAUSE)

    def read_next(self) -> bool:
        """Return whether a page was waiting. The one that a person looks at goes first."""
        with self._changed:
            unread, reader = [one for one in self._items if not one.is_read], self.reader
        if unread:
            self._read(reader, next((one for one in unread if one.id == self._wanted), unread[0]))
        return bool(unread)

    def save_sheet(self) -> bool:
        """Return whether the file of `--out` is up to date. A part of the pile never replaces it."""
        with self._changed:
            out, has_pages = self._out, any(not item.outcome.error for item in self._items)
            if not out or out.version == self.version or (self._items.are_read and not has_pages):
                return True
            if self._items.are_read:
                problem = out.problem
                out.write(self.version, self.sheet(out.path.suffix, out.decimal_comma))
                if out.problem != problem:
                    self._touch()  # The page shows it.
                    out.version = None if out.problem else self.version
            return out.version == self.version

    def to_dict(self) -> dict[str, Any]:
        with self._changed:
            items = self._items
            unchecked = sorted((*one, item.id) for item in items.kept for one in item.unchecked)
            return {
                "sure": len(unchecked),
                "expected_errors": sum(1 - confidence for confidence, _, _ in unchecked),
                "least_certain": next(
                    ({"page": page, "key": key} for _, key, page in unchecked), None
                ),
                "has_grid": any(item.has_grid for item in items),
                "columns": [column_to_dict(column) for column in self.layout.columns],
                "names_columns": self.layout.regions[0].table and not self.layout.regions[0].name,
                "turns": not self.layout.reference,
                "version": self.version,
                "pages": [one.summary() | {"left_out": one.id in items.left_out} for one in items],
                "work": str(self.work),
                "uploads": len({item.leaf.source for item in items if item.uploaded}),
                "learnable": len(self._corrections.learnable),
                "problem": self._out and self._out.problem,
            }

    def page(self, page: str) -> dict[str, Any]:
        with self._changed:
            self._wanted = page
            left_out = page in self._items.left_out
            return self._items[page].to_dict(self.reader) | {"left_out": left_out}

    def stored_as(self, page: str, key: str, typed: str) -> list[str]:
        """Return what the sheet would get for a typed text: one text, or those to choose from."""
        with self._changed:
            value = self._items[page].value(key)
            typed = " ".join(typed.split())
            numbers = meanings(self.reader, value, typed) if value else []
            return [stored_text(typed, number) for number in numbers]

    def correct(
        self,
        page: str,
        key: str,
        typed: str | None,
        was: str | None,
        box: Any,
        number: float | None = None,
    ) -> None:
        """None takes a correction back. `was` and `box` are what the person saw of the value.

        `number` is the person's choice, for a text that can mean two.
        """
        with self._changed:
            self._wanted = page  # After a restart, it may not have been read yet.
            self._changed.wait_for(lambda: self._items[page].is_read, _PATIENCE)
            item = self._items[page]
            value = item.value(key)
            if not value or list(item.shown_box(self.reader, value)) != box:
                raise ConflictError("The set-up has changed meanwhile. Look at the page again.")
            text = typed and checked(self.reader, value, typed)
            held = item.matches.held.get(key)
            if (now := held and held.typed) not in (was, text):
                said = "taken that back" if now is None else f"made that {now or 'empty'}"
                raise ConflictError(f"Someone else has {said} meanwhile.")
            new = [] if text is None else [self._correction(item, value, text, number)]
            self._corrections.replace(item.matches.every.get(key, ()), new)
            self._apply(item.identity)

    def fill_down(self, page: str, key: str, texts: Sequence[str]) -> None:
        """Give a cell and those below it a text each, on through the later pages. Headings are passed over."""
        with self._changed:
            first, items = self._items[page].value(key), self._items.kept
            is_kept = page not in self._items.left_out
            if not (first and first.place and self._items.are_read and is_kept):
                raise Lenet5Error("Paste a list into a table's cell, once the whole pile is read.")
            later = items[[item.id for item in items].index(page) :]
            cells = [(item, value) for item in later for value in item.column(first.place[2])]
            cells = [(i, v) for i, v in cells if i.id != page or (v.place or ()) >= first.place]
            if len(texts) > len(cells):
                raise Lenet5Error(
                    f"The list has {len(texts)} lines, for {len(cells)} rows from here on."
                )
            pairs = [
                (*cell, checked(self.reader, cell[1], text) if text.strip() else "")
                for cell, text in zip(cells, texts, strict=False)
            ]
            old = [one for item, value, _ in pairs for one in item.matches.every.get(value.key, ())]
            self._corrections.replace(
                old, [correction_of(self.reader, *pair, None) for pair in pairs]
            )
            for item in later:
                self._apply(item.identity)

    def change_row(self, page: str, key: str, change: RowChange) -> None:
        """Add a row below a cell's, or remove that row. To remove it again puts it back."""
        with self._changed:
            item = self._items[page]
            if not ((value := item.value(key)) and value.place):
                raise Lenet5Error("Choose a cell of a table first.")
            row = [
                one.cell for one in item.values if one.place and one.place[:2] == value.place[:2]
            ]
            self._edits.set(item.identity, item.edit.with_row(change, box_of(row)))
            self._apply(item.identity)

    def turn(self, page: str) -> None:
        """Turn one page by a quarter, and read it again."""
        with self._changed:
            item = self._items[page]
            now = (item.page.turn if item.page and not item.error else item.edit.turn) or 0
            self._edits.set(item.identity, replace(item.edit, turn=(now + 90) % 360))
            self._items.replace(item, [item.unread()])
            self._wanted = page
            self._touch()

    def learnable(self) -> list[Correction]:
        with self._changed:
            return self._corrections.learnable

    def forget(self, page: str, correction: str) -> None:
        """Delete a correction that has no value to belong to."""
        with self._changed:
            item = self._items[page]
            self._corrections.replace([c for c in item.matches.unplaced if c.id == correction], ())
            self._apply(item.identity)

    def leave_out(self, page: str, is_out: bool) -> None:
        with self._changed:
            self._items.leave_out(page, is_out)
            self._touch()

    def upload(self, name: str, content: IO[bytes], size: int) -> str:
        """Return the id of its first page. A file that is here already is not added again."""
        with self._changed:
            file = self._uploads.add(name, content, size)
            first = next(identities_of(pile := leaves_of(str(file))))
            if self._items.get(first.on):
                self._uploads.remove(file)
            else:
                self._add(pile, uploaded=True)
            return first.on

    def delete_uploads(self) -> None:
        """Their corrections stay, to learn from."""
        with self._changed:
            for file in self._uploads.files():
                self._uploads.remove(file)
            self._items.replace_all(item for item in self._items if not item.uploaded)
            self._inks.forget()
            self._touch()

    def sheet(self, suffix: str, decimal_comma: bool = False) -> bytes:
        with self._changed:
            sheet = Sheet(suffix, self.reader, decimal_comma)
            outcomes = [item.outcome for item in self._items.kept]
        for outcome in outcomes:
            sheet.add(outcome)
        return sheet.content()

    def _add(self, pile: Sequence[PageReference], uploaded: bool) -> None:
        with self._changed:
            self._items.add(pile, uploaded, self._edits)
            self._touch()

    def _read(self, reader: FormReader, item: ReviewItem) -> None:
        results = item.read_with(reader, self._edits)
        with self._changed:
            if reader is not self.reader or self._items.get(item.id) is not item:
                return
            self._items.replace(item, results)
            for read in results:
                read.apply(reader, self._corrections)
                with suppress(OSError):  # Then it is done after the next start.
                    self._refresh(read)
            self._touch()

    def _refresh(self, item: ReviewItem) -> None:
        """Store what the page and its fields are called now, for the next change of either."""
        page, fields = item.identity, {value.key for value in item.values if value.is_field}
        names = {one: key for key, one in item.matches.held.items() if key in fields}
        stale = [
            one
            for one in self._corrections.of_page(page)
            if one.content != page.content or names.get(one, one.at) != one.at
        ]
        if stale and page.content:
            now: dict[str, Any] = {"on": page.on, "content": page.content, "source": page.name}
            fresh = [replace(one, at=names.get(one, one.at), **now) for one in stale]
            self._corrections.replace(stale, fresh)
            self._apply(page)
        self._items.refresh_left_out()

    def _apply(self, page: Identity) -> None:
        """Copies of a page share its corrections."""
        for item in self._items:
            if item.is_read and item.identity.is_called(page.on, page.content):
                item.edit = self._edits.of(item.identity)
                item.apply(self.reader, self._corrections)
        self._touch()

    def _touch(self) -> None:
        self._items.find_left_out()
        self.version += 1
        self._changed.notify_all()

    def _correction(
        self, item: ReviewItem, value: Value, text: str, number: float | None
    ) -> Correction:
        correction = correction_of(self.reader, item, value, text, number)
        ink = self._inks.of(self.layout, item, value, text)
        return correction if ink is None else self._corrections.with_ink(correction, ink)
