"""Scanners' files, at the resolution that they were made in."""

import io
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import lenet5, process, rows, save
from PIL import Image

from demo.pages import page
from edge_runtime.vision.pictures import Picture
from lenet5.documents import pdf

pdfium = pytest.importorskip("pypdfium2")


def pdf_of(path, size, *layers):
    """Each layer is a picture, and the share of the page's height that it covers."""
    document = pdfium.PdfDocument.new()
    sheet = document.new_page(*size)
    for grey, share in layers:
        image = pdfium.PdfImage.new(document)
        image.load_jpeg(io.BytesIO(cv2.imencode(".jpg", grey)[1].tobytes()), inline=True)
        image.set_matrix(pdfium.PdfMatrix().scale(size[0], share * size[1]))
        sheet.insert_obj(image)
    sheet.gen_content()
    document.save(path)
    return path


def test_a_layered_page_is_as_fine_as_its_writing(tmp_path):
    layers = (np.full((877, 620), 230, np.uint8), 1), (page("62", shape=(350, 2480)), 0.1)
    assert pdf.rendered(pdf_of(tmp_path / "a.pdf", (595, 842), *layers), 0).shape[1] >= 2400


def test_a_fax_gets_square_pixels(tmp_path):
    squeezed = cv2.resize(
        page("3748", shape=(1020, 1020)), (1020, 490), interpolation=cv2.INTER_AREA
    )
    Image.fromarray(squeezed).point(lambda v: 255 * (v > 150)).convert("1").save(
        tmp_path / "a.tif", dpi=(204, 98), compression="group4"
    )
    assert Picture(tmp_path / "a.tif").decode(1).shape == (1020, 1020)
    assert lenet5("read", tmp_path / "a.tif").stdout == "3748\n"
    assert pdf.rendered(pdf_of(tmp_path / "a.pdf", (360, 360), (squeezed, 1)), 0).shape[1] >= 1020


def test_an_a3_page_at_600_dpi_is_read(tmp_path):
    scan = cv2.resize(page("3748", shape=(992, 702)), (7016, 9921))
    files = save(tmp_path / "a.jpg", scan), pdf_of(tmp_path / "a.pdf", (842, 1191), (scan, 1))
    assert [line[-4:] for line in lenet5("read", *files, "--jobs", 1).stdout.split("\n")] == [
        "3748"
    ] * 2 + [""]


def test_threads_take_turns_at_pdfium(tmp_path, monkeypatch):
    """Two at once end the process, but only now and then."""
    file, inside, most = pdf_of(tmp_path / "a.pdf", (320, 240), (page("62"), 1)), [], []
    render = pdfium.PdfPage.render

    def counted(*arguments, **options):
        inside.append(1)
        bitmap = render(*arguments, **options)
        most.append(len(inside))
        inside.pop()
        return bitmap

    monkeypatch.setattr(pdfium.PdfPage, "render", counted)
    threads = [threading.Thread(target=pdf.rendered, args=(file, 0)) for _ in range(12)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert most == [1] * 12


@pytest.mark.parametrize("follow", [False, True])
def test_watch_takes_every_page_of_a_folder(tmp_path, watch, follow):
    (folder := tmp_path / "pile").mkdir()
    pictures = [Image.fromarray(page(text)) for text in ("62", "905", "73", "30", "86")]
    pictures[0].save(folder / "1.pdf", save_all=True, append_images=pictures[1:2])
    pictures[2].save(folder / "2.tif", save_all=True, append_images=pictures[3:4])
    pictures[4].save(folder / ("3.avif" if ".avif" in Image.registered_extensions() else "3.png"))
    running = watch(folder, *["--follow"] * follow)
    running.reads("86")
    assert running.texts == ["62", "905", "73", "30", "86"] and "2.tif, page 2" in running.said


def test_a_locked_sheet_does_not_cost_the_work(tmp_path, monkeypatch):
    replace, out = Path.replace, tmp_path / "out.csv"

    def locked(self, target):
        if Path(target).name == out.name:
            raise PermissionError(13, "Permission denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", locked)
    result = lenet5("read", save(tmp_path / "a.png", page("62")), "--out", out, status=1)
    assert "out (2).csv" in result.stderr and ",62," in (tmp_path / "out (2).csv").read_text()


def test_a_region_does_not_repeat_a_heading(tmp_path):
    (config := tmp_path / "a.toml").write_text("[regions.error]\n[regions.Source]\n")
    picture, out = save(tmp_path / "a.png", page("62")), tmp_path / "out.csv"
    lenet5("read", picture, "--config", config, "--out", out)
    assert out.read_text("utf-8-sig").startswith("source,page,regions.error,regions.Source,error\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["read", "URL", "--json"],
        ["read", "a.png", "--reference", "URL"],
        ["evaluate", "URL"],
        ["verify", "URL"],
    ],
)
def test_a_url_in_place_of_a_file_keeps_its_password(arguments):
    url = "http://user:SECRET@127.0.0.1:9/a.jpg?key=SECRET"
    status = 2 if "--reference" in arguments else 1
    result = process(*(url if one == "URL" else one for one in arguments), status=status)
    assert "SECRET" not in result.stdout + result.stderr and "127.0.0.1" in result.stderr


def test_evaluate_reads_each_rows_own_roi(tmp_path):
    save(tmp_path / "a.png", page("62", "905"))
    (tmp_path / "a.jsonl").write_text(
        '{"file": "a.png", "lines": ["62"], "roi": [60, 60, 200, 58]}\n'
        '{"file": "a.png", "lines": ["905"], "roi": [60, 122, 200, 58]}\n'
    )
    assert rows(lenet5("evaluate", tmp_path / "a.jsonl", "--json").stdout)[0]["exact"] == 100
