import numpy as np
import pytest

from demo.pages import page
from edge_runtime.watch.health import Health
from lenet5.watch.settings import Settings
from lenet5.watch.watcher import Watcher


@pytest.mark.parametrize("every", [0, 5])
def test_an_unchanged_scene_is_hardly_read(every):
    health, rng, found = Health(), np.random.default_rng(0), []
    watcher, sheets = Watcher(Settings("", every=every), 0.5, health), [page("42"), page("48")]
    for index in range(400):
        if watcher.due(index / 20):
            frame = (sheets[index >= 210] + rng.normal(0, 2, (240, 320))).astype(np.uint8)
            found += [reading.text for _, reading, _ in watcher.see(index / 20, frame)]
    assert found == ["42", "48"]
    assert health.to_dict()["frames_read"] < 40
