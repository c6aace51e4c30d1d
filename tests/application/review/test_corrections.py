"""A correction is never dropped, and never moved."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import rows, save
from PIL import Image
from review_helpers import changed, opened, page_ids, rows_of, type_in, values

from demo import forms
from demo.pages import page
from edge_runtime.vision.box import Box
from lenet5.editing.draft import Draft
from lenet5.editing.editor import Editor
from lenet5.editing.turning import turned_box
from lenet5.region import Layout, Region
from lenet5.review.meanings import AmbiguousError

TOP, LOW, AWAY = Box(90, 68, 140, 46), Box(90, 128, 140, 46), Box(10, 5, 140, 46)
TWO = Layout(regions=(Region("a", TOP), Region("b", LOW)))
SET_UP_CHANGES = ["nudge", "move", "rename", "add", "remove", "turn"]
PILE_CHANGES = ["page", "copy", "name", "drop"]


def save_pdf(path, pages, **options):
    first, *others = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=others, resolution=20, **options)
    return path


@pytest.fixture
def session(tmp_path):
    session = opened(tmp_path / "work", [save(tmp_path / "a.png", page("62", "905"))], layout=TWO)
    type_in(session, "a", "68")
    return session


def with_a(box, *more, **keys):
    return Layout(regions=(Region("a", box), Region("b", LOW), *more), **keys)


@pytest.mark.parametrize(
    "layout",
    [
        with_a(TOP.scaled(1, 13, 0)),
        with_a(TOP.scaled(1, 13, -13)),
        with_a(Box(5, 20, 310, 96)),
        with_a(TOP, rotate=0.5),
        Layout(180, (Region("a", turned_box(TOP, (320, 240), 0, 180)),)),
    ],
    ids=["moved", "moved aslant", "enlarged", "tilted", "turned"],
)
def test_it_holds_while_the_box_shows_the_same_writing(session, layout):
    assert rows_of(changed(session, layout))[1][2] == "68"


def test_a_box_that_moves_away_asks_again_and_a_new_field_gets_nothing(session):
    changed(session, with_a(AWAY, Region("new", TOP)))
    a, new = values(session)["a"], values(session)["new"]
    assert (a["typed"], a["earlier"], a["open"]) == (None, "68", True)
    assert (new["typed"], new["earlier"]) == (None, None)
    assert rows_of(session)[1][2:5] == ["??", "905", "62"]
    type_in(session, "new", "63")
    learnt = rows((session.work / "labels.jsonl").read_text())
    assert [(row["at"], row["lines"]) for row in learnt] == [("a", ["68"]), ("new", ["63"])]
    assert rows_of(changed(session, TWO))[1][2] == "68"


def test_a_removed_field_leaves_its_correction_to_be_forgotten(session):
    changed(session, Layout(regions=(Region("b", LOW),)))
    (left,) = session.to_dict()["pages"][0]["unplaced"]
    assert (left["key"], left["typed"]) == ("a", "68")
    changed(session, with_a(AWAY))  # Another field, though it has the name.
    assert values(session)["a"]["earlier"] is None
    session.forget(page_ids(session)[0], left["id"])
    assert not (session.work / "labels.jsonl").read_text()


def test_it_outlasts_a_reference_and_a_region_renamed_in_the_file(tmp_path):
    random, box = np.random.default_rng(0), forms.FIELDS["after"][3]
    scan = forms.filled({"after": "452"}, random)
    files = [save(tmp_path / "1.png", scan), save(tmp_path / "2.png", np.roll(scan, 12, 0))]
    session = opened(tmp_path / "work", files, Region("after", box))
    type_in(session, "after", "453")
    type_in(session, "after", "454", page=1)
    layout = Layout(0, (Region("after", box),), save(tmp_path / "blank.png", forms.blank()))
    assert [row[2] for row in rows_of(changed(session, layout))] == ["after", "453", "454"]
    session = opened(session.work, files, layout=replace(layout, regions=(Region("left", box),)))
    assert [row[2] for row in rows_of(session)] == ["left", "453", "454"]


def test_pages_can_be_added_to_a_pdf(tmp_path):
    pytest.importorskip("pypdfium2")
    pages = [page("62", "905"), page("73", "30"), page("86", "57")]
    pdf = save_pdf(tmp_path / "a.pdf", pages[:2])
    session = opened(tmp_path / "work", [pdf])
    type_in(session, "line 1", "68")
    session.leave_out(page_ids(session)[1], True)
    session = opened(session.work, [save_pdf(pdf, [pages[2], *pages[:2]])])
    assert [row[3] for row in rows_of(session)[1:]] == ["86", "57", "68", "905"]


def test_a_page_that_was_saved_anew_asks_again(tmp_path, session):
    save(tmp_path / "a.png", page("62", "905") - 1)
    assert values(opened(session.work, [tmp_path / "a.png"], layout=TWO))["a"]["earlier"] == "68"
    save(tmp_path / "a.png", page("73", "905"))
    assert values(opened(session.work, [tmp_path / "a.png"], layout=TWO))["a"]["earlier"] is None


def test_a_copy_does_not_inherit_being_left_out(tmp_path):
    first = save(tmp_path / "pile/1.png", page("62"))
    shutil.copy(first, tmp_path / "pile/2.png")
    session = opened(tmp_path / "work", [first.parent])
    session.leave_out(page_ids(session)[0], True)
    moved = first.parent.rename(tmp_path / "moved")
    assert [row[0][-5:] for row in rows_of(opened(session.work, [moved]))[1:]] == ["2.png"]
    (moved / "1.png").unlink()
    assert [row[0][-5:] for row in rows_of(opened(session.work, [moved]))[1:]] == ["2.png"]


@pytest.mark.parametrize(
    ("decimals", "typed", "meanings"),
    [
        (None, "1,250", ["1250", "1.250"]),
        (1, "12", ["1.2", "12"]),
        (1, "62", ["6.2"]),  # The reader's own guess.
        (1, "1,5", ["1.5"]),
        (1, "12.55", ["12.55"]),
        (0, "1,250", ["1250"]),
        (None, "007", ["007"]),
    ],
)
def test_the_sheet_gets_the_number_that_was_shown(tmp_path, decimals, typed, meanings):
    files, region = (
        [save(tmp_path / "a.png", page("62", "905"))],
        Region("a", TOP, decimals=decimals),
    )
    session = opened(tmp_path / "work", files, region)
    assert session.stored_as(page_ids(session)[0], "a", typed) == meanings
    if meanings[1:]:
        with pytest.raises(AmbiguousError):
            type_in(session, "a", typed)
    for meaning in meanings:
        type_in(session, "a", typed, number=float(meaning) if "." in meaning else int(meaning))
        assert values(session)["a"]["stored"] == meaning
        assert rows_of(opened(session.work, files, region))[1][2] == meaning


def test_the_marked_page_becomes_the_reference(tmp_path):
    random, box = np.random.default_rng(0), forms.FIELDS["after"][3]
    pages = [forms.filled({"after": text}, random) for text in ("452", "363")]
    files = [save(tmp_path / "1.png", pages[0]), save(tmp_path / "2.png", np.roll(pages[1], 45, 0))]
    session = opened(tmp_path / "work", files)
    editor = Editor(session, tmp_path / "form.toml", {}, session.work)
    editor.save(session.layout, Draft(Layout(regions=(Region("after", box),)), {}), None)
    assert session.layout.reference.parent == tmp_path
    assert values(changed(session, session.layout), 1)["after"]["best"] == "363"


def test_with_no_reference_boxes_that_miss_are_not_surely_empty(tmp_path):
    file = save(tmp_path / "a.png", page("62", "905"))
    assert rows_of(opened(tmp_path / "work", [file], Region("a", AWAY)))[1][2] == "?"


@pytest.mark.parametrize("seed", range(6))
def test_no_change_of_set_up_or_pile_drops_or_moves_a_correction(tmp_path, seed):
    """Each text is typed once, so it tells which page and which field it was meant for."""
    random, pile, work = np.random.default_rng(seed), tmp_path / "pile", tmp_path / "work"
    places, shape = [TOP, LOW, AWAY, Box(170, 185, 140, 46)], (320, 240)
    pictures = [page(f"6{n}", f"90{n}") for n in range(8)]
    files = {save(pile / f"{n}.png", pictures[n]): n for n in range(2)}
    fields, rotate = {"a": (0, TOP), "b": (1, LOW)}, 0  # By name: a serial number, and a box.
    typed = {}  # By text: the picture's and the field's numbers, and the box.

    def layout():
        boxes = {name: turned_box(box, shape, 0, rotate) for name, (_, box) in fields.items()}
        return Layout(rotate, tuple(Region(name, box) for name, box in boxes.items()))

    def pick(options):
        return list(options)[random.integers(len(options))]

    session = opened(work, [pile], layout=layout())
    for step in range(2, 42):
        name, file, origins = pick(fields), pick(files), {name: name for name in fields}
        action = pick(["type"] * 4 + SET_UP_CHANGES + PILE_CHANGES)
        if action == "type":
            at = [one["name"] for one in session.to_dict()["pages"]].index(str(file))
            old = values(session, at)[name]
            typed.pop(old["typed"] or old["earlier"], None)
            type_in(session, name, str(100 + step), old["typed"], at)
            typed[str(100 + step)] = files[file], *fields[name]
        elif action in ("nudge", "move"):
            box = fields[name][1].scaled(1, *random.integers(-4, 5, 2)).grown(0, 0, shape[::-1])
            fields[name] = fields[name][0], box if action == "nudge" else pick(places)
        elif action == "rename":
            fields[f"n{step}"], origins[f"n{step}"] = fields.pop(name), origins.pop(name)
        elif action == "add":
            fields[pick(sorted({"a", "b", f"n{step}"} - fields.keys()))] = step, pick(places)
        elif action == "remove" and len(fields) > 1:
            del fields[name], origins[name]
        elif action == "turn":
            rotate = pick([0, 0.5, 180])
        elif action == "page":
            files[save(pile / f"p{step}.png", pictures[step % 8])] = step % 8
        elif action == "copy":
            files[save(pile / f"c{step}.bmp", pictures[files[file]])] = files[file]
        elif action == "name":
            files[file.rename(file.with_stem(f"r{step}"))] = files.pop(file)
        elif action == "drop" and len(files) > 1:
            del files[file]
            file.unlink()
        if action in PILE_CHANGES:
            session = opened(work, [pile], layout=layout())
        elif action != "type":
            changed(session, layout(), origins)

        stored = [json.loads(row)["typed"] for row in _table(work)]
        assert sorted(stored) == sorted(typed)
        for at, summary in enumerate(session.to_dict()["pages"]):
            (picture,) = (n for file, n in files.items() if str(file) == summary["name"])
            shown = {one["typed"] for one in summary["unplaced"]}
            for name, value in values(session, at).items():
                shown |= {value["typed"], value["earlier"]} - {None}
                if value["typed"]:
                    on, field, box = typed[value["typed"]]
                    assert (on, field) == (picture, fields[name][0])
                    assert box.overlap(fields[name][1]) > box.area / 2
            assert shown == {text for text, (on, _, _) in typed.items() if on == picture}


def _table(work):
    file = work / "labels.jsonl"
    return file.read_text().splitlines() if file.exists() else []
