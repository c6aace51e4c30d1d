import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from helpers import process, rows, save

from benchmarks.broker import Listener, wait_for
from demo.pages import page
from edge_runtime import Lenet5Error, Reader
from edge_runtime.video.health import Health
from lenet5.service.event import Event
from lenet5.service.state import State

EVENT = Event(
    "camera", "a'b", 7, datetime(2026, 1, 2, tzinfo=UTC), Reader().read(page("62", "905"))
)


def stored(path, query="SELECT json FROM events ORDER BY id"):
    with closing(sqlite3.connect(path)) as database, database:
        return [row[0] for row in database.execute(query)]


def texts(events):
    return [" ".join(line["text"] for line in event["lines"]) for event in events]


def test_events_and_notes_come_back_as_they_were(tmp_path):
    state = State(tmp_path / "new/state", Health())
    added = [state.add(replace(EVENT, frame=n), for_broker=n != 2) for n in range(5)]
    state.mark_delivered(added[0])
    state.notes("a").update({"'; --": [1, None], "gone": 2})
    del state.notes("a")["gone"]
    assert state.close()
    with closing(State(tmp_path / "new/state", Health())) as state:
        assert [event.to_dict() for event in state.recent(4)] == [e.to_dict() for e in added[1:]]
        assert [event.frame for event in state.undelivered(9)] == [1, 3, 4]
        assert [event.frame for event in state.undelivered(2)] == [3, 4]
        assert dict(state.notes("a")) == {"'; --": [1, None]}
        assert state.add(EVENT, True).serial == 6


def test_the_oldest_events_make_room(tmp_path):
    with closing(State(tmp_path / "state", Health(), limit=200_000)) as state:
        for frame in range(2000):
            state.add(replace(EVENT, frame=frame), True)
        kept = [event.frame for event in state.recent(2000)]
    assert len(kept) > 100 and kept == list(range(kept[0], 2000))
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 220_000


def test_a_failed_write_is_reported_and_made_up_for(tmp_path):
    with closing(State(tmp_path / "state", health := Health())) as state:
        with closing(sqlite3.connect(tmp_path / "state")) as other:
            other.execute("BEGIN IMMEDIATE")
            for frame in range(3):
                state.add(replace(EVENT, frame=frame), True)
            assert "locked" in health.to_dict()["problems"]["state"]
        wait_for(lambda: state.retry() or health.to_dict()["ok"])
        assert [event.frame for event in state.recent(9)] == [0, 1, 2]


def test_what_is_not_ours_to_write_is_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("source = 0\n")
    stored(tmp_path / "other", "CREATE TABLE mine (a)")
    State(tmp_path / "newer", Health()).close()
    stored(tmp_path / "newer", "PRAGMA user_version = 2")
    for name, words in (
        ("text", "something else"),
        ("other", "something else"),
        ("newer", "format 2"),
    ):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(Lenet5Error, match=words):
            State(tmp_path / name, Health())
        assert (tmp_path / name).read_bytes() == before
    with closing(State(tmp_path / "used", Health())), pytest.raises(Lenet5Error, match="Another"):
        State(tmp_path / "used", Health())


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[:100] + b"\xff" * 9000,
        lambda whole: bytes(100) + whole[100:],
        lambda whole: bytes(len(whole)),
        lambda whole: bytes(range(200)) + whole[200:],
    ],
)
def test_a_damaged_file_is_set_aside(tmp_path, damage):
    State(path := tmp_path / "state", Health()).close()
    path.write_bytes(damaged := damage(path.read_bytes()))
    with closing(State(path, Health())) as state:
        state.add(EVENT, False)
    assert len(stored(path)) == 1
    assert (tmp_path / "state.damaged").read_bytes() == damaged


def test_waiting_events_and_the_history_survive_kills(watch, camera, start_broker, state_home):
    broker = start_broker()
    listener = Listener(broker.port)
    options = (
        camera.url,
        "--mqtt",
        f"mqtt://127.0.0.1:{broker.port}",
        "--id",
        "shed",
        "--serve",
        0,
    )
    running, path = watch(*options), state_home / "lenet5/shed.sqlite"
    running.wait(lambda: listener.on("/state"))
    running.wait(lambda: stored(path, "SELECT json FROM notes WHERE key = 'delivered'"))
    broker.kill()
    for shown, next_shown in (("365", "78"), ("504", "905")):
        camera.show(page(shown))
        running.reads(shown)
        running.process.kill()
        running.process.wait()
        camera.show(page(next_shown))
        running = watch(*options)
        running.reads(next_shown)
    expected = ["42", "365", "78", "504", "905"]
    assert texts(running.ask("/api/events")[1]["events"]) == expected[::-1]
    assert "3 events from before" in running.said
    broker.start()
    running.wait(lambda: '"905"' in listener.on("/state")[-1])
    assert texts(map(json.loads, dict.fromkeys(listener.on("/event")))) == expected
    listener.close()


def test_only_a_lasting_source_has_a_default_place(watch, camera, tmp_path, state_home):
    picture = save(tmp_path / "1.png", page("42"))
    process("watch", picture)
    assert not list(state_home.iterdir())
    printed = process("watch", picture, "--json", "--state", tmp_path / "state").stdout
    assert list(map(json.loads, stored(tmp_path / "state"))) == rows(printed)

    for channel in (1, 2):
        watch(f"{camera.url}/?channel={channel}").reads("42")
    assert [len(stored(path)) for path in state_home.glob("lenet5/*.sqlite")] == [1, 1]


def test_a_default_place_that_cannot_be_had_does_not_stop_reading(watch, camera, tmp_path):
    (tmp_path / "file").touch()
    watch(camera.url).reads("42")
    for running in (watch(camera.url), watch(camera.url, XDG_STATE_HOME=str(tmp_path / "file"))):
        running.reads("42")
        assert "will not outlive this run" in running.said
