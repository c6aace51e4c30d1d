import csv
import errno
import json
import resource
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime

import numpy as np
import pytest
from helpers import COMMAND, process, rows

from benchmarks.broker import wait_for
from demo.pages import page, write_clip
from edge_runtime import Reader
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.video.health import Health
from lenet5.service.event import Event
from lenet5.service.outputs import Outputs, background
from lenet5.service.outputs.collection import DISCARDED, Collection
from lenet5.service.outputs.output import Output, Pictures
from lenet5.service.outputs.text import Log
from lenet5.service.settings import Settings
from lenet5.service.sightings import Sightings
from lenet5.service.state import State
from lenet5_common import data

DOUBTER = Reader(min_confidence=1)


def event(picture, source="camera", reader=DOUBTER):
    return Event(source, None, 7, datetime(2026, 1, 2, tzinfo=UTC), reader.read(picture))


def test_a_csv_log_is_appended_to_and_holds_no_formula(tmp_path):
    for _ in range(2):
        Log(tmp_path / "a.csv").write(event(page("42"), "=1+1", Reader()))
    first, second = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert first == second
    assert (
        first.items()
        >= {
            "time": "2026-01-02T00:00:00.000Z",
            "source": "'=1+1",
            "text": "42",
            "sure": "true",
        }.items()
    )


def test_another_table_is_not_taken_for_a_log(tmp_path):
    (tmp_path / "a.csv").write_text("file,text\n")
    with pytest.raises(UsageError, match="other columns"):
        Log(tmp_path / "a.csv")


@pytest.mark.parametrize("content", [b"\0\0\0 ftypisom\xff", b"\nsource = 0", b'{"file": "1.png"}'])
def test_another_file_is_not_taken_for_a_json_log(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(UsageError, match="something else"):
        Log(tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == content


def test_a_json_log_is_appended_to(tmp_path):
    for _ in range(2):
        Log(tmp_path / "a").write(event(page("42")))
    assert len((tmp_path / "a").read_text().splitlines()) == 2


def test_a_row_never_joins_a_broken_one(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"sou')
    Log(tmp_path / "a.jsonl").write(event(page("42")))
    assert json.loads((tmp_path / "a.jsonl").read_text().splitlines()[1])["frame"] == 7


def test_a_row_that_does_not_fit_leaves_nothing(tmp_path):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    (tmp_path / "log").write_text("whole\n")
    code = "import sys, pathlib, lenet5_common.atomic as a; a.append(pathlib.Path(sys.argv[1]), b'too long')"
    result = subprocess.run(
        [sys.executable, "-Bc", code, tmp_path / "log"], preexec_fn=limit, capture_output=True
    )
    assert b"No space left" in result.stderr
    assert (tmp_path / "log").read_text() == "whole\n"


def test_a_full_disk_is_reported_and_reading_goes_on(watch, camera):
    running = watch(camera.url, "--log", "/dev/full")
    running.wait(lambda: "No space left" in running.said)
    camera.show(page("7"))
    running.reads("7")
    running.stop()


class Failing(Output):
    name, backlog = "log", 3

    def __init__(self, error):
        self.error, self.written, self.mended = error, [], threading.Event()

    def write(self, item):
        if not self.mended.is_set():
            raise self.error
        self.written.append(item)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), Lenet5Error("No space.")])
def test_a_dead_output_keeps_the_newest_events_and_then_writes_them_in_order(monkeypatch, error):
    monkeypatch.setattr(background, "_RETRY", 0.01)
    queue = background.Background(output := Failing(error), health := Health())
    queue.put(0)
    assert "log: No space. Its" in wait_for(lambda: health.to_dict()["problems"])["log"]
    for item in range(1, 6):
        queue.put(item)
    output.mended.set()
    assert queue.drain(None)
    assert output.written == [0, 3, 4, 5]
    assert health.to_dict().items() >= {"ok": True, "dropped_events": 2}.items()


def test_an_unforeseen_error_is_reported_and_loses_only_its_event():
    queue = background.Background(output := Failing(KeyError("odd")), health := Health())
    queue.put(0)
    assert queue.drain(None)
    assert "KeyError" in health.to_dict()["problems"]["log"]
    output.mended.set()
    queue.put(1)
    assert queue.drain(None)
    assert output.written == [1]
    assert health.to_dict().items() >= {"ok": True, "dropped_events": 1, "output_errors": 1}.items()


@pytest.mark.parametrize("method", ["items", "write", "set_available", "close"])
def test_a_fault_in_one_output_spares_the_others_and_fails_the_run(monkeypatch, tmp_path, method):
    monkeypatch.setattr(Collection, "items", lambda *_: [None])
    monkeypatch.setattr(Collection, "write", lambda *_: None)
    monkeypatch.setattr(Collection, method, lambda *_: 1 / 0)
    settings = Settings("", collect=tmp_path, annotate=str(tmp_path / "frames"))
    outputs = Outputs(settings, health := Health(), State(None, health))
    outputs.set_available(True)
    outputs.send(event(page("42")), Pictures(page("42"), []))
    assert not outputs.close(None)
    assert health.to_dict()["output_errors"] == 1
    assert len(list((tmp_path / "frames").iterdir())) == 1


@pytest.mark.parametrize("logs", [False, True])
def test_a_closed_pipe_ends_the_service_unless_another_output_goes_on(camera, tmp_path, logs):
    command = [*COMMAND, "watch", camera.url, *["--log", tmp_path / "log"] * logs]
    with (
        (tmp_path / "said").open("w") as said,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=said) as running,
    ):
        try:
            running.stdout.close()
            if logs:
                wait_for(lambda: "output was closed" in (tmp_path / "said").read_text())
                camera.show(page("7"))
                wait_for(lambda: '"best": "7"' in (tmp_path / "log").read_text())
            else:
                assert running.wait(60) == 0
        finally:
            running.kill()


def collect(collection, *pictures):
    for picture in pictures:
        seen, sightings = event(picture), Sightings()
        sightings.add(seen.reading, picture)
        for crop in collection.items(seen, Pictures(picture, [*sightings.of_doubts(seen.reading)])):
            collection.write(crop)


def test_a_table_saved_by_hand_without_a_final_newline_keeps_its_rows_apart(tmp_path):
    collect(collection := Collection(tmp_path, 1, Health()), page("3748"))
    table = tmp_path / "labels.jsonl"
    table.write_text(table.read_text().rstrip())
    collect(collection, page("5"))
    assert [row["guess"] for row in rows(table.read_text())] == ["3748", "5"]


def test_a_guess_is_collected_with_its_own_ink_when_sheets_replace_each_other(tmp_path):
    sheets = [("62", "905"), ("365", "48"), ("78", "504"), ("42", "3748")]
    write_clip(tmp_path / "a.avi", [page(*lines) for lines in sheets for _ in range(30)])
    process("watch", tmp_path / "a.avi", "--collect", tmp_path, "--min-confidence", 1)
    found = rows((tmp_path / "labels.jsonl").read_text())
    assert len(found) >= 4
    assert [
        "".join(line.best for line in DOUBTER.read(tmp_path / row["file"]).lines) for row in found
    ] == [row["guess"] for row in found]


def test_collected_lines_are_distinct_and_become_training_data(tmp_path):
    again = (0.7 * np.roll(page("3748", height=44), 9, 1)).astype(np.uint8)
    collect(Collection(tmp_path, 1, Health()), page("3748"), page("3798"), page("5"))
    collect(collection := Collection(tmp_path, 1, Health()), again)
    found = rows((tmp_path / "labels.jsonl").read_text())
    assert [(row["guess"], row["lines"]) for row in found] == [
        ("3748", None),
        ("3798", None),
        ("5", None),
    ]
    collection.label(found[1]["file"], ["3798"])
    collection.label(found[2]["file"], DISCARDED)
    (row,) = data.load(tmp_path, "train")
    assert Reader().read(row.file).text == row.lines[0]
    assert len(list((tmp_path / "images").iterdir())) == 2


def test_collecting_stops_at_its_cap(tmp_path):
    health = Health()
    collect(
        Collection(tmp_path, 0.008, health), *(page(str(number)) for number in range(100, 999, 71))
    )
    assert 0 < sum(file.stat().st_size for file in tmp_path.rglob("*.*")) <= 8000
    assert "is full" in str(health.to_dict()["problems"])
