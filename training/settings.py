"""What a run was asked to do, and each recipe's defaults."""

from dataclasses import dataclass, replace
from typing import Any

from edge_runtime.errors import UsageError

_ON_STRINGS = ("camera", "display")


@dataclass(frozen=True)
class Settings:
    recipe: str
    epochs: int
    loss: str  # "mse" (eq. 8), "map" (eq. 9), "forward" (eq. 17), or the finder's "maps".
    weight_decay: float
    rubbish: float = 100.0  # The constant j of eq. 9, as a distance.
    prototypes: str = "fixed"
    seed: int = 0
    data: tuple[str, ...] = ()
    init: str | None = None
    warm_start: str | None = None  # Weights that a full run on composed scenes begins with.
    distortions: str | None = None  # Of the pictures recipe, with commas between them.
    calibrate_on: tuple[str, ...] = ()  # Real labelled pictures, to which the confidence is fitted.

    @property
    def fine_tunes(self) -> bool:
        return self.recipe in _ON_STRINGS and self.init is not None


_DEFAULTS = {
    "paper": Settings("paper", epochs=20, loss="map", weight_decay=0.0, rubbish=60.0),
    "paper-distorted": Settings(
        "paper-distorted", epochs=20, loss="map", weight_decay=0.0, rubbish=60.0
    ),
    "modern": Settings("modern", epochs=160, loss="map", weight_decay=0.03),
    "camera": Settings("camera", epochs=70, loss="forward", weight_decay=0.02),
    "display": Settings("display", epochs=60, loss="forward", weight_decay=0.02),
    "dial": Settings("dial", epochs=30, loss="map", weight_decay=0.03),
    "pictures": Settings("pictures", epochs=40, loss="map", weight_decay=0.05),
    "finder": Settings("finder", epochs=32, loss="maps", weight_decay=0.02),
}
_FINE_TUNING_EPOCHS = 12


def settings_for(recipe: str, **options: Any) -> Settings:
    """Return the recipe's defaults, changed by every option that is not None."""
    if recipe not in _DEFAULTS:
        raise UsageError(f"There is no recipe {recipe!r}. Choose from {', '.join(_DEFAULTS)}.")
    given = {name: value for name, value in options.items() if value is not None}
    if recipe in _ON_STRINGS and given.keys() & {"loss", "rubbish"}:
        raise UsageError(f"The {recipe} recipe trains on strings. Leave out --loss and --rubbish.")
    if recipe == "finder" and given.keys() & {"loss", "rubbish", "prototypes", "init"}:
        raise UsageError(
            "The finder is no LeNet-5. Leave out --loss, --rubbish, --prototypes and --init."
        )
    if given.get("calibrate_on") and (recipe not in _ON_STRINGS or "init" in given):
        raise UsageError("--calibrate-on is for the camera and display recipes, without --init.")
    if recipe == "dial" and (given.get("data") or given.keys() & {"init", "loss"}):
        raise UsageError(
            "The dial recipe draws its own dials. Leave out --data, --init and --loss."
        )
    if "distortions" in given and recipe != "pictures":
        raise UsageError("--distortions is for the pictures recipe. Leave it out.")
    if "warm_start" in given and (recipe not in (*_ON_STRINGS, "finder") or "init" in given):
        raise UsageError(
            "--warm-start is for the camera, display and finder recipes, without --init. "
            "Use --init alone."
        )
    if recipe in _ON_STRINGS and "init" in given:
        given.setdefault("epochs", _FINE_TUNING_EPOCHS)
    return replace(_DEFAULTS[recipe], **given)
