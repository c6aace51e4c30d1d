"""Many strips, made on several cores. The result is the same on any number of them."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2
import numpy as np
from tqdm import tqdm

from training.synthesis.bank import Bank
from training.synthesis.scenes import random_scene
from training.synthesis.strips import Sample, samples_of

_LOT = 1000  # Strips from one seed.
_LOTS_A_WORKER = 8  # Fewer would not repay a worker's start.
_MOST_WORKERS = 4  # Each holds a copy of the bank.

_Lot = tuple[int, list[int]]  # Its size and seed.
_worker_bank: Bank


def compose(bank: Bank, count: int, seed: int) -> list[Sample]:
    lots = [(min(_LOT, count - start), [seed, count, start]) for start in range(0, count, _LOT)]
    samples: list[Sample] = []
    with tqdm(desc="Composing", total=count, unit=" strips", leave=False, disable=None) as bar:
        for made in _make_all(bank, lots):
            samples += made
            bar.update(len(made))
    return samples


def _make_all(bank: Bank, lots: list[_Lot]) -> Iterator[list[Sample]]:
    workers = min(_MOST_WORKERS, os.cpu_count() or 1, len(lots) // _LOTS_A_WORKER)
    if workers < 2:
        yield from (_make(bank, lot) for lot in lots)
        return
    # TensorFlow's threads do not survive a fork.
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (bank,)) as pool:
        yield from pool.map(_make_in_worker, lots)


def _make(bank: Bank, lot: _Lot) -> list[Sample]:
    count, rng, samples = lot[0], np.random.default_rng(lot[1]), list[Sample]()
    while len(samples) < count:
        samples += samples_of(random_scene(bank, rng))
    return samples[:count]


def _start_worker(bank: Bank) -> None:
    global _worker_bank
    _worker_bank = bank
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.


def _make_in_worker(lot: _Lot) -> list[Sample]:
    return _make(_worker_bank, lot)
