"""Columns of a new table that are unlike the training table's."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..program.operations import WORD
from .cells.column import Column
from .kinds.shared.distribution import FEWEST_JUDGED, Distribution
from .kinds.shared.feature import Feature
from .schema import Schema
from .table import Table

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


def _trouble(feature: Feature, column: Column, cells: Array, relevance: float) -> str | None:
    if feature.seen is None or feature.may_be_new:
        return None
    if np.isnan(cells).all() and column.categories.is_null().all():
        is_odd = len(cells) >= FEWEST_JUDGED and feature.seen.gaps ** len(cells) < _BY_CHANCE
        return "is empty" if is_odd else None
    return feature.checks.trouble(column, cells, is_leading=relevance >= _RELEVANT_LEVELS)


def relevant(relevances: Array) -> Array:
    """The columns that matter. Where many share the relevance, the leading ones do."""
    return np.flatnonzero(relevances >= min(_RELEVANT, relevances.max() / 2))


def unlike_training(schema: Schema, table: Table, X: Array, relevances: Array) -> list[str]:
    """A sentence for each relevant column that cannot be what the model was trained on."""
    columns = schema.needed(table)
    sentences = []
    for j in relevant(relevances).tolist():
        feature = schema.features[j]
        if j in columns and (trouble := _trouble(feature, columns[j], X[:, j], relevances[j])):
            sentences.append(f'Column "{feature.name}" {trouble}.')
    return sentences


def far_cells(schema: Schema, X: Array, relevances: Array) -> dict[int, str]:
    """For each row with a relevant cell far outside its training range, words for the worst."""
    notes: dict[int, str] = {}
    columns = relevant(relevances)
    for j in columns[np.argsort(relevances[columns])].tolist():
        notes |= schema.features[j].checks.far_notes(X[:, j])
    return notes


def _shift_of_values(feature: Feature, usual: Distribution, values: Array) -> Shift:
    """At the level, or the decile, where the `values` differ most from the `usual` ones."""
    now, before = usual.shares_of(values), np.array(usual.shares)
    if not feature.levels:
        now, before = now.cumsum(), before.cumsum()
    at = int(np.abs(now - before).argmax())
    if usual.cuts:
        what = f"at most {usual.cuts[min(at, len(usual.cuts) - 1)]:.6g}"
    else:
        what = f'"{feature.levels[at]}"'
    words = f"{now[at]:.0%} are {what}, and {before[at]:.0%} were in training"
    return Shift(feature.name, float(abs(now[at] - before[at])), words)


def _shift(feature: Feature, usual: Distribution, cells: Array) -> Shift | None:
    """That of the gaps or that of the values, whichever moves more rows; if it is clear."""
    values = cells[cells < WORD]  # as in training, a word among numbers counts with the gaps
    gaps = 1 - len(values) / len(cells)
    words = f"{gaps:.0%} are empty, and {usual.gaps:.0%} were in training"
    shift = Shift(feature.name, float(abs(gaps - usual.gaps)), words)
    rows = len(cells)
    if len(values) and usual.shares:
        of_values = _shift_of_values(feature, usual, values)
        if of_values.size * len(values) / len(cells) > shift.size:
            shift = of_values
            rows = len(values)
    return shift if shift.size > max(_SHIFTED, _KOLMOGOROV / np.sqrt(rows)) else None


def shifts_of(schema: Schema, X: Array) -> list[Shift]:
    """The columns whose values are clearly distributed otherwise than in training, worst first."""
    shifts = []
    for feature, cells in zip(schema.features, X.T):
        if feature.seen is None or feature.name in schema.spare or not feature.checks.can_shift:
            continue
        if shift := _shift(feature, feature.seen, cells):
            shifts.append(shift)
    return sorted(shifts, key=lambda shift: -shift.size)
