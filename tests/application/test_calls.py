"""`lenet5.read`, `lenet5.watch` and `edge_runtime.watch`."""

import subprocess
import sys

import pytest
from helpers import lenet5 as command
from helpers import rows, save

import edge_runtime
import lenet5
from demo.pages import page, write_clip


@pytest.fixture
def clip(tmp_path):
    write_clip(path := tmp_path / "clip.avi", [page("42")] * 25 + [page("508")] * 25)
    return path


def test_read_gives_the_commands_rows_and_its_sheet(tmp_path):
    files = [save(tmp_path / "-a.png", page("1234")), tmp_path / "absent.png"]
    options = {"roi": (10, 10, 300, 200), "decimals": 2, "table": False, "min": None}
    pages = list(lenet5.read(files, out=tmp_path / "a.csv", **options))
    flags = ["--roi", "10,10,300,200", "--decimals", 2, "--json"]
    assert [one.to_dict() for one in pages] == rows(
        command("read", *files, *flags, status=1).stdout
    )
    assert "absent.png" in pages[1].error and "12.34" in (tmp_path / "a.csv").read_text("utf-8-sig")


def test_a_keyword_overrides_the_config_and_a_default_does_not(tmp_path):
    (config := tmp_path / "a.toml").write_text("decimals = 1")
    picture = save(tmp_path / "a.png", page("1234"))
    for options, number in (({}, 123.4), ({"decimals": 3}, 1.234)):
        (found,) = lenet5.read(picture, config=config, **options)
        assert found.to_dict()["lines"][0]["number"] == number


@pytest.mark.parametrize("options", [{"decimal": 1}, {"decimals": -1}, {"roi": (1, 2)}])
def test_a_bad_keyword_is_refused_at_once(options):
    with pytest.raises(lenet5.Lenet5Error, match=next(iter(options))):
        lenet5.read("a.png", **options)


def test_watch_gives_the_commands_events_and_prints_nothing(clip, tmp_path, capfd):
    events = [event.to_dict() for event in lenet5.watch(clip, log=tmp_path / "log.jsonl")]
    assert [event["lines"][0]["text"] for event in events] == ["42", "508"]
    assert rows((tmp_path / "log.jsonl").read_text()) == events and not capfd.readouterr().out


def test_the_runtime_watches_alone(clip):
    assert [event.reading.text for event in edge_runtime.watch(clip, roi=(9, 9, 300, 200))] == [
        "42",
        "508",
    ]
    code = f"""import sys, edge_runtime
next(edge_runtime.watch({str(clip)!r}))
assert not {{"lenet5", "lenet5_common", "click"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
