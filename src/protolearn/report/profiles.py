"""Groups and rows, as words and tables in the user's own terms."""

from collections.abc import Sequence

import numpy as np

from ..columns.coded import Columns
from ..engine import Array
from ..insight import Trait
from .page import TableView, number

MOST_FEATURES = 16
_SIDE_BY_SIDE = 8  # vectors in one table

_WORTH_NAMING = 0.05  # a share of gaps


def leading_features(weights: Array) -> tuple[Array, str]:
    """The columns that weigh most, and words for that if some are not among them."""
    order = np.argsort(-weights, kind="stable")
    if len(order) <= MOST_FEATURES:
        return np.arange(len(order)), ""
    return order[:MOST_FEATURES], f" The {MOST_FEATURES} most telling of {len(order):,} columns."


def _alike(values: Sequence[float | str]) -> list[float | str]:
    """One column's values, all to the last of the three digits that the largest one gets."""
    largest = max((abs(v) for v in values if isinstance(v, float) and np.isfinite(v)), default=0)
    digits = max(2 - int(np.floor(np.log10(largest or 1))), 0)
    return [round(v, digits) + 0.0 if isinstance(v, float) else v for v in values]


def in_words(trait: Trait) -> str:
    if trait.level is not None:
        verb = "has" if trait.feature.width > 1 and trait.level != "empty" else "is"
        shares = f"in {trait.in_group:.0%} (overall {trait.overall:.0%})"
        return f"{trait.column} {verb} {trait.level} {shares}"
    values = [
        trait.feature.readable(np.array([value])) for value in (trait.in_group, trait.overall)
    ]
    in_group, overall = map(number, _alike(values))
    side = "high" if trait.in_group > trait.overall else "low"
    return f"{trait.column} is {side} ({in_group}; overall {overall})"


def _with_gaps(value: float | str, gaps: float) -> float | str:
    if gaps < _WORTH_NAMING:
        return value
    return f"empty {gaps:.0%}" + (f"; else {number(value)}" if gaps < 1 else "")


def side_by_side(
    caption: str,
    columns: Columns,
    weights: Array,
    heads: Sequence[str],
    vectors: Sequence[Array],
    has_rows: bool = False,
    gaps: Sequence[Array] = (),
) -> list[TableView]:
    """Tables with a line for each telling column, and a column for each expanded vector. The
    first vector is what the others are compared with, and stands in every table."""
    features, which = leading_features(weights)
    values, grids = [columns.readable(vector, features) for vector in vectors], list[TableView]()
    values = list(map(list, zip(*map(_alike, zip(*values)))))
    for k, of_group in enumerate(gaps):
        values[k] = list(map(_with_gaps, values[k], of_group[features]))
    for start in range(1, len(values), _SIDE_BY_SIDE):
        shown = [0, *range(start, min(start + _SIDE_BY_SIDE, len(values)))]
        lines = [[columns.names[j], *(values[k][i] for k in shown)] for i, j in enumerate(features)]
        head = ["column", *(heads[k] for k in shown)]
        grids.append(
            TableView("" if grids else caption + which, head, lines, [1], has_rows=has_rows)
        )
    return grids
