"""Which way up a page of tables lies. The reader tells: turned wrongly, it is sure of little."""

from collections.abc import Callable, Sequence

from lenet5.documents.cell import Table

# Shares of the cells with a guess, and of those with any ink, that are sure on an upright page.
_OF_GUESSES, _OF_INKED = 0.65, 0.35
_BETTER = 1.25  # Another turn must have this many times as many, and one more.
_FOOTED = (
    0.5  # The weight of a reading whose heading stands at the foot. 0s and 1s read either way.
)


def upright_tables(read: Callable[[int], list[Table]]) -> tuple[int, list[Table]]:
    """Return the best turn, in degrees clockwise, and the tables that `read` gives for it."""
    if _is_upright(plain := read(0)):
        return 0, plain
    turn, tables = max(((one, read(one)) for one in (90, 180, 270)), key=lambda x: _merit(x[1]))
    return (turn, tables) if _merit(tables) > _BETTER * _merit(plain) + 1 else (0, plain)


def _is_upright(tables: Sequence[Table]) -> bool:
    cells = [cell for table in tables for row in table.rows for cell in row]
    guesses, inked = (
        sum(bool(c.best) and not c.words for c in cells),
        sum(bool(c.text) for c in cells),
    )
    return _merit(tables) > max(_OF_GUESSES * guesses, _OF_INKED * inked)


def _merit(tables: Sequence[Table]) -> float:
    return sum(
        sum(cell.confidence for row in table.rows for cell in row if cell.sure and cell.text)
        * (_FOOTED if _is_footed(table) else 1)
        for table in tables
    )


def _is_footed(table: Table) -> bool:
    first, last = ([cell.sure for cell in table.rows[at] if cell.text] for at in (0, -1))
    return len(last) > 1 and 3 * sum(last) <= len(last) and 2 * sum(first) > len(first)
