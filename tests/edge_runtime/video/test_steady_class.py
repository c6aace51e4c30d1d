import pytest

from edge_runtime.decide.decision import decide
from edge_runtime.decide.nbest import NBest, ranked
from edge_runtime.reading import Line
from edge_runtime.video.steady import Steady
from edge_runtime.vision.box import Box

FRAMES = {
    "s": {"stop": 0.99, "go on": 0.01},
    "g": {"stop": 0.01, "go on": 0.99},
    "x": {"stop": 0.3, "go on": 0.1},
    "y": {"stop": 0.1, "go on": 0.3},
}


def lines(frame):
    nbest = NBest(ranked(FRAMES.get(frame, {}).items()), Box(0, 0, 9, 9), of_classes=True)
    return [decide(nbest, 0.8)] if frame in FRAMES else []


@pytest.mark.parametrize(
    ("frames", "hold", "texts"),
    [
        ("s" * 10 + "g" * 10, 0.5, ["stop", "go on"]),
        ("s" * 10 + "gg" + "s" * 10 + "xxx" + "s" * 10, 0.5, ["stop"]),
        ("s" * 10 + "x" * 15 + "y" * 15 + "s" * 10, 0.5, ["stop", "?", "stop"]),
        ("sg" * 20, 0.5, ["?"]),
        ("sss" + "x" * 20, 0.5, ["?"]),
        ("s" * 10 + "-" * 10, 0.5, ["stop", ""]),
        ("ssgxy-", 0, ["stop", "go on", "?", ""]),
    ],
)
def test_a_name_goes_out_once_it_has_held(frames, hold, texts):
    steady = Steady(hold, 0.8)
    readings = [steady.update(index / 10, lines(frame)) for index, frame in enumerate(frames)]
    assert [reading.text for reading in readings if reading] == texts
    assert not steady.restless or frames.endswith("sg")


def test_a_stored_line_keeps_its_likeliest_classes():
    (line,) = lines("s")
    assert Line.from_dict(line.to_dict()) == line
