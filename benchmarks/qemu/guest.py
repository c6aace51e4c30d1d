"""Reads pictures inside the emulator. `counter.c` logs its count before and after each."""

import json
import os
import sys

import cv2

from edge_runtime import Reader

cv2.setNumThreads(1)
for model, pictures in json.load(sys.stdin):
    reader = Reader(model)
    reader.read(pictures[0][0])  # The first call loads the finder.
    for file, roi in pictures:
        frame = cv2.imread(file)
        assert frame is not None
        os.getppid()
        reader.read(frame, roi)
        os.getppid()
