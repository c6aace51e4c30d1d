import cv2
import numpy as np

from edge_runtime.vision.box import Box
from lenet5.documents.rules import rules_in


def test_a_stroke_along_a_tick_stays_and_the_comb_goes():
    comb = np.zeros((110, 280), np.uint8)
    comb[80:82, 30:248] = 180
    for x in range(30, 247, 54):
        comb[58:80, x : x + 2] = 180
    rules = rules_in(comb, np.zeros(comb.shape, bool), Box(30, 28, 218, 54), 4)
    stroke = cv2.line(np.zeros_like(comb), (90, 35), (88, 76), 200, 5)
    left = rules.removed(np.maximum(comb, stroke)) > 100
    assert left[58:74, 88:92].mean() > 0.9
    assert not left[:, 100:].any() and not left[:, :80].any()
