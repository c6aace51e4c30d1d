"""Which way up a page of tables lies. The reader tells: turned wrongly, it is sure of little."""

from collections.abc import Callable, Sequence

from lenet5.documents.cell import Cell, Table

# Shares of the cells with a guess, and of those with any ink, that are sure on an upright page.
_OF_GUESSES, _OF_INKED = 0.65, 0.35
# Turned, these are no digits. So a few sure cells with one, and this share of all, settle it.
_ONE_WAY_UP, _FEWEST, _ONE_WAY_SHARE = frozenset("347"), 3, 0.1
_BETTER = 1.25  # Another turn must have this many times as many, and one more.
_FOOTED = 0.5  # The weight of a table with its heading at the foot. 0s and 1s read either way.


def upright_tables(read: Callable[[int], list[Table]]) -> tuple[int, list[Table]]:
    """Return the best turn, in degrees clockwise, and the tables that `read` gives for it."""
    plain = read(0)
    cells = [cell for table in plain for row in table.rows for cell in row]
    if _shows_upright_digits(cells):
        return 0, plain
    is_level = _merit(plain) > _OF_INKED * sum(bool(cell.text) for cell in cells)
    if is_level and _merit(plain) > _OF_GUESSES * sum(bool(c.best) and not c.words for c in cells):
        return 0, plain
    turns = (180,) if is_level else (90, 180, 270)  # On their side, hardly any digits are sure.
    turn, tables = max(((one, read(one)) for one in turns), key=lambda pair: _merit(pair[1]))
    return (turn, tables) if _merit(tables) > _BETTER * _merit(plain) + 1 else (0, plain)


def _shows_upright_digits(cells: Sequence[Cell]) -> bool:
    count = sum(cell.sure and not _ONE_WAY_UP.isdisjoint(cell.text) for cell in cells)
    return count >= max(_FEWEST, _ONE_WAY_SHARE * sum(bool(cell.text) for cell in cells))


def _merit(tables: Sequence[Table]) -> float:
    return sum(
        sum(cell.confidence for row in table.rows for cell in row if cell.sure and cell.text)
        * (_FOOTED if _is_footed(table) else 1)
        for table in tables
    )


def _is_footed(table: Table) -> bool:
    first, last = ([cell.sure for cell in table.rows[at] if cell.text] for at in (0, -1))
    return len(last) > 1 and 3 * sum(last) <= len(last) and 2 * sum(first) > len(first)
