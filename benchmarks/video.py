"""Steady readings against single frames, on scenes with shake, blur, flicker, JPEG and a hand.

python -m benchmarks.video --photos photos/dev.jsonl --digits MNIST
"""

from collections import Counter
from collections.abc import Iterator

import click
import cv2
import numpy as np
from tqdm import tqdm

from demo.pages import line_ink, sheet
from edge_runtime import Reader, Reading, data
from edge_runtime.scoring import comparable, compare
from edge_runtime.watch.health import Health
from lenet5.watch.settings import HOLD, Settings
from lenet5.watch.watcher import Watcher

RATE = 15  # Frames a second.
SHOWN, GONE = 3 * RATE, RATE + 1  # Frames with the writing, then without.
DIGIT_SCENES = 160


def scenes(
    photos: str, digits: str, split: data.Split, rng: np.random.Generator
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield each photo that has digits, then numbers of one to five MNIST digits."""
    rows, glyphs = data.load(photos, split), data.load(digits, split)
    assert isinstance(rows, list) and isinstance(glyphs, data.Glyphs)
    for row in rows:
        if row.lines:
            yield "Photos", comparable(row.lines), row.picture().whole(640 * 480)
    for _ in range(DIGIT_SCENES):
        chosen = rng.integers(len(glyphs.labels), size=rng.integers(1, 6))
        ink = line_ink(
            list(glyphs.images[chosen]), int(rng.integers(24, 70)), int(rng.integers(2, 7))
        )
        yield "MNIST digits", "".join(glyphs.labels[chosen]), sheet([ink], (360, 480))


def film(still: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    height, width = still.shape
    size = max(still.shape) / 640
    paper = np.full_like(still, np.median(still))
    hand_at, hand_frames = rng.integers(SHOWN - 8), rng.integers(3, 8)
    noise, quality = rng.uniform(1, 4), int(rng.integers(40, 85))
    for index in range(SHOWN + GONE):
        shake = cv2.getRotationMatrix2D(
            (width / 2, height / 2), rng.normal(0, 0.7), rng.normal(1, 0.006)
        )
        shake[:, 2] += rng.normal(0, 3 * size, 2)
        frame = cv2.warpAffine(
            still if index < SHOWN else paper,
            shake,
            (width, height),
            borderMode=cv2.BORDER_REPLICATE,
        )
        if 0 <= (passed := (index - hand_at) / hand_frames) < 1:
            centre = (round(width * (0.1 + 0.9 * passed)), height * 3 // 4)
            cv2.ellipse(frame, centre, (width // 8, height // 2), 15, 0, 360, (110,), cv2.FILLED)
        if rng.random() < 0.2:  # A jerk.
            frame = cv2.blur(
                frame, (1 + round(rng.uniform(2, 11) * size), 1 + round(rng.uniform(0, 5) * size))
            )
        frame = cv2.GaussianBlur(frame, (0, 0), max(0.3, rng.uniform(0.3, 1.2) * size))
        lit = frame * np.float32(rng.uniform(0.75, 1.08)) + noise * rng.standard_normal(
            frame.shape, np.float32
        )
        jpeg = cv2.imencode(
            ".jpg", lit.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality]
        )[1]
        yield np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))


def score(label: str, readings: list[Reading]) -> Counter[str]:
    """A scene is right if its last reading is, and none before was sure and wrong."""
    results = [compare("", [label], reading) for reading in readings if reading.lines]
    wrong = any(result.sure and not result.right for result in results)
    right = bool(results) and results[-1].right and not wrong
    return Counter(scenes=1, right=right, sure_right=right and results[-1].sure, sure_wrong=wrong)


@click.command(help=__doc__)
@click.option("--photos", required=True)
@click.option("--digits", required=True)
@click.option(
    "--split", type=click.Choice(["train", "test"]), default="test", help="Tune on train."
)
def main(photos: str, digits: str, split: data.Split) -> None:
    rng, reader = np.random.default_rng(0), Reader()
    totals: dict[tuple[str, str], Counter[str]] = {}
    events = Counter[str]()
    for kind, label, still in tqdm(scenes(photos, digits, split, rng), leave=False, disable=None):
        frames, watcher = list(film(still, rng)), Watcher(Settings(""), HOLD, Health())
        steady = [
            reading
            for i, frame in enumerate(frames)
            for _, reading, _ in watcher.see(i / RATE, frame)
        ]
        events.update(all=len(steady), scenes=1, cleared=not steady or not steady[-1].lines)
        singles = sum(
            (score(label, [reader.read(frame)]) for frame in frames[:SHOWN:5]), Counter[str]()
        )
        for way, counts in (("video", score(label, steady)), ("one frame", singles)):
            for group in (kind, "All"):
                totals.setdefault((group, way), Counter()).update(counts)
    click.echo("| Scenes | Read from | Right, % | Sure and right, % | Sure and wrong, % |")
    for (group, way), counts in sorted(totals.items()):
        shares = (
            f"{100 * counts[key] / counts['scenes']:.1f}"
            for key in ("right", "sure_right", "sure_wrong")
        )
        click.echo(
            f"| {group} ({totals[group, 'video']['scenes']}) | {way} | {' | '.join(shares)} |"
        )
    click.echo(
        f"{events['all'] / events['scenes']:.2f} events a scene; {events['cleared']} scenes cleared within a second."
    )


if __name__ == "__main__":
    main()
