"""Reading a whole pile, for `lenet5 read` and `lenet5.read` alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from lenet5.documents.batch import Outcome, PageJob
from lenet5.documents.form import FormReader
from lenet5.documents.pile import PageReference, pile_of
from lenet5.documents.sheet import Sheet
from lenet5.documents.workers import in_order


class Album:
    """Saves pictures in a folder. Two sources with one name get two files."""

    def __init__(self, folder: str) -> None:
        self._folder, self._used = Path(folder), Counter[str]()
        self._folder.mkdir(parents=True, exist_ok=True)

    def save(self, leaf: PageReference, kind: str, png: bytes) -> None:
        name = Path(leaf.source).stem[:100] + f".{leaf.page}" * bool(leaf.page) + f".{kind}"
        self._used[name.lower()] += 1
        name += f".{self._used[name.lower()]}" * (self._used[name.lower()] > 1)
        (self._folder / f"{name}.png").write_bytes(png)


class PileReading:
    """Iterating reads the pages in order and saves their pictures. At its end the sheet is written."""

    def __init__(
        self,
        reader: FormReader,
        sources: Sequence[str],
        out: Path | None = None,
        decimal_comma: bool = False,
        annotate: str | None = None,
        debug: str | None = None,
        jobs: int | None = None,
    ) -> None:
        self.reader, self._out, self._jobs = reader, out, jobs
        self.pile = pile_of(sources, list(filter(None, (annotate, debug))))
        self.sheet = Sheet(out.suffix, reader, decimal_comma) if out else None
        self._annotations, self._stages = (Album(f) if f else None for f in (annotate, debug))

    def __iter__(self) -> Iterator[Outcome]:
        job, has_read = PageJob(self.reader, bool(self._annotations), bool(self._stages)), False
        for outcome in chain.from_iterable(in_order(job, self.pile, self._jobs)):
            has_read |= not outcome.error
            if self.sheet:
                self.sheet.add(outcome)
            if self._annotations and not outcome.error:
                self._annotations.save(outcome.place, "annotated", outcome.annotated)
            for kind, png in outcome.stages.items():
                assert self._stages
                self._stages.save(outcome.place, kind, png)
            yield outcome
        if self.sheet and self._out and has_read:
            self.sheet.save(self._out)
