"""The text field of Review, driven by clicks, taps and keys."""

import csv

import pytest
from helpers import rows, save
from playwright.sync_api import expect

from demo.pages import page

REGIONS = "[regions.top]\nroi = [60, 60, 200, 58]\n\n[regions.low]\nroi = [60, 122, 200, 58]\n"


class Review:
    def __init__(self, screen, running, folder):
        self.screen, self.running, self.folder = screen, running, folder
        self.entry, self.message = screen(".card input"), screen(".card .message")
        self.keys = screen.page.keyboard

    def typed(self):
        table = self.folder / "work/labels.jsonl"
        return [row["typed"] for row in rows(table.read_text())] if table.exists() else []

    def sheet(self):
        with self.screen.download("CSV").open(encoding="utf-8-sig") as file:
            return [row[2:-1] for row in csv.reader(file)][1:]

    def slow_down(self):
        """As a Pi does, so that keys come before the answer."""
        network = self.screen.page.context.new_cdp_session(self.screen.page)
        speeds = {"downloadThroughput": -1, "uploadThroughput": -1}
        network.send(
            "Network.emulateNetworkConditions", {"offline": False, "latency": 60, **speeds}
        )


@pytest.fixture
def review(watch, screen, tmp_path):
    """Opens two pages of two fields, all of them in doubt."""

    def start(top="", *options):
        save(tmp_path / "pile/1.png", page("62", "905"))
        save(tmp_path / "pile/2.png", page("73", "30"))
        (tmp_path / "a.toml").write_text(f"min_confidence = 1\n{top}\n{REGIONS}")
        options = ["--config", tmp_path / "a.toml", "--work", tmp_path / "work", *options]
        running = watch(tmp_path / "pile", *options, "--serve", 0, command="review")
        opened = Review(screen.open(running, "review"), running, tmp_path)
        expect(screen("#progress")).to_contain_text("2 pages, 4 to check")
        expect(opened.entry).to_have_value("62")
        return opened

    return start


def test_a_click_sets_the_caret_and_abc_keeps_the_text(review, screen):
    one = review()
    screen.hit(screen("h1"))
    screen.hit(one.entry)
    expect(one.entry).to_be_focused()
    one.keys.type("4")
    screen.press("Confirm")
    expect(one.message).to_have_text("top is 624.")
    if screen.is_phone:
        screen.press("Other keys")
        expect(one.entry).to_have_attribute("inputmode", "text")
        one.keys.type("-")
        expect(one.entry).to_have_value("-905")
        screen.press("Minus")
        expect(one.entry).to_have_value("905")


def test_keys_straight_after_enter_are_for_the_next_value(review):
    one = review()
    one.slow_down()
    one.keys.type("61\n654\n321\n9")
    expect(one.message).to_have_text("top is 321.")
    one.keys.type("87\n5\n")
    expect(one.message).to_have_text("low is 987. Not stored: 5.")
    assert one.sheet() == [["61", "654"], ["321", "987"]]


def test_a_second_enter_confirms_and_undoes_nothing(review, screen):
    one = review()
    one.slow_down()
    one.keys.type("61\n\n")
    expect(one.entry).to_have_value("905")
    assert one.typed() == ["61"]
    one.keys.type("906\n74\n31\n")
    expect(screen("#progress")).to_have_text("2 pages, nothing left to check.")
    expect(one.message).to_have_text("low is 31.")
    screen.page.wait_for_timeout(500)
    one.keys.press("Enter")
    assert one.sheet() == [["61", "906"], ["74", "31"]]


def test_an_enter_just_after_the_ink_has_changed_is_passed_over(review, screen):
    one = review()
    screen.page.clock.install()
    screen.page.clock.pause_at(4e9)
    one.keys.type("61\n")
    expect(one.entry).to_have_value("905")
    one.keys.press("Enter")
    one.keys.press("ArrowUp")
    expect(one.entry).to_have_value("61")
    assert one.typed() == ["61"]


def test_typed_text_is_stored_before_the_card_is_left(review, screen):
    one = review()
    one.keys.type("61")
    one.keys.press("ArrowDown")
    expect(one.entry).to_have_value("905")
    one.keys.type("9x")
    one.keys.press("ArrowUp")
    expect(one.message).to_contain_text("reads only")
    expect(one.entry).to_have_value("9x")
    one.keys.press("Backspace")
    screen.press("Next page")
    expect(one.entry).to_have_value("73")
    one.keys.type("74")
    assert one.sheet() == [["61", "9"], ["74", "??"]]
    screen.hit(screen("#values button").last)
    expect(one.entry).to_have_value("30")
    one.keys.type("31")
    screen.go("Set up")
    expect(screen("#stage canvas")).to_be_visible()
    assert one.typed() == ["61", "9", "74", "31"]


def test_undo_takes_back_the_last_step_and_offers_its_text(review, screen):
    one = review()
    one.keys.type("61\n906\n")
    expect(one.entry).to_have_value("73")
    screen.press("Leave this page out")
    expect(screen("#progress")).to_have_text("1 page, nothing left to check.")
    screen.press("Undo")
    expect(screen("#progress")).to_have_text("2 pages, 2 to check.")
    assert one.typed() == ["61", "906"]
    screen.press("Undo")
    expect(one.entry).to_have_value("906")
    one.keys.press("Control+z")
    expect(one.entry).to_have_value("61")
    assert one.typed() == []


@pytest.mark.parametrize(
    ("top", "typed", "choices"),
    [("", "1,250", ["1250", "1.250"]), ("decimals = 1", "12", ["1.2", "12"])],
)
def test_a_text_with_two_meanings_is_asked_about(review, screen, top, typed, choices):
    one = review(top)
    one.keys.type(typed)
    expect(screen(".meaning")).to_have_text(f"The sheet gets {' or '.join(choices)}.")
    one.keys.press("Enter")
    expect(screen(".numbers button")).to_have_text(choices)
    screen.look("choice")
    screen.press(choices[0])
    expect(screen("#values b").first).to_have_text(f"{choices[0]} ✓")
    assert one.sheet()[0][0] == choices[0]


def test_a_failing_sum_is_never_nothing_to_check(review, screen):
    one = review('checks = ["top == low"]')
    one.keys.type("1\n2\n3\n3\n")
    expect(screen("#progress")).to_have_text("2 pages, 1 check still fails.")


def test_the_chosen_card_is_in_sight(review, screen):
    one = review()
    screen.page.set_viewport_size({"width": screen.page.viewport_size["width"], "height": 420})
    screen.press("Next page")
    expect(one.entry).to_have_value("73")
    screen.page.evaluate("scrollTo(0, 2000)")
    screen.press("Next doubt")
    expect(one.entry).to_have_value("30")
    expect(screen(".card canvas")).to_be_in_viewport(ratio=0.95)
    expect(one.entry).to_be_in_viewport(ratio=0.95)


def test_a_moved_box_asks_again_and_shows_what_was_typed(review, screen):
    one = review()
    one.keys.type("61\n906\n")
    expect(one.entry).to_have_value("73")
    screen.go("Set up")
    screen.draw([10, 4, 200, 50], 320)
    screen.hit(screen("#regions button").last)
    screen.press("Remove region")
    screen.press("Save")
    expect(screen("#note")).to_contain_text("Saved, with no reference")
    screen.go("Review")
    screen.press("Previous page")
    expect(screen(".card .title")).to_have_text("top: You typed 61, but its place has changed.")
    expect(one.entry).to_have_value("61")
    expect(screen("#unplaced")).to_contain_text("You typed 906 for low")
    screen.look("asked")
    screen.press("Forget")
    expect(screen("#unplaced")).to_be_empty()
    assert one.typed() == ["61"]


def test_a_sheet_that_cannot_be_written_is_named_and_tried_again(review, screen, tmp_path):
    one = review("", "--out", out := tmp_path / "out.csv")
    one.running.wait(out.exists)
    out.unlink()
    out.mkdir()  # No file can replace it, as none can one that a spreadsheet holds.
    one.keys.type("61\n")
    expect(screen("#out-problem")).to_contain_text("Cannot write")
    out.rmdir()
    expect(screen("#out-problem")).to_be_empty()
    assert ",61," in out.read_text()
    out.unlink()
    out.mkdir()
    one.keys.type("906\n")
    expect(screen("#out-problem")).to_contain_text("Cannot write")
    one.running.process.terminate()
    assert one.running.process.wait(10) == 1 and "not up to date" in one.running.said
