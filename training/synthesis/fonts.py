"""Fonts: printed digits, and the letters that teach the network what is not a number."""

import string
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from edge_runtime.errors import Lenet5Error
from training.synthesis.shapes import DENSITY, centre_line

SIGNS = "#%&*+=?@$<>/\\()[]"
_HAN = "".join(map(chr, range(0x4E09, 0x7000, 23)))


@dataclass(frozen=True)
class Font:
    face: ImageFont.FreeTypeFont  # Sized so that a digit is DENSITY pixels high.
    han: str  # Some Chinese characters that it has.
    currencies: str

    def render(self, text: str) -> np.ndarray:
        """Draw with the origin at x = DENSITY / 2, and the baseline at y = 1.5 * DENSITY."""
        image = Image.new("L", (int(self.face.getlength(text)) + DENSITY, 2 * DENSITY + 8))
        ImageDraw.Draw(image).text((DENSITY // 2, 1.5 * DENSITY), text, 255, self.face, "ls")
        return np.asarray(image)

    def shape(self, character: str) -> np.ndarray:
        """Return its centre line, with y = 1 on the baseline."""
        return centre_line(self.render(character) > 100) / DENSITY - 0.5


def font_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("[!.]*") if file.suffix.lower() in (".ttf", ".otf"))
    return sorted((file for file in files if file.is_file()), key=lambda file: (file.name, file))


def built_in_fonts() -> list[Path]:
    """DejaVu and STIX, which come with matplotlib."""
    files = font_files(Path(matplotlib.get_data_path()) / "fonts/ttf")
    return [file for file in files if file.name.startswith(("DejaVu", "STIXGeneral"))]


def load_fonts(files: list[Path]) -> list[Font]:
    """Open the fonts that have digits and letters, each design once."""
    fonts = {}
    for file in files:
        try:
            known = set(map(chr, FT2Font(str(file)).get_charmap()))
            _, top, _, bottom = ImageFont.truetype(file, 100).getbbox("0238")
        except (OSError, RuntimeError) as error:
            raise Lenet5Error(f"{file} is not a readable font. Remove it.") from error
        if known >= set(string.ascii_letters + string.digits + SIGNS + ".,-") and bottom > top:
            size = round(100 * DENSITY / (bottom - top))
            face = ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)
            font = Font(face, *("".join(c for c in some if c in known) for some in (_HAN, "€£¥")))
            if all(font.render(character).any() for character in string.digits + "ax"):
                fonts[font.render("a28").tobytes()] = font
    return list(fonts.values())
