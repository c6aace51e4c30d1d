"""One job for each page of a pile, on all cores, with the results in the pile's order."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import cv2

from edge_runtime.errors import Lenet5Error

_WORTH_IT = 1.5  # Seconds of work from which it pays to start processes.
_AHEAD = 3  # Results for each process that may wait to be taken. It bounds the memory.

Item = TypeVar("Item")
Result = TypeVar("Result")
_job: Any = None  # A worker's own copy.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    job: Callable[[Item], Result], items: Sequence[Item], jobs: int | None = None
) -> Iterator[Result]:
    """`job` must pickle. Unless `jobs` gives their number, processes start only for much work."""
    done, spent = 0, 0.0
    while done < len(items):
        left = len(items) - done
        count = min(left, jobs or (cores() if spent * left > _WORTH_IT * done else 1))
        if count > 1:
            yield from _shared(job, items[done:], count)
            return
        start = time.perf_counter()
        result = job(items[done])
        done, spent = done + 1, spent + time.perf_counter() - start
        yield result


def _shared(job: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterator[Result]:
    # A forked process would inherit the locks of OpenCV's threads, but not the threads.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin, (job,))
    waiting = deque[Future[Result]]()
    try:
        for item in items:
            waiting.append(pool.submit(_do, item))
            if len(waiting) >= _AHEAD * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise Lenet5Error(
            "A worker process died, maybe for want of memory. Try --jobs 1."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends the pool.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _job(item)
