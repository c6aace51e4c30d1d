"""One entry on a sheet: a number or something else, and what is drawn around it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from training.synthesis import markings, texts
from training.synthesis.bank import Bank
from training.synthesis.hands import Hand
from training.synthesis.shapes import DENSITY
from training.synthesis.sheet import Sheet, Written
from training.synthesis.writing import (
    MARK,
    Writing,
    doodle,
    paste_scans,
    print_text,
    tick,
    write_number,
    write_word,
)

_AROUND = {"underline": markings.underline, "circle": markings.circle, "box": markings.box}
_MARKINGS = {  # And how often each is drawn.
    **{"underline": 3, "circle": 3, "box": 3, "comb": 4, "highlight": 1.5},
    **{"strike": 5, "corrected": 6, "changed": 7, "upside down": 2, "sideways": 1},
}


@dataclass(frozen=True)
class Entry:
    writing: Writing
    marking: str = ""
    pitch: float = 0.0  # Of a comb, in pixels.

    @property
    def room(self) -> float:
        """What its marking needs on each side, in heights."""
        return {"circle": 0.7, "box": 0.6, "comb": 0.4, "underline": 0.15}.get(self.marking, 0.0)


def random_marking(rng: np.random.Generator) -> str:
    weights = np.array(list(_MARKINGS.values()))
    return str(rng.choice(list(_MARKINGS), p=weights / weights.sum()))


def number_entry(
    bank: Bank,
    rng: np.random.Generator,
    hand: Hand,
    height: float,
    marking: str,
    length: int | None,
) -> Entry:
    kind = rng.random()
    if marking == "comb":
        pitch = rng.uniform(0.85, 1.6)
        hand = replace(hand, pitch=pitch, width=min(hand.width, pitch), joins=0, slope=0)
        text = "X" * rng.integers(1, 3) * (kind < 0.15) + texts.digits(rng, int(rng.integers(2, 7)))
        return Entry(write_number(text, bank, hand, rng).scaled(height), marking, pitch * height)
    if marking in ("strike", "upside down", "sideways"):
        # Turned over, 0, 1, 6, 8 and 9 are fair digits, so one of the others is always there.
        text = texts.digits(rng, int(rng.integers(1, 4))) + str(rng.choice(list("233457")))
        writing = write_number("".join(rng.permutation(list(text))), bank, hand, rng).spoilt()
        for _ in range({"upside down": 2, "sideways": rng.choice([1, 3])}.get(marking, 0)):
            writing = writing.turned()
    elif marking == "changed":
        writing = write_number(texts.marked(rng), bank, hand, rng)
    elif marking == "corrected":
        old, new = (
            write_number(texts.digits(rng, int(n)), bank, hand, rng) for n in rng.integers(1, 4, 2)
        )
        writing = old.spoilt(MARK).followed_by(new, round(DENSITY * rng.uniform(0.1, 0.6)))
    elif kind < 0.06:
        font = bank.fonts[rng.integers(len(bank.fonts))]
        text = texts.number(rng, length).translate(dict.fromkeys(map(ord, "€£¥₹°"), "%"))
        writing = print_text(text, font, True)
        writing = replace(
            writing, ink=cv2.dilate(writing.ink, np.ones((1 + rng.integers(4),) * 2, np.uint8))
        )
    elif kind < 0.2 and bank.scans:
        writing = paste_scans(length or int(rng.integers(1, 6)), bank, rng)
    else:
        writing = write_number(texts.number(rng, length), bank, hand, rng)
    return Entry(writing.scaled(height), marking)


def other_entry(bank: Bank, rng: np.random.Generator, hand: Hand, height: float) -> Entry:
    font, kind = bank.fonts[rng.integers(len(bank.fonts))], rng.random()
    if kind > 0.92:
        writing = tick(hand, rng)
    elif kind < 0.15:
        writing = doodle(hand, rng)
    elif kind < 0.45 and font.han:
        chosen = rng.integers(len(font.han), size=rng.integers(1, 4))
        writing = print_text("".join(font.han[i] for i in chosen), font, False)
    elif kind < 0.4:
        writing = print_text(texts.word(rng), font, False)
    else:
        writing = write_word(texts.word(rng), bank, hand, rng)
    return Entry(writing.scaled(height))


def enter(
    sheet: Sheet, entry: Entry, x: int, y: int, contrast: float, rng: np.random.Generator
) -> None:
    """Write it with its top left corner here."""
    characters, pen = sheet.write(entry.writing, x, y), entry.writing.pen
    if entry.marking == "sideways":  # Each digit lies in a row of its own.
        sheet.words[-1:] = [Written([character], pen) for character in characters]
    elif entry.marking in ("strike", "corrected"):
        struck = [character for character in characters if not character.label.isdigit()]
        strokes = sheet.stroked(markings.strike(struck, rng), pen * rng.uniform(0.6, 1.1))
        np.maximum(sheet.writing, (255 * strokes).astype(np.uint8), out=sheet.writing)
    elif entry.marking == "highlight":
        outline = markings.highlight(characters, rng).astype(np.int32)
        sheet.darken(cv2.fillPoly(np.zeros_like(sheet.dark), [outline], 1), rng.uniform(0.08, 0.45))
    elif entry.marking == "comb":
        strokes = sheet.stroked(
            markings.comb(characters, entry.pitch, rng), pen * rng.uniform(0.3, 1)
        )
        sheet.darken(strokes, contrast * rng.uniform(0.4, 1.3))
    elif entry.marking in _AROUND:
        strokes = sheet.stroked(
            _AROUND[entry.marking](characters, rng), pen * rng.uniform(0.6, 1.1)
        )
        sheet.darken(strokes, contrast * rng.uniform(0.7, 1.1))


def show_through(
    sheet: Sheet, entry: Entry, places: np.ndarray, strength: float, blur: float
) -> None:
    """Add the mirror image of writing that is on the back of the sheet."""
    front = entry.writing.spoilt()
    flip = (front.ink.shape[1] - 1, 0)
    back = replace(
        front,
        characters=[replace(c, points=c.points * (-1, 1) + flip) for c in front.characters],
    )
    layer = np.zeros(sheet.shape, np.uint8)
    for x, y in places.tolist():
        sheet.paste(layer, front.ink[:, ::-1], x, y)
        sheet.write(back, x, y, behind=True)
    sheet.darken(cv2.GaussianBlur(layer, (0, 0), blur) / np.float32(255), strength)
