"""Keeps the start-up chatter of TensorFlow and LiteRT off the user's terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The descriptor belongs to all threads: the first in hides it, the last out restores it.
_lock = threading.Lock()
_users = 0
_saved = -1


@contextmanager
def native_logs_hidden() -> Iterator[None]:
    """Drop what is written to file descriptor 2: these C++ logs obey no setting."""
    global _users, _saved
    with _lock:
        if not _users:
            sys.stderr.flush()
            with open(os.devnull, "wb") as sink:
                _saved = os.dup(2)
                os.dup2(sink.fileno(), 2)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                os.dup2(_saved, 2)
                os.close(_saved)
