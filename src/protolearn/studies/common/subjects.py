"""Finding the column that names each row's subject, such as a patient with several visits."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ...columns.column import Column, value_numbers
from ...columns.table import Table
from ...engine import Array
from ...targets.base import Target

_NESTED = 0.95  # of the rows of a sample must be of one patient, for the patient to hold it
_MANY = 10  # values
_VALUES_PER_CLASS = 3  # with fewer, the column is another name for the class
_FEW_ROWS = 50  # for each value; or as many as there are values
_COMPARED = 30  # other columns

_EXACT = 1e-4  # rows with one value differ in the target by this share of what any two do, at most
# Rows with one value differ in the other columns by this share of what those of neighbouring values
# do: at most the first for a subject, and up to the second where it is in doubt.
_CLUSTERED, _DOUBTFUL = 0.5, 0.8


def _is_nested(inner: Array, outer: Array) -> bool:
    pairs = len(np.unique(np.column_stack([inner, outer]), axis=0))
    return len(np.unique(inner)) >= _NESTED * pairs


def _repeating_identifier(table: Table, names: list[str]) -> str | None:
    """Of those that repeat much, the finest; or a coarser one that holds it."""
    groups = {name: value_numbers(table[name]) for name in names}
    counts = {name: np.unique(own, return_counts=True)[1] for name, own in groups.items()}
    repeated = {name: int(own[own > 1].sum()) for name, own in counts.items() if len(own) > 1}
    most = max(repeated.values(), default=0)
    if not most:
        return None
    often = [name for name, rows in repeated.items() if 2 * rows >= most]
    chosen, *coarser = sorted(often, key=lambda name: -len(counts[name]))
    for name in coarser:
        if len(counts[name]) >= _MANY and _is_nested(groups[chosen], groups[name]):
            chosen = name
    return chosen


def unlikeness(values: Array, are_classes: bool) -> Array:
    """How much each value differs from the next, as a multiple of what any two do on average."""
    if are_classes:
        shares = np.unique(values, return_counts=True)[1] / len(values)
        return (values[1:] != values[:-1]) / (1 - shares @ shares or 1)
    return np.diff(values, axis=0) ** 2 / (2 * values.var(axis=0) + 1e-300)


def _clustering(table: Table, column: Column, y: Array, are_classes: bool, target: str) -> float:
    """If the column fixes the target exactly: how much its rows with one value differ in the other
    columns, as a share of what those of neighbouring values do. Otherwise infinity."""
    is_number = table.kinds[column.name].name == "number"
    if is_number and np.nan_to_num(column.numbers[:200] % 1).any():
        return np.inf
    keys = column.numbers if is_number else value_numbers(column).astype(float)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(keys + y)))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    same = np.diff(keys[rows]) == 0
    values = 1 + int((~same).sum())
    least = max(_MANY, _VALUES_PER_CLASS * len(np.unique(y[rows])) * are_classes)
    if values < least or not 1.5 <= len(rows) / values <= max(_FEW_ROWS, values):
        return np.inf
    steps = unlikeness(y[rows], are_classes)
    if steps[same].mean() > _EXACT or not steps.any():
        return np.inf
    ratios = []
    for other in [c for c in table.columns if c.name not in (column.name, target)][:_COMPARED]:
        kind = table.kinds[other.name].name
        if kind not in ("number", "category"):
            continue
        cells = other.numbers if kind == "number" else value_numbers(other)
        cells = np.nan_to_num(cells[rows], nan=np.nanmedian(cells))
        steps = unlikeness(cells, kind == "category")
        ratios.append(steps[same].mean() / max(steps[~same].mean(), 1e-9) if steps.any() else 1.0)
    return float(np.quantile(ratios, 1 / 3, method="lower")) if ratios else np.inf


class Subjects(NamedTuple):
    """A column that is taken for the subjects, and why."""

    name: str
    why: str
    is_doubtful: bool = False


def find_subjects(
    table: Table,
    y: Array,
    target: Target | None,
    spoken_for: Collection[str],
    features: Collection[str],
) -> Subjects | None:
    """The column of subjects. `y` is NaN in unlabelled rows; without a `target`, only a name tells.

    Columns in `spoken_for` have another role; `features` are to stay features.
    """
    free = {name: kind.name for name, kind in table.kinds.items() if name not in spoken_for}
    identifiers = [n for n, kind in free.items() if kind == "identifier" and n not in features]
    if name := _repeating_identifier(table, identifiers[:20]):
        return Subjects(name, "it is an identifier that repeats")
    for name, kind in free.items():
        if target and kind in ("category", "number", "many levels") and name not in features:
            ratio = _clustering(
                table,
                table[name],
                y,
                len(np.unique(y)) < _MANY or bool(len(target.classes)),
                target.name,
            )
            if ratio <= _DOUBTFUL:
                why = "its rows with one value have one outcome and are alike, as a subject's are"
                return Subjects(name, why, ratio > _CLUSTERED)
    return None
