"""What users stored with release f1dc712 still opens, reads and can be added to."""

import csv
import json

from helpers import lenet5, process, rows, save

from demo.pages import page

# As that release wrote them.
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
    assert list(new) == list(old)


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
