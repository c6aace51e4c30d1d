"""`training` and `export` are common names. Where a user's project has its own, that one wins."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path

from edge_runtime.errors import Lenet5Error

_HOME = Path(__file__).parents[1]


def _is_a_home(folder: Path) -> bool:
    """Of this copy of lenet5-edge or of another, such as a checkout beside an install."""
    return (folder / "edge_runtime/errors.py").is_file()


def _is_ours(entry: Path) -> bool:
    return _is_a_home(entry.parent if entry.name == "tests" else entry)


def _folders(spec: ModuleSpec) -> list[Path]:
    return [Path(folder) for folder in spec.submodule_search_locations or ()]


def _has_code(folder: Path) -> bool:
    """Nobody imports from a folder of data, or of tests alone."""
    return any(not file.name.startswith(("test_", "conftest")) for file in folder.rglob("*.py"))


def _namesake(name: str) -> ModuleSpec | None:
    """Return what `import name` would give without us."""
    elsewhere = [entry for entry in sys.path if not _is_ours(Path(entry))]
    for finder in sys.meta_path:
        spec = finder.find_spec(name, elsewhere if finder is PathFinder else None)
        if not spec or any(_is_ours(folder.parent) for folder in _folders(spec)):
            continue
        if spec.has_location or any(map(_has_code, _folders(spec))):
            return spec
    return None


def gives_way(name: str) -> bool:
    """Let a namesake answer for our package. Its `__init__` asks this, and then loads nothing.

    Python would prefer us to any folder that has no `__init__.py`. Such a folder's modules are put
    before ours, so that both sets can be used. A whole package replaces ours.
    """
    spec = _namesake(name)
    if spec and spec.has_location and spec.loader:
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    elif spec:
        sys.modules[name].__path__[:0] = map(str, _folders(spec))  # type: ignore[index]
    return spec is not None


def check_not_hidden(name: str) -> None:
    """Refuse to go on where an import of our package would run the user's code instead."""
    spec = _namesake(name)
    if not spec:
        return
    if spec.has_location:
        hiding = _folders(spec) or [Path(str(spec.origin))]
    else:
        ours = [
            *(_HOME / name).glob("*.py"),
            *(f.parent for f in _HOME.glob(f"{name}/*/__init__.py")),
        ]
        hiding = [
            path
            for folder in _folders(spec)
            for module in ours
            for path in (folder / f"{module.stem}.py", folder / module.stem)
            if path.is_file() or (path / "__init__.py").is_file()
        ]
    if hiding:
        raise Lenet5Error(
            f"Your own {hiding[0]} hides lenet5-edge's package `{name}`, which this needs. "
            "Rename yours, or use the `lenet5` command, which does not look in the current folder."
        )
