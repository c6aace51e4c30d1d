"""Frames that change their size or shape, or are all broken."""

import tomllib

import cv2
import numpy as np
import pytest
from helpers import process, rows, save

from benchmarks.broker import Listener
from demo.pages import page
from edge_runtime.vision.box import Box
from lenet5.placing import Placer, ShapeError
from lenet5.region import Region

LINES = np.vstack([page(text, height=64, shape=(160, 640)) for text in ("62", "905")])
LARGE = np.pad(LINES, ((160, 0), (0, 0)), "edge")  # In SMALL, the rows of 62 hold 905.
SMALL = cv2.resize(LARGE, (352, 264), interpolation=cv2.INTER_AREA)
NARROW = SMALL[:, :300]
ROI = [0, 160, 640, 160]


def read(*arguments, status=0):
    result = process("watch", *arguments, "--json", status=status)
    return [[line["text"] for line in row["lines"]] for row in rows(result.stdout)], result.stderr


@pytest.mark.parametrize(
    ("size", "rotate", "box"),
    [
        ((1920, 1080), 0, (100, 200, 300, 400)),
        ((960, 540), 90, (50, 100, 150, 200)),
        ((1920, 1088), 0, (100, 201, 300, 403)),
        ((1920, 1088), 270, (101, 200, 302, 400)),
    ],
)
def test_a_region_scales_with_the_frame(size, rotate, box):
    placer, region = Placer(None, {}), Region(roi=Box(100, 200, 300, 400))
    placer.placed(region, (1920, 1080), rotate)
    assert placer.placed(region, size, rotate).roi == box
    with pytest.raises(ShapeError):
        placer.placed(region, (1440, 1080), rotate)


def test_a_roi_keeps_its_first_frame_until_it_or_the_size_is_edited():
    first_frames, roi = {}, Box(0, 0, 100, 100)
    Placer(None, first_frames).placed(Region("a", roi), (640, 480), 0)

    def width(asked, region):
        return Placer(asked, first_frames).placed(region, (320, 240), 0).roi.width

    assert width(None, Region("a", roi)) == 50
    assert width(None, Region("a", roi._replace(y=1))) == 100
    assert width((320, 240), Region("a", roi)) == 100
    assert width(None, Region("a", roi, roi_frame=(1280, 960))) == 25


def test_a_stream_changes_its_size_also_across_a_restart(watch, camera):
    camera.show(LARGE)
    options = (camera.url, "--roi", ",".join(map(str, ROI)), "--serve", 0)
    running = watch(*options)
    running.reads("62")
    camera.show(SMALL)
    running.wait(lambda: "Frames are 352x264" in running.said)
    assert running.ask("/api/view")[1]["regions"][0]["roi"] == [0, 88, 352, 88]
    assert running.ask("/api/health")[1]["ok"]
    running.stop()
    again = watch(*options)
    again.reads("62")
    assert running.texts == again.texts == ["62"]


def test_a_picture_of_another_shape_is_named_and_gives_no_value(tmp_path):
    for index, picture in enumerate((SMALL, NARROW, LARGE)):
        save(tmp_path / f"{index}.png", picture)
    texts, said = read(tmp_path, "--roi", "0,160,640,160", "--roi-frame", "640x480", status=1)
    assert texts == [["62"], [], ["62"]]
    assert "1.png: The region was set in frames of 640x480, and 300x264 is another shape" in said


def test_a_roi_flag_does_not_take_the_frame_of_the_files_roi(tmp_path):
    (tmp_path / "a.toml").write_text(f"roi = {ROI}\nroi_frame = '640x480'\n")
    options = (save(tmp_path / "1.png", SMALL), "--config", tmp_path / "a.toml")
    assert read(*options)[0] == [["62"]]
    assert read(*options, "--roi", "0,176,352,88")[0] == [["905"]]


def test_the_page_sets_a_region_again_after_a_change_of_shape(watch, camera, tmp_path):
    config = tmp_path / "a.toml"
    config.write_text(f"[regions.a]\nroi = {ROI}\n[regions.b]\nroi = [0, 0, 100, 100]\n")
    camera.show(LARGE)
    running = watch(camera.url, "--config", config, "--serve", 0)
    running.reads("62")
    camera.show(NARROW)
    running.reads("")
    regions = running.ask("/api/view")[1]["regions"]
    regions[0]["roi"] = [0, 176, 300, 88]
    assert running.ask("/api/view", "PUT", {"regions": regions})[0] == 200
    running.reads("905")
    assert "regions.b" in running.ask("/api/health")[1]["problems"]["region"]
    assert tomllib.loads(config.read_text())["regions"] == {
        "a": {"roi": [0, 176, 300, 88], "roi_frame": "300x264"},
        "b": {"roi": [0, 0, 100, 100], "roi_frame": "640x480"},
    }


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda jpeg: jpeg[:1500], "only broken frames"),
        (lambda jpeg: jpeg[:20] + jpeg[-2:], "only broken frames"),
        (lambda _: cv2.imencode(".jpg", NARROW)[1].tobytes(), "another shape"),
    ],
    ids=["cut off", "not decodable", "shape"],
)
def test_frames_that_cannot_be_read_are_unhealthy_and_offline(
    watch, camera, start_broker, spoil, words
):
    broker = start_broker()
    listener = Listener(broker.port)
    url = f"mqtt://127.0.0.1:{broker.port}"
    running = watch(camera.url, "--mqtt", url, "--serve", 0, "--roi", "0,0,320,240")
    running.wait(lambda: listener.on("/state") and listener.on("/availability")[-1:] == ["online"])
    camera.frame = spoil(camera.frame)
    running.wait(lambda: listener.on("/availability")[-1] == "offline")
    health = running.ask("/api/health")[1]
    assert not health["ok"] and words in str(health["problems"])
    camera.show(page("7"))
    running.reads("7")
    running.wait(lambda: listener.on("/availability")[-1] == "online")
    assert running.ask("/api/health")[1]["ok"]
    listener.close()
