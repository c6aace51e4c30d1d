import itertools

import numpy as np
import pytest
from helpers import lenet5, rows, save

from demo.pages import page
from edge_runtime import Lenet5Error
from edge_runtime.reader import Pipeline
from edge_runtime.video.health import Health
from lenet5.service.settings import Settings
from lenet5.service.watcher import Watcher


@pytest.mark.parametrize("every", [0, 5])
def test_an_unchanged_scene_is_hardly_read(every):
    health, rng, found = Health(), np.random.default_rng(0), []
    watcher, sheets = Watcher(Settings("", every=every), 0.5, health), [page("42"), page("48")]
    for index in range(400):
        if watcher.due(index / 20):
            frame = (sheets[index >= 210] + rng.normal(0, 2, (240, 320))).astype(np.uint8)
            found += [change.verdict.reading.text for change in watcher.see(index / 20, frame)]
    assert found == ["42", "48"]
    assert health.to_dict()["frames_read"] < 40


@pytest.fixture
def crowded(monkeypatch):
    """A frame that the reader refuses, in other words each time."""
    frame, read, counts = page("111"), Pipeline.read, itertools.count(1000)

    def refusing(self, picture, *boxes):
        reading = read(self, picture, *boxes)
        if reading.lines and reading.text not in ("42", "48"):
            raise Lenet5Error(f"Too much writing: {next(counts)} digits.")
        return reading

    monkeypatch.setattr(Pipeline, "read", refusing)
    return frame


def test_a_refused_region_shows_nothing_and_has_one_problem_while_it_lasts(crowded):
    watcher, found, problems = Watcher(Settings(""), 0.5, Health()), [], []
    for index, frame in enumerate([page("42")] * 20 + [crowded] * 80 + [page("48")] * 20):
        found += [change.verdict.reading.text for change in watcher.see(index / 20, frame)]
        problems.append(watcher.scene.problems["region"])
    assert found == ["42", "", "48"]
    assert problems == [None] * 20 + ["Too much writing: 1000 digits."] * 80 + [None] * 20


def test_a_refused_file_is_named_even_if_it_is_the_first(crowded, tmp_path):
    for index, picture in enumerate((crowded, page("42"))):
        save(tmp_path / f"{index}.png", picture)
    result = lenet5("watch", tmp_path, "--json", status=1)
    assert rows(result.stdout)[-1]["lines"][0]["text"] == "42"
    assert result.stderr.count("0.png: Too much writing") == 1
