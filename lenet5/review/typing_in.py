"""From what a person has typed for a value to its correction."""

from edge_runtime.errors import Lenet5Error
from lenet5.documents.form import FormReader
from lenet5.review.corrections import Correction
from lenet5.review.item import ReviewItem
from lenet5.review.meanings import AmbiguousError, meanings_of
from lenet5.review.values import Value
from lenet5.typed import checked_text

_LONGEST_WORDS = 200


def checked(reader: FormReader, value: Value, typed: str) -> str:
    """A table may also hold words, such as its headings."""
    text = " ".join(typed.split())
    if value.place and (value.cell.words or any(map(str.isalpha, text))):
        if len(text) > _LONGEST_WORDS or not text.isprintable():
            raise Lenet5Error(f"A cell holds plain text of at most {_LONGEST_WORDS} letters.")
        return text
    return checked_text(text, value.cell.best, reader.pipelines[value.region].manifest)


def meanings(reader: FormReader, value: Value, text: str) -> list[float]:
    return meanings_of(text, value.cell.best, reader.pipelines[value.region].numbers)


def correction_of(
    reader: FormReader, item: ReviewItem, value: Value, text: str, number: float | None
) -> Correction:
    """`number` is the person's choice, for a text that can mean two."""
    found, page = meanings(reader, value, text), item.identity
    if len(found) > 1 and number not in found:
        raise AmbiguousError(text, found)
    chosen = next((one for one in found if len(found) == 1 or one == number), None)
    by_rules = reader.pipelines[value.region].numbers.meanings(text.replace(",", "."))
    return Correction(
        page.on,
        value.key,
        value.cell.box,
        text,
        reader.layout.rotate,
        value.cell.best,
        None if found == by_rules == [chosen] else chosen,
        page.content,
        page.name,
    )
