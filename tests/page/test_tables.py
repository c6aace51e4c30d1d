"""From a pile of tables to one sheet, in the browser alone."""

import csv
import json
import re
import tomllib

import numpy as np
import pytest
from helpers import save
from playwright.sync_api import expect
from table_helpers import NUMBERS, marks_page

from demo import forms

PASTE = """(input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    input.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


def sheet(screen, button="CSV", **dialect):
    with screen.download(button).open(encoding="utf-8-sig") as file:
        return list(csv.reader(file, **dialect))


def cell(screen, row, column):
    return screen(f'#grids button[title="table 1, row {row}, column {column}"]')


def enter(screen, text):
    title = screen(".card .title").inner_text()
    if text == screen(".card input").input_value():
        screen.page.wait_for_timeout(420)  # A guess is looked at before it is confirmed.
    screen(".card input").fill(text)
    screen.page.keyboard.press("Enter")
    expect(screen(".card .message")).to_contain_text(f"{title.partition(':')[0]} is")


def test_tables_from_nothing_to_records(watch, screen, port, tmp_path):
    save(tmp_path / "pile/1.png", marks_page(NUMBERS))
    save(tmp_path / "pile/2.png", np.rot90(marks_page(NUMBERS[:3], heading=False)).copy())
    config = tmp_path / "marks.toml"
    options = [tmp_path / "pile", "--config", config, "--work", tmp_path / "work", "--serve", port]
    screen.open(running := watch(*options, command="review"), "review")
    screen.press("Read as tables")
    expect(screen("#progress")).to_have_text("2 pages, nothing left to check.")
    screen("#pages").select_option(index=0)
    expect(cell(screen, 2, 2)).to_have_text("23")
    expect(cell(screen, 2, 1).locator("canvas")).to_be_visible()

    screen.hit(screen("#naming summary"))
    for at, name in enumerate(["name", "quiz", "exam"], 1):
        screen.field(f"Name of column {at}").fill(name)
    expect(screen.field("Words of column 1")).to_be_checked()
    screen.field("Most of column 2").fill("40,5")
    screen.look("naming")
    screen.press("Save columns")
    expect(screen("#progress")).to_have_text("2 pages, 2 to check.")
    assert tomllib.loads(config.read_text())["columns"]["quiz"] == {"at": 2, "max": 40.5}
    expect(screen(".card .why")).to_contain_text("between min and max")
    enter(screen, "12,5")
    expect(screen("#pages")).to_contain_text("1.png – ✓")
    enter(screen, "40")
    expect(screen("#audit")).to_contain_text("Of the 12 sure values")
    screen.press("Check the least certain")
    expect(screen(".card .title")).to_be_visible()
    enter(screen, screen(".card input").input_value())
    expect(screen("#audit")).to_contain_text("Of the 11 sure values")

    screen("#pages").select_option(index=0)
    screen.hit(cell(screen, 2, 2))
    for key, place in (
        ("ArrowDown", "row 3, column 2"),
        ("ArrowLeft", "row 3, column 1"),
        ("ArrowUp", "row 2, column 1"),
    ):
        screen.page.keyboard.press(key)
        expect(screen(".card .title")).to_contain_text(place)
    screen(".card input").evaluate(PASTE, "Ann\r\nBo\r\n=Cy\r\nDee\r\nEd\r\nFlo\r\nGus\r\n")
    expect(screen(".card .message")).to_have_text("7 cells filled.")
    screen.press("Remove this row")
    expect(screen.button("Put this row back")).to_be_visible()
    screen.hit(cell(screen, 3, 2))
    screen.press("Add row below")
    expect(screen(".card .title")).to_contain_text("row 4, column 2")
    enter(screen, "7")
    enter(screen, "8")
    screen.press("Zoom in")
    screen.look("table")
    wanted = [["name", "quiz", "exam"], ["Bo", "34", "52"], ["?", "7", "8"], ["'=Cy", "12.5", "37"]]
    assert [row[3:] for row in sheet(screen)[:4]] == wanted
    assert sheet(screen)[-1][2:] == ["3", "Gus", "40", "37"]
    assert sheet(screen, "CSV with 2,5", delimiter=";")[3][4] == "12,5"

    before = sheet(screen)
    running.stop()
    screen.open(watch(*options, command="review"), "review")
    screen.page.reload()
    expect(screen("#progress")).to_have_text("2 pages, nothing left to check.")
    assert sheet(screen) == before


def test_one_page_is_turned_alone(watch, screen, port, tmp_path):
    page = save(tmp_path / "1.png", marks_page(NUMBERS))
    screen.open(
        watch(page, "--table", "--work", tmp_path / "w", "--serve", port, command="review"),
        "review",
    )
    for width in ("700", "480", "700", "480"):
        expect(screen("#paper canvas")).to_have_attribute("width", width)
        screen.press("Turn this page")
    expect(cell(screen, 2, 2)).to_have_text("23")


def test_a_page_that_was_not_aligned_has_fields_to_type_into(watch, screen, port, tmp_path):
    save(tmp_path / "blank.png", forms.blank())
    (tmp_path / "form.toml").write_text(forms.config())
    options = ["--config", tmp_path / "form.toml", "--work", tmp_path / "w", "--serve", port]
    page = save(tmp_path / "torn.png", marks_page(NUMBERS))
    screen.open(watch(page, *options, command="review"), "review")
    expect(screen("#page-note")).to_contain_text("does not match")
    typed = ["752", "426", "51", "114", "363", "12.5", "7"]
    for at, text in enumerate(typed):
        screen.hit(screen("#values button").nth(at))
        expect(screen("#values button").nth(at)).to_have_attribute("aria-pressed", "true")
        enter(screen, text)
    expect(screen("#progress")).to_have_text("1 page, nothing left to check.")
    assert sheet(screen)[1][2:] == [*typed, "", ""]


@pytest.mark.parametrize("screens", ["desktop"], indirect=True)
def test_the_mark_sheets_come_to_equal_their_labels(watch, screens, port, shared, tmp_path):
    """A person checks each doubt, and then the least certain values until the sheet is right."""
    screen, folder = screens(), shared / "data/tables"
    labelled = map(json.loads, (folder / "dev.jsonl").read_text().splitlines())
    labels = {one["file"]: one["table"] for one in labelled if one["file"].startswith("marks")}
    screen.open(watch("--work", tmp_path / "w", "--serve", port, command="review"), "review")
    expect(screen("#dropzone")).to_contain_text("Drop pictures")
    screen("#files").set_input_files([folder / name for name in labels])
    expect(screen("#pages option")).to_have_count(5)
    screen.press("Read as tables")
    expect(screen("#grids table")).to_be_visible()
    expect(screen("#progress")).to_contain_text("5 pages", timeout=60_000)

    def is_right():
        found = [row[1:-1] for row in sheet(screen) if len(row) > 2]
        return found == [row[1:-1] for table in labels.values() for row in table]

    def check():
        """Return whether the value was wrong."""
        expect(screen(".card .title")).to_be_visible()
        _, row, column = map(int, re.findall(r"\d+", screen(".card .title").inner_text())[:3])
        name = screen("#pages option:checked").inner_text().partition(" ")[0]
        guess, label = screen(".card input").input_value(), labels[name][row - 1][column - 1]
        counter = screen("#audit span" if screen("#audit").is_visible() else "#progress")
        before = counter.inner_text()
        enter(screen, label or "word")
        expect(counter).not_to_have_text(
            before
        )  # The same cell of another page has the same title.
        return guess != label

    stops = 0
    while "nothing left" not in screen("#progress").inner_text():
        check()
        stops += 1
    doubts = stops
    screen.press("Check the least certain")
    is_done = is_right()
    while not is_done and stops < 300:
        is_done = check() and is_right()
        stops += 1
    print(f"{doubts} doubts, and {stops} stops in all.")
    assert is_right() and doubts <= 80
