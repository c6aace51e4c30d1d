"""The constants that turn a whole picture's distances into a name or a ?."""

import numpy as np

from edge_runtime.model.manifest import Confidence
from edge_runtime.recognise.naming import class_posteriors
from training.calibration import LEAST_SURE, sure_threshold
from training.losses import PICTURE_RUBBISH, PICTURE_TEMPERATURE

_USUAL = 0.95  # Share of a class's own pictures that must stay clear of the rubbish class.
_CLEAR = 2.0  # Temperatures by which they do.
# The least bound on the distance. Pictures that were trained on lie nearer than new ones will.
_LEAST_BOUND, _LEAST_IF_TRAINED_ON = 8.0, 36.0
_SHARPNESS = 5  # Temperatures within the bound. With fewer, a perfect picture would not be sure.


def fitted_confidence(
    distances: np.ndarray | None, classes: np.ndarray | None, rubbish: float = PICTURE_RUBBISH
) -> Confidence:
    """Fit to pictures that all show a class, and to `classes` if they were not trained on.

    No training shows every thing of no class, so what lies much further from all prototypes than
    these pictures do is doubted too.
    """
    if distances is None:
        return Confidence(PICTURE_TEMPERATURE, rubbish, LEAST_SURE)
    least = _LEAST_IF_TRAINED_ON if classes is None else _LEAST_BOUND
    bound = max(float(np.quantile(distances.min(1), _USUAL)), least)
    if classes is None:
        rubbish = round(min(rubbish, bound + _CLEAR * PICTURE_TEMPERATURE), 1)
        return Confidence(PICTURE_TEMPERATURE, rubbish, LEAST_SURE)

    def fit(temperature: float) -> float:
        shares = class_posteriors(distances, Confidence(temperature, None, 0))
        return np.log(shares[np.arange(len(classes)), classes] + 1e-9).sum()

    # A clean result on a few pictures would ask for one that is sharper than in training. Only a
    # close bound may make it so, since within that bound no second class is near.
    fitted = float(max(PICTURE_TEMPERATURE * np.geomspace(1, 4, 15), key=fit))
    temperature = round(min(fitted, bound / _SHARPNESS), 2)
    rubbish = round(min(rubbish, bound + _CLEAR * temperature), 1)
    shares = class_posteriors(distances, Confidence(temperature, rubbish, 0))
    sure = sure_threshold(shares.max(1), shares.argmax(1) == classes)
    return Confidence(temperature, rubbish, sure)
