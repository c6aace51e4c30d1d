import os
import shutil

import pytest
from hypothesis import settings

from edge_runtime.model.folder import locate

pytest_plugins = ["watch_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Keep the default place of `watch`'s state out of the real home folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(folder := tmp_path_factory.mktemp("state")))
    return folder


@pytest.fixture
def model_copy(tmp_path):
    return shutil.copytree(locate("modern"), tmp_path / "model")


@pytest.fixture
def released(shared, tmp_path):
    return writable_copy(shared / "released/f1dc712", tmp_path)


@pytest.fixture
def second_release(shared, tmp_path):
    return writable_copy(shared / "released/7adc34b", tmp_path)


def writable_copy(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "released")
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return copy


@pytest.fixture
def shared():
    """The folder with `data/` and `inputs/`, which is no part of the repository."""
    if "LENET5_SHARED" not in os.environ:
        pytest.skip("LENET5_SHARED does not name the folder of real data")
    return locate(os.environ["LENET5_SHARED"])
