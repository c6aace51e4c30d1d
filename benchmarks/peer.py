"""One contender of `benchmarks.speed`, in a process and an environment of its own.

It answers each line on standard input with the seconds that one piece of work took.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Work = Callable[[Any], Callable[[], object]]  # Prepares a task, and returns the part that is timed.


def _pixels(shape: list[int]) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def engine(name: str) -> Work:
    from edge_runtime import Classifier

    classifier = Classifier("camera", name)

    def prepare(shape: list[int]) -> Callable[[], object]:
        pixels = _pixels(shape)
        return (
            (lambda: classifier.distances(pixels))
            if shape[2] == 32
            else (lambda: classifier.sweep(pixels[0]))
        )

    return prepare


def interpreter(package: str, file: str) -> Work:
    stock = import_module(f"{package}.interpreter").Interpreter(file, num_threads=1)

    def prepare(shape: list[int]) -> Callable[[], object]:
        index = stock.get_input_details()[0]["index"]
        stock.resize_tensor_input(index, [*shape, 1])
        stock.allocate_tensors()
        stock.set_tensor(index, _pixels([*shape, 1]).view(np.int8))
        return stock.invoke

    return prepare


def session(file: str) -> Work:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    stock = onnxruntime.InferenceSession(file, options)

    def prepare(shape: list[int]) -> Callable[[], object]:
        feed = {"pixels": _pixels([*shape, 1]).view(np.int8)}
        return lambda: stock.run(None, feed)

    return prepare


def _on_frames(read: Callable[[np.ndarray], object]) -> Work:
    import cv2

    cv2.setNumThreads(1)

    def prepare(file: str) -> Callable[[], object]:
        frame = np.asarray(cv2.imread(file))
        return lambda: read(frame)

    return prepare


def reader(*model: str) -> Work:
    from edge_runtime import Reader

    return _on_frames(Reader(*model).read)


def rapidocr(part: str = "whole") -> Work:
    settings = {
        "Global.use_det": part != "recogniser",
        "Global.use_cls": False,
        "Global.log_level": "critical",
        "Det.limit_type": "max",
        "Det.limit_side_len": 640,
    }
    settings |= {
        f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")
    }
    return _on_frames(import_module("rapidocr").RapidOCR(params=settings))


def main(kind: str, *arguments: str) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    makers: list[Callable[..., Work]] = [engine, interpreter, session, reader, rapidocr]
    prepare = {maker.__name__: maker for maker in makers}[kind](*arguments)
    for line in sys.stdin:
        task, repeats = json.loads(line)
        work = prepare(task)
        if repeats > 1:
            work()
        started = time.thread_time()
        for _ in range(repeats):
            work()
        seconds = (time.thread_time() - started) / repeats
        peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        print(json.dumps([seconds, int(peak) * 1024 / 1e6]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
