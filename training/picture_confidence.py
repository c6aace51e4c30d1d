"""The constants that turn a whole picture's distances into a name or a ?."""

import numpy as np

from edge_runtime.model.manifest import Confidence
from edge_runtime.recognise.naming import class_posteriors
from training.calibration import LEAST_SURE, sure_threshold
from training.losses import PICTURE_RUBBISH, PICTURE_TEMPERATURE

_USUAL = 0.97  # Share of a class's own pictures that must stay clear of the rubbish class.
_CLEAR = 2.0  # Temperatures by which they do.
_LEAST_RUBBISH = 60.0  # Few pictures, or ones that were trained on, must not draw it closer.


def fitted_confidence(
    distances: np.ndarray | None, classes: np.ndarray | None, rubbish: float = PICTURE_RUBBISH
) -> Confidence:
    """Fit to pictures that all show a class, and to `classes` if they were not trained on.

    No training shows every thing of no class, so what lies much further from all prototypes than
    these pictures do is doubted too.
    """
    if distances is None:
        return Confidence(PICTURE_TEMPERATURE, rubbish, LEAST_SURE)
    usual = float(np.quantile(distances.min(1), _USUAL)) + _CLEAR * PICTURE_TEMPERATURE
    rubbish = round(min(rubbish, max(usual, _LEAST_RUBBISH)), 1)
    if classes is None:
        return Confidence(PICTURE_TEMPERATURE, rubbish, LEAST_SURE)

    def fit(temperature: float) -> float:
        shares = class_posteriors(distances, Confidence(temperature, None, 0))
        return np.log(shares[np.arange(len(classes)), classes] + 1e-9).sum()

    # Never sharper than in training, which a clean result on a few pictures would ask for.
    temperature = round(float(max(PICTURE_TEMPERATURE * np.geomspace(1, 4, 15), key=fit)), 2)
    shares = class_posteriors(distances, Confidence(temperature, rubbish, 0))
    sure = sure_threshold(shares.max(1), shares.argmax(1) == classes)
    return Confidence(temperature, rubbish, sure)
