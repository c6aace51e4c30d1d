"""What a reader returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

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
    # The likely texts, without spaces, each with its probability. `best` is the first.
    rivals: tuple[tuple[str, float], ...] = field(default=(), compare=False, repr=False)
    # From a model of whole pictures: the likeliest classes, each with its confidence.
    top: tuple[Guess, ...] = ()

    @property
    def sure(self) -> bool:
        return UNSURE not in self.text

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
        top = [{"label": label, "confidence": round(share, 4)} for label, share in self.top]
        return {**told, "top": top} if top else told

    @classmethod
    def from_dict(cls, told: dict[str, Any]) -> "Line":
        """The inverse of `to_dict`."""
        digits = tuple(Digit(**{**d, "box": Box(*d["box"])}) for d in told["digits"])
        top = tuple(Guess(**guess) for guess in told.get("top", ()))
        return cls(**{**told, "box": Box(*told["box"]), "digits": digits, "top": top})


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
