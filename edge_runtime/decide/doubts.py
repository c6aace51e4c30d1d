"""Why a reading is unsure, and what to try. docs/reading.md lists the same names."""

from enum import StrEnum


class Doubt(StrEnum):
    DIGIT = "digit"
    POINT = "point"
    INK = "ink"
    WORDS = "words"
    CUT = "cut"
    COVERED = "covered"
    SIDEWAYS = "sideways"
    PRINT = "print"
    PATTERN = "pattern"
    RANGE = "range"
    CHECK = "check"
    COLUMN = "column"
    CHANGING = "changing"
    TEST = "test"
    METER = "meter"
    DIAL = "dial"
    CLASS = "class"


SENTENCES = {
    Doubt.DIGIT: "A digit is unclear. Try a sharper, closer or better lit picture.",
    Doubt.POINT: "A point may be lost, or may be a speck. Set decimals, or a pattern.",
    Doubt.INK: "There is ink that may change the number, such as a bracket, a fraction or a "
    "correction. Check it by eye.",
    Doubt.WORDS: "It looks like words or a mark. If it is a number, drag a box round it.",
    Doubt.CUT: "The number may go on outside its box. Make the box hold all of it.",
    Doubt.COVERED: "Something may hide a part of it. Move the hand, the glare or the camera.",
    Doubt.SIDEWAYS: "The page may lie on its side. Turn it, or set rotate.",
    Doubt.PRINT: "The writing cannot be told from the form's print. Use a blank form as the "
    "reference.",
    Doubt.PATTERN: "It does not fit the pattern or the count of digits. Check those, and the box.",
    Doubt.RANGE: "It is no number between min and max. Check it, or widen the range.",
    Doubt.CHECK: "A check fails, and this value may be the cause. Compare it with the page.",
    Doubt.COLUMN: "It is unlike the other numbers of its column. Compare it with the page.",
    Doubt.CHANGING: "The frames disagree. Hold it still, or raise hold.",
    Doubt.TEST: "Every segment is lit, as in a display's own test. Wait for the next screen.",
    Doubt.METER: "The meter's earlier readings do not bear it out. If it is right, enter it as "
    "the meter's value.",
    Doubt.DIAL: "A dial's pointer is unclear, or disagrees with its neighbour. Centre each "
    "dial's box on its axle, and check the dials' order and direction.",
    Doubt.CLASS: "It is not clearly one of the model's classes. Train on more such pictures.",
}
