import json
import os
import sys

import pytest
from helpers import lenet5, process, rows, save

from demo.pages import page
from lenet5.device.remedies import remedy, warnings
from lenet5.device.system import System
from lenet5_common.scoring import comparable


def test_read_keeps_order_and_goes_on_past_a_bad_file(tmp_path):
    files = [
        save(tmp_path / "a.png", page("504")),
        tmp_path / "gone.png",
        save(tmp_path / "b.png", page()),
    ]
    first, second, third = rows(lenet5("read", *files, "--json", status=1).stdout)
    assert list(first) == ["source", "lines"]
    assert list(first["lines"][0]) == ["text", "best", "confidence", "box", "digits", "number"]
    assert list(first["lines"][0]["digits"][0]) == ["label", "sure", "confidence", "box"]
    assert list(second) == ["source", "error"]
    assert third == {"source": str(files[2]), "lines": []}


@pytest.mark.parametrize("engine", ["auto", "litert"])
def test_read_prints_the_number_and_no_chatter(tmp_path, engine):
    result = process("read", save(tmp_path / "a.png", page("504")), "--engine", engine)
    assert (result.stdout, result.stderr) == ("504\n", "")


def test_annotations_and_stages_of_two_files_with_one_name(tmp_path):
    files = [save(tmp_path / folder / "a.png", page("5")) for folder in "xy"]
    lenet5("read", *files, "--annotate", tmp_path / "out", "--debug", tmp_path / "debug")
    assert len(list((tmp_path / "out").iterdir())) == 2
    assert {"a.1-ink.png", "a.2-lines.png", "a.3-network.png"} < set(os.listdir(tmp_path / "debug"))


@pytest.mark.parametrize(
    "options",
    [
        ["--roi", "1,2,3"],
        ["--pattern", "(("],
        ["--digits", "0"],
        ["--digits", "2", "--pattern", "1"],
        ["--min-confidence", "nan"],
    ],
)
def test_wrong_usage_exits_with_2(options):
    assert "Error" in lenet5("read", "a.png", *options, status=2).stderr


def test_evaluate_counts_and_lists_failures(tmp_path):
    cases = [("12", ["1,2."]), ("34", ["35"]), ("7", []), ("", [])]
    with (tmp_path / "set.jsonl").open("w") as table:
        for index, (shown, label) in enumerate(cases):
            save(tmp_path / f"{index}.png", page(*shown.split()))
            print(json.dumps({"file": f"{index}.png", "lines": label}), file=table)
    score = json.loads(lenet5("evaluate", tmp_path / "set.jsonl", "--json", "--ignore", ".").stdout)
    assert [failure["best"] for failure in score.pop("failures")] == ["34", "7"]
    shares = {"exact": 50, "sure_right": 50, "sure_wrong": 50, "character_error": 25}
    assert score == {"pictures": 2, **shares, "empty_pictures": 2, "false_readings": 1}


def test_scoring_joins_lines_and_ignores_a_final_point():
    assert comparable(["1 2,5.", "7."]) == "12.57"


def test_a_desktop_command_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "export.model_folder", None)
    assert "[desktop]" in lenet5("export", "modern", "--out", tmp_path, status=1).stderr


def test_bench_names_what_ran():
    found = json.loads(lenet5("bench", "--json").stdout)
    assert {"native", "litert", "numpy"} <= {row["engine"] for row in found["engines"]}
    assert list(found["frame"]) == [
        "engine",
        "decode_ms",
        "ink_ms",
        "marks_ms",
        "words_ms",
        "recognition_ms",
        "total_ms",
    ]
    assert found["start_seconds"] > 0 and found["peak_megabytes"] > 10


def test_doctor_runs_even_when_opencv_clashes_with_numpy(tmp_path):
    assert json.loads(lenet5("doctor", "--json").stdout)["ok"]
    (tmp_path / "cv2.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    broken = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert "built for numpy 1" in process("doctor", status=1, env=broken).stdout
    assert "lenet5 doctor" in process("read", "a.png", status=1, env=broken).stderr


def pi(bits, kernel, python):
    return System("Raspberry Pi 4", "Debian", bits, kernel, python, True, True)


@pytest.mark.parametrize(
    ("system", "numpy", "line"),
    [
        (pi(64, "aarch64", "3.11.2"), "1.24.2", "pip install ai-edge-litert 'numpy==1.24.2'"),
        (pi(32, "aarch64", "3.11.2"), "1.24.2", "pip install --no-deps tflite-runtime"),
        (pi(32, "armv7l", "3.11.2"), "2.1.0", "'numpy<2'"),
        (pi(32, "aarch64", "3.13.5"), "2.2.4", "no TFLite runtime"),
        (pi(32, "armv6l", "3.11.2"), "1.24.2", "no TFLite runtime"),
    ],
)
def test_doctor_goes_by_the_word_size_and_not_the_kernel(system, numpy, line):
    assert line in remedy("litert", system, numpy)
    assert bool(warnings(system)) == ((system.bits, system.kernel) == (32, "aarch64"))


def test_evaluate_takes_folders_that_are_named_after_whole_numbers(tmp_path):
    for text in ("42", "365"):
        save(tmp_path / text / "a.png", page(text))
    summary = json.loads(lenet5("evaluate", tmp_path, "--json").stdout)
    assert (summary["pictures"], summary["exact"]) == (2, 100)


def test_evaluate_names_a_label_that_a_spreadsheet_has_spoilt_and_keeps_its_rows_short(tmp_path):
    save(tmp_path / "a.png", page("42"))
    (tmp_path / "a.csv").write_text(f"file,text\na.png,4.2E+01\na.png,7\na.png,{'1' * 300}\n")
    result = lenet5("evaluate", tmp_path / "a.csv")
    assert "1 of the labels cannot be met, such as '4.2E+01'" in result.stderr
    assert len(result.stdout.splitlines()[1]) < len(str(tmp_path)) + 70
