import json
import sys
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from edge_runtime.errors import UsageError
from lenet5 import drawing, lost_zeros
from lenet5.commands.common import configured, layout_options, print_table
from lenet5.commands.read import jobs_option
from lenet5.documents import scoring
from lenet5.documents.batch import PageJob, png
from lenet5.documents.form import FormReader
from lenet5.documents.labels import Labelled, labelled_pages
from lenet5.documents.pile import PageReference, whole_file
from lenet5.documents.reading import Album
from lenet5.documents.workers import in_order
from lenet5_common import data
from lenet5_common.class_scoring import class_figures, read_classes, shows_classes
from lenet5_common.scoring import Result, comparable, read_all, summarise

_SHARES = {
    "exact": "Exact",
    "sure_right": "Sure and right",
    "sure_wrong": "Sure and wrong",
    "character_error": "Character error",
}


@click.command()
@click.argument("path")
@layout_options
@click.option(
    "--ignore", default="", metavar="CHARS", help="Leave these out of labels and readings."
)
@jobs_option
def evaluate(path: str, ignore: str, jobs: int | None, **options: Any) -> None:
    """Score the reader on labelled pictures, forms or tables, and list its failures."""
    layout, options = configured(options)
    pages = labelled_pages(Path(path))
    reader = FormReader(scoring.layout_for(pages or [], layout), options["engine"])
    album = Album(options["annotate"]) if options["annotate"] else None
    if pages:
        results = _read_pages(reader, pages, ignore, album, jobs)
        by_cell = any(page.lines is None for page in pages)
        summary = scoring.summary_of(results, len(pages)) if by_cell else summarise(results)
    else:
        results, summary = _score_samples(reader, path, ignore, album, jobs)
    if options["as_json"]:
        click.echo(json.dumps(summary))
    else:
        _print(summary)
    manifests = [pipeline.manifest for pipeline in reader.pipelines.values()]
    labels = tuple(dict.fromkeys(label for manifest in manifests for label in manifest.labels))
    if not all(manifest.kind.spells for manifest in manifests):
        _warn_of_foreign_classes(results, labels)
    else:
        _warn_of_foreign_labels(results, labels)
    errors = dict.fromkeys(result.error for result in results if result.error)
    for error in errors:
        click.echo(f"Error: {error}", err=True)
    sys.exit(int(bool(errors)))


def _read_pages(
    reader: FormReader, pages: list[Labelled], ignore: str, album: Album | None, jobs: int | None
) -> list[Result]:
    results, pile = [], [page.leaf for page in pages]
    outcomes = in_order(PageJob(reader, bool(album)), pile, jobs)
    shown = tqdm(outcomes, total=len(pile), unit="page", leave=False, disable=None)
    for (outcome, *_), page in zip(shown, pages, strict=True):
        error = outcome.error and f"{page.where}: {outcome.error}"
        results += scoring.results_of(page, outcome.page, ignore, error)
        if album and not error:
            album.save(page.leaf, "annotated", outcome.annotated)
    return results


def _score_samples(
    reader: FormReader, path: str, ignore: str, album: Album | None, jobs: int | None
) -> tuple[list[Result], dict[str, Any]]:
    """Score data with one label for each picture."""
    pipeline, roi = next(iter(reader.pipelines.values())), reader.layout.regions[0].roi
    whole = not pipeline.manifest.kind.spells
    samples = data.load(path, "test", whole)
    by_class = shows_classes(pipeline, samples, roi)
    if not (by_class or isinstance(samples, data.Glyphs)):
        pages = [Labelled(whole_file(r.file, r.roi), r.where, {}, {}, r.lines) for r in samples]
        results = _read_pages(reader, pages, ignore, album, jobs)
        _warn_of_lost_zeros(samples, results)
        return results, summarise(results)
    if not reader.is_free or reader.layout.rotate or reader.layout.reference:
        raise UsageError("Arrays and classes are scored as they are, in at most one --roi.")
    count = len(samples.labels if isinstance(samples, data.Glyphs) else samples)
    read = (read_classes if by_class else read_all)(pipeline, samples, ignore, roi)
    results = list(tqdm(read, total=count, leave=False, disable=None))
    for index, result in enumerate(results):
        if album and not result.error:
            source = (
                samples.images[index] if isinstance(samples, data.Glyphs) else Path(result.source)
            )
            album.save(
                PageReference(result.source),
                "annotated",
                png(drawing.annotated(source, result.lines)),
            )
    summary = summarise(results) | ({"classes": class_figures(results)} if by_class else {})
    return results, summary | ({"character_error": None} if whole else {})


def _warn_of_foreign_classes(results: list[Result], labels: tuple[str, ...]) -> None:
    if foreign := sorted({result.label for result in results} - {"", *labels}):
        click.echo(
            f"Warning: the model has no class {', '.join(map(repr, foreign[:5]))}, so their "
            "pictures count as wrong. Pictures of no class belong in a folder named no-class.",
            err=True,
        )


def _warn_of_foreign_labels(results: list[Result], labels: tuple[str, ...]) -> None:
    if foreign := [result for result in results if set(result.label) - set(labels)]:
        click.echo(
            f"Warning: the model reads only '{''.join(labels)}', so {len(foreign)} of the labels "
            f"cannot be met, such as '{foreign[0].label}' of {foreign[0].source}. "
            "Correct them, or use --ignore.",
            err=True,
        )


def _warn_of_lost_zeros(rows: list[data.Row], results: list[Result]) -> None:
    pairs = [  # Not the results' own, from which --ignore may have taken the point.
        (comparable(row.lines), comparable(line.best for line in result.lines))
        for row, result in zip(rows, results, strict=True)
    ]
    if words := lost_zeros.complaint(pairs, [row.where for row in rows]):
        click.echo(f"Warning: {words}", err=True)


def _print(summary: dict[str, Any]) -> None:
    if failures := summary["failures"]:
        rows = [[f["source"], f["label"], f["best"], f["text"]] for f in failures]
        print_table([["Failed", "Label", "Best", "Text"], *rows])
        click.echo()
    if classes := summary.get("classes"):
        rows = [
            [
                *(label, own["pictures"], *(f"{own[key]}%" for key in list(_SHARES)[:3])),
                ", ".join(f"{other} ({n})" for other, n in list(own["taken_for"].items())[:3]),
            ]
            for label, own in classes.items()
        ]
        print_table([["Class", "Pictures", *list(_SHARES.values())[:3], "Taken for"], *rows])
        click.echo()
    kind = "cells" if "cells" in summary else "pictures"
    rows = [["Pages", summary["pictures"]]] if kind == "cells" else []
    rows += [["Pictures" if classes else f"{kind.capitalize()} with digits", summary[kind]]]
    rows += [
        [title, f"{summary[key]}%"] for key, title in _SHARES.items() if summary[key] is not None
    ]
    if empty := summary[f"empty_{kind}"]:
        rows.append(["False readings", f"{summary['false_readings']} on {empty} empty {kind}"])
    print_table(rows)
