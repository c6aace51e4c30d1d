"""The pictures in a run folder."""

from difflib import SequenceMatcher
from pathlib import Path

import keras
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge_runtime.model.network import AMPLITUDE
from training.network import normalise
from training.prototypes import COLUMNS, ROWS
from training.recipes.recipe import Outcome, Review

_WORST = 40
_STATES = 6  # Examples of F6's state beside each prototype.


def draw_all(
    folder: Path, model: keras.Model, outcome: Outcome, history: list[dict[str, float]]
) -> None:
    folder.mkdir()
    _curves(history).savefig(folder / "learning-curves.png")
    _confusion(outcome.review, outcome.manifest.labels).savefig(folder / "confusion.png")
    colours = "gray" if outcome.manifest.input == "picture" else "gray_r"
    _worst(outcome.review, colours).savefig(folder / "worst-errors.png")
    _states(model, outcome).savefig(folder / "f6-states.png")


def _curves(history: list[dict[str, float]]) -> Figure:
    figure = Figure((10, 4), layout="constrained")
    loss, error = figure.subplots(1, 2)
    epochs = [row["epoch"] for row in history]
    loss.plot(epochs, [row["loss"] for row in history], ".-")
    loss.set(xlabel="epoch", ylabel="training loss")
    for name in history[0]:
        if name.endswith("_error"):
            values = [row.get(name, np.nan) for row in history]
            error.plot(epochs, values, ".-", label=name.replace("_", " "))
    error.set(xlabel="epoch", ylabel="%", ylim=(0, None))
    error.legend()
    return figure


def _confusion(review: Review, labels: tuple[str, ...]) -> Figure:
    counts = np.zeros((len(labels), len(labels)), int)
    for truth, answer in zip(review.truths, review.answers, strict=True):
        if truth in labels and answer in labels:
            counts[labels.index(truth), labels.index(answer)] += 1
            continue
        for _, a, b, c, d in SequenceMatcher(None, truth, answer, autojunk=False).get_opcodes():
            for right, given in zip(truth[a:b], answer[c:d], strict=False):
                if right in labels and given in labels:
                    counts[labels.index(right), labels.index(given)] += 1
    figure = Figure((min(20, 2 + 0.45 * len(labels)),) * 2, layout="constrained")
    axes = figure.subplots()
    axes.imshow(np.log1p(counts), cmap="Blues", vmax=2 * np.log1p(counts.max()))
    for row, column in np.argwhere(counts):
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", size=8)
    _name_columns(axes, np.arange(len(labels)), labels)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(xlabel="answer", ylabel="label")
    return figure


def _name_columns(axes: Axes, places: np.ndarray, names: tuple[str, ...]) -> None:
    axes.set_xticks(places, names, parse_math=False, rotation=90 * (max(map(len, names)) > 7))


def _worst(review: Review, colours: str) -> Figure:
    wrong = [i for i, truth in enumerate(review.truths) if truth != review.answers[i]]
    wrong.sort(key=lambda i: -review.confidences[i])
    figure = Figure((12, 7), layout="constrained")
    figure.suptitle(f"{len(wrong)} errors, the most confident first: label → answer (confidence)")
    for place, i in enumerate(wrong[:_WORST], 1):
        axes = figure.add_subplot(5, _WORST // 5, place)
        axes.imshow(review.pictures[i], cmap=colours)
        title = f"{review.truths[i]} → {review.answers[i]} ({review.confidences[i]:.2f})"
        axes.set_title(title, size=8, parse_math=False)
        axes.axis("off")
    return figure


def _states(model: keras.Model, outcome: Outcome) -> Figure:
    inner = keras.Model(model.input, [model.get_layer("F6_tanh").output, model.output])
    states, found = (np.asarray(x) for x in inner(normalise(outcome.calibration[:500])))
    states, winners = states.reshape(-1, ROWS, COLUMNS), found.argmin(-1).ravel()
    prototypes = model.get_layer("RBF").prototypes.numpy().reshape(-1, ROWS, COLUMNS)
    sheet = np.full((1 + _STATES, ROWS + 2, len(prototypes), COLUMNS + 2), np.nan)
    for output, prototype in enumerate(prototypes):
        for row, state in enumerate([prototype, *states[winners == output][:_STATES]]):
            sheet[row, 1:-1, output, 1:-1] = state
    figure = Figure((min(30, 1.5 + 0.7 * len(prototypes)), 7.5), layout="constrained")
    axes = figure.subplots()
    axes.imshow(sheet.reshape(len(sheet) * (ROWS + 2), -1), "RdBu", vmin=-AMPLITUDE, vmax=AMPLITUDE)
    columns = np.arange(len(prototypes)) * (COLUMNS + 2) + COLUMNS / 2
    _name_columns(axes, columns, outcome.manifest.outputs)
    axes.set_yticks(np.arange(len(sheet)) * (ROWS + 2) + ROWS / 2, ["prototype"] + ["F6"] * _STATES)
    return figure
