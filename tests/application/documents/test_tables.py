import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from demo.pages import line_ink, page, typical_digits
from demo.tables import KINDS, Style, compose
from edge_runtime.decide.decision import decide
from edge_runtime.decide.nbest import NBest
from edge_runtime.errors import Lenet5Error
from edge_runtime.reader import open_pipeline
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.documents.erasing import erased
from lenet5.documents.scoring import table_pairs
from lenet5.documents.tables.cells.format_prior import by_column
from lenet5.documents.tables.grids.rules import rules_of
from lenet5.documents.tables.reading import read_tables
from lenet5_common.scoring import comparable

WIDTH, HEIGHT, MARGIN = 120, 52, 40
NUMBERS = [["12", "", "305"], ["", "7", "48"], ["96", "150", ""]]


@pytest.fixture(scope="module")
def pipeline():
    return open_pipeline("camera")


def write(sheet, text, x, y, height=26):
    """Digits are handwritten, and letters printed. `x` and `y` are the left and the middle."""
    if text.isdigit():
        ink = line_ink([typical_digits()[digit] for digit in text], height)
        place = sheet[y - len(ink) // 2 :, x:][: len(ink), : ink.shape[1]]
        np.minimum(place, (235 - 0.8 * ink).astype(np.uint8), out=place)
    else:
        cv2.putText(sheet, text, (x, y + 12), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 40, 2, cv2.LINE_AA)


def ruled(texts):
    right, bottom = MARGIN + WIDTH * len(texts[0]), MARGIN + HEIGHT * len(texts)
    sheet = np.full((bottom + MARGIN, right + MARGIN), 235, np.uint8)
    sheet[MARGIN : bottom + 1 : HEIGHT, MARGIN:right] = 60
    sheet[MARGIN:bottom, MARGIN : right + 1 : WIDTH] = 60
    for row, column in np.ndindex(len(texts), len(texts[0])):
        x, y = MARGIN + WIDTH * column + 22, MARGIN + HEIGHT * row + HEIGHT // 2
        write(sheet, texts[row][column], x, y)
    return sheet


def texts_of(pipeline, sheet, roi=None):
    tables = read_tables(pipeline, Picture(sheet), roi)
    return [[[cell.text for cell in row] for row in table.rows] for table in tables]


@pytest.mark.parametrize("kind", KINDS)
def test_every_number_lands_in_its_row_and_column(pipeline, kind):
    picture, labels = compose(KINDS[kind], seed=1, shape=(5, 4))
    (table,) = read_tables(pipeline, Picture(picture))
    assert (len(table.rows), len(table.rows[0])) == (5, 4)
    pairs = [(label, cell) for _, label, cell in table_pairs(labels, table)]
    assert all(cell.text == "" for label, cell in pairs if label == "")
    assert all(cell.text == "?" for label, cell in pairs if label is None)
    assert sum(cell.best != label for label, cell in pairs if label) <= 1


def test_boxes_are_the_cells_in_the_whole_picture(pipeline):
    sheet = cv2.resize(np.pad(ruled(NUMBERS), 100, mode="edge"), None, fx=3, fy=3)
    (table,) = read_tables(pipeline, Picture(sheet), (330, 330, 1260, 650))
    assert [[cell.text for cell in row] for row in table.rows] == NUMBERS
    cell = table.rows[2][1]
    expected = 3 * np.array([100 + MARGIN + WIDTH, 100 + MARGIN + 2 * HEIGHT, WIDTH, HEIGHT])
    assert np.abs(cell.box - expected).max() <= 6
    assert cell.number == 150
    assert cell.ink.min() < 100 < np.median(cell.ink)


@pytest.mark.parametrize("axis", [0, 1])
def test_two_tables_that_stand_close_come_apart_in_reading_order(pipeline, axis):
    other = [["4", "5", "6"], ["20", "", "30"], ["", "8", "9"]]
    first, second = (ruled(texts)[20:-20, 20:-20] for texts in (NUMBERS, other))
    assert texts_of(pipeline, np.concatenate([first, second], axis)) == [NUMBERS, other]


@pytest.mark.parametrize("gap", [6, 30])
def test_a_double_rule_or_a_frame_adds_no_cells(pipeline, gap):
    sheet = ruled(NUMBERS)
    cv2.rectangle(sheet, (MARGIN - gap,) * 2, np.subtract(sheet.shape[::-1], MARGIN - gap), 60)
    assert texts_of(pipeline, sheet) == [NUMBERS]


def test_a_title_that_spans_the_columns_is_a_row(pipeline):
    sheet = ruled([["", "", ""], *NUMBERS])
    sheet[MARGIN + 1 : MARGIN + HEIGHT, MARGIN + 1 : MARGIN + 3 * WIDTH] = 235
    write(sheet, "Week", MARGIN + 10, MARGIN + HEIGHT // 2)
    assert texts_of(pipeline, sheet) == [[["?", "", ""], *NUMBERS]]


def test_white_space_stands_in_for_a_rule_that_has_faded(pipeline):
    full = [["12", "34", "56"], ["78", "90", "23"], ["45", "67", "89"]]
    sheet = ruled(full)
    sheet[:, MARGIN + WIDTH] = sheet[:, MARGIN + WIDTH - 1]
    assert texts_of(pipeline, sheet) == [full]


def test_a_blank_grid_is_a_table_of_empty_cells(pipeline):
    assert texts_of(pipeline, ruled([[""] * 3] * 2)) == [[[""] * 3] * 2]


def test_letters_that_look_like_digits_are_not_sure_in_a_column_of_letters(pipeline):
    (rows,) = texts_of(pipeline, ruled([["45", grade] for grade in "AFOKIEBMS"]))
    assert rows == [["45", "?"]] * 9


def test_a_number_that_runs_over_a_rule_is_not_two_sure_ones(pipeline):
    sheet = ruled([["12", "34", "56"], ["", "", "78"]])
    write(sheet, "20247", MARGIN + WIDTH - 70, MARGIN + 3 * HEIGHT // 2)
    ((first, second),) = texts_of(pipeline, sheet)
    assert first == ["12", "34", "56"]
    assert all("?" in text for text in second[:2])


def test_a_number_that_the_picture_cuts_is_not_sure(pipeline):
    sheet = ruled([["12", "34", "5"], ["78", "90", "2080"], ["45", "67", "8"]])
    (rows,) = texts_of(pipeline, sheet[:, : MARGIN + 2 * WIDTH + 82])
    assert [row[2] for row in rows[::2]] == ["5", "8"]
    assert "?" in rows[1][2]


def test_a_pattern_and_a_range_apply_to_each_cell():
    sheet = ruled(NUMBERS)
    (rows,) = texts_of(open_pipeline("camera", pattern=r"\d\d"), sheet)
    sure = [["?" if "?" in text else text for text in row] for row in rows]
    assert sure == [["12", "", "?"], ["", "?", "48"], ["96", "?", ""]]
    assert texts_of(open_pipeline("camera", max=50), sheet) == [
        [["12", "", "???"], ["", "7", "48"], ["??", "???", ""]]
    ]


def test_a_glyph_model_reads_tables_too():
    (table,) = read_tables(open_pipeline("modern"), Picture(ruled(NUMBERS)))
    assert [[cell.best for cell in row] for row in table.rows] == NUMBERS


def test_a_model_of_displays_is_refused(pipeline, monkeypatch):
    monkeypatch.setattr(pipeline, "manifest", replace(pipeline.manifest, subject="display"))
    with pytest.raises(Lenet5Error, match="handwriting"):
        read_tables(pipeline, Picture(ruled(NUMBERS)))


@pytest.mark.parametrize(
    "picture",
    [
        np.full((400, 300), 255, np.uint8),
        np.zeros((1, 1), np.uint8),
        np.random.default_rng(0).integers(0, 256, (3, 2000), np.uint8),
        cv2.blur(np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8), (3, 3)),
        page("2024", "17", "365"),
        ruled([["42"]]),
    ],
    ids=["blank", "one pixel", "a sliver", "gravel", "lines of numbers", "one box"],
)
def test_a_page_with_no_table_gives_none(pipeline, picture):
    assert read_tables(pipeline, Picture(picture)) == []


def test_too_many_cells_are_refused_before_any_is_read(pipeline, monkeypatch):
    monkeypatch.delattr(pipeline.handwriting, "interpret")
    sheet = np.full((1081, 1081), 235, np.uint8)
    sheet[::20] = sheet[:, ::20] = 40
    with pytest.raises(Lenet5Error, match=r"54 rows of 54 cells, over the limit of 2500.*--roi"):
        read_tables(pipeline, Picture(np.pad(sheet, 20, constant_values=235)))


def test_erasing_leaves_a_stroke_that_crosses_a_rule_whole():
    ink = np.zeros((120, 400), np.uint8)
    ink[60:62, 20:380] = ink[45:77, 200:203] = 180
    clean = erased(ink, *rules_of(ink))
    assert (clean[45:77, 201] == 180).all()
    assert not clean[:, :195].any() and not clean[:, 208:].any()


def in_column(*cells):
    """Each cell is its n-best list, as pairs. Return each one's text and best."""
    column = by_column([NBest(dict(texts), Box(0, 0, 9, 9)) for texts in cells])
    return [(line.text, line.best) for line in (decide(nbest, 0.75) for nbest in column)]


@pytest.mark.parametrize(
    ("rivals", "text", "best"),
    [
        ((("54.25", 0.9), ("5425", 0.1)), "54.25", "54.25"),
        ((("5425", 0.8), ("54.25", 0.2)), "?????", "54.25"),
        ((("5425", 0.99),), "????", "5425"),
        ((("54", 0.99),), "54", "54"),
        ((("54-25", 0.99),), "?????", "54.25"),
    ],
)
def test_a_column_of_decimals_doubts_a_lost_or_raised_point(rivals, text, best):
    others = ("12.50", "99.16", "40.35", "26.95")
    own, *rest = in_column(rivals, *([(number, 0.99)] for number in others))
    assert own == (text, best)
    assert rest == [(number, number) for number in others]


def test_a_column_of_times_keeps_its_colons_and_makes_nothing_sure():
    times = ("8:15", "9:40", "10:05", "11:30")
    own, *rest = in_column([("7:20", 0.6), ("720", 0.4)], *([(time, 0.99)] for time in times))
    assert own == ("7?20", "7:20") and rest == [(time, time) for time in times]


def test_the_same_seed_composes_the_same_table():
    (one, labels), (other, same) = (compose(Style(by_hand=True), 3, (3, 3)) for _ in range(2))
    assert labels == same and (one == other).all()


def test_real_tables(pipeline, shared):
    folder, scores = shared / "data/tables", {True: [], False: []}
    for row in map(json.loads, (folder / "dev.jsonl").read_text().splitlines()):
        tables = read_tables(pipeline, Picture(folder / row["file"]))
        table = max(tables, key=lambda table: table.box.area)
        scores[row["file"].startswith("marks")] += [
            (
                right := bool(cell) and comparable([cell.best]) == label,
                bool(cell) and cell.sure and not right,
            )
            for _, label, cell in table_pairs(row["table"], table)
            if label
        ]
    (marks, marks_wrong), (photos, photos_wrong) = (
        np.mean(scores[key], 0) for key in (True, False)
    )
    assert marks >= 0.97 and photos >= 0.85
    assert max(marks_wrong, photos_wrong) <= 0.015
