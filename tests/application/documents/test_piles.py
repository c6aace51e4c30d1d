import csv
import io

import numpy as np
import pytest
from helpers import lenet5, process, rows, save
from PIL import Image

from demo.pages import page
from edge_runtime.vision.box import Box
from lenet5.documents import pile
from lenet5.documents.batch import Outcome
from lenet5.documents.cell import Cell, Table
from lenet5.documents.form import FormReader
from lenet5.documents.page import Page
from lenet5.documents.pile import PageReference
from lenet5.documents.scoring import table_pairs
from lenet5.documents.sheet import Sheet
from lenet5.region import Layout, Region

BOX = Box(0, 0, 1, 1)


def book(path, *texts, **options):
    first, *others = (Image.fromarray(page(text, height=80, shape=(500, 700))) for text in texts)
    first.save(path, save_all=True, append_images=others, **options)
    return path


def told(output):
    return [
        (row.get("page"), row["lines"][0]["text"] if "lines" in row else None)
        for row in rows(output)
    ]


def test_a_folder_keeps_its_order_in_several_processes(tmp_path):
    save(tmp_path / "2.png", page("20"))
    book(tmp_path / "10.TIF", "31", "32")
    (tmp_path / "11").mkdir()
    book(tmp_path / "11/a.pdf", "41", "42")
    for name in ("notes.txt", "._2.png", "3.png"):
        (tmp_path / name).write_text("no picture")
    output = process("read", tmp_path, "--json", "--jobs", 2, status=1).stdout
    assert told(output) == [(None, "20"), (None, None), (1, "31"), (2, "32"), (1, "41"), (2, "42")]


def test_a_tiffs_preview_is_no_page_and_a_cut_one_keeps_its_first_pages(tmp_path):
    assert len(pile.leaves_of(str(book(tmp_path / "a.tif", "1", "2", tiffinfo={254: 1})))) == 1
    content = book(path := tmp_path / "b.tif", "50", "60", "70").read_bytes()
    path.write_bytes(content[: len(content) // 2])
    assert told(lenet5("read", path, "--json", status=1).stdout)[:2] == [(1, "50"), (2, None)]


def test_avif(tmp_path):
    if ".avif" not in Image.registered_extensions():
        pytest.skip("this Pillow has no AVIF")
    Image.fromarray(page("504")).save(tmp_path / "a.avif")
    assert lenet5("read", tmp_path / "a.avif").stdout == "504\n"


def test_bad_pdfs_are_named_and_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(pile, "MOST_PAGES", 2)
    content = (good := book(tmp_path / "good.pdf", "504")).read_bytes()
    (tmp_path / "cut.pdf").write_bytes(content[:300])
    keys = b"/O<%s>/U<%s>" % (b"12" * 32, b"34" * 32)
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4%s>>/ID[<00><00>]/Root" % keys
    (tmp_path / "locked.pdf").write_bytes(content.replace(b"/Root", lock))
    book(tmp_path / "long.pdf", "1", "2", "3")
    book(tmp_path / "wide.pdf", "1", resolution=1)
    result = lenet5("read", tmp_path, status=1)
    assert result.stdout == f"{good}, page 1: 504\n"
    causes = [
        "cut.pdf is a damaged",
        "locked.pdf is encrypted",
        "limit of 2 pages",
        "700 by 500 inches",
    ]
    assert all(
        cause in line for cause, line in zip(causes, result.stderr.splitlines(), strict=True)
    )


def test_a_second_roi_is_read_too(tmp_path):
    picture = save(tmp_path / "a.png", np.vstack([page("504"), page("36"), page()]))
    rois = [option for y in (0, 240, 480) for option in ("--roi", f"0,{y},320,240")]
    assert lenet5("read", picture, *rois).stdout == "roi1: 504\nroi2: 36\nroi3:\n"


def test_an_earlier_sheet_outlives_a_run_that_reads_nothing(tmp_path):
    (out := tmp_path / "a.csv").write_text("earlier")
    result = lenet5("read", save(tmp_path / "a.png", page()), "--table", "--out", out, status=1)
    assert ("a.png: The page is blank." in result.stderr, out.read_text()) == (True, "earlier")
    for bad in ("a.ods", "gone/a.csv"):
        lenet5("read", tmp_path / "a.png", "--out", tmp_path / bad, status=2)


def test_a_blank_page_is_named_on_its_way_into_a_sheet(tmp_path):
    result = lenet5("read", blank := save(tmp_path / "a.png", page()), "--out", tmp_path / "a.csv")
    assert result.stderr == f"No number found in {blank}.\n1 page, 0 values, 0 doubts.\n"


def sheet_of(suffix, decimal_comma=False):
    cells = {
        "zeros": Cell("007", "007", 1, BOX, 7),
        "minus": Cell("-2.50", "-2.50", 1, BOX, -2.5),
        "implied": Cell("1379502", "1379502", 1, BOX, 13795.02),
        "long": Cell("1234567890123456", "1234567890123456", 1, BOX, 1234567890123456),
        "sum": Cell("-1-2", "-1-2", 1, BOX),
        "doubt": Cell("1?", "17", 0.5, BOX),
        "empty": Cell.empty(BOX),
    }
    layout = Layout(regions=tuple(Region(name, BOX) for name in cells), checks=("zeros == 8",))
    sheet = Sheet(suffix, FormReader(layout), decimal_comma)
    page = Page(regions=cells, failed_checks=["zeros == 8"])
    sheet.add(Outcome(PageReference("=1+1\x01é.pdf", 3), page))
    sheet.add(Outcome(PageReference("b.png"), error="Blank."))
    return sheet.content()


def test_csv():
    _, first, second = csv.reader(io.StringIO(sheet_of(".csv").decode("utf-8-sig")))
    values = ["007", "-2.50", "13795.02", "1234567890123456", "'-1-2", "1?", ""]
    assert first == ["'=1+1\ufffdé.pdf", "3", *values, "zeros == 8", ""]
    assert second == ["b.png", *[""] * 9, "Blank."]


def test_csv_with_decimal_commas():
    text = sheet_of(".csv", decimal_comma=True).decode("utf-8-sig")
    assert "é.pdf;3;007;-2,50;13795,02;" in text


def test_xlsx():
    import openpyxl

    row = openpyxl.load_workbook(io.BytesIO(sheet_of(".XLSX"))).active[2]
    values = [7, -2.5, 13795.02, "1234567890123456", "-1-2", "1? (17)", None]
    assert [cell.value for cell in row[:9]] == ["=1+1\ufffdé.pdf", 3, *values]
    assert (row[0].data_type, row[2].number_format, row[3].number_format) == ("s", "000", "0.00")
    assert [at for at, cell in enumerate(row) if cell.fill.fill_type] == [2, 7, 9]


def test_a_lone_table_is_its_grid_and_others_get_titles():
    table = Table(BOX, [[Cell.empty(BOX), Cell("5", "5", 1, BOX, 5)], [Cell.unread(BOX)] * 2])
    reader = FormReader(Layout(regions=(Region(table=True),)))
    grid = ",5\r\n?,?\r\n"
    for count, expected in ((1, grid), (2, f"a: table 1\r\n{grid}\r\na: table 2\r\n{grid}")):
        sheet = Sheet(".csv", reader)
        sheet.add(Outcome(PageReference("a"), Page(tables=[table] * count)))
        assert sheet.content().decode("utf-8-sig") == expected


def test_a_cell_is_scored_only_in_its_place():
    five = Cell("5", "5", 1, BOX, 5)
    pairs = table_pairs([["5"], ["6"]], Table(BOX, [[Cell.empty(BOX), five]]))
    assert [(label, cell and cell.text) for _, label, cell in pairs] == [
        ("5", ""),
        (None, "5"),
        ("6", None),
    ]
