"""Many examples, made on several cores. The result is the same on any number of them."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

import cv2
import numpy as np
from tqdm import tqdm

from training.synthesis.bank import Bank

_LOT = 1000  # Examples from one seed.
_LOTS_A_WORKER = 8  # Fewer would not repay a worker's start.
_MOST_WORKERS = 4  # Each holds a copy of the bank.

T = TypeVar("T")
Maker = Callable[[Bank, np.random.Generator], Iterable[T]]  # One scene's examples.
_Lot = tuple[int, list[int]]  # Its size and seed.
_worker_bank: Bank


def compose(maker: Maker[T], bank: Bank, count: int, seed: int) -> list[T]:
    lots = [(min(_LOT, count - start), [seed, count, start]) for start in range(0, count, _LOT)]
    examples: list[T] = []
    with tqdm(desc="Composing", total=count, leave=False, disable=None) as bar:
        for made in _make_all(maker, bank, lots):
            examples += made
            bar.update(len(made))
    return examples


def _make_all(maker: Maker[T], bank: Bank, lots: list[_Lot]) -> Iterator[list[T]]:
    workers = min(_MOST_WORKERS, os.cpu_count() or 1, len(lots) // _LOTS_A_WORKER)
    if workers < 2:
        yield from (_make(maker, bank, lot) for lot in lots)
        return
    # TensorFlow's threads do not survive a fork.
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (bank,)) as pool:
        yield from pool.map(partial(_make_in_worker, maker), lots)


def _make(maker: Maker[T], bank: Bank, lot: _Lot) -> list[T]:
    count, rng, examples = lot[0], np.random.default_rng(lot[1]), list[T]()
    while len(examples) < count:
        examples += maker(bank, rng)
    return examples[:count]


def _start_worker(bank: Bank) -> None:
    global _worker_bank
    _worker_bank = bank
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.


def _make_in_worker(maker: Maker[T], lot: _Lot) -> list[T]:
    return _make(maker, _worker_bank, lot)
