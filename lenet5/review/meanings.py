"""The number that a typed text stands for. Where it may stand for two, the person chooses."""

from dataclasses import replace

from edge_runtime.number import NumberRules
from edge_runtime.vision.box import Box
from lenet5.documents.cell import Cell
from lenet5.documents.sheet import written


class AmbiguousError(Exception):
    def __init__(self, typed: str, numbers: list[float]) -> None:
        self.choices = [{"number": one, "text": stored_text(typed, one)} for one in numbers]
        texts = " or ".join(str(choice["text"]) for choice in self.choices)
        super().__init__(f"{typed} can mean {texts}. Which is it?")


def meanings_of(typed: str, guess: str, numbers: NumberRules) -> list[float]:
    """A person may type the digits as they are written, or the number that they mean.

    So under `decimals = 1`, 12 is 1.2 or 12. That is no question if it is the reader's own guess,
    whose number the page shows, or if the region counts its digits.
    """
    text = typed.replace(",", ".")
    by_rules, plain = numbers.meanings(text), replace(numbers, decimals=None).meanings(text)
    if by_rules and ("." in text or text == guess or numbers.joined):
        return by_rules
    return list(dict.fromkeys(by_rules + plain))


def typed_cell(typed: str, number: float | None, box: Box) -> Cell:
    text = typed if any(map(str.isalpha, typed)) else typed.replace(",", ".")
    return Cell(text, text, 1.0, box, number)


def stored_text(typed: str, number: float | None) -> str:
    """Return what the sheet gets."""
    return written(typed_cell(typed, number, Box(0, 0, 1, 1)))
