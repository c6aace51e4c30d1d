import dataclasses
import inspect
import subprocess
import sys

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
    for name in set(edge_runtime.__all__) - {"watch"}:  # The application's can do more.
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


def test_each_public_name_documents_its_arguments():
    for package in (lenet5, edge_runtime):
        for name in package.__all__:
            thing = getattr(package, name)
            is_data = dataclasses.is_dataclass(thing) or name == "Lenet5Error"
            methods = [m for n, m in vars(thing).items() if not n.startswith("_") and callable(m)]
            for one in [] if is_data else [thing, *methods]:
                arguments = set(inspect.signature(one).parameters) - {"self"}
                assert all(f"{argument}:" in one.__doc__ for argument in arguments), (name, one)
