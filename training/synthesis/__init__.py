"""Whole scenes with known text: shapes, written as words, on paper, seen by a camera."""
