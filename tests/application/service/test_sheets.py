import csv

import cv2
import numpy as np
import pytest
from helpers import lenet5, rows, save

from benchmarks.broker import Listener, wait_for
from demo.pages import line_ink, typical_digits, write_clip
from lenet5.service.event import Event

CONFIG = """
reference = "blank.png"
checks = ["total == paid + owed"]
[regions.paid]
roi = [230, 110, 200, 70]
[regions.owed]
roi = [230, 200, 200, 70]
[regions.total]
roi = [230, 290, 200, 70]
"""


def form(*numbers):
    sheet = np.full((440, 480), 235, np.uint8)
    words = (
        "Receipt of the club",
        "Paid so far",
        "Still owed",
        "Grand total",
        "Keep this for your records",
    )
    for text, y in zip(words, (70, 155, 245, 335, 405), strict=True):
        cv2.putText(sheet, text, (30, y), cv2.FONT_HERSHEY_DUPLEX, 0.9, 30, 2, cv2.LINE_AA)
    for y in (110, 200, 290):
        cv2.rectangle(sheet, (230, y, 200, 70), 30, 2)
    for text, y in zip(numbers, (118, 208, 298), strict=False):
        ink = line_ink([typical_digits()[label] for label in text], 38)
        sheet[y : y + len(ink), 260 : 260 + ink.shape[1]] -= (0.75 * ink).astype(np.uint8)
    return sheet


def laid(sheet, x=0, degrees=0):
    move = cv2.getRotationMatrix2D((240, 220), degrees, 1) + np.array([[0, 0, 70 + x], [0, 0, 20]])
    return cv2.warpAffine(sheet, move, (640, 480), borderValue=70)


@pytest.fixture
def config(tmp_path):
    save(tmp_path / "blank.png", form())
    (tmp_path / "a.toml").write_text(CONFIG)
    return tmp_path / "a.toml"


def test_each_sheet_is_reported_once_when_it_lies_still(config, tmp_path):
    first, second = form("25", "40", "65"), form("25", "43", "65")
    frames = [laid(first, x) for x in (300, 200, 120, 60, 20)] + [laid(first)] * 8
    frames += [
        cv2.circle(laid(first), (x, 300), 90, 120, cv2.FILLED) for x in (500, 400)
    ]  # A hand.
    frames += [laid(first, 15, 3)] * 8 + [laid(second, 15, 3)] * 8  # A nudge, and a quick swap.
    frames += [laid(first, 999)] * 8 + [laid(second, 0, 180)] * 8
    write_clip(tmp_path / "a.avi", frames, 10)
    found = rows(lenet5("watch", tmp_path / "a.avi", "--config", config, "--json").stdout)
    texts = [" ".join(cell["text"] for cell in row["regions"].values()) for row in found]
    assert texts == ["25 40 65", "25 43 65", "25 43 65"]
    assert [len(row["failed_checks"]) for row in found] == [0, 1, 1]
    assert found[0]["frame"] >= 9
    assert Event.from_dict(found[1], 1).to_dict() == found[1]


def test_a_sheet_reaches_every_output_field_by_field(config, tmp_path, start_broker):
    broker = start_broker()
    listener, picture = (
        Listener(broker.port),
        save(tmp_path / "a.png", laid(form("25", "43", "65"))),
    )
    outputs = ("--log", tmp_path / "log.csv", "--annotate", tmp_path / "seen")
    mqtt = ("--mqtt", f"mqtt://127.0.0.1:{broker.port}")
    said = lenet5("watch", picture, "--config", config, *outputs, *mqtt).stdout
    assert said.endswith(" paid: 25, owed: 43, total: 65 (fails total == paid + owed)\n")
    logged = csv.DictReader((tmp_path / "log.csv").read_text().splitlines())
    assert {row["region"]: row["text"] for row in logged} == {
        "paid": "25",
        "owed": "43",
        "total": "65",
    }
    assert len(list((tmp_path / "seen").iterdir())) == 1
    assert '"number": 65' in wait_for(lambda: listener.on("/total/state"))[-1]
    assert len(listener.on("/event")) == 1
    listener.close()
