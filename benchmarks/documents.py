"""The figures of docs/forms.md.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.documents DATA [--rapidocr PYTHON] [--pages 500] [--failures]

DATA holds `forms` and `mnist`. PYTHON belongs to a virtual environment with RapidOCR.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pypdfium2

from benchmarks.speed import Peer
from demo import forms
from edge_runtime.vision.pictures import Picture
from lenet5.alignment import Reference
from lenet5.config import read_config
from lenet5.documents.form import FormReader, OtherPageError
from lenet5.documents.labels import Labelled, labelled_pages
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference
from lenet5.documents.scoring import results_of, summary_of
from lenet5.region import Layout
from lenet5_common import data

Pages = list[tuple[Labelled, np.ndarray]]
Trial = tuple[str, Layout, Pages]


def real(folder: Path, scratch: Path) -> Iterator[Trial]:
    layout, pages = (
        read_config(folder / "forms/tally.toml")[0],
        _loaded(folder / "forms/tally.jsonl"),
    )
    yield "Tally forms, scanned", layout, pages
    yield "The same, without checks", replace(layout, checks=()), pages
    yield "The same, photographed", layout, _through(forms.photographed, pages * 2)
    # The config's regions are in the blank's pixels, so the filled copy is brought to those.
    placement = Reference(Picture(str(layout.reference)).decode(1)).find(pages[2][1])
    assert placement
    cv2.imwrite(str(scratch / "tally.png"), placement.warp(pages[2][1]))
    yield (
        "The same, with one of them as reference",
        replace(layout, reference=scratch / "tally.png"),
        pages,
    )


def composed(folder: Path, scratch: Path, count: int = 24) -> Iterator[Trial]:
    glyphs, random = data.load(folder / "mnist", "test"), np.random.default_rng(0)
    assert isinstance(glyphs, data.Glyphs)
    digits = {label: glyphs.images[glyphs.labels == label] for label in "0123456789"}
    pages: Pages = []
    for number in range(count):
        texts = forms.counted(random)
        page = forms.filled(texts, random, digits, ("", "X", "-")[number % 3], number % 4 == 3)
        pages.append((Labelled(PageReference(f"form {number}"), "", dict(texts), {}), page))
    (scratch / "form.toml").write_text(forms.config())
    cv2.imwrite(str(scratch / "blank.png"), forms.blank())
    cv2.imwrite(str(scratch / "filled.png"), pages[1][1])
    layout, scans = read_config(scratch / "form.toml")[0], _through(forms.scanned, pages)
    yield "Synthetic stock counts, scanned", layout, scans
    yield "The same, photographed", layout, _through(forms.photographed, pages)
    yield (
        "The same, with one of them as reference",
        replace(layout, reference=scratch / "filled.png"),
        scans,
    )


def score(trial: Trial, failures: bool, peer: Peer | None) -> None:
    """The peer is timed on every fourth page, right after ours."""
    title, layout, pages = trial
    reader, results, ours, ratios = FormReader(layout), [], [], []
    for number, (labelled, grey) in enumerate(pages):
        start = time.process_time()
        try:
            page = reader.read(Picture(grey))
        except OtherPageError:
            page = Page()
        ours.append(time.process_time() - start)
        results += results_of(labelled, page)
        if peer and number % 4 == 1:
            ratios.append((peer.time(labelled.leaf.source), ours[-1]))
    summary = summary_of(results, len(pages))
    shares = " | ".join(f"{summary[key]:.1f}" for key in ("exact", "sure_right", "sure_wrong"))
    faster = f"{np.divide(*np.sum(ratios, 0)):.0f}" if ratios else ""
    false = f"{summary['false_readings']} of {summary['empty_cells']}"
    print(
        f"| {title} | {summary['cells']} | {shares} | {false} | {np.mean(ours):.2f} | {faster} |",
        flush=True,
    )
    for failure in summary["failures"] if failures else ():
        print("   ", *(failure[key] or '""' for key in ("source", "label", "best", "text")))


def memory(folder: Path, scratch: Path, count: int, jobs: int | None) -> None:
    """Give the peak of the largest process. To save time, the long PDF has one field read."""
    scans, config = sorted((folder / "forms/tally").iterdir()), folder / "forms/tally.toml"
    first = read_config(config)[0].regions[0]
    field = f"--roi={','.join(map(str, first.roi or ()))}", f"--boxes={first.boxes}"
    for pages, title, options in (
        (count // 10, "the whole form", (f"--config={config}",)),
        (count // 10, "one field", field),
        (count, "one field", field),
    ):
        _bind([scans[number % len(scans)] for number in range(pages)], pdf := scratch / "pile.pdf")
        read = ["-m", "lenet5", "read", str(pdf), *options, f"--out={scratch / 'pile.xlsx'}"]
        # A process begins with the peak of the one that started it, so a small one does that.
        command = [sys.executable, "-c", _PEAK, *read, *([f"--jobs={jobs}"] if jobs else [])]
        peak = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        print(f"A PDF of {pages} pages, {title}: {int(peak) * 1024 / 1e6:.0f} MB", flush=True)


def _bind(scans: Sequence[Path], path: Path) -> None:
    document = pypdfium2.PdfDocument.new()
    for scan in scans:
        image, page = pypdfium2.PdfImage.new(document), document.new_page(595, 842)
        image.load_jpeg(scan, inline=True)
        image.set_matrix(pypdfium2.PdfMatrix().scale(595, 842))
        page.insert_obj(image)
        page.gen_content()
    document.save(path)
    document.close()


_PEAK = """import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def _loaded(path: Path) -> Pages:
    return [(page, page.leaf.picture().decode(1)) for page in labelled_pages(path) or []]


def _through(
    device: Callable[[np.ndarray, np.random.Generator], np.ndarray], pages: Pages
) -> Pages:
    random = np.random.default_rng(0)
    return [(labelled, device(grey, random)) for labelled, grey in pages]


def main(arguments: Sequence[str]) -> None:
    sets = {own.__name__: own for own in (real, composed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rapidocr", metavar="PYTHON")
    parser.add_argument("--pages", type=int, help="Measure the memory for a PDF of this many.")
    parser.add_argument("--jobs", type=int, help="The processes that read that PDF.")
    parser.add_argument("--sets", nargs="*", choices=sets, default=list(sets))
    parser.add_argument("--failures", action="store_true")
    options = parser.parse_args(arguments)
    cv2.setNumThreads(1)
    peer = Peer(options.rapidocr, "rapidocr") if options.rapidocr else None
    print(
        "| Pages | Cells | Exact | Sure and right | Sure and wrong | False readings | CPU s | Times faster |"
    )
    with TemporaryDirectory() as scratch:
        for name in options.sets:
            for number, trial in enumerate(sets[name](options.data, Path(scratch))):
                score(trial, options.failures, peer if (name, number) == ("real", 0) else None)
        if options.pages:
            memory(options.data, Path(scratch), options.pages, options.jobs)


if __name__ == "__main__":
    main(sys.argv[1:])
