"""The shipped reader on seeded composed scenes. Each floor lies a few points under what it scores."""

from dataclasses import replace

import numpy as np
import pytest

from edge_runtime import Reader
from lenet5_common.scoring import compare, summarise
from training.synthesis import scenes
from training.synthesis.bank import built_in_bank
from training.synthesis.entries import Entry, enter, number_entry
from training.synthesis.hands import Hand
from training.synthesis.sheet import Sheet
from training.synthesis.writing import MARK, write_number

BANK, READER = built_in_bank(), Reader()


def scored(pairs):
    return summarise([compare("", [text], READER.read(picture)) for picture, text in pairs])


def photographed(entry, rng):
    sheet = Sheet((240, 480))
    enter(sheet, entry, 60, 80, 0.7, rng)
    return (220 * (1 - sheet.dark) * (1 - sheet.writing / 360)).astype(np.uint8), sheet.words[
        0
    ].text


@pytest.mark.parametrize(("in_cell", "floor", "most_wrong"), [(True, 61, 6.5), (False, 68, 6)])
def test_crops(in_cell, floor, most_wrong):
    rng = np.random.default_rng(1)
    made = (scenes.crop(BANK, rng, in_cell) for _ in range(750))
    whole = [
        s for s in made if len(s.words) == 1 and s.words[0].is_number and not s.words[0].hidden
    ]
    whole = [scene for scene in whole if MARK not in scene.words[0].text]
    score = scored((scene.picture, scene.words[0].text.rstrip("/-. ")) for scene in whole)
    assert score["exact"] >= floor and score["sure_wrong"] <= most_wrong


def test_pages():
    rng, right, total = np.random.default_rng(1), 0, 0
    for _ in range(400):  # A page repeats its words, so a few hard ones would sway a small sample.
        scene = scenes.page(BANK, rng, (300, 400), rng.uniform(18, 45))
        read = READER.read(scene.picture).lines
        found = " ".join(line.best.replace(" ", "") for line in read)
        texts = [word.text for word in scene.words if word.text.isdigit() and len(word.text) > 1]
        right, total = right + sum(text in found for text in texts), total + len(texts)
    assert total > 700 and 100 * right / total >= 66


@pytest.mark.parametrize("marking", ["underline", "circle", "box", "comb", "highlight"])
def test_what_is_drawn_around_a_number_is_passed_over(marking):
    rng = np.random.default_rng(1)
    entries = (number_entry(BANK, rng, Hand(), 40, marking, 3) for _ in range(30))
    score = scored(photographed(entry, rng) for entry in entries)
    assert score["exact"] >= 70 and score["sure_wrong"] <= 7


@pytest.mark.parametrize("marking", ["strike", "upside down", "sideways"])
def test_what_does_not_count_is_seldom_sure(marking):
    rng = np.random.default_rng(1)
    entries = (number_entry(BANK, rng, Hand(), 40, marking, None) for _ in range(30))
    assert sum(READER.read(photographed(entry, rng)[0]).sure for entry in entries) <= 2


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *((f"{sign}48", "48") for sign in "$€£+="),
        *((f"35{sign}", "35") for sign in ("%", "°", "°C", "€", "kg", "cm", "/-")),
        *[("XX52", "52"), ("2'345", "2345"), ("97,30", "97.30")],
        *[("23/6/24", "23/6/24"), ("22:25", "22:25"), ("25+34", "25 34")],
    ],
)
def test_signs(written, read):
    rng = np.random.default_rng(1)
    hands = (replace(Hand(), pen=pen) for pen in np.linspace(0.05, 0.1, 10))
    entries = (Entry(write_number(written, BANK, hand, rng).scaled(40)) for hand in hands)
    readings = [READER.read(photographed(entry, rng)[0]) for entry in entries]
    assert sum([line.best for line in one.lines] == [read] for one in readings) >= 6
    assert not [
        one.text
        for one in readings
        if one.sure and one.text.replace(" ", "") != read.replace(" ", "")
    ]


@pytest.mark.parametrize("written", ["(45)", "(699)", "<5", "25K", "6½"])
def test_a_mark_that_changes_a_number_leaves_it_unsure(written):
    rng = np.random.default_rng(1)
    hands = (replace(Hand(), pen=pen) for pen in np.linspace(0.05, 0.1, 10))
    entries = (Entry(write_number(written, BANK, hand, rng).scaled(40)) for hand in hands)
    readings = [READER.read(photographed(entry, rng)[0]) for entry in entries]
    assert not [one.text for one in readings if one.sure]


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"pattern": r"\d\d\.\d\d"}, "22.25"),
        ({"pattern": r"\d\d:\d\d"}, "22:25"),
        ({"digits": 4}, "22:25"),
    ],
)
def test_a_pattern_with_a_point_takes_a_colon(options, text):
    picture = scenes.clear_page(["22:25"], BANK, np.random.default_rng(0)).picture
    assert [line.best for line in Reader(**options).read(picture).lines] == [text]
