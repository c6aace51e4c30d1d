"""The pages of a PDF, as grey pictures."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from edge_runtime.errors import Lenet5Error, needs_extra
from edge_runtime.vision.picture_files import check_size

MOST_PIXELS = 9e6  # Of a rendered page. A4 at 300 dpi has nearly as many.
LONGEST_SIDE = (
    14_400  # Points, or 200 inches: the most that the PDF standard asks a reader to show.
)
_DRAWN = 200 / 72  # Pixels for a point of a page that is no scan.
_LAYERED = 300 / 72  # For a scan in layers. The finest is often a mask, whose size is not told.
_IMAGE = 3  # PDFium's number for that kind of object.
_PDFIUM = threading.Lock()  # It allows one call at a time, even on different documents.


def is_pdf(path: Path) -> bool:
    """By its content, which may begin with a few stray bytes."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        return b"%PDF-" in file.read(1024)
    return False


def page_count(path: Path) -> int:
    with _opened(path) as document:
        return len(document)


def rendered(path: Path, index: int) -> np.ndarray:
    """A scan keeps its own resolution. What was typed or drawn on it shows too."""
    with _opened(path) as document:
        document.init_forms()
        page = document[index]
        width, height = page.get_size()
        if not 1 <= min(width, height) <= max(width, height) <= LONGEST_SIDE:
            raise Lenet5Error(
                f"The page measures {width / 72:.0f} by {height / 72:.0f} inches, outside the "
                f"limit of {LONGEST_SIDE // 72}. Save it at a usual size."
            )
        scale = min(_scale(page, width * height), math.sqrt(MOST_PIXELS / (width * height)))
        # Left to the garbage collector, the bitmap would be freed outside the lock.
        with closing(page.render(scale=scale, grayscale=True)) as bitmap:
            return np.array(bitmap.to_pil().convert("L"))


def _scale(page: Any, area: float) -> float:
    """Return the pixels for a point. A fax has more across than down, and the finer way counts."""
    objects, scans = list(page.get_objects(max_depth=8)), []
    images = [one for one in objects if one.type == _IMAGE]
    for image in images:
        check_size("A picture in the page", *(size := image.get_px_size()))
        a, b, c, d, _, _ = image.get_matrix().get()
        if image.level == 0 and abs(a * d - b * c) > area / 2:
            scans.append(max(size[0] / math.hypot(a, b), size[1] / math.hypot(c, d)))
    if not scans:
        return _DRAWN
    if len(images) > 1:
        return max(*scans, _LAYERED)
    # A coarse picture is a tint or a background, under print that is finer.
    return scans[0] if len(objects) == 1 and scans[0] ** 2 * area > 3e5 else max(*scans, _DRAWN)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """PDFium keeps what it has decoded until a document is closed, so each page opens it anew."""
    with needs_extra(f"The PDF {path}", "pypdfium2"):
        import pypdfium2
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise Lenet5Error(f"{path} is encrypted. Save a copy without a password.") from error
        raise Lenet5Error(f"{path} is a damaged PDF. Copy or save it again.") from error
