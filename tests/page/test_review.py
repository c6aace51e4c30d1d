import csv
import tomllib

import numpy as np
import openpyxl
from helpers import rows, save
from playwright.sync_api import expect

from demo import forms

FIELDS = ["before", "in", "out", "after"]
CHECK = "after == before + in - out"
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def sheet(screen):
    with screen.download("CSV").open(encoding="utf-8-sig") as file:
        return [
            [row[key] for key in ("source", *FIELDS, "failed_checks")]
            for row in csv.DictReader(file)
        ]


def test_a_form_from_nothing_to_a_sheet(watch, screen, port, tmp_path):
    random, config, work = np.random.default_rng(0), tmp_path / "form.toml", tmp_path / "work"
    written = [["420", "62", "30", "452"], ["305", "24", "26", "363"]]  # The second sum is wrong.
    pages = [forms.filled(dict(zip(FIELDS, own, strict=True)), random) for own in written]
    files = [save(tmp_path / "0-blank.png", forms.blank()), save(tmp_path / "=1.png", pages[0])]
    options = ["--config", config, "--work", work, "--serve", port]
    running = watch(*options, command="review")
    screen.open(running, "review")
    expect(screen("#dropzone")).to_contain_text("100 MB")
    screen.look("empty")
    screen("#files").set_input_files(files[0])
    expect(screen("#pages option")).to_have_count(1)
    screen.press("Leave this page out")
    screen("#photo").set_input_files(files[1])
    upside_down = save(tmp_path / "2.png", pages[1][::-1, ::-1]).read_bytes()
    screen.page.evaluate(DROP, ["2.png", list(upside_down)])
    screen.page.evaluate(DROP, ["notes.png", list(b"Some words.")])
    expect(screen("#uploading")).to_contain_text("notes.png is not a")
    expect(screen("#pages option")).to_have_count(3)

    screen.go("Set up")
    expect(screen("#stage canvas")).to_have_attribute("width", "850")
    screen.press("Take reference")
    expect(screen("#hint")).to_contain_text("This is the reference")
    for name in FIELDS:
        _, _, boxes, box = forms.FIELDS[name]
        screen.press("Add region")
        screen.field("Name").fill(name)
        screen.field("Printed boxes").fill(str(boxes or ""))
        screen.draw(box, 850)
    screen("#checks").fill(CHECK)
    screen("#sample").select_option(label="=1.png")
    expect(screen("#regions b")).to_have_text(written[0])
    screen.look("form")
    screen.press("Save")
    expect(screen("#note")).to_have_text("Saved.")
    assert tomllib.loads(config.read_text())["checks"] == [CHECK]

    screen.go("Review")
    expect(screen("#progress")).to_have_text("2 pages, 4 to check.")
    expect(screen("#page-note")).to_have_text(f"Fails {CHECK}.")
    assert sheet(screen) == [["'=1.png", *written[0], ""], ["2.png", *written[1], CHECK]]
    entry, keys = screen(".card input"), screen.page.keyboard
    expect(entry).to_have_value("305")
    screen.look("review")
    entry.focus()
    for following in written[1][1:]:
        keys.press("Enter")
        expect(entry).to_have_value(following)
        screen.page.wait_for_timeout(420)  # A guess is looked at before it is confirmed.
    keys.type("303\n")
    expect(screen("#progress")).to_have_text("2 pages, nothing left to check.")
    expect(screen("#page-note")).to_be_empty()
    screen.press("Undo")
    expect(screen("#page-note")).to_have_text(f"Fails {CHECK}.")
    expect(entry).to_have_value("303")
    screen.page.wait_for_timeout(420)
    running.stop()
    keys.press("Enter")
    expect(screen(".card .message")).to_contain_text("Not saved")
    watch(*options, command="review")
    expect(screen(".card .message")).to_have_text("after is 303.")

    screen.press("Previous page")
    expect(screen("#values b")).to_have_text(written[0])
    screen.hit(screen("#values button").nth(1))
    keys.type("63\n")
    expect(screen("#page-note")).to_have_text(f"Fails {CHECK}.")
    book = openpyxl.load_workbook(screen.download("Download XLSX").open("rb"))
    assert [row[2:7] for row in book["values"].values][1:] == [
        (420, 63, 30, 452, CHECK),
        (305, 24, 26, 303, None),
    ]
    learnt = rows((work / "labels.jsonl").read_text())
    assert sorted(row["lines"][0] for row in learnt) == ["24", "26", "303", "305", "63"]
    assert all((work / row["file"]).is_file() for row in learnt)
