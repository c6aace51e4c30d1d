"""The paper's learning curves: test error after each pass, and by the training set's size.

python -m benchmarks.paper_passes --data MNIST --out runs/paper-tables
"""

import json
from functools import partial
from pathlib import Path

import click
import numpy as np

from training.glyph_data import load_glyphs
from training.recipes.paper import Paper
from training.run import HISTORY, train
from training.settings import settings_for

# Name of the run: recipe, seed, training samples.
RUNS = {
    "seed-0": ("paper", 0, 60_000),
    "seed-1": ("paper", 1, 60_000),
    "seed-2": ("paper", 2, 60_000),
    "distorted": ("paper-distorted", 0, 60_000),
    "15000": ("paper", 0, 15_000),
    "30000": ("paper", 0, 30_000),
}


@click.command(help=__doc__)
@click.option("--data", required=True)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="Finished runs here are reused."
)
def main(data: str, out: Path) -> None:
    training, test = load_glyphs([data]), load_glyphs([data], "test")

    class Watched(Paper):
        """The recipe unchanged. The test error is only written down."""

        def measure(self) -> dict[str, float]:
            return {**super().measure(), "test_error": self.error(test)}

    histories = {}
    for name, (recipe, seed, size) in RUNS.items():
        if not (out / name).exists():
            subset = training.take(np.arange(size))
            settings = settings_for(recipe, seed=seed, data=(data,))
            train(settings, out / name, overwrite=True, recipe_for=partial(Watched, data=subset))
        histories[name] = json.loads((out / name / HISTORY).read_text())
    print("| Pass |", " | ".join(histories), "|")
    for rows in zip(*histories.values(), strict=True):
        print(
            f"| {rows[0]['epoch']} |", " | ".join(f"{row['test_error']:.2f}" for row in rows), "|"
        )
    minutes = [sum(row["seconds"] for row in history) / 60 for history in histories.values()]
    print("| Minutes |", " | ".join(f"{value:.1f}" for value in minutes), "|")


if __name__ == "__main__":
    main()
