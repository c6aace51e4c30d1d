import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from edge_runtime.decide.doubts import SENTENCES
from lenet5.commands.common import check_writable, configured, decimal_comma_option, layout_options
from lenet5.documents.batch import Outcome
from lenet5.documents.form import VALUE, FormReader
from lenet5.documents.page import Page
from lenet5.documents.reading import PileReading

jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Read in this many processes. A large pile gets one for each core.",
)


@click.command()
@click.argument("pictures", nargs=-1, required=True, metavar="PICTURE_OR_FOLDER_OR_PDF...")
@layout_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv|FILE.xlsx",
    help="Write a sheet: a row for each form or record, or a table as its grid.",
)
@click.option(
    "--debug",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Save each stage: ink, lines, what the network saw.",
)
@decimal_comma_option
@jobs_option
def read(**options: Any) -> None:
    """Read the numbers in pictures, forms and tables. A ? stands for a doubtful digit."""
    reading, counts, as_json = (
        pile_reading(options),
        Counter[str](),
        configured(options)[1]["as_json"],
    )
    hidden = len(reading.pile) < 2 or not sys.stderr.isatty()
    with tqdm(total=len(reading.pile), unit="page", leave=False, disable=hidden) as bar:
        for outcome in reading:
            bar.update((outcome.place.form or 1) == 1)
            counts += _counts(outcome)
            with bar.external_write_mode():
                _print(reading, outcome, as_json)
    if (sheet := reading.sheet) and not counts["page"]:
        click.echo(f"No page was read, so {options['out']} was not written.", err=True)
    elif sheet and (sheet.headings or sheet.other_tables):
        left_out = {"heading": sheet.headings, "table": sheet.other_tables}
        said = " and ".join(_counted(count, kind) for kind, count in left_out.items() if count)
        click.echo(f"Left out {said}{' of another width' * bool(sheet.other_tables)}.", err=True)
    if sheet or not reading.reader.is_free:
        click.echo(_summary(counts), err=True)
    sys.exit(int(bool(counts["error"])))


def pile_reading(options: dict[str, Any]) -> PileReading:
    """`options` are those of the running command."""
    layout, options = configured(options)
    check_writable(options["out"])
    keys = ("out", "decimal_comma", "annotate", "debug", "jobs")
    reader = FormReader(layout, options["engine"])
    return PileReading(reader, options["pictures"], **{key: options[key] for key in keys})


def _print(reading: PileReading, outcome: Outcome, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(outcome.to_dict()))
    if outcome.error:
        click.echo(f"Error: {outcome.error}", err=True)
        return
    place, is_plain = outcome.place, not (as_json or reading.sheet)
    name = f"{place.name}: " * bool(len(reading.pile) > 1 or place.form)
    for text in _texts(reading.reader, outcome.page) if is_plain else ():
        click.echo(name + text)
    if not (as_json or any(cell.text for cell in outcome.page.cells)):
        click.echo(f"No number found in {place.name}.", err=True)
    for note in dict.fromkeys(_notes(reading.reader, outcome.page, is_plain)):
        click.echo(name + note, err=True)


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
    yield from (note for table in page.tables for note in table.notes)
    yield from (f"Failed check: {check}" for check in page.failed_checks)
    named = [(VALUE, line) for line in page.lines] if reader.is_free else []
    named += [(name, line) for name, cell in page.regions.items() for line in cell.lines]
    for table in page.tables:
        lines = (line for row in table.rows for cell in row for line in cell.lines if line.sure)
        named += [(table.region or VALUE, line) for line in lines]
    doubts = Counter(cell.doubt for cell in page.cells if cell.doubt and cell.is_doubt)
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
            "doubt": sum(cell.is_doubt for cell in page.cells),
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
    return ", ".join(_counted(counts[kind], kind) for kind in kinds) + "."


def _counted(count: int, kind: str) -> str:
    return f"{count} {kind}{'s' * (count != 1)}"
