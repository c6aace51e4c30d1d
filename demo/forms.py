"""A stock count's form, filled in with MNIST digits. Needs no desktop package.

python -m demo.forms FOLDER
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from demo.pages import line_ink, typical_digits
from edge_runtime.vision.box import Box

Digits = Mapping[str, np.ndarray]  # For each digit, [N, 28, 28].

SHAPE = (1100, 850)
# Each field's caption, the way in which it is printed, its count of boxes, and its place.
FIELDS = {
    "shelf": ("Shelf number", "comb", 4, Box(480, 200, 160, 46)),
    "before": ("Units before", "boxes", 3, Box(480, 300, 144, 52)),
    "in": ("Units that came in", "apart", 3, Box(480, 400, 162, 52)),
    "out": ("Units that went out", "boxes", 3, Box(480, 500, 144, 52)),
    "after": ("Units after", "frame", None, Box(480, 600, 220, 56)),
    "weight": ("Weight of one", "dots", None, Box(480, 700, 260, 56)),
    "grade": ("Condition", "line", None, Box(480, 800, 220, 56)),
}
_PRINT = {"weight": "kg", "grade": "/ 20"}  # At the right end of these regions.
_CONFIG = 'reference = "blank.png"\nchecks = ["after == before + in - out"]\n'


def config() -> str:
    regions = (
        f"\n[regions.{name}]\nroi = {list(box)}\n"
        + (f"boxes = {boxes}\n" if boxes else "")
        + "min = 0\n"
        for name, (_, _, boxes, box) in FIELDS.items()
    )
    return _CONFIG + "".join(regions)


def blank() -> np.ndarray:
    page = np.full(SHAPE, 255, np.uint8)
    _print(page, "STOCK COUNT", 70, 100, 1.5, 3)
    _print(page, "One sheet for each shelf. Write one digit in each box.", 70, 145, 0.7)
    _print(page, "Counted by ................   Checked by ................", 70, 960, 0.7)
    _print(page, "Form SC-7. Hand it in at the end of the shift.", 70, 1040, 0.6)
    cv2.rectangle(page, (45, 175), (805, 890), (0,), 2)
    for name, (caption, kind, boxes, box) in FIELDS.items():
        _print(page, caption, 70, box.bottom - 14, 0.9, 2)
        _print(page, _PRINT.get(name, ""), box.right - 66, box.bottom - 14, 0.85, 2)
        edges = np.linspace(box.x, box.right, (boxes or 1) + 1).round().astype(int).tolist()
        if kind in ("comb", "line"):
            cv2.line(page, (box.x, box.bottom - 4), (box.right, box.bottom - 4), (40,), 1)
        for left, right in zip(edges, [*edges[1:], 0], strict=True):
            if kind == "comb":
                cv2.line(page, (left, box.bottom - 18), (left, box.bottom - 4), (40,), 1)
            elif right and kind in ("boxes", "apart", "frame"):
                gap = 4 * (kind == "apart")
                cv2.rectangle(page, (left + gap, box.y), (right - gap, box.bottom), (40,), 1)
        for x in range(box.x, box.right - 72, 7) if kind == "dots" else ():
            cv2.circle(page, (x, box.bottom - 10), 1, (40,), cv2.FILLED)
    return page


def counted(random: np.random.Generator) -> dict[str, str]:
    before, came = (
        int(random.integers(5, 500)),
        int(random.integers(0, 10 ** random.integers(1, 3))),
    )
    went = int(random.integers(0, before)) * (random.random() < 0.8)
    return {
        "shelf": f"{random.integers(10_000):04}",
        "before": str(before),
        "in": str(came),
        "out": str(went or ""),
        "after": str(before + came - went),
        "weight": f"{random.uniform(1, 99):.1f}" * (random.random() < 0.85),
        "grade": str(random.integers(1, 21)) * (random.random() < 0.85),
    }


def filled(
    texts: Mapping[str, str],
    random: np.random.Generator,
    digits: Digits | None = None,
    filler: str = "",
    unruly: bool = False,
) -> np.ndarray:
    """`filler` is X or -, for unused boxes. An `unruly` writer ignores the boxes."""
    digits = digits or {label: image[None] for label, image in typical_digits().items()}
    ink, height = np.zeros(SHAPE, np.uint8), int(random.integers(24, 34))
    for name, text in texts.items():
        _, _, boxes, box = FIELDS[name]
        if boxes and not unruly:
            pitch = box.width / boxes
            words = [
                (c, box.x + pitch * (at + 0.5))
                for at, c in enumerate(text.rjust(boxes, filler or " "))
            ]
        else:
            words = [(text, box.x + min(box.width, 170) / 2 + random.normal(0, 4))]
        for word, x in words:
            if word.strip():
                own = line_ink([_glyph(c, digits, random) for c in word], height)
                left = round(x - own.shape[1] / 2 + random.normal(0, 2.5))
                top = round(box.centre[1] - len(own) / 2 + random.normal(2, 3))
                place = ink[top : top + len(own), left : left + own.shape[1]]
                np.maximum(place, own, out=place)
    return (blank() * (1 - ink / random.uniform(280, 420))).astype(np.uint8)


def scanned(page: np.ndarray, random: np.random.Generator, upside_down: bool = False) -> np.ndarray:
    """At another size, and a little askew."""
    zoom, (height, width) = random.uniform(0.9, 1.5), page.shape
    turn = cv2.getRotationMatrix2D(
        (width / 2, height / 2), random.normal(180 * upside_down, 0.8), 1
    )
    turn[:, 2] += random.normal(0, 8, 2)
    size = (round(zoom * width), round(zoom * height))
    return cv2.GaussianBlur(cv2.warpAffine(page, zoom * turn, size, borderValue=255), (0, 0), 0.6)


def photographed(page: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """On a desk, turned any way, in perspective, a little curled, and lit from one side."""
    (height, width), side = page.shape, 1800
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    curl = random.normal(0, 0.002 * height) * np.sin(np.pi * x / width)
    page = cv2.remap(page, x, (y + curl).astype(np.float32), cv2.INTER_CUBIC, borderValue=255)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    zoom = random.uniform(0.75, 0.9) * side / np.hypot(width, height)
    turn = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), zoom)[:, :2]
    seen = (corners - corners.mean(0)) @ turn + side / 2 + random.normal(0, 0.025 * side, (4, 2))
    view = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    smooth = cv2.GaussianBlur(page, (0, 0), 0.4 / zoom)
    photo = cv2.warpPerspective(smooth, view, (side, side), flags=cv2.INTER_CUBIC, borderValue=70)
    light = np.linspace(
        random.uniform(0.5, 0.95), random.uniform(0.5, 0.95), side, dtype=np.float32
    )
    lit = cv2.GaussianBlur(photo, (0, 0), random.uniform(0.5, 1)) * light + 10
    lit += random.uniform(1, 4) * random.standard_normal(lit.shape, np.float32)
    jpeg = cv2.imencode(".jpg", lit.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 75])[
        1
    ]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))


def _glyph(character: str, digits: Digits, random: np.random.Generator) -> np.ndarray:
    if character in digits:
        return np.asarray(random.choice(digits[character]))
    strokes = {
        "X": [[6, 5, 22, 23], [22, 5, 6, 23]],
        "-": [[5, 14, 23, 14]],
        ".": [[14, 22, 14, 23]],
    }
    glyph = np.zeros((112, 112), np.uint8)
    for stroke in strokes[character]:
        ends = (
            (4 * np.array(stroke) + random.normal(0, 1 + 4 * (character == "X"), 4))
            .astype(int)
            .tolist()
        )
        cv2.line(glyph, ends[:2], ends[2:], (255,), 12 if character == "." else 8)
    return cv2.resize(glyph, (28, 28), interpolation=cv2.INTER_AREA)


def _print(page: np.ndarray, text: str, x: int, y: int, size: float, weight: int = 1) -> None:
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, (0,), weight, cv2.LINE_AA)


def main(folder: Path) -> None:
    """Of its four pages, the second is upside down, the third a photo, and the fourth adds up wrongly."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    labels = [counted(random) for _ in range(4)]
    labels[3]["after"] = str(int(labels[3]["after"]) + 10)
    pages = [
        scanned(filled(labels[0], random), random),
        scanned(filled(labels[1], random, filler="X"), random, upside_down=True),
        photographed(filled(labels[2], random, unruly=True), random),
        scanned(filled(labels[3], random), random),
    ]
    first, *others = map(Image.fromarray, pages)
    first.save(folder / "scans.pdf", save_all=True, append_images=others, resolution=120)
    Image.fromarray(blank()).save(folder / "blank.png")
    (folder / "form.toml").write_text(config())
    rows = ({"file": "scans.pdf", "page": n, "regions": own} for n, own in enumerate(labels, 1))
    (folder / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
