"""Steady readings against single frames, on filmed scenes with hands, bumps and changes of size.

python -m benchmarks.video --photos photos/test.jsonl --digits MNIST
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context

import click
import cv2
import numpy as np
from tqdm import tqdm

from benchmarks.filming import MISHAPS, RATE, SHOWN, Still, film
from demo.pages import line_ink, sheet
from edge_runtime import Reader, Reading
from edge_runtime.video.health import Health
from edge_runtime.video.steady import HOLD
from edge_runtime.vision.box import Box
from lenet5.region import Layout, Region
from lenet5.service.settings import Settings
from lenet5.service.watcher import Watcher
from lenet5_common import data
from lenet5_common.scoring import comparable, compare

Scene = tuple[int, Still, str, Box | None]  # A seed, the picture, its mishap and its region.


def scenes(photos: str, digits: str, split: data.Split, count: int) -> Iterator[Scene]:
    """Yield each photo that has digits twice, then numbers of one to five MNIST digits."""
    rows, glyphs = data.load(photos, split), data.load(digits, split)
    assert isinstance(rows, list) and isinstance(glyphs, data.Glyphs)
    rows, rng = [row for row in rows if row.lines for _ in range(2)], np.random.default_rng(0)
    for seed, mishap in zip(range(count), cycle(MISHAPS)):
        if seed < len(rows):
            picture = rows[seed].picture().whole(640 * 480)
            boxes = [line.box for line in Reader().read(picture).lines]
            ink = Box.around(boxes) if boxes else Box(0, 0, *picture.shape[::-1])
            yield seed, Still(comparable(rows[seed].lines), picture, ink), mishap, None
            continue
        chosen = rng.integers(len(glyphs.labels), size=rng.integers(1, 6))
        height = int(rng.integers(24, 70))
        picture = sheet(
            [line_ink(list(glyphs.images[chosen]), height, int(rng.integers(2, 7)))], (360, 480)
        )
        ink = Box(*cv2.boundingRect((picture < 140).view(np.uint8)))
        # A bump or a change of size matters to a region. Half of the other scenes have one too.
        region = ink.grown(8 + 0.4 * height, 8 + 0.4 * height, picture.shape)
        has_region = mishap in MISHAPS[2:] or rng.random() < 0.5
        still = Still("".join(glyphs.labels[chosen]), picture, ink)
        yield seed, still, mishap, region if has_region else None


def score(label: str, readings: list[Reading]) -> Counter[str]:
    """A scene is sure and right if one of its readings was, and none was sure and wrong."""
    results = [compare("", [label], reading) for reading in readings if reading.lines]
    wrong = any(result.sure and not result.right for result in results)
    right = not wrong and any(result.sure and result.right for result in results)
    return Counter(scenes=1, sure_right=right, sure_wrong=wrong)


def watched(scene: Scene) -> tuple[str, Counter[str], Counter[str]]:
    """Return the mishap, and the scores of the events and of every fifth frame alone."""
    seed, still, mishap, region = scene
    cv2.setNumThreads(1)
    watcher = Watcher(Settings("", Layout(regions=(Region(roi=region),))), HOLD, Health())
    events, singles = [], Counter[str]()
    for index, frame in enumerate(film(still, mishap, np.random.default_rng(seed))):
        events += [change.verdict.reading for change in watcher.see(index / RATE, frame)]
        if index < SHOWN and index % 5 == 0:
            singles += score(still.label, [watcher.scene.seen[None]])
    steady = score(still.label, events)
    if steady["sure_wrong"]:
        tqdm.write(f"Scene {seed}. {mishap}: {still.label} gave {[e.text for e in events]}")
    steady.update(events=len(events), cleared=not events or not events[-1].lines)
    return mishap, steady, singles


@click.command(help=__doc__)
@click.option("--photos", required=True)
@click.option("--digits", required=True)
@click.option(
    "--split", type=click.Choice(["train", "test"]), default="test", help="Tune on train."
)
@click.option("--scenes", "count", default=320)
def main(photos: str, digits: str, split: data.Split, count: int) -> None:
    video, frames = (defaultdict[str, Counter[str]](Counter) for _ in range(2))
    made = list(scenes(photos, digits, split, count))
    # OpenCV's threads do not survive a fork.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for mishap, steady, singles in tqdm(pool.map(watched, made), total=count, disable=None):
            for group in (mishap, "All"):
                video[group].update(steady)
                frames[group].update(singles)
    click.echo(
        "| Scenes | Events: sure and right | Sure and wrong | Frames: sure and right | Sure and wrong |"
    )
    for group in (*MISHAPS, "All"):
        shares = (
            f"{100 * counts[key] / counts['scenes']:.1f}"
            for counts in (video[group], frames[group])
            for key in ("sure_right", "sure_wrong")
        )
        click.echo(f"| {group} ({video[group]['scenes']}) | {' | '.join(shares)} |")
    total = video["All"]
    click.echo(
        f"{total['events'] / count:.2f} events a scene; {total['cleared']} scenes cleared within a second."
    )


if __name__ == "__main__":
    main()
