"""How a page is known again, after its file has been renamed, copied or added to."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

from edge_runtime.vision.pictures import Picture
from lenet5.documents.pile import PageReference


@dataclass(frozen=True)
class Identity:
    """Either of the first two is enough. A file may grow, and a new decoder may give other pixels."""

    on: str  # Its file's hash, and its number there.
    content: str | None  # Its pixels' hash. None until it has been decoded.
    name: str  # Its file's absolute path, and its number there.

    def is_called(self, on: str, content: str | None) -> bool:
        return on == self.on or (content is not None and content == self.content)

    def of_form(self, form: int | None) -> "Identity":
        """The first form on a page is known as the page is."""
        if (form or 1) == 1:
            return self
        return Identity(f"{self.on}-{form}", f"{self.content}-{form}", f"{self.name}, form {form}")

    def seen_in(self, picture: Picture) -> "Identity":
        pixels = copy(picture).whole()  # The picture itself stays undecoded, as `read` gets it.
        return replace(self, content=hashlib.sha256(pixels.tobytes()).hexdigest()[:16])


def identities_of(pile: Sequence[PageReference]) -> Iterator[Identity]:
    @cache
    def digest(source: str) -> str:
        with suppress(OSError), open(source, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return hashlib.sha256(ascii(source).encode()).hexdigest()[:16]

    for leaf in pile:
        name = replace(leaf, source=os.path.abspath(leaf.source)).name
        yield Identity(f"{digest(leaf.source)}-{leaf.page or 0}", None, name)
