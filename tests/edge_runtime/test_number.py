import json

import pytest
from helpers import lenet5, process, rows, save

from demo.pages import page
from edge_runtime import Digit, Line, Reader
from edge_runtime.decide import decision
from edge_runtime.number import NumberRules
from edge_runtime.vision.box import Box

BOX = Box(0, 0, 9, 9)


def numbered(text, **rules):
    digits = tuple(Digit(label, label != "?", 0.99, BOX) for label in text.replace(" ", ""))
    line = Line(text, text.replace("?", "0"), 0.99, BOX, digits)
    return decision.numbered(line, NumberRules(**rules))


@pytest.mark.parametrize(
    ("text", "decimals", "number"),
    [
        ("0042", None, 42),
        ("-10", None, -10),
        ("-0.0", None, 0.0),
        ("97.30", None, 97.3),
        (".5", None, 0.5),
        ("8.522.55", None, 8522.55),
        ("0.125", None, 0.125),
        ("1234.567", None, 1234.567),
        ("12345678901234567890", None, 12345678901234567890),
        ("3.100", 0, 3100),
        ("3.100", 3, 3.1),
        ("1.234.567", 0, 1234567),
        ("1.234.567", 3, 1234.567),
        ("1379502", 2, 13795.02),
        ("13795.02", 2, 13795.02),
        ("8.52255", 2, 8522.55),
        ("-5", 2, -0.05),
    ],
)
def test_one_meaning_is_the_number(text, decimals, number):
    assert repr(numbered(text, decimals=decimals).number) == repr(number)


@pytest.mark.parametrize(
    ("text", "decimals"),
    [
        *(
            (text, None)
            for text in ("3.100", "1.234.567", "19.6.24", "1..5", "1.2345678901234567891")
        ),
        *(
            (text, d)
            for text in ("5?4", "60000 84", "19/6/24", "22:21", "5-3", "-", ".")
            for d in (None, 2)
        ),
        ("12.5", 2),
        ("12.5", 0),
        ("3.100", 2),
        ("0.125", 0),
    ],
)
def test_anything_else_has_none_and_keeps_its_text(text, decimals):
    line = numbered(text, decimals=decimals)
    assert (line.number, line.text) == (None, text)


def test_counted_digits_are_one_number_across_a_gap():
    assert numbered("60000 84", decimals=2, joined=True).number == 60000.84


@pytest.mark.parametrize(
    ("text", "rules", "result"),
    [
        ("50", {"min": 50, "max": 50}, "50"),
        ("0.3", {"max": 0.3}, "0.3"),
        ("51", {"max": 50}, "??"),
        ("-1", {"min": 0}, "??"),
        ("4999", {"max": 50, "decimals": 2}, "4999"),
        ("3.100", {"max": 50}, "?????"),
        ("3.100", {"max": 5000}, "3.100"),
        ("12 34", {"max": 50}, "?? ??"),
        ("9?", {"max": 50}, "9?"),
    ],
)
def test_what_may_lie_outside_the_range_is_unsure(text, rules, result):
    line = numbered(text, **rules)
    assert line.text == result
    assert [digit.sure for digit in line.digits] == [c != "?" for c in result.replace(" ", "")]


def test_advice_names_the_option():
    assert "3100 or 3.1" in NumberRules().advice(numbered("3.100"))
    assert "--decimals 2" in NumberRules(2).advice(numbered("12.5", decimals=2))
    assert NumberRules(2).advice(numbered("22:21")) is None


@pytest.mark.parametrize(
    "rules", [{"decimals": -1}, {"decimals": 1.5}, {"min": float("nan")}, {"min": 2, "max": 1}]
)
def test_bad_rules_are_refused(rules):
    with pytest.raises(ValueError, match=next(iter(rules))):
        Reader(**rules)


def test_python_read_and_evaluate_take_the_rules(tmp_path):
    file = save(tmp_path / "504/a.png", page("504"))
    assert Reader(decimals=1, min=50, max=51).read(file).lines[0].number == 50.4
    (line,) = rows(lenet5("read", file, "--json", "--decimals", 2).stdout)[0]["lines"]
    assert (line["text"], line["number"]) == ("504", 5.04)
    assert lenet5("read", file, "--min", -5, "--max", 500).stdout == "???\n"
    score = json.loads(lenet5("evaluate", tmp_path, "--json", "--max", 500).stdout)
    assert (score["exact"], score["sure_right"]) == (100, 0)


@pytest.mark.parametrize("hold", [0, 1])
def test_watch_takes_a_key_from_the_region_then_a_flag_then_the_file(tmp_path, hold):
    for index in range(4):
        save(tmp_path / f"frames/{index}.png", page("62", "905"))
    (tmp_path / "a.toml").write_text(
        'source = "frames"\ndecimals = 3\nmax = 80\n'
        "[regions.a]\nroi = [0, 0, 320, 120]\ndecimals = 0\n"
        "[regions.b]\nroi = [0, 0, 320, 120]\n"
        "[regions.c]\nroi = [0, 120, 320, 120]\n"
    )
    said = process(
        "watch", "--config", tmp_path / "a.toml", "--decimals", 1, "--hold", hold, "--json"
    )
    lines = [row["lines"][0] for row in rows(said.stdout)]
    assert [(line["text"], line["number"]) for line in lines] == [
        ("62", 62),
        ("62", 6.2),
        ("???", None),
    ]


def test_handwritten_separators(shared):
    folder = shared / "inputs/writing"
    said = lenet5(
        "read", folder / "thousands-and-cents.jpg", folder / "thousands-comma.jpg", "--json"
    )
    assert [row["lines"][0]["number"] for row in rows(said.stdout)] == [8522.55, None]
    assert "--decimals" in said.stderr
