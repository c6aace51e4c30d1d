import json
import shutil

import pytest
from helpers import lenet5, save

from demo.pages import page
from edge_runtime import Lenet5Error, Reader
from edge_runtime.model.folder import shipped
from lenet5.label_checks import check_labels
from lenet5.lost_zeros import lost_zeros
from lenet5_common import data
from lenet5_common.scoring import comparable

RIGHT = [("12", "12")]


@pytest.mark.parametrize(
    ("label", "best", "kinds"),
    [
        ("7", "007", ["leading"]),
        ("-7.5", "-07.5", ["leading"]),
        ("0", "000", ["leading"]),
        ("12.5", "12.50", ["trailing"]),
        ("120", "120.00", ["trailing"]),
        ("0.5", ".50", ["trailing"]),
        ("1.5", "01.50", ["leading", "trailing"]),
        ("12", "120", []),  # No spreadsheet changes a number's value.
        ("40000", "400.00", []),
        ("7", "008", []),
        ("007", "7", []),
        ("", "0", []),
        ("1-2", "01-2", []),
    ],
)
def test_which_zeros_a_spreadsheet_takes(label, best, kinds):
    assert lost_zeros(RIGHT + [(label, best)] * 3) == {kind: [1, 2, 3] for kind in kinds}


@pytest.mark.parametrize(
    ("lost", "kept", "others", "noticed"),
    [(2, 0, 0, False), (3, 0, 290, True), (3, 0, 310, False), (5, 4, 9, True), (5, 5, 9, False)],
)
def test_a_few_misreadings_are_no_alarm(lost, kept, others, noticed):
    pairs = [("7", "07")] * lost + [("08", "08")] * kept + RIGHT * others
    assert bool(lost_zeros(pairs)) == noticed


def table(folder, label):
    rows = ["file,text"]
    for text in ("365", "042", "0365", "0748", "027"):
        save(folder / f"{text}.png", page(text))
        rows.append(f"{text}.png,{label(text)}")
    (folder / "a.csv").write_text("\n".join(rows))
    return folder / "a.csv"


def test_evaluate_warns_and_names_examples(tmp_path):
    assert not lenet5("evaluate", table(tmp_path, str)).stderr
    result = lenet5("evaluate", table(tmp_path, int), "--json")
    assert "4 of 5 labels seem to have lost their leading zeros" in result.stderr
    assert "row 3 has '42', and reads as '042'" in result.stderr
    assert json.loads(result.stdout)["exact"] == 20


def test_labels_that_pandas_wrote_are_noticed(tmp_path):
    assert "gained a .0" in lenet5("evaluate", table(tmp_path, float)).stderr
    with pytest.raises(Lenet5Error, match=r"has '365\.0', and reads as '365'"):
        check_labels([table(tmp_path, float)], "camera")


def test_displays_are_not_taught_to_camera(shared):
    check_labels([fuel := shared / "data/displays/fuel.jsonl"], "display")
    with pytest.raises(Lenet5Error, match="--init display"):
        check_labels([fuel], "camera")


def test_a_run_is_judged_by_the_shipped_model(tmp_path):
    (tmp_path / "settings.json").touch()
    shutil.copy(shipped("camera") / "manifest.json", tmp_path)
    check_labels([table(tmp_path, str)], tmp_path)
    with pytest.raises(Lenet5Error, match="lost their leading zeros"):
        check_labels([table(tmp_path, int)], tmp_path)


@pytest.mark.parametrize(("name", "spoilt"), [("cheques", []), ("form-cells", ["trailing"])])
def test_real_labels_before_and_after_a_spreadsheet(shared, name, spoilt):
    """The cheques' labels have no zero to lose."""
    reader, rows = Reader(), data.load(shared / "data" / name / "train.jsonl", "train")[:200]
    pairs = [
        (comparable(row.lines), comparable(line.best for line in reader.read(row.file).lines))
        for row in rows
    ]
    assert not lost_zeros(pairs)
    assert list(lost_zeros([(f"{float(label):.15g}", best) for label, best in pairs])) == spoilt
