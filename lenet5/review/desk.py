"""The pile under review. A thread reads it while a person works through what has been read."""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from edge_runtime import atomic
from edge_runtime.errors import Lenet5Error
from edge_runtime.scoring import comparable, room_in
from edge_runtime.vision.pictures import Picture
from edge_runtime.watch.sources.failures import unexpected
from lenet5.documents.form import FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import Leaf, leaves_of
from lenet5.documents.sheet import Sheet
from lenet5.editing.merging import ConflictError
from lenet5.region import Layout
from lenet5.review.corrections import Corrections, Row
from lenet5.review.paper import Paper, papers_of
from lenet5.review.uploads import Uploads
from lenet5.review.values import Value, values_of
from lenet5.typed import checked_text
from lenet5.watch.framing import turned
from lenet5.watch.sightings import cut_line

NOTES, _FORMAT = "review.json", 1
_LONGEST_WORDS = 200
_PATIENCE = 12  # Seconds.

log = logging.getLogger("lenet5")


class Desk:
    """Any thread may use it."""

    placer = None

    def __init__(self, work: Path, pile: Sequence[Leaf], layout: Layout, engine: str) -> None:
        self.work, self._engine, self._notes = work, engine, work / NOTES
        self.reader = FormReader(layout, engine)  # Only the thread in `run` reads with it.
        self._left_out = self._stored_left_out()
        self._corrections, self._uploads = Corrections(work), Uploads(work / "uploads")
        self._changed, self.version = threading.Condition(), time.time_ns() // 1000
        self._papers, self._wanted = dict[str, Paper](), ""
        self._lay(list(papers_of(pile, False)))
        for file in self._uploads.files():
            self._lay(list(papers_of(leaves_of(str(file)), True)))
        self._second_reader = lru_cache(1)(self.form_reader)
        self._grey = lru_cache(2)(lambda leaf: leaf.picture().decode(1))
        self._inked = lru_cache(1)(self._read_again)

    @property
    def layout(self) -> Layout:
        return self.reader.layout

    def form_reader(self, layout: Layout) -> FormReader:
        return FormReader(layout, self._engine)

    def picture(self, page: str | None) -> np.ndarray | None:
        with self._changed:
            whole = (paper for paper in self._papers.values() if not paper.leaf.error)
            paper = self._papers.get(page or "") or next(whole, None)
        return self._grey(paper.leaf) if paper else None

    def upright(self, page: str) -> tuple[np.ndarray, tuple[int, ...]]:
        """Return a page to look at, and the shape that its values' boxes refer to."""
        paper = self._paper(page)
        grey = turned(self._grey(paper.leaf), self.layout.rotate)
        if place := paper.page and paper.page.placement:
            return place.warp(grey, zoom=max(1, place.scale)), place.shape
        return grey, grey.shape

    def change(self, layout: Layout, save: Callable[[], None]) -> None:
        reader = self.form_reader(layout)
        save()
        with self._changed:
            self.reader = reader
            self._papers = {p.id: Paper(p.id, p.leaf, p.uploaded) for p in self._papers.values()}
            self._touch()

    def run(self, out: Path | None) -> None:
        """Read for ever. `out` gets the sheet whenever all is read and something has changed."""
        written = None
        while True:
            with self._changed:
                unread = [paper for paper in self._papers.values() if not paper.is_read]
                reader, version = self.reader, self.version
                if not unread and (not out or written == version):
                    self._changed.wait(0.5)
                    continue
            if unread:
                self._read(reader, next((p for p in unread if p.id == self._wanted), unread[0]))
            elif out:
                written = version
                self._write(out)

    def to_dict(self) -> dict[str, Any]:
        with self._changed:
            pages = [
                paper.summary() | {"left_out": paper.id in self._left_out}
                for paper in self._papers.values()
            ]
            uploads = len({p.leaf.source for p in self._papers.values() if p.uploaded})
            counts = {"uploads": uploads, "learnable": self._corrections.learnable}
            return {"version": self.version, "pages": pages, "work": str(self.work), **counts}

    def page(self, page: str) -> dict[str, Any]:
        with self._changed:
            self._wanted = page
            return self._paper(page).to_dict(self.reader) | {"left_out": page in self._left_out}

    def correct(self, page: str, key: str, typed: str | None, was: str | None, box: Any) -> None:
        """None takes a correction back. `was` and `box` are what the person saw of the value."""
        with self._changed:
            self._wanted = page  # After a restart, it may not have been read yet.
            self._changed.wait_for(lambda: self._paper(page).is_read, _PATIENCE)
            paper = self._paper(page)
            seen = {one["key"]: list(one["box"]) for one in paper.to_dict(self.reader)["values"]}
            if seen.get(key) != box:
                raise ConflictError("The set-up has changed meanwhile. Look at the page again.")
            value = next(value for value in paper.values if value.key == key)
            text = typed and self._checked(typed, value)
            if (now := paper.texts.get(key)) not in (was, text):
                said = "taken that back" if now is None else f"made that {now or 'empty'}"
                raise ConflictError(f"Someone else has {said} meanwhile.")
            place = {"at": key, "box": list(value.cell.box), "rotate": self.layout.rotate}
            new = None if text is None else {**place, "typed": text, "guess": value.cell.best}
            ink = self._ink(paper, value, text) if text else None
            self._corrections.replace(page, self._rows(paper).get(key), new, ink)
            self._apply(paper)

    def leave_out(self, page: str, out: bool) -> None:
        with self._changed:
            ids = self._left_out | {self._paper(page).id} if out else self._left_out - {page}
            notes = {"format": _FORMAT, "left_out": sorted(ids)}
            atomic.write_file(self._notes, json.dumps(notes).encode())
            self._left_out = ids
            self._touch()

    def upload(self, name: str, content: IO[bytes], size: int) -> str:
        """Return the id of its first page. A file that is here already is not added again."""
        with self._changed:
            file = self._uploads.add(name, content, size)
            papers = list(papers_of(leaves_of(str(file)), True))
            if papers[0].id in self._papers:
                self._uploads.remove(file)
            else:
                self._lay(papers)
            return papers[0].id

    def delete_uploads(self) -> None:
        """Their corrections stay, to learn from."""
        with self._changed:
            for file in self._uploads.files():
                self._uploads.remove(file)
            self._papers = {key: p for key, p in self._papers.items() if not p.uploaded}
            self._grey.cache_clear()
            self._inked.cache_clear()
            self._touch()

    def sheet(self, suffix: str) -> bytes:
        with self._changed:
            papers = [p for p in self._papers.values() if p.id not in self._left_out]
            sheet = Sheet(suffix, self.reader, len(papers))
        for paper in papers:
            if paper.page:
                sheet.add(paper.named, paper.result)
            else:
                sheet.add_error(paper.named, paper.error or f"{paper.named.name} is not read yet.")
        return sheet.content()

    def _stored_left_out(self) -> set[str]:
        if not self._notes.exists():
            atomic.write_file(self._notes, json.dumps({"format": _FORMAT, "left_out": []}).encode())
        try:
            notes = json.loads(self._notes.read_bytes())
            if notes["format"] > _FORMAT:
                raise Lenet5Error(f"{self.work} is from a newer lenet5. Upgrade lenet5.")
            return set(notes["left_out"])
        except (ValueError, KeyError, TypeError) as error:
            raise Lenet5Error(f"{self._notes} is damaged. Delete it, and start again.") from error

    def _lay(self, papers: list[Paper]) -> None:
        with self._changed:
            for paper in papers:
                while paper.id in self._papers:  # One file under two names.
                    paper.id += "a"
                self._papers[paper.id] = paper
            self._touch()

    def _paper(self, page: str) -> Paper:
        if not (paper := self._papers.get(page)):
            raise Lenet5Error("That page is no longer here.")
        return paper

    def _read(self, reader: FormReader, paper: Paper) -> None:
        page, error = None, None
        try:
            page = reader.read(paper.leaf.picture()).without_pictures()
        except Exception as failure:  # One page must not end the reading of the rest.
            cause = (
                failure if isinstance(failure, Lenet5Error) else Lenet5Error(unexpected(failure))
            )
            error = paper.leaf.about(cause).replace(paper.leaf.source, paper.named.source)
        with self._changed:
            if reader is self.reader:
                paper.page, paper.error = page, error
                self._apply(paper)

    def _write(self, out: Path) -> None:
        try:
            if any(paper.page for paper in self._papers.copy().values()):
                atomic.write_file(out, self.sheet(out.suffix))
        except OSError as error:
            log.warning("Cannot write %s: %s.", out, error.strerror)

    def _rows(self, paper: Paper) -> dict[str, Row]:
        return self._corrections.on(paper.id, self.layout.rotate, paper.values)

    def _apply(self, paper: Paper) -> None:
        paper.correct(self.reader, {key: row["typed"] for key, row in self._rows(paper).items()})
        self._touch()

    def _touch(self) -> None:
        self.version += 1
        self._changed.notify_all()

    def _checked(self, typed: str, value: Value) -> str:
        """A table may also hold words, such as its headings."""
        text = " ".join(typed.split())
        if value.place and any(map(str.isalpha, text)):
            if len(text) > _LONGEST_WORDS or not text.isprintable():
                raise Lenet5Error(f"A cell holds plain text of at most {_LONGEST_WORDS} letters.")
            return text
        return checked_text(text, value.cell.best, self.reader.pipelines[value.region].manifest)

    def _read_again(self, layout: Layout, leaf: Leaf) -> Page:
        """The ink of a whole pile would not fit in memory."""
        return self._second_reader(layout).read(Picture(self._grey(leaf)))

    def _ink(self, paper: Paper, value: Value, text: str) -> np.ndarray | None:
        """Return what the reader saw, if the text is one that it can learn from that."""
        if value.place and any(map(str.isalpha, text)):
            return None
        if value.line:
            ink = cut_line(value.line, turned(self._grey(paper.leaf), self.layout.rotate))
        else:
            again = values_of(self._inked(self.layout, paper.leaf))
            found = next((v.cell.ink for v in again if v.key == value.key and v.cell.text), None)
            if found is None:
                return None
            ink = found
        return ink if value.cell.top or len(comparable([text])) <= room_in(ink.size) else None
