from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import lenet5, rows, save

from demo import forms, tables
from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import Picture
from lenet5.alignment import Aligner, Reference
from lenet5.config import read_config
from lenet5.documents.cutouts import cut_out
from lenet5.documents.form import FormReader, OtherPageError
from lenet5.documents.printing import Print
from lenet5.region import Layout, Region
from lenet5.review.meanings import typed_cell
from lenet5.review.values import corrected as corrected_page

TEXTS = {
    "shelf": "0407",
    "before": "120",
    "in": "35",
    "out": "",
    "after": "155",
    "weight": "36.5",
    "grade": "18",
}
OTHERS = {
    "shelf": "0409",
    "before": "128",
    "in": "",
    "out": "63",
    "after": "65",
    "weight": "",
    "grade": "",
}


def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    forms.main(folder := tmp_path_factory.mktemp("example"))
    return folder


@pytest.fixture(scope="module")
def reader(example):
    return FormReader(read_config(example / "form.toml")[0])


def texts(page, key="text"):
    return {name: getattr(cell, key) for name, cell in page.regions.items()}


def test_the_manuals_example(example):
    result = lenet5("read", example / "scans.pdf", "--config", example / "form.toml", "--json")
    pages, labels = rows(result.stdout), rows((example / "labels.jsonl").read_text())
    for page, label in zip(pages, labels, strict=True):
        assert {name: cell["best"] for name, cell in page["regions"].items()} == label["regions"]
    assert [(p["page"], len(p["failed_checks"])) for p in pages] == [(1, 0), (2, 0), (3, 0), (4, 1)]
    assert list(pages[0]["regions"]["in"]) == [
        "text",
        "best",
        "confidence",
        "sure",
        "number",
        "box",
    ]
    assert result.stderr.splitlines()[-1].startswith("4 pages, ")


def test_evaluate_counts_a_wrong_label_and_skips_an_unknown_one(example):
    first = (example / "labels.jsonl").read_text().splitlines()[0]
    labels = (
        first[: first.index('"regions"')] + '"regions": {"shelf": "1", "in": null, "after": ""}}'
    )
    (example / "wrong.jsonl").write_text(labels)
    options = ("evaluate", example / "wrong.jsonl", "--json")
    (score,) = rows(lenet5(*options, "--config", example / "form.toml").stdout)
    assert [score[key] for key in ("cells", "exact", "sure_wrong", "false_readings")] == [
        1,
        0,
        100,
        1,
    ]
    assert "--config" in lenet5(*options, status=2).stderr


def test_labelled_pages_are_cut_out_for_training(example, tmp_path):
    (example / "one.jsonl").write_text(
        first := (example / "labels.jsonl").read_text().splitlines()[0]
    )
    other, folder = cut_out(
        [str(example / "one.jsonl"), "other"],
        read_config(example / "form.toml")[0],
        tmp_path / "run",
    )
    assert (other, folder) == ("other", str(tmp_path / "run-cells"))
    written = [row["lines"][0] for row in rows((tmp_path / "run-cells/labels.jsonl").read_text())]
    assert written == [text for text in rows(first)[0]["regions"].values() if text]
    assert rows(lenet5("evaluate", folder, "--json").stdout)[0]["exact"] > 80


@pytest.mark.parametrize("filler", ["X", "-"])
def test_fillers_are_passed_over(reader, filler):
    page = reader.read(Picture(forms.filled(TEXTS, random(), filler=filler)))
    assert texts(page, "best") == TEXTS


def test_a_filled_reference_neither_gives_nor_takes(reader, tmp_path):
    own = forms.filled(TEXTS, random())
    filled = FormReader(replace(reader.layout, reference=save(tmp_path / "filled.png", own)))
    # The same seed puts the shared digits in the very same places.
    assert texts(filled.read(Picture(forms.filled(OTHERS, random()))), "best") == OTHERS
    unused = filled.read(Picture(forms.blank()))
    assert not any(cell.sure and cell.text for cell in unused.cells)
    assert [texts(unused)[name] for name in ("shelf", "after", "grade")] == ["", "", ""]
    itself = texts(filled.read(Picture(own)), "best")
    assert itself | {"grade": "18"} == TEXTS


def test_a_stroke_stays_whole_beside_a_rule_and_over_a_smudge_of_the_blank():
    blank = np.full((114, 168), 240, np.uint8)
    cv2.rectangle(blank, (30, 30), (138, 84), 40, 3)
    blank[30:84, 83:86] = 40
    page = blank.copy()
    blank[52:60, 60:63] = 120
    page[44:70, 60:63] = page[47:67, 87:90] = page[47:50, 87:105] = page[64:67, 87:105] = 60
    form = Print(blank, Box(30, 30, 108, 54), 2)
    ink = form.without(cutout := form.cutout(page), cutout.repeated)
    assert ink[44:70, 61].min() > 100 and ink[47:67, 88].min() > 100
    assert not ink[35:42].any()


def test_an_unused_form_has_no_sure_number(reader):
    page = reader.read(Picture(forms.scanned(forms.blank(), random())))
    assert not any(cell.sure and cell.text for cell in page.cells)
    assert page.failed_checks == []


def test_a_covered_or_cut_off_field_is_unsure(reader):
    page = forms.filled(TEXTS, random())[:820]
    cv2.circle(page, (490, 326), 42, (150,), cv2.FILLED)
    cells = reader.read(Picture(page)).regions
    assert not cells["before"].sure
    assert (cells["grade"].sure, cells["shelf"].text) == (False, "0407")


def test_other_pages_give_no_values(reader):
    sibling = forms.filled(TEXTS, random())
    sibling[180:880, 50:470] = sibling[180:880, 50:470][::-1, ::-1]
    for page, cause in (
        (sibling, "does not match"),
        (np.full((400, 300), 250, np.uint8), "is blank"),
    ):
        with pytest.raises(OtherPageError, match=cause):
            reader.read(Picture(page))


def test_checks_follow_a_correction(reader):
    page = reader.read(Picture(forms.filled(TEXTS | {"after": "165"}, random())))
    assert (page.regions["after"].text, len(page.failed_checks)) == ("165", 1)
    corrected = corrected_page(reader, page, {"after": typed_cell("155,0", 155.0, Box(0, 0, 9, 9))})
    assert (corrected.regions["after"].number, corrected.failed_checks) == (155, [])


def test_boxes_need_no_reference_and_obey_a_pattern():
    picture, roi = Picture(forms.filled(TEXTS, random())), forms.FIELDS["before"][3]
    regions = (Region("any", roi, boxes=3), Region("two", roi, boxes=3, digits=2))
    cells = FormReader(Layout(regions=regions)).read(picture).regions
    assert (cells["any"].number, cells["two"].sure) == (120, False)


def test_a_table_is_a_region_like_any_other(reader):
    grid, labels = tables.compose(shape=(3, 3))
    page = forms.filled(TEXTS, random())
    region = Region("marks", Box(0, forms.SHAPE[0], 850, 500), table=True)
    sheet = np.vstack([page, cv2.resize(grid, (850, 500), interpolation=cv2.INTER_AREA)])
    absent = replace(region, name="absent", roi=Box(0, 900, 400, 30))
    read = FormReader(Layout(regions=(reader.layout.regions[1], region, absent))).read(
        Picture(sheet)
    )
    ((name, shape),) = [(table.region, np.shape(table.rows)) for table in read.tables]
    assert (name, shape, texts(read)) == ("marks", np.shape(labels), {"before": "120"})
    assert read.missing == ["regions.absent: No table was found."]


def test_an_aligner_holds_still_follows_a_drift_and_says_when_it_is_lost():
    scene, box = (
        cv2.resize(forms.blank(), (425, 550), interpolation=cv2.INTER_AREA),
        Box(200, 200, 60, 30),
    )
    aligner = Aligner(Reference(scene))
    first = aligner.place(scene)
    lamp = (scene * np.linspace(0.15, 0.6, 425)).astype(np.uint8)
    assert aligner.place(lamp) is first
    for shift in (3, 40):
        assert aligner.place(np.roll(lamp, shift, 1)).to_picture(box) == box._replace(x=200 + shift)
    assert aligner.place(random().integers(0, 9, scene.shape, np.uint8)) is None
    assert aligner.place(scene).to_picture(box) == box
    with pytest.raises(Lenet5Error, match="too little"):
        Reference(np.full((200, 200), 200, np.uint8))


def test_real_forms(shared):
    folder = shared / "data/forms"
    result = lenet5(
        "evaluate", folder / "tally.jsonl", "--config", folder / "tally.toml", "--json", "--jobs", 1
    )
    (score,) = rows(result.stdout)
    assert score["exact"] >= 90 and score["sure_right"] >= 75 and score["sure_wrong"] <= 2
