import io
import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from helpers import COMMAND, lenet5, rows
from PIL import Image, ImageOps

from demo.pages import page
from edge_runtime import Lenet5Error, Reader
from edge_runtime.vision import bands, picture_files, pictures

GREY = page("3748")
IMAGE = Image.fromarray(GREY)
ALPHA = Image.fromarray(np.where(GREY < 150, 255, 0).astype(np.uint8))
READER = Reader()


def in_alpha(colour):
    image = Image.new("RGBA", IMAGE.size, colour)
    image.putalpha(ALPHA)
    return image


KINDS = {
    **{
        kind: (IMAGE.convert("RGB"), kind) for kind in ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")
    },
    "cmyk": (IMAGE.convert("CMYK"), "JPEG"),
    "palette": (IMAGE.convert("P"), "PNG"),
    "bilevel": (ImageOps.invert(ALPHA).convert("1"), "TIFF"),
    "16 bits": (Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
    "12 of 16 bits": (Image.fromarray(GREY.astype(np.uint16) * 16), "TIFF"),
    "float": (Image.fromarray(GREY.astype(np.float32) / 255), "TIFF"),
    "black in alpha": (in_alpha("black"), "PNG"),
    "white in alpha": (in_alpha("white"), "WEBP"),
    "grey and alpha": (in_alpha("black").convert("LA"), "PNG"),
    "blue ink": (ImageOps.colorize(IMAGE, "blue", "white"), "PNG"),
    "red ink": (ImageOps.colorize(IMAGE, "red", "white"), "JPEG"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_file_reads_under_any_name(tmp_path, kind):
    image, format_name = KINDS[kind]
    image.save(path := tmp_path / "фото 1.txt", format_name)
    assert READER.read(path).text == READER.read(image).text == "3748"


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "undo"), [(2, 0), (3, 3), (4, 1), (5, 5), (6, 2), (7, 6), (8, 4)]
)
def test_exif_orientation_is_obeyed_and_boxes_are_upright(tmp_path, format_name, orientation, undo):
    exif = Image.Exif()
    exif[0x0112] = orientation
    IMAGE.transpose(Image.Transpose(undo)).save(path := tmp_path / "turned", format_name, exif=exif)
    (line,), (expected,) = READER.read(path).lines, READER.read(GREY).lines
    assert line.text == "3748"
    np.testing.assert_allclose(line.box, expected.box, atol=2)


def test_heic_reads_through_its_extra(tmp_path):
    pytest.importorskip("pillow_heif").from_pillow(IMAGE.convert("RGB")).save(tmp_path / "a.heic")
    assert READER.read(tmp_path / "a.heic").text == "3748"


def test_heic_without_its_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(picture_files, "find_spec", lambda _: None)
    (tmp_path / "a.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    with pytest.raises(Lenet5Error, match="pip install pillow-heif"):
        READER.read(tmp_path / "a.jpg")


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP"])
def test_a_truncated_file_is_an_error(tmp_path, format_name):
    IMAGE.save(path := tmp_path / "cut", format_name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(Lenet5Error, match="incomplete"):
        READER.read(path)


@pytest.mark.parametrize("side", [8500, 30_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    content = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header))
    (tmp_path / "huge.png").write_bytes(content + b"\0\0\0\0IDAT")
    with pytest.raises(Lenet5Error, match="limit of 72"):
        READER.read(tmp_path / "huge.png")


PEAK = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
sys.exit(status)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak in Linux's unit.")
@pytest.mark.parametrize(
    ("mode", "name"), [("RGB", "a.jpg"), ("RGBA", "a.png"), ("RGB", "a.png"), ("F", "a.tif")]
)
def test_48_megapixels_are_read_and_annotated_in_350_megabytes(tmp_path, mode, name):
    exif = Image.Exif()
    exif[0x0112] = 1 if mode == "F" else 6
    image = IMAGE if mode == "F" else IMAGE.transpose(Image.Transpose.ROTATE_90)
    image = image.resize([25 * side for side in image.size], Image.Resampling.NEAREST)
    image.convert(mode).save(tmp_path / name, exif=exif, compress_level=1)
    # A small process stands between, since a child's peak starts at its parent's size.
    command = [sys.executable, "-c", PEAK, *COMMAND, "read", tmp_path / name]
    text, peak = subprocess.check_output([*command, "--annotate", tmp_path], text=True).split()
    (tmp_path / name).unlink()
    assert text == "3748" and float(peak) < 350


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.webp", {}),
        ("a.jpg", {"progressive": True, "subsampling": 0}),
        ("a.tif", {"compression": "tiff_lzw", "tiffinfo": {278: 240}}),  # One strip.
        ("a.tif", {"tiffinfo": {0x0112: 3}}),
    ],
)
def test_a_kind_that_takes_more_memory_has_a_lower_limit(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(picture_files, "_MOST_BYTES", 5.1 * GREY.size)
    IMAGE.convert("RGB").save(tmp_path / "plain.jpg", progressive=True)
    assert READER.read(tmp_path / "plain.jpg").text == "3748"
    IMAGE.convert("RGB").save(tmp_path / name, **options)
    with pytest.raises(Lenet5Error, match="much memory to decode"):
        READER.read(tmp_path / name)


@pytest.mark.parametrize("kind", KINDS)
def test_the_height_of_the_bands_changes_no_pixel(monkeypatch, kind):
    image = KINDS[kind][0]
    whole = bands.grey(image)
    monkeypatch.setattr(bands, "_BAND_PIXELS", 7 * image.width)
    np.testing.assert_array_equal(bands.grey(image), whole)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_colours_are_turned_as_pillow_turns_them(tmp_path, monkeypatch, orientation):
    monkeypatch.setattr(bands, "_BAND_PIXELS", 7 * IMAGE.width)
    exif = Image.Exif()
    exif[0x0112] = orientation
    ImageOps.colorize(IMAGE, "red", "white").save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as image:
        expected = ImageOps.exif_transpose(image).reduce(4)
    found = pictures.colour_of(tmp_path / "a.png", expected.size)
    np.testing.assert_array_equal(found[..., ::-1], expected)


@pytest.mark.parametrize(
    "picture", [GREY / 255, GREY[None], np.dstack([GREY] * 5), GREY[:0], io.StringIO("text")]
)
def test_a_wrong_array_is_refused(picture):
    with pytest.raises(ValueError, match="Expected"):
        READER.read(picture)


def test_bytes_an_open_file_and_bgra_read_as_the_file_does(tmp_path):
    IMAGE.save(path := tmp_path / "a.png")
    expected = READER.read(path).to_dict()
    with path.open("rb") as file:
        bgra = [np.dstack([GREY] * 3 + [np.full_like(GREY, alpha)]) for alpha in (0, 255)]
        for picture in (path.read_bytes(), file, *bgra):
            assert READER.read(picture).to_dict() == expected
    assert READER.read(np.dstack([0 * GREY] * 3 + [~GREY])).text == "3748"
    with pytest.raises(Lenet5Error, match="not a picture"):
        READER.read(b"Some words.")


def test_the_shared_inputs(shared):
    for name, expected in json.loads((shared / "inputs/expected.json").read_text()).items():
        (row,) = rows(
            lenet5(
                "read", shared / "inputs" / name, "--json", status=int("error" in expected)
            ).stdout
        )
        sure = [line["text"] for line in row.get("lines", []) if "?" not in line["text"]]
        assert sure == expected.get("lines", []), name
