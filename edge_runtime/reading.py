"""What a reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest
from edge_runtime.model.manifest import UNSURE
from edge_runtime.vision.box import Box


@dataclass(frozen=True)
class Digit:
    label: str
    sure: bool
    confidence: float
    box: Box


class Guess(NamedTuple):
    label: str
    confidence: float


@dataclass(frozen=True)
class Line:
    text: str  # With ? wherever the reader is unsure.
    best: str  # With its best guess there.
    confidence: float
    box: Box
    digits: tuple[Digit, ...]
    number: float | None = None  # An int if it has no decimals. None unless surely one number.
    doubt: Doubt | None = None  # Why it is unsure.
    # From a model of whole pictures: the likeliest classes, each with its confidence.
    top: tuple[Guess, ...] = ()
    nbest: NBest | None = field(
        default=None, compare=False, repr=False
    )  # That it was decided from.

    @property
    def sure(self) -> bool:
        return UNSURE not in self.text

    def moved(self, place: Callable[[Box], Box]) -> "Line":
        digits = tuple(replace(digit, box=place(digit.box)) for digit in self.digits)
        return replace(self, box=Box.around(digit.box for digit in digits), digits=digits)

    def to_dict(self) -> dict[str, Any]:
        digits = [
            {
                "label": d.label,
                "sure": d.sure,
                "confidence": round(d.confidence, 4),
                "box": list(d.box),
            }
            for d in self.digits
        ]
        head = {"text": self.text, "best": self.best, "confidence": round(self.confidence, 4)}
        told = {**head, "box": list(self.box), "digits": digits, "number": self.number}
        told |= {"doubt": self.doubt.value} if self.doubt else {}
        top = [{"label": label, "confidence": round(own, 4)} for label, own in self.top]
        return {**told, "top": top} if top else told

    @classmethod
    def from_dict(cls, told: dict[str, Any]) -> "Line":
        """The inverse of `to_dict`."""
        digits = tuple(Digit(**{**d, "box": Box(*d["box"])}) for d in told["digits"])
        top = tuple(Guess(**guess) for guess in told.get("top", ()))
        doubt = Doubt(told["doubt"]) if "doubt" in told else None
        return cls(
            **{**told, "box": Box(*told["box"]), "digits": digits, "top": top, "doubt": doubt}
        )


@dataclass(frozen=True)
class Reading:
    lines: list[Line]  # From top to bottom.
    advice: str | None = field(default=None, compare=False, repr=False)  # What may read it better.

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def sure(self) -> bool:
        return bool(self.lines) and all(line.sure for line in self.lines)

    def to_dict(self) -> dict[str, Any]:
        return {"lines": [line.to_dict() for line in self.lines]}
