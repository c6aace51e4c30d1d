import os
import shutil
from itertools import islice

import cv2
import pytest
from helpers import process, rows, save

from demo.pages import page
from edge_runtime.video.health import Health
from edge_runtime.video.sources.frame import CorruptFrameError
from lenet5.service import folders


def test_a_folder_is_read_in_natural_order_and_dated_by_its_files(tmp_path):
    for name, text in (("10", "365"), ("2", "42"), ("9", "42")):
        os.utime(save(tmp_path / f"{name}.png", page(text)), (0, int(name)))
    (tmp_path / "notes.txt").touch()
    events = rows(process("watch", tmp_path, "--json").stdout)
    assert [(event["lines"][0]["text"], event["time"]) for event in events] == [
        ("42", "1970-01-01T00:00:02.000Z"),
        ("365", "1970-01-01T00:00:10.000Z"),
    ]


def test_each_skipped_file_is_named_and_the_status_is_1(tmp_path):
    (tmp_path / "1.png").write_bytes(save(tmp_path / "4.png", page("42")).read_bytes()[:900])
    (tmp_path / "2.png").touch()
    (tmp_path / "3.png").symlink_to(tmp_path / "gone")
    result = process("watch", tmp_path, status=1)
    assert result.stdout.endswith(" 42\n")
    assert [n for n in "1234" if f"{n}.png" in result.stderr] == ["1", "2", "3"]


def test_follow_reads_what_arrives_and_nothing_twice(watch, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    running = watch(folder, "--follow")
    for name, text in (("b", "42"), ("a", "365"), ("b", "7")):
        save(folder / f"{name}.png", page(text))
        running.reads(text)
    running.stop()
    save(folder / "c.png", page("504"))
    again = watch(folder, "--follow")
    again.reads("504")
    assert (running.texts, again.texts) == (["42", "365", "7"], ["504"])


def test_follow_needs_a_folder(tmp_path):
    picture = save(tmp_path / "1.png", page())
    assert "needs a folder" in process("watch", picture, "--follow", status=2).stderr


@pytest.fixture
def following(tmp_path, monkeypatch):
    """Give a function that lists the frames of the next few looks, with health and the notes."""
    monkeypatch.setattr(folders, "_PAUSE", 0.001)
    monkeypatch.setattr(folders, "_EFFORT", 1e9)
    monkeypatch.setattr(folders, "_PATIENCE", 1e9)
    frames = folders.Followed(tmp_path, health := Health(), done := {}).frames()
    return lambda: list(filter(None, islice(frames, 10))), health, done


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_follow_waits_until_a_file_is_whole(following, tmp_path, suffix):
    look, content = following[0], cv2.imencode(suffix, page("42"))[1].tobytes()
    for length in (0, 10, len(content) // 2):
        (tmp_path / f"1{suffix}").write_bytes(content[:length])
        assert not look()
    (tmp_path / f"1{suffix}").write_bytes(content)
    assert [frame.decode().shape for frame in look()] == [(240, 320)]


def test_follow_names_a_file_that_stays_broken_and_goes_on(following, tmp_path, monkeypatch):
    look = following[0]
    (tmp_path / "1.png").touch()
    save(tmp_path / "2.png", page("42"))
    assert not look()
    monkeypatch.setattr(folders, "_PATIENCE", 0)
    broken, whole = look()
    with pytest.raises(CorruptFrameError, match=r"1\.png is empty"):
        broken.decode()
    assert whole.source.endswith("2.png") and not look()


def test_follow_outlasts_its_folder_and_forgets_deleted_files(following, tmp_path):
    look, health, done = following
    save(tmp_path / "1.png", page("42"))
    assert look()
    shutil.rmtree(tmp_path)
    assert not look() and "source" in health.to_dict()["problems"]
    save(tmp_path / "2.png", page("7"))
    assert look() and health.to_dict()["ok"]
    assert list(done) == ["2.png"]
