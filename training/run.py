"""One training run: epochs, checkpoints, and the folder that it leaves."""

import io
import json
import logging
import math
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from edge_runtime.arrays import read_arrays
from edge_runtime.errors import Lenet5Error
from edge_runtime.model import folder
from edge_runtime.model.network import AMPLITUDE
from edge_runtime.quiet import native_logs_hidden
from lenet5_common import atomic
from training import plots
from training.layers import RbfDistance
from training.mnist import cached_mnist
from training.recipes.camera import Camera
from training.recipes.dial import Dial
from training.recipes.display import Display
from training.recipes.finder import FinderRecipe
from training.recipes.fine_tuning import FineTuning
from training.recipes.modern import Modern
from training.recipes.paper import Paper
from training.recipes.pictures import Pictures
from training.recipes.recipe import FinderOutcome, Outcome, Recipe
from training.settings import Settings
from training.stored import CALIBRATION
from training.synthesis.bank import load_banks

CHECKPOINT = "checkpoint.npz"
HISTORY = "history.json"
_SETTINGS_FORMAT = 1
History = list[dict[str, float]]

log = logging.getLogger("lenet5")


def make_recipe(settings: Settings) -> Recipe:
    if settings.fine_tunes:
        return FineTuning(settings)
    if settings.recipe == "display":
        return Display(settings)
    if settings.recipe == "dial":
        return Dial(settings)
    if settings.recipe == "pictures":
        return Pictures(settings)
    if settings.recipe in ("camera", "finder"):
        log.info("Tracing the digits and composing scenes. This takes minutes.")
        banks = load_banks([Path(path) for path in settings.data] or [cached_mnist()])
        return (Camera if settings.recipe == "camera" else FinderRecipe)(settings, *banks)
    return Modern(settings) if settings.recipe == "modern" else Paper(settings)


def train(
    settings: Settings,
    out: Path,
    resume: bool = False,
    overwrite: bool = False,
    recipe_for: Callable[[Settings], Recipe] = make_recipe,
) -> Outcome | FinderOutcome:
    """Train in `OUT.partial`, and rename that to `out` once it is whole."""
    draft = out.resolve().with_name(out.resolve().name + ".partial")
    _check_folders(out, draft, resume, overwrite)
    recipe = recipe_for(settings)
    record = {"format": _SETTINGS_FORMAT, **asdict(settings), "data_sha256": recipe.fingerprint}
    history: History = []
    if resume:
        _check_same(draft, json.loads(json.dumps(record)))
        history = _restore(draft, recipe)
    else:
        with atomic.new_folder(draft) as fresh:
            (fresh / folder.RUN_SETTINGS).write_text(json.dumps(record, indent=2) + "\n")
            _save(fresh, recipe, history)
    try:
        for index in range(len(history), settings.epochs):
            history.append(_run_epoch(recipe, settings, index, draft))
            _save(draft, recipe, history)
    except KeyboardInterrupt:
        log.warning("Stopped. To go on from %s, repeat the command with --resume.", draft)
        raise
    outcome = recipe.finish()
    _write_results(draft, recipe, settings, outcome, history)
    atomic.publish(draft, out)
    return outcome


def _check_folders(out: Path, draft: Path, resume: bool, overwrite: bool) -> None:
    unfinished = (draft / CHECKPOINT).exists()
    if resume and not unfinished:
        raise Lenet5Error(f"There is no unfinished run at {draft}. Leave out --resume.")
    if unfinished and not (resume or overwrite):
        raise Lenet5Error(
            f"{draft} holds an unfinished run. Add --resume to go on, or --overwrite to start anew."
        )
    atomic.check_replaceable(draft, folder.RUN_SETTINGS, overwrite=True)
    atomic.check_replaceable(out, folder.RUN_SETTINGS, overwrite)


def _check_same(draft: Path, record: dict[str, Any]) -> None:
    try:
        stored = json.loads((draft / folder.RUN_SETTINGS).read_bytes())
    except ValueError as error:
        raise Lenet5Error(f"{draft / folder.RUN_SETTINGS} is damaged. Start anew.") from error
    for key, value in record.items():
        # Data may move, since its checksum counts. Calibration comes after the last epoch.
        if key not in ("data", "calibrate_on") and stored.get(key) != value:
            raise Lenet5Error(
                f"{draft} was started with {key} = {stored.get(key)}, not {value}. "
                "Resume it with the same options and data."
            )


def _run_epoch(recipe: Recipe, settings: Settings, index: int, draft: Path) -> dict[str, float]:
    started = time.monotonic()
    title = f"Epoch {index + 1}/{settings.epochs}"
    steps = recipe.epoch(index, np.random.default_rng([settings.seed, index]))
    with native_logs_hidden():  # The first step compiles.
        losses = [next(steps)]
    with tqdm(steps, title, recipe.steps, leave=False, initial=1, disable=None) as bar:
        for loss in bar:
            losses.append(loss)
            bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
            if not math.isfinite(loss):
                break
    if not all(np.isfinite(values).all() for values in [losses, *recipe.model.get_weights()]):
        raise Lenet5Error(
            f"The loss stopped being finite in epoch {index + 1}. {draft / CHECKPOINT} holds the "
            "last good state. Start anew with less --weight-decay, or with the other --loss."
        )
    if isinstance(last := recipe.model.layers[-1], RbfDistance):  # F6 must be able to reach them.
        last.prototypes.assign(last.prototypes.numpy().clip(-AMPLITUDE, AMPLITUDE))
    errors = recipe.measure()
    shown = "".join(f", {name.replace('_', ' ')} {value:.2f}%" for name, value in errors.items())
    log.info("%s: loss %.4f%s", title, np.mean(losses), shown)
    seconds = round(time.monotonic() - started, 1)
    return {"epoch": index + 1, "loss": float(np.mean(losses)), **errors, "seconds": seconds}


def _save(draft: Path, recipe: Recipe, history: History) -> None:
    text = json.dumps(history, indent=1)
    values = [variable.numpy() for variable in [*recipe.model.weights, *recipe.state]]
    content = io.BytesIO()
    np.savez(content, *values, history=text)
    atomic.write_file(draft / CHECKPOINT, content.getvalue())
    atomic.write_file(draft / HISTORY, text.encode())


def _restore(draft: Path, recipe: Recipe) -> History:
    stored = read_arrays(draft / CHECKPOINT)
    for index, variable in enumerate([*recipe.model.weights, *recipe.state]):
        variable.assign(stored[f"arr_{index}"])
    return json.loads(str(stored["history"]))


def _write_results(
    draft: Path,
    recipe: Recipe,
    settings: Settings,
    outcome: Outcome | FinderOutcome,
    history: History,
) -> None:
    recipe.model.save(draft / folder.KERAS)
    # A model folder travels, so it names its data without saying where that lay.
    names = {
        "data": [Path(path).name for path in settings.data]
        or ["mnist"] * (settings.recipe not in ("display", "dial")),
        "calibrate_on": ["/".join(Path(path).parts[-2:]) for path in settings.calibrate_on],
        "init": settings.init and Path(settings.init).name,
        "warm_start": settings.warm_start and Path(settings.warm_start).name,
    }
    if settings.warm_start:
        weights = folder.locate(settings.warm_start) / folder.KERAS
        names["warm_start_sha256"] = folder.checksum(weights)
    minutes = round(sum(epoch["seconds"] for epoch in history) / 60, 1)
    training = {**asdict(settings), **names, "minutes": minutes}
    sums = {folder.KERAS: folder.checksum(draft / folder.KERAS)}
    if isinstance(outcome, FinderOutcome):
        fields = {"format": 1, "training": training, "figures": outcome.figures, "sha256": sums}
        atomic.write_file(draft / folder.MANIFEST, json.dumps(fields, indent=2).encode())
        return
    np.savez_compressed(draft / CALIBRATION, inputs=outcome.calibration)
    shutil.rmtree(draft / "plots", ignore_errors=True)
    plots.draw_all(draft / "plots", recipe.model, outcome, history)
    sums[CALIBRATION] = folder.checksum(draft / CALIBRATION)
    manifest = replace(outcome.manifest, training=training, sha256=sums)
    atomic.write_file(draft / folder.MANIFEST, manifest.to_json().encode())
