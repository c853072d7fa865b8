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
    given = [] if names is None else [str(name) for name in names]
    if not isinstance(table, Coded):
        matrix = np.array(table, float, order="C")
        return matrix, given or [str(j) for j in range(matrix.shape[1])]
    own = table.columns.expanded_names
    return table.expanded(), given if len(given) == len(own) else own


def _own_order(labels: object) -> Iterable[object]:
    """The levels of an ordered category of pandas, or of an enum of Polars; or else none."""
    dtype = getattr(labels, "dtype", None)
    is_ordered = getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"
    return getattr(dtype, "categories", ()) if is_ordered else ()


def numbered(
    labels: ArrayLike | Sequence[object], classes: Sequence[object] | Array | None = None
) -> tuple[list[object], Array]:
    """The classes, in their given or own order or else sorted; and each label's index among
    them."""
    values = np.asarray(labels).ravel().tolist()
    present = set(values)
    if classes is None:
        classes = [level for level in _own_order(labels) if level in present]
    known = np.asarray(classes).tolist()
    others = present - set(known)
    are_numbers = all(isinstance(value, int | float) for value in others)
    known += sorted(others) if are_numbers else sorted(others, key=str)
    index = {label: j for j, label in enumerate(known)}
    return known, np.array([index[value] for value in values], int)


def alarms(
    is_positive: ArrayLike, probability: ArrayLike, weight: ArrayLike | None
) -> tuple[Array, Array]:
    """The weight of the false and of the true alarms, as a threshold falls from above every
    `probability` to each in turn. `sklearn.metrics` would take longer to import than to draw."""
    is_positive = np.asarray(is_positive, bool)
    weight = np.ones(len(is_positive)) if weight is None else np.asarray(weight, float)
    is_counted = weight > 0
    falling = -np.asarray(probability, float)[is_counted]
    step = np.unique(falling, return_inverse=True)[1] + 1  # step 0 has no alarm
    false = np.bincount(step, np.where(is_positive, 0, weight)[is_counted]).cumsum()
    true = np.bincount(step, np.where(is_positive, weight, 0)[is_counted]).cumsum()
    return false, true
