"""What users stored with releases f1dc712 and 7adc34b still opens, reads and can be added to."""

import csv
import json
import os
from pathlib import Path

import pytest
from helpers import lenet5, process, rows, save
from review_helpers import opened

from demo.pages import page
from edge_runtime.video.health import Health
from lenet5.config import read_config
from lenet5.service.state import State

# As f1dc712 wrote them.
CSV_LOG = (
    b"time,frame,source,region,text,best,confidence,sure\r\n"
    b"2026-12-29T00:50:12.570Z,0,frames/0.jpg,price,408,408,0.8734,true\r\n"
)
JSON_LOG = (
    b'{"source": "frames/0.jpg", "lines": [], "frame": 0, "time": "2026-12-29T00:50:12.570Z"}\n'
)


def test_its_logs_are_appended_to_in_their_own_form(tmp_path):
    picture = save(tmp_path / "1.png", page("42"))
    for name, content in (("a.csv", CSV_LOG), ("a.jsonl", JSON_LOG)):
        (tmp_path / name).write_bytes(content)
        process("watch", picture, "--log", tmp_path / name, "--decimals", 1)
        assert (tmp_path / name).read_bytes().startswith(content)
    old, new = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert list(new) == list(old) and (new["text"], new["sure"]) == ("42", "true")
    old, new = rows((tmp_path / "a.jsonl").read_text())
    assert list(new) == ["source", "lines", "decimals", "frame", "time"] and new.keys() > old.keys()


def test_its_config_reads_its_frames_with_its_model(released):
    events = rows(process("watch", "--config", released / "watch.toml").stdout)
    prices = [event["lines"][0]["text"] for event in events if event["region"] == "price"]
    assert prices == ["408", "915", "372", "286", "759"]


def test_its_model_folder_verifies_and_reads_as_well(released, shared):
    lenet5("verify", released / "cells")
    cells = shared / "data/form-cells/test.jsonl"
    score = json.loads(lenet5("evaluate", cells, "--model", released / "cells", "--json").stdout)
    assert score["exact"] >= 91.2 - 2  # Within two points of its figure at the release.


def test_its_collected_folder_is_scored_and_added_to(released, tmp_path):
    folder = released / "collected"
    before = (folder / "labels.jsonl").read_text()
    picture = save(tmp_path / "1.png", page("3748"))
    process("watch", picture, "--collect", folder, "--min-confidence", 1)
    after = (folder / "labels.jsonl").read_text()
    assert after.startswith(before)
    assert list(rows(after)[12]) == list(rows(before)[0]) and rows(after)[12]["guess"] == "3748"
    assert json.loads(lenet5("evaluate", folder, "--json").stdout)["pictures"] == 9


@pytest.mark.parametrize(
    ("model", "data", "exact"),
    [
        ("cells", "form-cells/test.jsonl", 92.0),
        ("fuel", "displays/fuel.jsonl", 98.1),
        ("signs", "sign-folders", 100),
    ],
)
def test_model_folders_of_format_2_verify_and_read_as_well(
    second_release, shared, model, data, exact
):
    lenet5("verify", second_release / model)
    result = lenet5("evaluate", shared / "data" / data, "--model", second_release / model, "--json")
    assert json.loads(result.stdout)["exact"] >= exact - 2


def test_a_meter_goes_on_from_a_state_of_format_1(second_release):
    folder, last = second_release / "meter", 1767988800
    os.utime(folder / "later/1.png", (last + 600,) * 2)
    os.utime(folder / "later/0.png", (last + 3600,) * 2)
    options = ["--config", folder / "meter.toml", "--state", folder / "state.sqlite", "--json"]
    refused, taken = (
        rows(process("watch", folder / f"later/{name}.png", *options).stdout)[0] for name in "10"
    )
    assert refused["refused"]["number"] == 107.5 and taken["lines"][0]["number"] == 128.5
    state = State(folder / "state.sqlite", Health())
    assert [event.number for event in state.recent(100)][18:] == [127, None, 128.5]
    state.close()


def test_a_work_folder_of_format_1_gives_its_sheet_and_takes_another_page(
    second_release, monkeypatch
):
    pdfium = pytest.importorskip("pypdfium2")
    monkeypatch.chdir(second_release / "review")
    layout, sheet = read_config(Path("form.toml"))[0], Path("sheet.csv").read_bytes()
    session = opened(Path("work"), ["scans.pdf"], layout=layout)
    assert session.sheet(".csv") == sheet and session.to_dict()["learnable"] == 2

    longer = pdfium.PdfDocument(Path("scans.pdf").read_bytes())
    longer.new_page(595, 842)
    longer.save("scans.pdf")
    assert opened(Path("work"), ["scans.pdf"], layout=layout).sheet(".csv").startswith(sheet)
