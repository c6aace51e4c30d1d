"""Labelled forms and tables as a folder of cells, which is what fine-tuning takes."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from lenet5.documents.form import FormReader, OtherPageError
from lenet5.documents.labels import Labelled, labelled_pages
from lenet5.documents.scoring import layout_for, pairs_of
from lenet5.region import Layout
from lenet5_common import atomic
from lenet5_common.data.tables import COLLECTED
from lenet5_common.scoring import comparable

_MARKER = "cut-from.txt"  # Tells a folder that was made here from one of the user's.
# The share of a table's numbers that must read as labelled, or its grid is another.
_IN_PLACE = 0.4

log = logging.getLogger("lenet5")


def cut_out(paths: Sequence[str], layout: Layout, run: Path) -> tuple[str, ...]:
    """Return `paths` with the labelled pages among them replaced by a folder beside the run."""
    loaded = {path: labelled_pages(Path(path)) for path in paths}
    if not (documents := {path: pages for path, pages in loaded.items() if pages}):
        return tuple(paths)
    folder = run.resolve().with_name(f"{run.resolve().name}-cells")
    atomic.check_replaceable(folder, _MARKER, overwrite=True)
    with atomic.new_folder(folder) as draft, (draft / COLLECTED).open("w") as labels:
        (draft / _MARKER).write_text("\n".join(map(ascii, documents)) + "\n")
        cells = (
            cell
            for pages in documents.values()
            for cell in _cells(FormReader(layout_for(pages, replace(layout, checks=()))), pages)
        )
        number = 0
        for number, (where, grey, lines) in enumerate(cells, 1):
            (draft / f"{number}.png").write_bytes(cv2.imencode(".png", grey)[1].tobytes())
            labels.write(
                json.dumps({"file": f"{number}.png", "lines": lines, "from": where}) + "\n"
            )
        if not number:
            raise Lenet5Error(
                f"No labelled number was found on the pages of {', '.join(documents)}."
            )
    log.info("Cut out %d labelled cells, to %s.", number, folder)
    return (*(path for path in paths if path not in documents), str(folder))


def _cells(
    reader: FormReader, pages: Sequence[Labelled]
) -> Iterator[tuple[str, np.ndarray, list[str]]]:
    for labelled in pages:
        try:
            picture = labelled.leaf.picture()
            if labelled.lines is not None:
                whole = picture.grey(labelled.leaf.roi or picture.box, 1)
                yield labelled.leaf.name, whole, list(labelled.lines)
                continue
            page = reader.read(picture)
        except OtherPageError as error:
            log.warning("Left out %s", labelled.leaf.about(error))
            continue
        except Lenet5Error as error:
            raise Lenet5Error(f"{labelled.where}: {error}") from error
        pairs = [
            (p, label, cell)
            for p, label, cell in pairs_of(labelled, page)
            if label and label.strip()
        ]
        same = sum(
            bool(cell and comparable([cell.best]) == comparable([label]))
            for _, label, cell in pairs
        )
        if labelled.tables and same < _IN_PLACE * len(pairs):
            log.warning("Left out %s, whose grid does not match its labels.", labelled.leaf.name)
            continue
        for place, label, cell in pairs:
            if cell and cell.text and cell.ink is not None:
                yield f"{labelled.leaf.name}: {place}", cell.ink, [label]
