"""Fine-tuning on a review's corrections, in the background. The result is used only if it is better."""

import json
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.folder import open_model
from edge_runtime.model.manifest import DISPLAY
from edge_runtime.reader import Reader
from lenet5.review.corrections import Correction
from lenet5_common.scoring import compare

FEWEST = 20  # Confirmed values.
_HELD_BACK = 4  # One in this many.


class Score(NamedTuple):
    right: int
    sure_wrong: int


class Learner:
    """Any thread may use it. `use` takes the old model and the better one."""

    def __init__(self, work: Path, use: Callable[[str, str], None]) -> None:
        self._work, self._use, self._lock = work, use, threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._is_running, self._said = False, ""

    def to_dict(self, model: str) -> dict[str, Any]:
        commands = _commands(model, self._work, Path("mine"))
        commands += [["review", "--model", "mine/model", "--work", str(self._work)]]
        return {
            "possible": find_spec("tensorflow") is not None,
            "fewest": FEWEST,
            "running": self._is_running,
            "said": self._said,
            "commands": [shlex.join(["lenet5", *command]) for command in commands],
        }

    def start(self, model: str, corrections: Sequence[Correction]) -> None:
        # Copies of one picture must not stand on both sides.
        values = sorted(
            {one.file: one for one in corrections}.values(), key=lambda one: str(one.file)
        )
        if len(values) < FEWEST:
            raise Lenet5Error(f"Confirm at least {FEWEST} values first.")
        with self._lock:
            if not self._is_running:
                self._is_running, self._said = True, "Learning. This takes a few minutes."
                threading.Thread(target=self._run, args=(model, values), daemon=True).start()

    def close(self) -> None:
        if self._process:
            self._process.kill()

    def _run(self, model: str, values: list[Correction]) -> None:
        try:
            self._said = self._learn(model, values)
        except (Lenet5Error, OSError) as error:
            self._said = f"Learning has failed, and nothing has changed. {error}"
        finally:
            self._is_running = False

    def _learn(self, model: str, values: list[Correction]) -> str:
        folder = next(f for n in count(1) if not (f := self._work / f"learnt-{n}").exists())
        folder.mkdir()
        held, data = values[::_HELD_BACK], folder / "train.jsonl"
        rows = ({"file": f"../{one.file}", "lines": one.lines} for one in values if one not in held)
        data.write_text("".join(json.dumps(row) + "\n" for row in rows))
        for command in _commands(model, data, folder):
            self._call(command)
        before, after = (self._score(one, held) for one in (model, str(folder / "model")))
        said = (
            f"Of {len(held)} values that were held back, the old model reads {before.right} rightly "
            f"and the new one {after.right}. They are sure and wrong on {before.sure_wrong} and "
            f"{after.sure_wrong}."
        )
        if after == before or after.right < before.right or after.sure_wrong > before.sure_wrong:
            return f"{said} So the old one stays."
        self._use(model, str(folder / "model"))
        return f"{said} The new one now reads all that you have not checked."

    def _call(self, arguments: list[str]) -> None:
        command = [sys.executable, "-m", "lenet5", *arguments]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as self._process:
            said = self._process.communicate()[1]
        if self._process.returncode:
            raise Lenet5Error(said.strip().rpartition("\n")[2].removeprefix("Error: "))

    def _score(self, model: str, held: Sequence[Correction]) -> Score:
        reader = Reader(model)
        results = [
            compare("", one.lines or (), reader.read(self._work / str(one.file))) for one in held
        ]
        return Score(sum(r.right for r in results), sum(r.sure and not r.right for r in results))


def _commands(model: str, data: Path, folder: Path) -> list[list[str]]:
    recipe = "display" if open_model(model).manifest.kind is DISPLAY else "camera"
    run = str(folder / "run")
    return [
        ["train", "--recipe", recipe, "--init", model, "--data", str(data), "--out", run],
        ["export", run, "--out", str(folder / "model")],
    ]
