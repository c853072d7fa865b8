"""What users hold, as what a figure needs: frames, series, an `Index`, and labels of any type."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..columns.coded import Coded
from ..columns.frames.coding import read_frame
from ..engine import Array
from ..fitting.inputs import Tabular
from ..io.frames import library_of

ColumnNames = Iterable[object] | None


def matrix_and_names(X: Tabular, names: ColumnNames = None) -> tuple[Array, list[str]]:
    """Rows as floats, with a 0/1 column for each level; and a name for each column."""
    table = read_frame(X) if library_of(X) else X
    given = None if names is None else [str(name) for name in names]
    if not isinstance(table, Coded):
        matrix = np.array(table, float, order="C")
        return matrix, given or [str(j) for j in range(matrix.shape[1])]
    expanded = table.columns.expanded_names
    return table.expanded(), given if given and len(given) == len(expanded) else expanded


def numbered(
    labels: ArrayLike | Sequence[object], classes: Sequence[object] | Array | None = None
) -> tuple[list[object], Array]:
    """The classes, in their given or own order or else sorted; and each label's index among
    them."""
    dtype = getattr(labels, "dtype", None)
    values = np.asarray(labels).ravel().tolist()
    present = set(values)
    if classes is None and (getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"):
        classes = [level for level in dtype.categories if level in present]  # type: ignore[union-attr]
    known = [] if classes is None else np.asarray(classes).tolist()
    others = present - set(known)
    are_numbers = all(isinstance(value, int | float) for value in others)
    known += sorted(others) if are_numbers else sorted(others, key=str)
    index = {label: j for j, label in enumerate(known)}
    return known, np.array([index[value] for value in values], int)


def alarms(
    is_positive: ArrayLike, probability: ArrayLike, weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the false and of the true alarms, as a threshold falls from above every
    `probability` to each in turn. `sklearn.metrics` would take longer to import than to draw."""
    is_positive = np.asarray(is_positive, bool)
    weight = np.ones(len(is_positive)) if weight is None else np.asarray(weight, float)
    counts = weight > 0
    step = np.unique(-np.asarray(probability, float)[counts], return_inverse=True)[1] + 1
    false = np.bincount(step, (weight * ~is_positive)[counts]).cumsum()
    true = np.bincount(step, (weight * is_positive)[counts]).cumsum()
    return false, true
