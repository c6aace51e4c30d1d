"""A ruled mark sheet: names, and then numbers."""

import cv2
import numpy as np

from demo.pages import line_ink, typical_digits

HEADING = ["Name", "Quiz", "Exam", "Total"]
NUMBERS = [["23", "45", "68"], ["34", "52", "86"], ["42", "37", "79"], ["25", "53", "78"]]
_NAMES = ["Martha", "Frank", "Wendy", "Hakeem"]


def marks_page(numbers, heading=True):
    """Cells are 150 by 60 pixels, from (50, 60) on."""
    rows = [[name, *row] for name, row in zip(_NAMES, numbers, strict=False)]
    rows = [[*HEADING, "Extra"][: len(rows[0])]] * heading + rows
    page = np.full((480, 100 + 150 * len(rows[0])), 235, np.uint8)
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            left, top = 50 + 150 * x, 60 + 60 * y
            cv2.rectangle(page, (left, top), (left + 150, top + 60), 40, 2)
            if text.isdigit():
                ink = line_ink([typical_digits()[digit] for digit in text], 28, 6)
                cell = page[top + 10 :, left + 50 :][: len(ink), : ink.shape[1]]
                cell[:] = np.minimum(cell, 235 - 0.8 * ink)
            else:
                cv2.putText(page, text, (left + 15, top + 40), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 30, 2)
    return page
