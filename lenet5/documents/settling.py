"""A form's language model: ranges and checks choose among each field's likely readings.

A reading's chance is multiplied by how well it fits, and never made up. So what was clearly
written stands, even where it is wrong.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from edge_runtime.model.manifest import UNSURE
from edge_runtime.number import NumberRules
from lenet5.documents.cell import Cell
from lenet5.documents.checks import Check

# What readings count that fail a check, or lie outside a range, beside those that do not. People
# do add up wrongly, and often by one digit, so a rival needs a tenth of the chance to be sure.
_FAILING, _OUTSIDE = 1 / 30, 1 / 20
_SUSPECT = 3  # Where a check still fails, a misreading is this much likelier in each of its fields.
_NEGLIGIBLE = 1e-3
_BEAM = 300  # Readings of a whole form that are kept.

_Chances = dict[str | None, float]  # None stands for all texts that are not listed.


@dataclass(frozen=True)
class Rules:
    """What a field's region says of it."""

    numbers: NumberRules
    sure: float  # The confidence from which it is.

    def value(self, text: str | None) -> Fraction | None:
        """An empty field counts as 0."""
        number = self.numbers.number(text) if text else None if text is None else 0
        return None if number is None else Fraction(str(number))


def settled(
    cells: Mapping[str, Cell], rules: Mapping[str, Rules], checks: Sequence[Check]
) -> dict[str, Cell]:
    """Return the cells with their numbers, and each with the reading that fits the form best."""
    chances = {name: _in_range(cell, rules[name]) for name, cell in cells.items()}
    checks = [check for check in checks if any(cells[name].best for name in check.names)]
    for group in _groups(checks):
        chances |= _checked(chances, rules, group)
    chosen = {name: _chosen(cell, chances[name], rules[name]) for name, cell in cells.items()}
    failed = failed_checks(chosen, rules, checks)
    for name in {name for check in checks if check.text in failed for name in check.names}:
        best = chances[name].get(chosen[name].best, 0)
        total = best + _SUSPECT * (1 - best)
        chances[name] = {t: p / total for t, p in chances[name].items()}
    return {name: _chosen(cell, chances[name], rules[name]) for name, cell in cells.items()}


def failed_checks(
    cells: Mapping[str, Cell], rules: Mapping[str, Rules], checks: Sequence[Check]
) -> list[str]:
    """Return those that the best readings do not meet. One over empty fields alone is not made."""
    failed = []
    for check in checks:
        own = {name: cells[name] for name in check.names}
        values = {name: _value(cell, rules[name]) for name, cell in own.items()}
        if any(cell.text for cell in own.values()) and not _holds(check, values):
            failed.append(check.text)
    return failed


def _value(cell: Cell, rules: Rules) -> Fraction | None:
    if cell.number is not None:  # A person may have said what it means.
        return Fraction(str(cell.number))
    return rules.value(cell.best or (cell.text and None))


def _holds(check: Check, values: Mapping) -> bool:
    return all(values[name] is not None for name in check.names) and check.holds(values)


def _in_range(cell: Cell, rules: Rules) -> _Chances:
    rivals = cell.rivals or [(cell.best, cell.confidence)]
    spaced = {cell.best.replace(" ", ""): cell.best}
    chances: _Chances = {spaced.get(t, t): p for t, p in rivals if p > _NEGLIGIBLE}
    chances[None] = max(0, 1 - sum(chances.values()))
    for text in chances:
        if text and not rules.numbers.allows(text):
            chances[text] *= _OUTSIDE
    total = sum(chances.values())
    return {text: chance / total for text, chance in chances.items()}


def _groups(checks: Iterable[Check]) -> list[list[Check]]:
    """Checks that share no field, even by way of others, do not bear on each other."""
    groups: list[list[Check]] = []
    for check in checks:
        linked = [g for g in groups if any(set(check.names) & set(other.names) for other in g)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), check])
    return groups


def _checked(
    chances: Mapping[str, _Chances], rules: Mapping[str, Rules], checks: Sequence[Check]
) -> dict[str, _Chances]:
    """Return each field's chances, summed over the likeliest readings of all fields together."""
    names = list(dict.fromkeys(name for check in checks for name in check.names))
    values = {name: {text: rules[name].value(text) for text in chances[name]} for name in names}
    beam: list[tuple[float, dict[str, str | None]]] = [(1.0, {})]
    dropped = 0.0
    for at, name in enumerate(names):
        beam = [
            (weight * chance, texts | {name: text})
            for weight, texts in beam
            for text, chance in chances[name].items()
            if chance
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
        found[name] = {text: dropped * chance / total for text, chance in chances[name].items()}
        for weight, texts in beam:
            found[name][texts[name]] += weight / total
    return found


def _chosen(cell: Cell, chances: _Chances, rules: Rules) -> Cell:
    listed = {text: chance for text, chance in chances.items() if text is not None}
    if not listed:
        return cell.doubted()
    best = max(listed, key=listed.__getitem__)
    if cell.top:  # A class's name is not spelt, so no part of it is sure alone.
        sure = best == cell.best and rules.numbers.allows(best) and listed[best] >= rules.sure
        text = best if sure else UNSURE
        return replace(cell, text=text, number=rules.numbers.number(text))
    confidence = listed[best] if not best or rules.numbers.allows(best) else 0.0
    if confidence and confidence >= rules.sure:
        text = best
    elif best == cell.best and not cell.sure and math.isclose(confidence, cell.confidence):
        text = cell.text
    else:
        text = _marked(best, listed, rules.sure) if confidence else _hidden(best)
    ranked = sorted(listed, key=lambda text: -listed[text])
    rivals = tuple((text.replace(" ", ""), listed[text]) for text in ranked)
    number = rules.numbers.number(text)
    return replace(cell, text=text, best=best, confidence=confidence, number=number, rivals=rivals)


def _marked(best: str, chances: Mapping[str, float], sure: float) -> str:
    """Put ? in place of one character, if that leaves the others sure together, or else of all."""
    others = defaultdict[str, float](float)
    for at in range(len(best)):
        for text, chance in chances.items():
            if len(text) == len(best) and text[:at] + text[at + 1 :] == best[:at] + best[at + 1 :]:
                others[best[:at] + UNSURE + best[at + 1 :]] += chance
    return (
        max(others, key=others.__getitem__)
        if max(others.values(), default=-1) >= sure
        else _hidden(best)
    )


def _hidden(text: str) -> str:
    return " ".join(UNSURE * len(word) for word in text.split()) or UNSURE
