"""The SQLite file behind `--state`: its format, and how it is opened."""

import sqlite3
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from edge_runtime.video.health import log

FORMAT = 1  # It rises only with a migration. A new `kind` or `topic` needs none.
_MARK = b"LeN5"  # SQLite's application id, which it keeps in the file's header.
_SQLITE = b"SQLite format 3\0"
_MARK_AT = slice(68, 72)
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {int.from_bytes(_MARK)};
PRAGMA user_version = {FORMAT};
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL DEFAULT 'reading',
    time TEXT NOT NULL,
    region TEXT,
    number REAL,
    for_broker INTEGER NOT NULL,
    json TEXT NOT NULL
);
CREATE TABLE notes (topic TEXT, key TEXT, json TEXT NOT NULL, PRIMARY KEY (topic, key)) WITHOUT ROWID;
COMMIT;
"""
# A table that is only added needs no new format. `ended` is NULL while an outage lasts.
_OUTAGES = """
CREATE TABLE IF NOT EXISTS outages (began TEXT NOT NULL, ended TEXT, part TEXT NOT NULL, reason TEXT NOT NULL);
"""
# A commit then only appends to the write-ahead log, with no sync. That outlives a kill. A power
# cut loses what the kernel had not yet written, and leaves the file sound.
_GENTLE = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = OFF;
PRAGMA journal_size_limit = 4500000;
"""


def claim(path: Path, flag: str = "--state") -> sqlite3.Connection:
    """Keep other services from `path` until the result is closed. Anyone may still read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = _connect(f"{path.resolve()}-lock")
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Lenet5Error(
                f"Another service is using {path}. Stop it, or choose another {flag}."
            ) from error
        raise
    return lock


def check_is_ours(path: Path) -> None:
    """Refuse another program's file. One whose header a failing card has lost is ours, and damaged."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if path.is_file():
        header, was_claimed = _header(path), Path(f"{path.resolve()}-lock").exists()
        is_erased = len(set(header[: len(_SQLITE)])) == 1 and header[0] in b"\x00\xff"
        if (
            header[_MARK_AT] == _MARK
            or is_erased
            or (was_claimed and not header.startswith(_SQLITE))
        ):
            return
    raise Lenet5Error(f"{path} holds something else than a state. Choose another --state.")


def open_database(path: Path | None) -> sqlite3.Connection:
    """Open or create it. Without a path, it is in memory."""
    database = _connect(str(path.resolve()) if path else ":memory:")
    try:
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise Lenet5Error(
                f"{path} has format {found}, and this lenet5 knows {FORMAT}. "
                "Upgrade lenet5, or choose another --state."
            )
        database.executescript(("" if found else _SCHEMA) + _GENTLE + _OUTAGES)
    except Exception:
        database.close()
        raise
    return database


def set_aside(path: Path) -> None:
    """Make room for a new file, since a meter should go on when its card has lost a block."""
    path = path.resolve()
    for ending in ("-wal", "-shm", ""):
        if (file := Path(f"{path}{ending}")).exists():
            file.replace(f"{path}.damaged{ending}")
    log.warning("%s is damaged. It is now %s.damaged, and a new one begins.", path, path.name)


def _connect(name: str) -> sqlite3.Connection:
    return sqlite3.connect(name, timeout=0, check_same_thread=False)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(100)
