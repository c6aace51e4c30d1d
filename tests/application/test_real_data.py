"""Floors on real pictures. Each lies just under its figure in docs/accuracy.md."""

import json
import runpy

import cv2
import pytest
from helpers import lenet5, rows

from edge_runtime import Reader
from lenet5_common import data
from lenet5_common.scoring import compare, summarise


@pytest.mark.parametrize(
    ("file", "ignore", "exact", "sure_right", "sure_wrong"),
    [
        ("photos/dev.jsonl", "", 88, 72, 3),
        ("photos/test.jsonl", "", 90, 75, 5),
        ("cheques/test.jsonl", ".-", 84, 39, 1.5),
        ("form-cells/test.jsonl", "", 86, 59, 1.6),
    ],
)
def test_floors(shared, file, ignore, exact, sure_right, sure_wrong):
    score = json.loads(
        lenet5("evaluate", shared / "data" / file, "--ignore", ignore, "--json").stdout
    )
    assert score["exact"] >= exact and score["sure_right"] >= sure_right
    assert score["sure_wrong"] <= sure_wrong and not score["false_readings"]


@pytest.mark.parametrize(("folder", "ignore"), [("cheques", ".-"), ("form-cells", "")])
def test_enlarged_crops_read_as_well(shared, folder, ignore):
    reader, some = Reader(), data.load(shared / "data" / folder / "train.jsonl", "train")[:200]

    def exact(zoom):
        pictures = (cv2.resize(row.picture().whole(), None, fx=zoom, fy=zoom) for row in some)
        results = [
            compare("", row.lines, reader.read(picture), ignore)
            for row, picture in zip(some, pictures, strict=True)
        ]
        return summarise(results)["exact"]

    assert exact(4) >= exact(1) - 3


def test_numbers_as_people_write_them(shared):
    folder, missed = shared / "inputs/writing", []
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        lines = rows(lenet5("read", folder / name, "--json").stdout)[0]["lines"]
        sure = [line["text"] for line in lines if "?" not in line["text"]]
        assert set(sure) <= set(expected["lines"]), name
        if [line["text"] for line in lines] == expected["lines"]:
            assert lines[0]["number"] == expected.get("number", lines[0]["number"]), name
        elif sure or not expected.get("may_be_unsure"):
            missed.append(name)
    assert len(missed) <= 2, missed


@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("segments", (93, 88, 1.7)),
        ("fuel", (90, 60, 1.9)),
        ("drums", (86, 65, 2.8)),
        ("gas", (89, 45, 0)),
        ("water-5", (92, 80, 1)),
        ("water-8", (72, 45, 1.4)),
        ("dials", (94, 88, 0.6)),
    ],
)
def test_meters_and_displays(shared, name, floors):
    board = runpy.run_path(str(shared / "tools/scoreboard.py"))
    judge, pictures, _ = board["SETS"][name]
    assert board["holds"](found := board["score"](judge, pictures), floors), found


def test_a_pumps_display_is_read_without_the_letters_and_stains_round_it(shared):
    board = runpy.run_path(str(shared / "tools/scoreboard.py"))
    found = board["score"](board["segments"], board["load"]("displays/fuel-whole.jsonl"))
    assert board["holds"](found, (84, 75, 5.3)), found


def test_a_water_meter_with_four_dials(shared):
    folder = shared / "data/dials"
    for row in rows((folder / "meter.jsonl").read_text()):
        said = lenet5("read", folder / row["file"], "--config", folder / "meter.toml", "--json")
        (line,) = rows(said.stdout)[0]["lines"]
        assert line["number"] == pytest.approx(row["value"], abs=0.01)
