from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.decide.decision import decide, numbered
from edge_runtime.decide.nbest import NBest
from edge_runtime.decide.priors import by_range
from edge_runtime.errors import UsageError
from edge_runtime.number import NumberRules
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell
from lenet5.documents.checks import Check
from lenet5.documents.rescoring import by_checks, failed_checks

NAMES = ["a", "b", "total", "in", "a-b", "2nd"]
SUM = [Check("total == a + b", NAMES)]


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("total == a + b", True),
        ("a + b == 0.3", True),
        ("a-b == 7", True),
        ("a - b == -0.1", True),
        ("(in + 2nd) * 2 == 022", True),
        ("in + 2nd * 2 == 22", False),
        ("0 < a < b <= 0.2", True),
        ("0 < b < a", False),
        ("a != a", False),
    ],
)
def test_a_check_is_exact_and_takes_any_name(text, holds):
    values = dict(zip(NAMES, map(Fraction, ["0.1", "0.2", "0.3", "5", "7", "6"]), strict=True))
    assert Check(text, NAMES).holds(values) is holds


@pytest.mark.parametrize(
    "text",
    [
        *("", "a", "a = b", "a / b == 1", "a ** b == 1", "c == 1", "1 == 1", "a(b) == 1"),
        *("a.real == 1", "abs(a) == 1", "a == b and b == a", "(a == b) == a", "a << b == 1"),
        *("a == ()", "(" * 500 + "a" + ")" * 500 + " == 1", "-" * 5000 + "a == 1", "a == 1e9"),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match="is not supported"):
        Check(text, NAMES)


@given(st.lists(st.sampled_from([*NAMES, *"+-*()<=! 1.", "=="]), max_size=9).map("".join))
def test_any_text_is_a_check_or_a_usage_error(text):
    try:
        check = Check(text, NAMES)
    except UsageError:
        return
    assert check.holds(dict.fromkeys(NAMES, Fraction(2))) in (True, False)


def settle(checks=SUM, numbers=None, **fields):
    rules, box = numbers or NumberRules(), Box(0, 0, 1, 1)
    each = dict.fromkeys(fields, rules)
    nbests = {name: by_range(rules, NBest(texts, box)) for name, texts in fields.items()}
    nbests = by_checks(checks, each, nbests)
    cells = {name: Cell.of(numbered(decide(one, 0.75), rules), box) for name, one in nbests.items()}
    return cells, failed_checks(cells, each, checks)


def test_a_sum_settles_a_doubt():
    fields = {"a": {"17": 0.55, "12": 0.4}, "b": {"5": 0.99}, "total": {"17": 0.99}}
    assert settle([], **fields)[0]["a"].text == "1?"
    cells, failed = settle(**fields)
    assert (cells["a"].text, cells["a"].number, failed) == ("12", 12, [])


def test_a_sum_that_is_clearly_wrong_is_read_as_written():
    cells, failed = settle(a={"12": 0.99}, b={"5": 0.99}, total={"11": 0.995, "17": 0.002})
    assert ([cell.text for cell in cells.values()], failed) == (["12", "5", "11"], [SUM[0].text])


def test_a_failing_sum_casts_doubt_on_a_weak_field():
    cells, _ = settle(a={"12": 0.8}, b={"5": 0.99}, total={"11": 0.99})
    assert [cell.sure for cell in cells.values()] == [False, True, True]


def test_two_ways_to_meet_a_sum_leave_the_doubt():
    cells, _ = settle(a={"1": 0.5, "7": 0.5}, b={"7": 0.5, "1": 0.5}, total={"8": 0.99})
    assert [cell.sure for cell in cells.values()] == [False, False, True]


def test_an_empty_field_counts_as_zero_and_an_empty_form_fails_nothing():
    cells, failed = settle(a={"4": 0.99}, b={"": 1.0}, total={"4": 0.99})
    assert (cells["b"].text, cells["b"].number, failed) == ("", None, [])
    assert settle([Check("a > 0", NAMES)], a={"": 1.0})[1] == []


def test_a_range_chooses_but_never_invents():
    month = NumberRules(min=1, max=12)
    assert settle([], month, a={"17": 0.6, "12": 0.39})[0]["a"].text == "12"
    clear = settle([], month, a={"17": 0.99, "12": 0.002})[0]["a"]
    assert (clear.text, clear.best, clear.number) == ("??", "17", None)


def test_a_long_sum_of_doubts_makes_none_sure():
    fields = {f"n{i}": {"1": 0.5, "2": 0.3, "7": 0.2} for i in range(40)}
    cells, _ = settle([Check(" + ".join(fields) + " == 100", fields)], **fields)
    assert not any(cell.sure for cell in cells.values())
