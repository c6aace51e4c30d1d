"""The schema of `manifest.json`, shared by run folders and model folders."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from edge_runtime.errors import Lenet5Error

FORMAT = 1
UNSURE = "?"
BLANK = "blank"  # The output for "no character is centred here".
RUBBISH = "rubbish"  # The output for "ink, but no part of a number".
DIGIT = "#"  # Any digit, in a layout such as "##.#".

Habits = dict[str, list[list[int]]]  # For each layout and each of its digits, the counts of 0 to 9.


@dataclass(frozen=True)
class Confidence:
    """The constants that turn distances into probabilities, and those into a verdict."""

    temperature: float  # Distance that makes an output e times less likely.
    rubbish: float | None  # Distance of eq. 9's rubbish class, for a model with no such output.
    sure: float  # Least confidence of a sure reading.
    leave_out: float = 0.6  # Ink this likely to be no number is left out. Below, it is a `?`.

    def __post_init__(self) -> None:
        shares = 0 <= self.sure <= 1 and 0 <= self.leave_out <= 1
        if not (self.temperature > 0 and shares and math.isfinite(self.rubbish or 0)):
            raise ValueError(f"impossible constants: {self}")


@dataclass(frozen=True)
class Manifest:
    """The network's outputs are `labels` and then `silent`, which print nothing."""

    labels: tuple[str, ...]
    silent: tuple[str, ...]
    input: Literal["glyph", "line"]
    confidence: Confidence
    training: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    sha256: dict[str, str] = field(default_factory=dict)
    habits: Habits = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(map(is_label, self.labels)) or len(set(self.labels)) != len(self.labels):
            raise ValueError(f"labels must be distinct single characters: {self.labels}")
        if (self.input, self.silent) not in (("glyph", ()), ("line", (BLANK, RUBBISH))):
            raise ValueError(f"input {self.input!r} does not go with outputs {self.silent}")
        for layout, places in self.habits.items():
            if [len(counts) for counts in places] != [10] * layout.count(DIGIT) or not all(
                0 <= count < 2**31 for counts in places for count in counts
            ):
                raise ValueError(f"the habits of {layout!r} need ten counts for each digit")

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.labels + self.silent

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"


def is_label(text: str) -> bool:
    return len(text) == 1 and text != UNSURE and text.isprintable() and not text.isspace()


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise Lenet5Error(
                f"{path} has format {fields['format']}, and this version reads up to {FORMAT}. "
                "Upgrade lenet5-edge."
            )
        return Manifest(
            tuple(fields["labels"]),
            tuple(fields["silent"]),
            fields["input"],
            Confidence(**fields["confidence"]),
            dict(fields["training"]),
            dict(fields["figures"]),
            dict(fields["sha256"]),
            dict(fields.get("habits", {})),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Lenet5Error(
            f"{path} is missing or damaged ({type(error).__name__}: {error}). "
            "Copy the folder again, or make it anew."
        ) from error
