"""Rare levels whose few rows all defy the model, such as the only rows of a class.

A category's prior fits its common levels, and holds such a one back however strong the evidence.
"""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.thinning import thinned
from ...targets.tempering import log_losses
from ..model.predictor import Predictor

_ROWS = 2, 30  # the fewest and the most of such a level; more overcome the prior by themselves
_EVIDENCE = 8.0  # the summed log loss of its rows, beyond the log of the levels that were looked at
_OF_ONE_ROW = 6.0  # the most that counts, as a single label may be wrong
_BACKGROUND = 500  # rows, among which the level is to decide
_MARGIN = 2.0  # in log odds


def _having(predictor: Predictor, table: Array) -> Predictor:
    return replace(predictor, nearness=replace(predictor.nearness, table=table))


def with_rare_levels(predictor: Predictor, rows: Rows) -> Predictor:
    """The classifier, with each such level deciding for the class of its rows."""
    scales, (X, y, weight) = predictor.scales, rows.chunk()
    grid, table = scales.grid, predictor.nearness.table.copy()
    for factor in np.flatnonzero(grid.is_category):
        codes = np.nan_to_num(X[:, grid.factors[factor]], nan=grid.sizes[factor] - 1).astype(int)
        counts = np.bincount(codes, weight)
        is_rare = (counts >= _ROWS[0]) & (counts <= _ROWS[1])
        if not (rare_rows := np.flatnonzero(is_rare[codes])).size:
            continue
        blind = predictor.nearness.table.copy()  # to these levels
        blind[grid.edges[factor] + np.flatnonzero(is_rare)] = 0
        losses = log_losses(
            _having(predictor, blind).outputs(scales.design(X[rare_rows])), y[rare_rows]
        )
        evidence = np.bincount(
            codes[rare_rows], weight[rare_rows] * np.minimum(losses, _OF_ONE_ROW)
        )
        for level in np.flatnonzero(evidence > _EVIDENCE + np.log(is_rare.sum())):
            label, *others = np.unique(y[codes == level])
            if others:
                continue
            tried = np.vstack([X[codes == level], thinned(X, _BACKGROUND)])
            tried[:, grid.factors[factor]] = tried[0, grid.factors[factor]]
            outputs = predictor.outputs(scales.design(tried))
            shortfall = (np.delete(outputs, label, axis=1).max(axis=1) - outputs[:, label]).max()
            step = max(shortfall + _MARGIN, 0) / predictor.gain
            table[grid.edges[factor] + level, predictor.labels == label] += step
    return _having(predictor, table)
