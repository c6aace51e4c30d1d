"""What a person types as the true text of some ink."""

from edge_runtime.errors import Lenet5Error
from edge_runtime.model.manifest import Manifest, is_name
from lenet5_common.scoring import comparable

_LONGEST = 16  # Characters, unless the reader saw more than half as many. More is a stuck key.


def checked_text(typed: str, guess: str, manifest: Manifest, room: int | None = None) -> str:
    """Return it without stray spaces. `room` is the most characters that its picture can teach."""
    if not (text := " ".join(typed.split())):
        raise Lenet5Error("Type what it says, or say that it is no number.")
    if not manifest.kind.spells:
        if not is_name(text):
            raise Lenet5Error("Type the name of one class, without a ?.")
        return text
    if set(text.replace(",", ".")) - {*manifest.printed, " "}:
        raise Lenet5Error(f"The model reads only these characters: {' '.join(manifest.printed)}")
    if not text.strip(" .,-/:"):
        raise Lenet5Error("That has no digit. Type what it says, or say that it is no number.")
    most = max(_LONGEST, 2 * len(guess))
    if (count := len(comparable([text]))) > min(most, room or most):
        raise Lenet5Error(f"That is {count} characters, more than this picture can hold.")
    return text
