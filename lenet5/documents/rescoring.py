"""A form's checks as a prior: they choose among the likely readings of all its fields together.

A reading's probability is multiplied by how well it fits, and never made up. So what was clearly
written stands, even where it is wrong.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest, ranked
from edge_runtime.number import NumberRules
from lenet5.documents.cell import Cell
from lenet5.documents.checks import Check

# The weight of readings that fail a check. People do add up wrongly, and often by one digit, so a
# rival needs a tenth of the probability to be sure.
_FAILING = 1 / 30
_SUSPECT = 3  # Where a check still fails, a misreading is this much likelier in each of its fields.
_NEGLIGIBLE = 1e-3
_BEAM = 300  # Readings of a whole form that are kept.

_Posteriors = dict[str | None, float]  # None stands for all texts that are not listed.
Numbers = Mapping[str, NumberRules]  # For each field.


def by_checks(
    checks: Sequence[Check], numbers: Numbers, fields: Mapping[str, NBest]
) -> dict[str, NBest]:
    rescored = dict(fields)
    for group in _groups(check for check in checks if any(fields[n].best for n in check.names)):
        own = {name: fields[name].calibrated() for check in group for name in check.names}
        found = _marginals({name: _posteriors(one) for name, one in own.items()}, numbers, group)
        for name, posteriors in found.items():
            texts = ranked((text, p) for text, p in posteriors.items() if text is not None)
            rescored[name] = replace(own[name], texts=texts or own[name].texts)
        values = {
            n: _value(numbers[n], rescored[n].best if rescored[n].texts else None) for n in own
        }
        for name in {name for check in group if not _holds(check, values) for name in check.names}:
            rescored[name] = _suspected(rescored[name])
    return rescored


def failed_checks(
    cells: Mapping[str, Cell], numbers: Numbers, checks: Sequence[Check]
) -> list[str]:
    """Return those that the best readings do not meet. One over empty fields alone is not made."""
    failed = []
    for check in checks:
        own = {name: cells[name] for name in check.names}
        values = {name: _value_of_cell(cell, numbers[name]) for name, cell in own.items()}
        if any(cell.text for cell in own.values()) and not _holds(check, values):
            failed.append(check.text)
    return failed


def _value(numbers: NumberRules, text: str | None) -> Fraction | None:
    """An empty field counts as 0."""
    number = numbers.number(text) if text else None if text is None else 0
    return None if number is None else Fraction(str(number))


def _value_of_cell(cell: Cell, numbers: NumberRules) -> Fraction | None:
    if cell.number is not None:  # A person may have said what it means.
        return Fraction(str(cell.number))
    return _value(numbers, cell.best or (cell.text and None))


def _holds(check: Check, values: Mapping) -> bool:
    return all(values[name] is not None for name in check.names) and check.holds(values)


def _posteriors(nbest: NBest) -> _Posteriors:
    listed = {text: p for text, p in nbest.texts.items() if p > _NEGLIGIBLE and nbest.trust}
    return {**listed, None: max(0, 1 - sum(listed.values()))}  # type: ignore[dict-item]


def _suspected(nbest: NBest) -> NBest:
    right = nbest.texts.get(nbest.best, 0)
    total = right + _SUSPECT * (1 - right)
    texts = {t: p / total * (1 if t == nbest.best else _SUSPECT) for t, p in nbest.texts.items()}
    return replace(nbest, texts=texts, weakness=Doubt.CHECK)


def _groups(checks: Iterable[Check]) -> list[list[Check]]:
    """Checks that share no field, even by way of others, do not bear on each other."""
    groups: list[list[Check]] = []
    for check in checks:
        linked = [g for g in groups if any(set(check.names) & set(other.names) for other in g)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), check])
    return groups


def _marginals(
    fields: Mapping[str, _Posteriors], numbers: Numbers, checks: Sequence[Check]
) -> dict[str, _Posteriors]:
    """Return each field's posteriors, summed over the likeliest readings of all fields together."""
    names = list(fields)
    values = {name: {text: _value(numbers[name], text) for text in fields[name]} for name in names}
    beam: list[tuple[float, dict[str, str | None]]] = [(1.0, {})]
    dropped = 0.0
    for at, name in enumerate(names):
        beam = [
            (weight * probability, texts | {name: text})
            for weight, texts in beam
            for text, probability in fields[name].items()
            if probability
        ]
        for check in (c for c in checks if max(map(names.index, c.names)) == at):
            holding = (_holds(check, {n: values[n][t[n]] for n in check.names}) for _, t in beam)
            beam = [
                (w * (1 if ok else _FAILING), t) for (w, t), ok in zip(beam, holding, strict=True)
            ]
            dropped *= _FAILING
        beam.sort(key=lambda one: -one[0])
        beam, dropped = beam[:_BEAM], dropped + sum(weight for weight, _ in beam[_BEAM:])
    total = dropped + sum(weight for weight, _ in beam)
    found = {}
    for name in names:
        found[name] = {text: dropped * own / total for text, own in fields[name].items()}
        for weight, texts in beam:
            found[name][texts[name]] += weight / total
    return found
