"""The figures in docs/pictures.md that `lenet5 evaluate` does not give.

python -m benchmarks.pictures MODEL DATA --strangers PATH...

It films DATA's test pictures and watches the clip, then counts how many pictures of no class get
a name. Each of the strangers is a folder of photos, or data with other classes.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from edge_runtime import Reader
from edge_runtime.vision.pictures import Picture
from lenet5_common import data

_SIDE, _RATE, _FRAMES = 160, 10, 15  # Pixels, frames a second, and frames of one picture.
_CROPS = 50  # Of each photo.


def watched(model: str, rows: list[data.Row], scratch: Path) -> dict[str, int]:
    """Each picture shakes a little in a noisy frame, and an empty wall follows it."""
    rng, clip = np.random.default_rng(0), scratch / "clip.avi"
    writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"MJPG"), _RATE, (_SIDE,) * 2, False)
    for row in rows:
        for grey in (
            cv2.resize(row.picture().whole(), (_SIDE,) * 2),
            np.full((_SIDE,) * 2, 110, np.uint8),
        ):
            for _ in range(_FRAMES):
                move = np.c_[np.eye(2), rng.normal(0, 1.5, 2)]
                frame = cv2.warpAffine(grey, move, grey.shape, borderMode=cv2.BORDER_REPLICATE)
                writer.write((frame + rng.normal(0, 2, grey.shape)).clip(0, 255).astype(np.uint8))
    writer.release()
    command = [sys.executable, "-m", "lenet5", "watch", str(clip), "--model", model, "--json"]
    told = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    names = [
        (event["frame"] // (2 * _FRAMES), line["text"])
        for event in map(json.loads, told.splitlines())
        for line in event["lines"]
        if line["text"] != "?"
    ]
    right = [index for index, name in names if (name,) == rows[index].lines]
    return {"shown": len(rows), "named": len(set(right)), "wrong names": len(names) - len(right)}


def strangers(path: Path, known: list[str]) -> Iterator[np.ndarray]:
    if path.suffix == ".npz":
        arrays = data.load(path, "test", whole=True)
        assert isinstance(arrays, data.Glyphs)
        yield from arrays.images[~np.isin(arrays.labels, known)]
        return
    rng = np.random.default_rng(0)
    for file in sorted(path.rglob("*.jpg")):
        grey = Picture(file).whole()
        for side in rng.integers(min(grey.shape) // 8, min(grey.shape), _CROPS):
            y, x = (rng.integers(length - side) for length in grey.shape)
            yield grey[y : y + side, x : x + side]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--strangers", type=Path, nargs="*", default=[])
    parser.add_argument("--known", nargs="*", default=[], help="Their labels that the model knows.")
    arguments = parser.parse_args()
    if isinstance(rows := data.load(arguments.data, "test", whole=True), list):
        with TemporaryDirectory() as scratch:
            print("watch:", watched(arguments.model, rows, Path(scratch)))
    reader = Reader(arguments.model)
    for path in arguments.strangers:
        sure = [reader.read(picture).sure for picture in strangers(path, arguments.known)]
        print(f"{path.name}: {sum(sure)} of {len(sure)} got a name ({np.mean(sure):.1%})")


if __name__ == "__main__":
    main()
