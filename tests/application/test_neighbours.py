"""A user's project may have a `training` or an `export` of its own."""

import subprocess
import sys

import pytest

from lenet5_common.namesakes import gives_way

# What every desktop command and function does first, on a machine that has no TensorFlow.
DESKTOP = """
import sys
sys.modules["tensorflow"] = None
from lenet5.desktop import needs_desktop
try:
    with needs_desktop():
        pass
except Exception as error:
    print(error)
"""


def python(project, code, files):
    for file in files:
        (project / file).parent.mkdir(parents=True, exist_ok=True)
        (project / file).write_text("MINE = True")
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=project, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("name", ["training", "export"])
@pytest.mark.parametrize("package", [[], ["__init__.py"]])
@pytest.mark.parametrize("place", [".", "installed_later"])
def test_their_modules_load_and_ours_load_nothing(tmp_path, name, package, place):
    code = f"""
import sys
sys.path.append({place!r})
import {name}.loop
from {name} import layers
assert {name}.loop.MINE and layers.MINE and hasattr({name}, "MINE") == {bool(package)}
assert not {{"tensorflow", "keras"}} & set(sys.modules)
"""
    python(
        tmp_path, code, [f"{place}/{name}/{file}" for file in ("loop.py", "layers.py", *package)]
    )


def test_our_modules_still_load_beside_theirs(tmp_path):
    code = "import training.loop, training.settings, export.loop, export.metadata" + DESKTOP
    assert "desktop packages" in python(tmp_path, code, ["training/loop.py", "export/loop.py"])


@pytest.mark.parametrize(
    ("file", "named"),
    [("training/__init__.py", "training"), ("export.py",) * 2, ("training/losses.py",) * 2],
)
def test_what_hides_ours_is_named(tmp_path, file, named):
    message = python(tmp_path, DESKTOP, [file])
    assert f"{tmp_path / named} hides" in message and "desktop packages" not in message


def test_a_folder_of_data_or_tests_is_no_namesake(tmp_path):
    code = "from lenet5_common.namesakes import gives_way; print(gives_way('training'))"
    assert python(tmp_path, code, ["training/7/a.png", "training/test_a.py"]) == "False\n"
    assert not gives_way("training")  # Nor is tests/training, which pytest has on the path.
