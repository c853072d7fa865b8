"""What the knots tell of each number's training values: which new cells lie far outside them, and
which values a counterfactual may take."""

import numpy as np

from ...columns.kinds.number import Number
from ...columns.kinds.shared.derivations import Filter, without_spikes
from ...engine import Array
from ..inputs.binning import Binning, widened
from ..model.coded_predictor import CodedPredictor

_OUTSIDE = 0.5  # ranges; any nearer, and the ordinary extremes of new rows would count
_USED = 1e-3  # a column with less relevance changes no answer, wherever its cell lies


def outside_cells(X: Array, model: CodedPredictor, grid: Binning, relevances: Array) -> Array:
    """(rows, columns) booleans for coded rows: the numbers that are far outside their range on the
    `grid`, or a spike in their curve, in the columns that count."""
    n_columns = len(model.columns)
    is_outside = np.zeros((len(X), n_columns), bool)

    is_own_cell = grid.numbers < n_columns
    numbers = grid.numbers[is_own_cell]
    low, high = widened(grid.span, _OUTSIDE)[is_own_cell].T
    cells = model.inputs(X, n_columns)[:, numbers]
    is_outside[:, numbers] = (cells < low) | (cells > high)

    for step in model.inputs.steps:
        if isinstance(step, Filter):
            curves = X[:, step.cells]
            is_spike = np.isnan(without_spikes(curves, step.limits)) & ~np.isnan(curves)
            is_outside[:, step.cells] |= is_spike

    is_number = [feature.kind == Number.kind for feature in model.columns.features]
    return is_outside & (relevances >= _USED) & is_number


def usual_numbers(model: CodedPredictor, grid: Binning) -> dict[int, Array]:
    """By column, the knots of each number that can be changed by itself."""
    columns = model.columns
    numbers = {
        int(column): knots[np.isfinite(knots)].clip(*span)
        for column, knots, span in zip(grid.numbers, grid.knots, grid.span)
        if column < len(columns) and len(columns.features[column].sources) == 1
    }
    for step in model.inputs.steps:
        if isinstance(step, Filter):  # a curve's channels cannot be changed one by one
            for column in step.cells.tolist():
                numbers.pop(column, None)
    return numbers
