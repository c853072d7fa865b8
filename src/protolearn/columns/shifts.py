"""Columns of a new table that are unlike the training table's."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from .coded import Feature
from .column import Column
from .schema import Schema
from .table import Table
from .usual import Usual

_FEWEST_ROWS = 5  # fewer may be unusual cases, and are judged one by one
_FEWEST_FOR_A_MEDIAN = 10
_RELEVANT = 0.03  # the relevance from which a column can spoil the predictions
_RELEVANT_LEVELS = 0.15  # more for a category, as another clinic brings its own sites and doctors
_BY_CHANCE = 1e-3  # gaps throughout, as likely as this at the training rate, are no surprise
_SHIFTED = 0.15  # of the rows would have to change, for a column to be as in training
_KOLMOGOROV = 1.95  # over the root of the rows, what chance exceeds once in a thousand times


@dataclass(frozen=True)
class Shift:
    """The share `size` of a column's rows would have to change, for it to be as in training."""

    column: str
    size: float
    words: str


def _number_trouble(usual: Usual, column: Column, values: Array) -> str | None:
    unit = column.parsed.unit
    if unit and usual.unit and unit.casefold() != usual.unit.casefold():
        return f"is in {unit}, but was in {usual.unit} in training"
    if len(values) < _FEWEST_ROWS:
        return None
    ranges = (
        f"its median is {np.median(values):.4g}, and training had {usual.low:.4g} to "
        f"{usual.high:.4g}"
    )
    is_outside = usual.is_outside(values).mean() > 0.5
    if (is_outside or len(values) >= _FEWEST_FOR_A_MEDIAN) and usual.other_unit(values):
        return f"seems to be in another unit: {ranges}"
    return f"is mostly outside its training range: {ranges}" if is_outside else None


def _trouble(feature: Feature, usual: Usual, column: Column, X: Array, weight: float) -> str | None:
    values, is_enough = X[~np.isnan(X)], len(X) >= _FEWEST_ROWS
    unseen = sum(column.codes(feature.categories)[1].values()) if feature.categories else 0
    if not len(values) + unseen:
        return "is empty" if is_enough and usual.gaps ** len(X) < _BY_CHANCE else None
    if not feature.categories:
        return _number_trouble(usual, column, values)
    if is_enough and unseen > len(values) and weight >= _RELEVANT_LEVELS:
        return "mostly has categories that training has not"
    return None


def relevant(relevances: Array) -> Array:
    """The columns that matter. Where many share the relevance, the leading ones do."""
    return np.flatnonzero(relevances >= min(_RELEVANT, relevances.max() / 2))


def unlike_training(schema: Schema, table: Table, X: Array, relevances: Array) -> list[str]:
    """A sentence for each relevant column that cannot be what the model was trained on."""
    if not schema.usual:
        return []
    columns, found = schema.needed(table), []
    for j in relevant(relevances).tolist():
        feature = schema.features[j]
        if j in columns and (
            trouble := _trouble(feature, schema.usual[j], columns[j], X[:, j], relevances[j])
        ):
            found.append(f'Column "{feature.name}" {trouble}.')
    return found


def far_cells(schema: Schema, X: Array, relevances: Array) -> dict[int, str]:
    """For each row with a relevant cell far outside its training range, words for the worst."""
    notes: dict[int, str] = {}
    columns = relevant(relevances) if schema.usual else np.empty(0, int)
    for j in columns[np.argsort(relevances[columns])].tolist():
        usual, name = schema.usual[j], schema.features[j].name
        for row in np.flatnonzero(usual.is_far(X[:, j])).tolist():
            notes[row] = (
                f"{name} is {X[row, j]:.6g}, far outside the training range of {usual.low:.6g} "
                f"to {usual.high:.6g}"
            )
    return notes


def _shift(feature: Feature, usual: Usual, cells: Array) -> Shift | None:
    values, by_chance = cells[~np.isnan(cells)], _KOLMOGOROV / np.sqrt(len(cells))
    gaps = 1 - len(values) / len(cells)
    size, words = (
        abs(gaps - usual.gaps),
        f"{gaps:.0%} are empty, and {usual.gaps:.0%} were in training",
    )
    if len(values) and usual.shares:
        now, before = usual.shares_of(values), np.array(usual.shares)
        if not feature.categories:
            now, before = now.cumsum(), before.cumsum()
        at = int(np.abs(now - before).argmax())
        if abs(now[at] - before[at]) * len(values) / len(cells) > size:
            size, by_chance = abs(now[at] - before[at]), _KOLMOGOROV / np.sqrt(len(values))
            cut = usual.cuts[min(at, len(usual.cuts) - 1)] if usual.cuts else None
            what = f'"{feature.categories[at]}"' if cut is None else f"at most {cut:.6g}"
            words = f"{now[at]:.0%} are {what}, and {before[at]:.0%} were in training"
    return Shift(feature.name, float(size), words) if size > max(_SHIFTED, by_chance) else None


def shifts_of(schema: Schema, X: Array) -> list[Shift]:
    """The columns whose values are clearly distributed otherwise than in training, worst first."""
    columns = zip(schema.features, schema.usual, X.T)
    found = [_shift(*column) for column in columns if column[0].name not in schema.spare]
    return sorted(filter(None, found), key=lambda shift: -shift.size)
