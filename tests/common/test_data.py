import gzip
import json
import struct

import numpy as np
import pytest
from helpers import lenet5, sample_glyphs, save

from demo.pages import page
from edge_runtime import Classifier, Lenet5Error
from lenet5_common import data

IMAGES = np.zeros((3, 28, 28), np.uint8)
IMAGES[:, 8:20, 12:16] = 255
LABELS = np.array([4, 5, 6], np.uint8)


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def test_idx_files_gzipped_or_not_keep_their_splits(tmp_path):
    for name, array in {"images-idx3": IMAGES, "labels-idx1": LABELS}.items():
        (tmp_path / f"train-{name}-ubyte.gz").write_bytes(gzip.compress(idx(array)))
        (tmp_path / f"t10k-{name}-ubyte").write_bytes(idx(array[:1]))
    assert data.load(tmp_path, "train").labels.tolist() == ["4", "5", "6"]
    assert data.load(tmp_path, "test").labels.tolist() == ["4"]
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(idx(IMAGES)[:-800])
    with pytest.raises(Lenet5Error, match=r"t10k-images.*row 2 of 3"):
        data.load(tmp_path, "test")


@pytest.mark.parametrize("images", [IMAGES, IMAGES / 255, ~IMAGES, IMAGES[..., None]])
def test_arrays_in_their_usual_forms(tmp_path, images):
    np.savez(tmp_path / "a.npz", images=images, labels=LABELS)
    np.testing.assert_array_equal(data.load(tmp_path / "a.npz", "train").images, IMAGES)


@pytest.mark.parametrize("within", ["", "ann", "train"])
def test_label_folders(tmp_path, within):
    for name in ("A", "full stop"):
        save(tmp_path / within / name / "1.png", IMAGES[0])
    (tmp_path / within / "A/.DS_Store").touch()
    assert [row.lines for row in data.load(tmp_path, "train")] == [("A",), (".",)]
    (tmp_path / within / "B").mkdir()
    with pytest.raises(Lenet5Error, match="B is empty"):
        data.load(tmp_path, "train")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "file,text\nimages/1.png,007\n"),
        ("a.CSV", "\ufeffText;File;Note\r\n007;images\\1.png;x\r\n;;\r\n"),
        ("a.csv", '"file", "text"\n\n"images/1.png", "007"'),
        (
            "a.jsonl",
            '\ufeff{"file": "images/1.png", "lines": ["007"]}\r\n\r\n{"file": "2.png", "lines": null}',
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [(r.file, r.lines) for r in data.load(tmp_path / name, "train")] == [
        (tmp_path / "images/1.png", ("007",))
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"file,text\n1.png,1\n2.png,\n", "row 3 has no label"),
        ("a.csv", b"file,text\n1.png,1,5\n", "row 2 has more cells"),
        ("a.csv", b"file,text,\n1.png,12,5\n", "row 2 .* 12,5 without quotes"),
        ("a.csv", b"file,text,note\n1.png,7,\n2.png,12,5,\n", "row 3 .* 12,5 without quotes"),
        ("a.csv", b"file,text,note\n1.png,-12,5\n2.png,7\n", "row 2 .* -12,5 without quotes"),
        ("a.csv", b"file,text\n1.png,1,a\n", "row 2 has more cells"),
        ("a.csv", b'file,text\n1.png,1\n2.png,"2', "row 3 opens a quote"),
        ("a.csv", b'file,text\r\n\r\n1.png,"1\r\n2.png,2\r\n', "row 3 opens a quote"),
        ("a.csv", b'file,text\n1.png,"1\n2.png,2\n3.png,"3,5"\n', "row 2 opens a quote"),
        ("a.csv", b'file;text;note\n1.png;1;"a\n2.png;2;"b"\n', "row 2 opens a quote"),
        pytest.param(
            "a.csv", b'file,text\n1.png,"' + b"1\n" * 70_000, "row 2: .*quotes", id="long"
        ),
        ("a.csv", b"a,b\n", "no header"),
        ("a.csv", "file,text".encode("utf-16"), "not UTF-8"),
        ("a.jsonl", b'{"file": "1.png"}', "row 1 has no label"),
        ("a.jsonl", b'\n{"file": "1.p', "row 2 is not one JSON object"),
        ("a.npz", b"PK", "damaged"),
    ],
)
def test_bad_data_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Lenet5Error, match=message):
        data.load(tmp_path / name, "train")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('file,text\n1.png,"12,5" \n2.png,7,\n', ("12,5",)),
        ('"file";"text"\n1.png;12,5\n', ("12,5",)),
        ('file,text\n1.png,"12,5\n3,5"\n', ("12,5", "3,5")),
        ('text,file\n"12\n3",1.png\n', ("12", "3")),
        ("file,text,writer\n1.png,12,5\n2.png,7,\n", ("12",)),
        ('file,text,writer\n1.png,"12","5"\n2.png,7\n', ("12",)),
        ("file;text;writer\n1.png;12;5\n2.png;7\n", ("12",)),
        ('file,text,note\n1.png,12,a 5" card\n', ("12",)),
    ],
)
def test_commas_and_quotes_that_are_in_order(tmp_path, text, lines):
    (tmp_path / "a.csv").write_text(text)
    assert data.load(tmp_path / "a.csv", "train")[0].lines == lines


def test_an_unreadable_picture_is_named_with_its_row(tmp_path):
    picture = save(tmp_path / "1.jpg", page("1"))
    picture.write_bytes(picture.read_bytes()[:900])
    (tmp_path / "a.csv").write_text("file,text\n1.jpg,1\n")
    with pytest.raises(Lenet5Error, match=r"row 2: .*1\.jpg is incomplete"):
        data.load(tmp_path / "a.csv", "train")[0].picture()


@pytest.mark.parametrize(("ink", "inverted"), [(20, True), (240, False)])
def test_grey_paper_is_inverted_alike_in_every_split_and_file(tmp_path, ink, inverted):
    train, test = (np.where(IMAGES, ink, paper).astype(np.uint8) for paper in (122, 132))
    np.savez(tmp_path / "a.npz", x_train=train, y_train=LABELS, x_test=test, y_test=LABELS)
    np.savez(tmp_path / "b.npz", images=test, labels=LABELS)
    for name, split, images in (("a", "train", train), ("a", "test", test), ("b", "test", test)):
        loaded = data.load(tmp_path / f"{name}.npz", split).images
        np.testing.assert_array_equal(loaded, ~images if inverted else images)


def test_the_training_split_decides_the_polarity(tmp_path):
    for split, images in (("train", IMAGES), ("t10k", ~IMAGES)):
        (tmp_path / f"{split}-images-idx3-ubyte").write_bytes(idx(images))
        (tmp_path / f"{split}-labels-idx1-ubyte").write_bytes(idx(LABELS))
    np.savez(tmp_path / "a.npz", x_train=IMAGES, y_train=LABELS, x_test=~IMAGES, y_test=LABELS)
    for path in (tmp_path, tmp_path / "a.npz"):
        np.testing.assert_array_equal(data.load(path, "test").images, ~IMAGES)


def test_evaluate_gives_a_glyph_model_its_arrays_as_they_are(tmp_path):
    noise = np.random.default_rng(0).integers(0, 90, (40, 32, 32), np.uint8)
    images, classifier = np.maximum(sample_glyphs()[0][:40], noise), Classifier("modern")
    np.savez(tmp_path / "a.npz", images=images, labels=classifier.distances(images).argmin(1))
    evaluate = ["evaluate", tmp_path / "a.npz", "--model", "modern", "--json"]
    assert json.loads(lenet5(*evaluate).stdout)["exact"] == 100
    classes = json.loads(lenet5(*evaluate, "--pattern", "[0-4]").stdout)["classes"]
    assert all(c["exact"] == 100 * (label < "5") for label, c in classes.items())


def test_whole_pictures_keep_their_polarity_and_any_integer_label(tmp_path):
    red = np.zeros((3, 20, 30, 3), np.uint8) + np.array([255, 200, 0], np.uint8)
    np.savez(tmp_path / "a.npz", images=red, labels=[[-1.0], [10.0], [1234567.0]])
    loaded = data.load(tmp_path / "a.npz", "train", whole=True)
    assert loaded.labels.tolist() == ["-1", "10", "1234567"] and (loaded.images == 194).all()
    with pytest.raises(Lenet5Error, match="--recipe pictures"):
        data.load(tmp_path / "a.npz", "train")


def test_class_folders_have_any_names(tmp_path):
    for name in ("Training/cat", "Training/keep right", "Training/no-class", "Test/cat"):
        save(tmp_path / name / "1.png", IMAGES[0])
    (tmp_path / "Training/cat/notes.csv").touch()
    rows = data.load(tmp_path, "train", whole=True)
    assert [row.lines for row in rows] == [("cat",), ("keep right",), ()]
    save(tmp_path / "Training/cat/old/1.png", IMAGES[0])
    with pytest.raises(Lenet5Error, match="both files and the folder old"):
        data.load(tmp_path, "train", whole=True)
