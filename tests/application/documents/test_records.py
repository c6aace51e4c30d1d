"""Tables as records, and pages on which a row or a value could go missing."""

import csv
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import openpyxl
import pytest
from helpers import lenet5, rows, save
from table_helpers import HEADING, NUMBERS, marks_page

from demo import forms
from edge_runtime.vision.pictures import Picture
from lenet5.documents.form import FormReader
from lenet5.region import Layout, Region

CONFIG = """table = true
checks = ["total == quiz + exam"]
columns.name = { at = 1, words = true }
columns.quiz = { at = 2, max = 50 }
columns.exam = { at = 3 }
columns.total = { at = 4 }
"""
TABLES = FormReader(Layout(regions=(Region(table=True),)))


def numbers_of(picture):
    (table,) = TABLES.read(Picture(picture)).tables
    return [[cell.text for cell in row[1:]] for row in table.rows]


@pytest.fixture
def pile(tmp_path):
    wrong_sum, too_high = ["23", "45", "78"], ["73", "20", "93"]
    pages = [marks_page(NUMBERS), marks_page([wrong_sum, too_high, NUMBERS[0]], heading=False)]
    pages += [marks_page([[*row, "7"] for row in NUMBERS]), np.full((400, 600), 235, np.uint8)]
    for number, page in enumerate(pages, 1):
        save(tmp_path / f"pile/{number}.png", page)
    (tmp_path / "a.toml").write_text(CONFIG)
    return ["read", tmp_path / "pile", "--config", tmp_path / "a.toml"]


def test_the_pages_join_into_one_table(pile, tmp_path):
    said = lenet5(*pile, "--out", tmp_path / "a.csv", status=1).stderr
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        titles, *found = csv.reader(file)
    assert titles[:7] == ["source", "page", "row", "name", "quiz", "exam", "total"]
    assert [row[4:7] for row in found[:4]] == NUMBERS
    assert [row[2] for row in found] == ["2", "3", "4", "5", "1", "2", "3", ""]
    assert found[4][4:8] == ["23", "45", "78", "total == quiz + exam"]
    assert "?" in found[5][4] and "blank" in found[7][-1]
    assert "Left out 1 heading and 1 table of another width." in said


def test_words_are_no_doubts_and_a_sheet_shows_their_ink(tmp_path):
    page = save(tmp_path / "a.png", marks_page(NUMBERS))
    said = lenet5("read", page, "--table", "--out", tmp_path / "a.xlsx").stderr
    assert "12 values, 0 doubts" in said
    pictures = openpyxl.load_workbook(tmp_path / "a.xlsx").active._images
    places = {(one.anchor._from.row, one.anchor._from.col) for one in pictures}
    assert places >= {(row, 0) for row in range(5)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("table = true", ""), "need table = true"),
        (("at = 3", "at = 2"), "Two columns have at = 2"),
        (("at = 3", "min = 0"), "columns.exam needs at"),
        (("max = 50", "roi = [1, 1, 9, 9]"), "unknown key columns.quiz.roi"),
        (("max = 50", "pattern = '('"), "columns.quiz"),
        (("quiz + exam", "name + exam"), "name is no"),
    ],
)
def test_bad_columns_are_named(tmp_path, change, message):
    (tmp_path / "a.toml").write_text(CONFIG.replace(*change))
    assert message in lenet5("read", "a.png", "--config", tmp_path / "a.toml", status=2).stderr


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_page_is_turned_by_itself_and_its_boxes_stay_in_its_own_pixels(quarters):
    picture = np.rot90(upright := marks_page(NUMBERS), quarters).copy()
    page, plain = TABLES.read(Picture(picture)), TABLES.read(Picture(upright))
    assert page.turn == 90 * quarters and numbers_of(picture)[1:] == NUMBERS
    ours, theirs = (one.tables[0].rows[1][1].box for one in (page, plain))
    np.testing.assert_array_equal(np.rot90(picture[ours.slices], -quarters), upright[theirs.slices])


def test_a_row_alone_on_its_page():
    assert numbers_of(marks_page(NUMBERS[:1], heading=False)) == NUMBERS[:1]


@pytest.mark.parametrize("rise", [0, 8])
def test_a_struck_row_is_one_row_and_unsure(rise):
    picture = marks_page(NUMBERS)
    cv2.line(picture, (40, 210 + rise), (660, 210 - rise), 40, 2)
    _, first, struck, *rest = numbers_of(picture)
    assert [first, *rest] == [NUMBERS[0], *NUMBERS[2:]]
    assert all("?" in text for text in struck)


def test_a_fold_is_no_column():
    picture = marks_page(NUMBERS)
    picture[:, 367:369] = np.minimum(picture[:, 367:369], 150)
    assert numbers_of(picture)[1:] == NUMBERS


def test_a_column_that_the_edge_cuts_is_named_and_unsure(tmp_path):
    page = save(tmp_path / "a.png", marks_page(NUMBERS)[:, :572])
    said = lenet5("read", page, "--table")
    found = [line.split("\t") for line in said.stdout.splitlines()]
    assert [row[1:3] for row in found[1:]] == [row[:2] for row in NUMBERS]
    assert all("?" in row[3] for row in found) and len(found[0]) == len(HEADING)
    assert "cuts the last column" in said.stderr


@pytest.fixture
def form(tmp_path):
    save(tmp_path / "blank.png", forms.blank())
    (tmp_path / "form.toml").write_text(forms.config())
    return ["--config", tmp_path / "form.toml"]


def test_two_forms_on_one_scan_are_two_results(form, tmp_path):
    random = np.random.default_rng(0)
    pair = [forms.filled({"before": text, "after": text}, random) for text in ("420", "305")]
    scan = save(tmp_path / "a.png", np.hstack(pair))
    found = rows(lenet5("read", scan, *form, "--json", "--out", tmp_path / "a.csv").stdout)
    assert [(one["form"], one["regions"]["before"]["best"]) for one in found] == [
        (1, "420"),
        (2, "305"),
    ]
    assert (tmp_path / "a.csv").read_text("utf-8-sig").startswith("source,page,form,shelf")


def test_the_same_boxes_under_other_labels_are_another_page(tmp_path):
    def page(labels):
        sheet = np.full((700, 800), 240, np.uint8)
        for at, text in enumerate(["Depot daily return", "Write clearly, in ink.", "Keep a copy."]):
            cv2.putText(sheet, text, (60, 60 + 40 * at), cv2.FONT_HERSHEY_SIMPLEX, 1, 20, 2)
        for at, text in enumerate(labels):
            cv2.putText(sheet, text, (60, 260 + 100 * at), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 20, 2)
            cv2.rectangle(sheet, (380, 220 + 100 * at, 220, 56), 20, 2)
        cv2.putText(
            sheet, "Form DR-7. Signed and checked by", (60, 620), cv2.FONT_HERSHEY_SIMPLEX, 1, 20, 2
        )
        return sheet

    first = save(tmp_path / "1.png", page(["Site", "Crates in", "Damaged"]))
    second = save(tmp_path / "2.png", page(["Hours", "Staff here", "Visitors"]))
    rois = [f"--roi=380,{220 + 100 * at},220,56" for at in range(3)]
    found = rows(
        lenet5("read", first, second, "--reference", first, *rois, "--json", status=1).stdout
    )
    assert "error" not in found[0] and "another page" in found[1]["error"]


@pytest.mark.parametrize("group", ["marks", "displays", "meters", "pages"])
def test_situations(shared, group):
    command = [shared / "tools/check-situations", shared / "inputs/situations"]
    done = subprocess.run(
        [sys.executable, *command, Path(sys.executable).with_name("lenet5"), group],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
