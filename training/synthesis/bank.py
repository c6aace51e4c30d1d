"""The shapes and fonts that scenes are written with, split by writer for validation."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.glyph import MNIST_SIZE
from edge_runtime.vision.ink import lone_ink
from edge_runtime.vision.pictures import Picture
from lenet5_common import data
from training.synthesis import pen_data
from training.synthesis.displays.real_drums import DrumSeries
from training.synthesis.fonts import SIGNS, Font, built_in_fonts, font_files, load_fonts
from training.synthesis.haste import hurried
from training.synthesis.shapes import Shapes, collect, from_image, from_strokes, without_misfits
from training.synthesis.styles import STYLES, styled

BACKGROUNDS = "backgrounds"  # A folder of this name holds photos without writing.
_HELD_BACK = 8  # One writer, or one font, in this many.
_MOST_SHAPES = 30_000  # From one data set.
_STYLE_WEIGHT, _FONT_WEIGHT = 1.8, 0.3  # Beside 1 for each data set.
_STYLE_VARIANTS, _BUILT_IN_VARIANTS = 300, 60  # Of each style.
_HURRIED = 0.6  # Share of the shapes whose strokes are known.


@dataclass
class Bank:
    fonts: list[Font]
    sources: list[Shapes] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    letters: list[dict[str, np.ndarray]] = field(default_factory=list)  # One alphabet a font.
    scans: list[tuple[str, np.ndarray]] = field(default_factory=list)  # 28×28 digits, as they are.
    photos: list[np.ndarray] = field(default_factory=list)  # Grey, for what lies around a sheet.
    drums: list[DrumSeries] = field(default_factory=list)

    def __post_init__(self) -> None:
        for font in self.fonts:
            shapes = {c: font.shape(c) for c in string.ascii_letters + SIGNS + font.currencies}
            self.letters.append({c: shape for c, shape in shapes.items() if len(shape)})

    def add(self, shapes: Shapes, weight: float) -> None:
        if shapes:
            self.sources.append(shapes)
            self.weights.append(weight)

    def add_designs(self, variants: int) -> None:
        """Add the stroke styles, and the fonts' digits."""
        rng = np.random.default_rng(0)
        styles = [(digit, style) for digit, group in STYLES.items() for style in group]
        written = ((d, _traced(styled(s, rng), rng)) for d, s in styles * variants)
        self.add(collect(written, straighten=0), _STYLE_WEIGHT)
        printed = ((d, from_image(font.render(d))) for font in self.fonts for d in string.digits)
        self.add(collect(printed), _FONT_WEIGHT)

    def digit(self, label: str, rng: np.random.Generator) -> np.ndarray:
        reach = np.cumsum(
            [w * (label in s) for s, w in zip(self.sources, self.weights, strict=True)]
        )
        shapes = self.sources[int(reach.searchsorted(rng.random() * reach[-1], "right"))][label]
        return shapes[rng.integers(len(shapes))]


@cache
def built_in_bank() -> Bank:
    """A bank that needs no data."""
    bank = Bank(load_fonts(built_in_fonts()))
    bank.add_designs(_BUILT_IN_VARIANTS)
    return bank


def load_banks(paths: Sequence[Path]) -> tuple[Bank, Bank]:
    """Return one bank for training, and one of other writers and fonts for validation."""
    photos = [photo for path in paths if path.name == BACKGROUNDS for photo in _photos(path)]
    paths = [path for path in paths if path.name != BACKGROUNDS]
    found = {path: font_files(path) if path.is_dir() else [] for path in paths}
    fonts = load_fonts(built_in_fonts() + [file for files in found.values() for file in files])
    training = Bank([font for i, font in enumerate(fonts) if i % _HELD_BACK], photos=photos)
    validation = Bank(fonts[::_HELD_BACK], photos=photos)
    training.add_designs(_STYLE_VARIANTS)
    sets = [_glyphs(path) for path in paths if not found[path] and not _is_unipen(path)]
    if unipen := [glyph for p in paths if _is_unipen(p) for glyph in pen_data.read_unipen(p)]:
        sets.append([(glyph.label, glyph.writer, glyph.strokes) for glyph in unipen])
    by_writer = [len({writer for _, writer, _ in glyphs}) > 1 for glyphs in sets]
    for glyphs, named in zip(sets, by_writer, strict=True):
        if named:
            writers = set(sorted({writer for _, writer, _ in glyphs})[1::_HELD_BACK])
            held = [writer in writers for _, writer, _ in glyphs]
        else:  # A set that names no writers validates only if no other does.
            held = [not any(by_writer) and i % _HELD_BACK == 0 for i in range(len(glyphs))]
        for bank, side in ((training, False), (validation, True)):
            _add(bank, [glyph for glyph, h in zip(glyphs, held, strict=True) if h == side])
    if not all(any(digit in source for source in validation.sources) for digit in string.digits):
        raise Lenet5Error("The data has too few digits to hold some back. Add MNIST with --data.")
    return training, validation


def _photos(folder: Path) -> list[np.ndarray]:
    return [Picture(file).whole(600_000) for file in sorted(folder.rglob("*.jpg"))]


_Glyph = tuple[str, str, np.ndarray | list[np.ndarray]]  # Label, writer, picture or strokes.


def _is_unipen(path: Path) -> bool:
    return path.suffix.lower() in pen_data.UNIPEN_SUFFIXES and path.is_file()


def _glyphs(path: Path) -> list[_Glyph]:
    if path.suffix.lower() == ".npz" and path.is_file() and (pen := pen_data.read_pen_npz(path)):
        return [(glyph.label, glyph.writer, glyph.strokes) for glyph in pen]
    loaded = data.load(path, "train")
    if isinstance(loaded, data.Glyphs):
        writers = [""] * len(loaded.labels) if loaded.writers is None else loaded.writers.tolist()
        return list(zip(loaded.labels.tolist(), writers, loaded.images, strict=True))
    return [("".join(row.lines), row.writer, lone_ink(row.picture().whole())) for row in loaded]


def _traced(strokes: list[np.ndarray], rng: np.random.Generator) -> np.ndarray | None:
    return from_strokes(hurried(strokes, rng) if rng.random() < _HURRIED else strokes)


def _add(bank: Bank, glyphs: list[_Glyph]) -> None:
    digits = [(label, ink) for label, _, ink in glyphs if label in set(string.digits)]
    rng = np.random.default_rng(0)
    shapes = (
        (label, _traced(ink, rng) if isinstance(ink, list) else from_image(ink))
        for label, ink in digits[:_MOST_SHAPES]
    )
    bank.add(without_misfits(collect(shapes)), 1.0)
    bank.scans += [
        (label, ink)
        for label, ink in digits
        if isinstance(ink, np.ndarray) and ink.shape == (MNIST_SIZE, MNIST_SIZE)
    ]
