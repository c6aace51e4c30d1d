"""The file of `review --out`, which follows the review."""

import logging
from pathlib import Path

from lenet5_common import atomic

log = logging.getLogger("lenet5")


class KeptSheet:
    def __init__(self, path: Path, decimal_comma: bool = False) -> None:
        self.path, self.decimal_comma = path, decimal_comma
        self.version: int | None = None  # Of the review, as the file has it.
        self.problem: str | None = None

    def write(self, version: int, content: bytes) -> None:
        """A failure leaves `version` as it was, so the caller tries again."""
        before = self.problem
        try:
            atomic.write_file(self.path, content)
        except OSError as error:
            self.problem = (
                f"Cannot write {self.path}: {error.strerror}. If it is open in a spreadsheet, "
                "close it. The corrections are safe."
            )
        else:
            self.version, self.problem = version, None
        if self.problem != before:
            log.warning("%s", self.problem or f"{self.path} is up to date again.")
