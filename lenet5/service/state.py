"""What outlives a restart: the events and outages, how far the broker has them, and small notes."""

import hashlib
import json
import os
import re
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import Health, log
from edge_runtime.video.sources import is_path
from lenet5.service.database import check_is_ours, claim, open_database, set_aside
from lenet5.service.event import Event, stamp
from lenet5.service.settings import QUEUE, Settings

_LIMIT, _LIMIT_IN_MEMORY = 50_000_000, 200_000  # Bytes.
_TRIMMED = 50  # One event in so many goes when the limit is reached.
_OUTAGES = 10_000  # That are kept.
_ALIVE = 300  # Seconds between two notes that the service runs.
_RETRY = 1.0  # Seconds.
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Write = Callable[..., None]  # Takes a statement and its values.


class Notes(MutableMapping[str, Any]):
    """A dict of JSON values, whose changes are stored."""

    def __init__(self, topic: str, write: Write) -> None:
        self._topic, self._write, self.values_by_key = topic, write, dict[str, Any]()

    def __getitem__(self, key: str) -> Any:
        return self.values_by_key[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if key not in self or self[key] != value:
            self.values_by_key[key] = value
            self._write("REPLACE INTO notes VALUES (?, ?, ?)", self._topic, key, json.dumps(value))

    def __delitem__(self, key: str) -> None:
        del self.values_by_key[key]
        self._write("DELETE FROM notes WHERE topic = ? AND key = ?", self._topic, key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.values_by_key)

    def __len__(self) -> int:
        return len(self.values_by_key)


class State:
    """Any thread may use it. A write that fails is reported and waits, and the service goes on."""

    def __init__(self, path: Path | None, health: Health, limit: int = _LIMIT) -> None:
        """Without a `path`, nothing is kept. `limit` is in bytes."""
        self.path, self._health = path, health
        self._limit = limit if path else _LIMIT_IN_MEMORY
        self._lock, self._retry_at = threading.RLock(), 0.0
        self._unwritten = deque[tuple[str, tuple[Any, ...]]](maxlen=QUEUE)
        self._notes: dict[str, Notes] = {}
        try:
            with ExitStack() as opened:
                if path:
                    check_is_ours(path)
                    opened.enter_context(closing(claim(path)))
                opened.enter_context(closing(self._open()))
                self._opened: ExitStack | None = opened.pop_all()
        except sqlite3.Error as error:
            raise Lenet5Error(
                f"Cannot open {path}: {error}. Check its folder's permissions and the free space."
            ) from error

    def notes(self, topic: str) -> Notes:
        with self._lock:
            return self._notes.setdefault(topic, Notes(topic, self._write))

    def add(self, event: Event, for_broker: bool) -> Event:
        """Store an event, and return it with its `serial`."""
        with self._lock:
            self.serial += 1
            self._write(
                "INSERT INTO events (id, time, region, number, for_broker, json) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                self.serial,
                event.stamp,
                event.region,
                None if event.level is None else str(event.level),  # It may exceed 64 bits.
                for_broker,
                json.dumps(event.to_dict(), separators=(",", ":")),
            )
            return replace(event, serial=self.serial)

    def recent(self, count: int, before: int | None = None) -> list[Event]:
        """Return the newest events, or those `before` a serial, oldest first."""
        return self._events(count, after=0, for_broker=False, before=before)

    def oldest(self) -> int:
        """Return the serial of the oldest event that is stored."""
        with self._lock:
            return self._number("SELECT min(id) FROM events")

    def numbers(self, count: int, before: int) -> list[tuple[int, str, str | None, Any, Any]]:
        """Return the serial, time, region and number of events `before` a serial, newest first.

        Each has its JSON too if it was refused or is a sheet. That is far quicker than `recent`.
        """
        with self._lock:
            return self._database.execute(
                "SELECT id, time, region, number, CASE WHEN instr(json, '\"refused\":') "
                "OR instr(json, '\"regions\":') THEN json END FROM events "
                "WHERE kind = 'reading' AND id < ? ORDER BY id DESC LIMIT ?",
                (before, count),
            ).fetchall()

    def rename(self, old: str | None, new: str | None) -> None:
        """Give a region's events its new name. A sheet's keep the names that its fields had."""
        self._write(
            "UPDATE events SET region = ?1, json = json_patch(json, json_object('region', ?1)) "
            "WHERE region IS ?2 AND NOT instr(json, '\"regions\":')",
            new,
            old,
        )

    def hide(self, region: str | None, time: datetime) -> None:
        """Take a region's point of that time off the graph. Its event stays in the list."""
        self._write(
            "UPDATE events SET number = NULL WHERE region IS ? AND time = ?", region, stamp(time)
        )

    def note_alive(self, now: datetime) -> None:
        """Call this often. The next start then knows when a kill or a power cut came."""
        self.notes("service")["alive"] = now.timestamp() // _ALIVE * _ALIVE

    def resume(self, now: datetime) -> None:
        """End the outages of the last run. One that could not say goodbye has left none."""
        alive = self.notes("service").pop("alive", None)
        if alive and not any(
            one["part"] == "service" and not one["ended"] for one in self.outages()
        ):
            last = [datetime.fromtimestamp(alive, UTC), *(event.time for event in self.recent(1))]
            self.begin_outage(
                "service", "The service was killed, or lost power.", min(max(last), now)
            )
        self.end_outage(None, now)

    def begin_outage(self, part: str, reason: str, time: datetime) -> None:
        """Note that nothing could be read from `time` on, because of a `part` of health."""
        self._write("INSERT INTO outages VALUES (?, NULL, ?, ?)", stamp(time), part, reason)
        self._write(
            "DELETE FROM outages WHERE rowid <= (SELECT max(rowid) FROM outages) - ?", _OUTAGES
        )

    def end_outage(self, part: str | None, time: datetime) -> None:
        """None ends those of every part."""
        self._write(
            "UPDATE outages SET ended = max(began, ?) WHERE ended IS NULL AND part = coalesce(?, part)",
            stamp(time),
            part,
        )

    def outages(self) -> list[dict[str, str | None]]:
        """Return them oldest first, each with `began`, `ended`, `part` and `reason`."""
        with self._lock:
            rows = self._database.execute("SELECT * FROM outages ORDER BY rowid")
            return [dict(zip((key[0] for key in rows.description), r, strict=True)) for r in rows]

    def undelivered(self, count: int) -> list[Event]:
        """Return the newest events that still wait for the broker, oldest first."""
        return self._events(count, self.notes("broker").get("delivered", 0), for_broker=True)

    def mark_delivered(self, event: Event) -> None:
        """Events go out in order, so no earlier one waits either."""
        self.notes("broker")["delivered"] = event.serial

    def retry(self) -> None:
        """Call this often. It does nothing unless a write has failed."""
        if self._unwritten and time.monotonic() >= self._retry_at:
            self._flush()

    def close(self) -> bool:
        """Return whether all was written."""
        with self._lock:
            self._flush()
            if self._opened:
                self._opened.close()
            self._opened = None
            return not self._unwritten

    def _open(self) -> sqlite3.Connection:
        try:
            return self._load()
        except sqlite3.DatabaseError as error:
            if not self.path or error.sqlite_errorcode not in _DAMAGED:
                raise
        set_aside(self.path)
        self._notes.clear()
        return self._load()

    def _load(self) -> sqlite3.Connection:
        self._database = open_database(self.path)
        try:
            for topic, key, value in self._database.execute("SELECT topic, key, json FROM notes"):
                with suppress(ValueError):
                    self.notes(topic).values_by_key[key] = json.loads(value)
            newest = self._number("SELECT max(id) FROM events")
        except sqlite3.Error:
            self._database.close()
            raise
        self.serial: int = max(newest, self.notes("broker").get("delivered", 0))
        return self._database

    def _events(
        self, count: int, after: int, for_broker: bool, before: int | None = None
    ) -> list[Event]:
        found = []
        try:
            with self._lock:
                for serial, text in self._database.execute(
                    "SELECT id, json FROM events WHERE kind = 'reading' AND id > ? "
                    "AND id < ? AND for_broker >= ? ORDER BY id DESC LIMIT ?",
                    (after, self.serial + 1 if before is None else before, for_broker, count),
                ):
                    found.append(Event.from_dict(json.loads(text), serial))
        except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
            log.warning("Some events in %s cannot be read (%s).", self.path, error)
        return found[::-1]

    def _write(self, statement: str, *values: Any) -> None:
        with self._lock:
            self._unwritten.append((statement, values))
            self.retry()

    def _flush(self) -> None:
        with self._lock:
            if not self._opened or not self._unwritten:
                return
            try:
                with self._database:
                    for statement, values in self._unwritten:
                        self._database.execute(statement, values)
                    self._trim()
            except sqlite3.Error as error:
                self._retry_at = time.monotonic() + _RETRY
                self._health.count("output_errors")
                self._health.report(
                    "state", f"Cannot write {self.path}: {error}. A restart now would lose events."
                )
            else:
                self._unwritten.clear()
                self._health.report("state", None)

    def _trim(self) -> None:
        """Delete the oldest events. New ones take their pages, so the file stops growing."""
        pages = self._limit // self._number("PRAGMA page_size")
        while self._number("PRAGMA page_count") - self._number("PRAGMA freelist_count") > pages:
            oldest = self._number("SELECT min(id) FROM events")
            kept = min(self.serial, oldest + 1 + (self.serial - oldest) // _TRIMMED)
            if not self._database.execute("DELETE FROM events WHERE id < ?", (kept,)).rowcount:
                return

    def _number(self, query: str) -> int:
        return self._database.execute(query).fetchone()[0] or 0


def open_state(settings: Settings, lasting: bool, health: Health) -> State:
    """A `lasting` source has a default place, and goes on without it if that cannot be had."""
    if settings.state:
        return State(settings.state, health)
    if lasting:
        try:
            state = State(_default_place(settings), health)
        except (Lenet5Error, OSError, RuntimeError) as error:  # The last: there is no home.
            log.warning("Events will not outlive this run. %s", error)
        else:
            log.info("Keeping events in %s.", state.path)
            return state
    return State(None, health)


def noted_in(path: Path, topic: str) -> list[str]:
    """Return the keys of another service's notes, or none if its state cannot be read."""
    address = f"{path.as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as other:
        return [key for (key,) in other.execute("SELECT key FROM notes WHERE topic = ?", (topic,))]
    return []


def state_home() -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (home if home.is_absolute() else Path.home() / ".local/state") / "lenet5"


def source_name(source: str) -> str:
    """A URL counts without its login, which may change and is a secret."""
    return os.path.abspath(source) if is_path(source) else re.sub(r"//[^/]*@", "//", source)


def _default_place(settings: Settings) -> Path:
    digest = hashlib.sha256(os.fsencode(source_name(settings.source))).hexdigest()
    return state_home() / f"{settings.id or f'source-{digest[:12]}'}.sqlite"
