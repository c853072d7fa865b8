"""Rare levels whose few rows all defy the model, such as the only rows of a class.

A category's prior fits its common levels, and holds such a one back however strong the evidence.
"""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Chunk, Rows
from ...engine.thinning import thinned
from ...targets.tempering import log_losses
from ..model.predictor import Predictor

_FEWEST_ROWS = 2  # of such a level, as a single label may be wrong
_MOST_ROWS = 30  # more overcome the prior by themselves
_EVIDENCE = 8.0  # the summed log loss of its rows, beyond the log of the levels that were looked at
_OF_ONE_ROW = 6.0  # the most that counts, so that one row is never evidence enough
_BACKGROUND = 500  # rows, among which the level is to decide; more only cost time
_MARGIN = 2.0  # in log odds, so that its class wins clearly and not by a hair


def _having(predictor: Predictor, table: Array) -> Predictor:
    return replace(predictor, nearness=replace(predictor.nearness, table=table))


def _defying_levels(predictor: Predictor, chunk: Chunk, factor: int, codes: Array) -> Array:
    """The rare levels of a category whose rows the other columns answer far too badly."""
    X, y, weight = chunk
    counts = np.bincount(codes, weight)
    is_rare = (counts >= _FEWEST_ROWS) & (counts <= _MOST_ROWS)
    rows = np.flatnonzero(is_rare[codes])
    if not rows.size:
        return np.empty(0, int)
    blind = predictor.nearness.table.copy()  # to these levels
    blind[predictor.scales.grid.edges[factor] + np.flatnonzero(is_rare)] = 0
    outputs = _having(predictor, blind).outputs(predictor.scales.design(X[rows]))
    losses = np.minimum(log_losses(outputs, y[rows]), _OF_ONE_ROW)
    evidence = np.bincount(codes[rows], weight[rows] * losses)
    return np.flatnonzero(evidence > _EVIDENCE + np.log(is_rare.sum()))


def with_deciding_levels(predictor: Predictor, rows: Rows) -> Predictor:
    """The classifier, with each such level deciding for the class of its rows."""
    chunk = rows.chunk()
    X, y, _ = chunk
    grid = predictor.scales.grid
    table = predictor.nearness.table.copy()
    for factor in np.flatnonzero(grid.is_category).tolist():
        source = grid.factors[factor]
        codes = np.nan_to_num(X[:, source], nan=grid.sizes[factor] - 1).astype(int)
        for level in _defying_levels(predictor, chunk, factor, codes):
            label, *others = np.unique(y[codes == level])
            if others:
                continue
            tried = np.vstack([X[codes == level], thinned(X, _BACKGROUND)])
            tried[:, source] = tried[0, source]
            outputs = predictor.outputs(predictor.scales.design(tried))
            shortfall = (np.delete(outputs, label, axis=1).max(axis=1) - outputs[:, label]).max()
            step = max(shortfall + _MARGIN, 0) / predictor.gain
            table[grid.edges[factor] + level, predictor.labels == label] += step
    return _having(predictor, table)
