"""Finding the column that names each row's subject, such as a patient with several visits."""

from collections.abc import Collection

import numpy as np

from ...columns.column import Column, value_numbers
from ...columns.table import Table
from ...engine import Array

_NESTED = 0.95  # of the rows of a sample must be of one patient, for the patient to hold it
_MANY = 10  # values
_VALUES_PER_CLASS = 3  # with fewer, the column is another name for the class
_FEW_ROWS = 50  # for each value; or as many as there are values
_FIXES = 0.1  # rows with one value differ in the target by this share of what any two do, at most
_JUMPS = 0.4  # and rows with neighbouring numbers by this share at least, if the numbers are names
_COMPARED = 30  # other columns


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


def _fixes_target(table: Table, column: Column, y: Array, are_classes: bool) -> bool:
    is_number = table.kinds[column.name].name == "number"
    if is_number and np.nan_to_num(column.numbers[:200] % 1).any():
        return False
    keys = column.numbers if is_number else value_numbers(column).astype(float)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(keys + y)))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    same = np.diff(keys[rows]) == 0
    values = 1 + int((~same).sum())
    least = max(_MANY, _VALUES_PER_CLASS * len(np.unique(y[rows])) * are_classes)
    if values < least or not 1.5 <= len(rows) / values <= max(_FEW_ROWS, values):
        return False
    steps = unlikeness(y[rows], are_classes)
    if steps[same].mean() > _FIXES or not steps.any():
        return False
    if not is_number or steps[~same].mean() >= _JUMPS:
        return True
    # An age can fix the target too, and subjects may be numbered class by class. But only rows of
    # one subject are much more alike, in the other columns, than those of the next number.
    others = [c.numbers[rows] for c in table.columns if table.kinds[c.name].name == "number"]
    others = [own for own in others[:_COMPARED] if not np.isnan(own).any()]
    steps = unlikeness(np.column_stack([keys[rows], *others]), False)
    within, between = steps[same].mean(axis=0), steps[~same].mean(axis=0)
    return bool(np.mean((between >= _JUMPS) & (within <= between / 2)) >= 1 / 3)


def find_subjects(
    table: Table,
    y: Array,
    are_classes: bool,
    spoken_for: Collection[str],
    features: Collection[str],
) -> tuple[str, str] | None:
    """The column of subjects, and why it is taken for that. `y` is NaN in unlabelled rows.

    Columns in `spoken_for` have another role; `features` are to stay features.
    """
    free = {name: kind.name for name, kind in table.kinds.items() if name not in spoken_for}
    identifiers = [n for n, kind in free.items() if kind == "identifier" and n not in features]
    if name := _repeating_identifier(table, identifiers[:20]):
        return name, "it is an identifier that repeats"
    for name, kind in free.items():
        is_candidate = kind in ("category", "number") and name not in features
        if is_candidate and _fixes_target(table, table[name], y, are_classes):
            return name, "each of its many values has a few rows and one outcome, as a subject has"
    return None
