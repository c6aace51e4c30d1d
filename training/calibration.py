"""Choosing, on validation data, the confidence from which a reading counts as sure."""

import numpy as np

WRONG_SHARE = 0.01  # Of all validation readings, at most this many may be sure and wrong.
# Validation data is never as varied as what a camera meets, so a clean result must not lower the
# bar past this.
LEAST_SURE = 0.8


def sure_threshold(confidences: np.ndarray, right: np.ndarray) -> float:
    wrong = np.sort(confidences[~right])[::-1]
    allowed = int(WRONG_SHARE * len(confidences))
    needed = wrong[allowed] + 1e-3 if len(wrong) > allowed else 0.0
    return round(float(np.clip(needed, LEAST_SURE, 0.999)), 3)
