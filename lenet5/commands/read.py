import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from edge_runtime.decide.doubts import SENTENCES
from lenet5.commands.common import check_writable, configured, layout_options
from lenet5.documents.batch import Outcome, PageJob
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference, pile_of
from lenet5.documents.sheet import Sheet
from lenet5.documents.workers import in_order

jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Read in this many processes. A large pile gets one for each core.",
)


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


def outcomes(job: PageJob, pile: list[PageReference], jobs: int | None) -> Iterator[Outcome]:
    """Show a progress bar on a terminal, and clear it while the caller prints."""
    hidden = len(pile) < 2 or not sys.stderr.isatty()
    with tqdm(total=len(pile), unit="page", leave=False, disable=hidden) as bar:
        for outcome in in_order(job, pile, jobs):
            bar.update()
            with bar.external_write_mode():
                yield outcome


@click.command()
@click.argument("pictures", nargs=-1, required=True, metavar="PICTURE_OR_FOLDER_OR_PDF...")
@layout_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv|FILE.xlsx",
    help="Write a sheet: a row for each form, or a table as its grid.",
)
@click.option(
    "--debug",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Save each stage: ink, lines, what the network saw.",
)
@jobs_option
def read(pictures: tuple[str, ...], out: Path | None, jobs: int | None, **options: Any) -> None:
    """Read the numbers in pictures, forms and tables. A ? stands for a doubtful digit."""
    layout, options = configured(options)
    reader, folders = FormReader(layout, options["engine"]), (options["annotate"], options["debug"])
    check_writable(out)
    pile = pile_of(pictures, list(filter(None, folders)))
    sheet = Sheet(out.suffix, reader, len(pile)) if out else None
    annotations, stages = (Album(folder) if folder else None for folder in folders)
    job, counts = PageJob(reader, bool(annotations), bool(stages)), Counter[str]()
    for outcome, leaf in zip(outcomes(job, pile, jobs), pile, strict=True):
        counts += _counts(outcome)
        if options["as_json"]:
            told = {"error": outcome.error} if outcome.error else outcome.page.to_dict()
            click.echo(json.dumps(leaf.to_dict() | told))
        if outcome.error:
            click.echo(f"Error: {outcome.error}", err=True)
            if sheet:
                sheet.add_error(leaf, outcome.error)
            continue
        name = f"{leaf.name}: " * (len(pile) > 1)
        if not (options["as_json"] or sheet):
            for text in _texts(reader, outcome.page):
                click.echo(name + text)
        if not (options["as_json"] or any(cell.text for cell in outcome.page.cells)):
            click.echo(f"No number found in {leaf.name}.", err=True)
        for note in dict.fromkeys(_notes(reader, outcome.page, not (options["as_json"] or sheet))):
            click.echo(name + note, err=True)
        if sheet:
            sheet.add(leaf, outcome.page)
        if annotations:
            annotations.save(leaf, "annotated", outcome.annotated)
        if stages:
            for kind, png in outcome.stages.items():
                stages.save(leaf, kind, png)
    if sheet and out and counts["page"]:
        sheet.save(out)
    elif out:
        click.echo(f"No page was read, so {out} was not written.", err=True)
    if out or not reader.is_free:
        click.echo(_summary(counts), err=True)
    sys.exit(int(bool(counts["error"])))


def _texts(reader: FormReader, page: Page) -> Iterator[str]:
    if reader.is_free:
        yield from (line.text for line in page.lines)
    for name, cell in page.regions.items():
        yield f"{name}: {cell.text}".rstrip()
    for number, table in enumerate(page.tables, 1):
        if table.region or len(page.tables) > 1:
            yield f"{table.region or f'table {number}'}:"
        yield from ("\t".join(cell.text for cell in row) for row in table.rows)


def _notes(reader: FormReader, page: Page, explains: bool) -> Iterator[str]:
    yield from page.missing + page.advice
    yield from (f"Failed check: {check}" for check in page.failed_checks)
    named = [(VALUE, line) for line in page.lines] if reader.is_free else []
    named += [(name, line) for name, cell in page.regions.items() for line in cell.lines]
    for table in page.tables:
        lines = (line for row in table.rows for cell in row for line in cell.lines if line.sure)
        named += [(table.region or VALUE, line) for line in lines]
    doubts = Counter(cell.doubt for cell in page.cells if cell.doubt)
    for doubt, count in doubts.items() if explains else ():
        yield f"Unsure{f' ({count} values)' * (count > 1)}: {SENTENCES[doubt]}"
    found = [one for name, line in named if (one := reader.pipelines[name].numbers.advice(line))]
    yield from found[:1] if page.tables else found  # A column would repeat it for each cell.


def _counts(outcome: Outcome) -> Counter[str]:
    page = outcome.page
    return Counter(
        {
            "page": not outcome.error,
            "value": sum(cell.sure and bool(cell.text) for cell in page.cells),
            "doubt": sum(not cell.sure for cell in page.cells),
            "failed check": len(page.failed_checks),
            "error": bool(outcome.error) + len(page.missing),
        }
    )


def _summary(counts: Counter[str]) -> str:
    kinds = [
        "page",
        "value",
        "doubt",
        *(kind for kind in ("failed check", "error") if counts[kind]),
    ]
    return ", ".join(f"{counts[kind]} {kind}{'s' * (counts[kind] != 1)}" for kind in kinds) + "."
