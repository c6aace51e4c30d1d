"""The schema of `manifest.json`, shared by run folders and model folders."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from edge_runtime.errors import Lenet5Error

FORMAT = 2
UNSURE = "?"
BLANK = "blank"  # The output for "no character is centred here".
RUBBISH = "rubbish"  # The output for "ink, but no part of a number".
SIGN = "sign"  # The output for a currency sign, a unit and the like.
GAP = " "  # What that spells: it parts two numbers, and is dropped at either end of one.
PAST, SHORT = ">", "<"  # A drum has gone on from its digit, or has not reached it yet.
DIGIT = "#"  # Any digit, in a layout such as "##.#".

Habits = dict[str, list[list[int]]]  # For each layout and each of its digits, the counts of 0 to 9.
_KINDS = (
    ("glyph", ()),
    ("picture", ()),
    ("dial", ()),
    ("line", (BLANK, RUBBISH)),
    ("line", (SIGN, BLANK, RUBBISH)),
)
LONGEST_NAME = 255  # Of a class. A folder's name and a Home Assistant state hold no more.
UNCALIBRATED = (1.0, 0.0)


class Kind(NamedTuple):
    """What a model reads, and what follows from that."""

    name: str
    spells: bool  # Its texts are made of characters. Else they are the names of classes.
    reads_writing: bool = False  # So it can read the fields of forms and the cells of tables.
    in_colour: bool = False


HANDWRITING, GLYPH = Kind("handwriting", True, True), Kind("glyph", True, True)
DISPLAY = Kind("display", True, in_colour=True)
PICTURE, DIAL = Kind("picture", False), Kind("dial", False, in_colour=True)


@dataclass(frozen=True)
class Confidence:
    """The constants that turn distances into probabilities, and those into a confidence."""

    temperature: float  # Distance that makes an output e times less likely.
    rubbish: float | None  # Distance of eq. 9's rubbish class, for a model with no such output.
    sure: float  # Least confidence of a sure reading.
    leave_out: float = 0.6  # Ink this likely to be no number is left out. Below, it is a `?`.
    # Fitted in training, and applied by `recognise.rejection`. Models of format 1 have the defaults.
    weights: tuple[float, ...] = (-2.522, -0.893, -0.015, -0.375, 0.495, -0.4, -2.942, 0.748)
    calibration: tuple[float, ...] = UNCALIBRATED

    def __post_init__(self) -> None:
        shares = 0 <= self.sure <= 1 and 0 <= self.leave_out <= 1
        finite = all(map(math.isfinite, (self.rubbish or 0, *self.weights, *self.calibration)))
        counts = len(self.weights) == 8 and len(self.calibration) in (2, 3, 4)
        if not (self.temperature > 0 and shares and finite and counts):
            raise ValueError(f"impossible constants: {self}")

    @property
    def is_calibrated(self) -> bool:
        return self.calibration != UNCALIBRATED


@dataclass(frozen=True)
class Preparation:
    """The constants with which `vision.preparation` makes an input of a whole picture."""

    dark: float = 16.0  # Grey level from which on light counts by its logarithm.
    sigma: float = 1.5  # Of the Gaussian that makes a local mean, in pixels of the 32×32.
    least: float = 0.5  # Share of its average to which a lower local spread is raised.
    floor: float = 1.0  # Grey levels added to the local spread, so that flat stays flat.
    gain: float = 56.0  # Input levels for one local spread.
    brightness: float = 0.2  # Share of the local mean that stays, since it may tell classes apart.

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, vars(self).values()))
        if not (finite and min(self.dark, self.sigma, self.floor) > 0):
            raise ValueError(f"impossible constants: {self}")


@dataclass(frozen=True)
class Manifest:
    """The network's outputs are `labels` and then `silent`, which print nothing."""

    labels: tuple[str, ...]
    silent: tuple[str, ...]
    input: Literal["glyph", "line", "picture", "dial"]
    confidence: Confidence
    training: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    sha256: dict[str, str] = field(default_factory=dict)
    habits: Habits = field(default_factory=dict)
    subject: Literal["handwriting", "display"] = "handwriting"  # It decides how strips are cut.
    format: int = FORMAT  # That it was read in. It is always written in the newest.
    preparation: Preparation | None = None  # Only a model of whole pictures has one.

    def __post_init__(self) -> None:
        whole = self.input == "picture"
        named = whole or self.input == "dial"
        fits, kind = (is_name, "names") if named else (is_label, "single characters")
        if not all(map(fits, self.labels)) or len(set(self.labels)) != len(self.labels):
            raise ValueError(f"labels must be distinct {kind}: {self.labels}")
        if whole != (self.preparation is not None):
            raise ValueError(f"input {self.input!r} does not go with {self.preparation}")
        if (self.input, self.silent) not in _KINDS:
            raise ValueError(f"input {self.input!r} does not go with outputs {self.silent}")
        if self.subject not in ("handwriting", "display"):
            raise ValueError(f"unknown subject {self.subject!r}")
        for layout, places in self.habits.items():
            if [len(counts) for counts in places] != [10] * layout.count(DIGIT) or not all(
                0 <= count < 2**31 for counts in places for count in counts
            ):
                raise ValueError(f"the habits of {layout!r} need ten counts for each digit")

    @property
    def kind(self) -> Kind:
        if self.input == "line":
            return DISPLAY if self.subject == "display" else HANDWRITING
        return {"glyph": GLYPH, "picture": PICTURE, "dial": DIAL}[self.input]

    @property
    def printed(self) -> tuple[str, ...]:
        """The labels that a reading can hold. A display's others mark a drum on its way."""
        return tuple(x for x in self.labels if self.kind is not DISPLAY or x not in (PAST, SHORT))

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.labels + self.silent

    @property
    def spellings(self) -> tuple[str, ...]:
        """What each output before the blank prints."""
        return self.labels + (GAP,) * (SIGN in self.silent)

    @property
    def reads_letters(self) -> bool:
        """Whether it has classes of its own, which no number is written with."""
        return not set(self.printed) <= set("0123456789.,-/:")

    def to_json(self) -> str:
        return json.dumps({"format": None} | asdict(self) | {"format": FORMAT}, indent=2) + "\n"


def is_label(text: str) -> bool:
    return len(text) == 1 and text != UNSURE and text.isprintable() and not text.isspace()


def is_name(text: str) -> bool:
    """Whether a class of whole pictures may be called so."""
    plain = isinstance(text, str) and text.isprintable() and text == text.strip()
    return plain and 0 < len(text) <= LONGEST_NAME and UNSURE not in text


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise Lenet5Error(
                f"{path} has format {fields['format']}, and this version reads up to {FORMAT}. "
                "Upgrade lenet5-edge."
            )
        constants: dict[str, Any] = dict(fields["confidence"])
        constants |= {
            key: tuple(value) for key, value in constants.items() if isinstance(value, list)
        }
        return Manifest(
            tuple(fields["labels"]),
            tuple(fields["silent"]),
            fields["input"],
            Confidence(**constants),
            dict(fields["training"]),
            dict(fields["figures"]),
            dict(fields["sha256"]),
            dict(fields.get("habits", {})),
            fields.get("subject", "handwriting"),
            fields["format"],
            Preparation(**fields["preparation"]) if fields.get("preparation") else None,
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Lenet5Error(
            f"{path} is missing or damaged ({type(error).__name__}: {error}). "
            "Copy the folder again, or make it anew."
        ) from error
