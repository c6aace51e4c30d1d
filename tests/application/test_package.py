import os
import subprocess
import sys
from pathlib import Path

import click

import edge_runtime
import lenet5


def python(code, *options, **more):
    result = subprocess.run(
        [sys.executable, *options, "-c", code], capture_output=True, text=True, **more
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_public_names_are_the_runtimes():
    assert set(edge_runtime.__all__) <= set(lenet5.__all__)
    for name in edge_runtime.__all__:
        assert getattr(lenet5, name) is getattr(edge_runtime, name)


def test_nothing_is_loaded_before_it_is_needed():
    python("""
import sys, lenet5
assert not {"numpy", "cv2", "click"} & set(sys.modules)
from lenet5.commands import main
main(["--help"], standalone_mode=False)  # It imports every command.
assert not {"training", "export", "tensorflow"} & set(sys.modules)
""")


def test_the_services_folder_does_not_shadow_the_package(tmp_path):
    (tmp_path / "lenet5").mkdir()
    python("from lenet5 import Lenet5Error", cwd=tmp_path)


def test_the_script_of_an_install_that_knows_only_the_runtime(tmp_path):
    code = f"""
import importlib.util, sys
spec = importlib.util.spec_from_file_location("edge_runtime", {edge_runtime.__file__!r})
sys.modules["edge_runtime"] = importlib.util.module_from_spec(spec)
from edge_runtime.commands import main
main(["doctor", "--help"])
"""
    libraries = {**os.environ, "PYTHONPATH": str(Path(click.__file__).parents[1])}
    assert "Usage" in python(code, "-S", cwd=tmp_path, env=libraries)
