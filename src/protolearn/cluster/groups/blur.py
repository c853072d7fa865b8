"""Rounded numbers, levels, and values at a floor lie in heaps, which are no groups."""

from dataclasses import replace

import numpy as np

from ...distances.log_scaler import ShareScaler, depth_factors
from ...distances.scaler import Scaler
from ...engine import Array
from .sample import Sample

_FEWEST_IN_A_HEAP = 5  # rows; fewer share an end of a column by chance
_LEAST_SHARE = 0.05  # of all rows, for the same reason in a long table
_NEAR = 8  # a heap's rows for each row above it that sets its density; only near ones should
_WIDEST = 4.0  # standard deviations; a heap that is spread further would outweigh its column


def blur_of(sample: Sample, scaler: Scaler) -> Array:
    """What to add to the scaled rows, so that each cell lies anywhere within its grain, and
    each gap anywhere that it might be."""
    X = sample.X
    grains = sample.grains
    is_gap = np.isnan(X)
    if not (grains.any() or is_gap.any()):
        return grains
    unknown = _unknown(X, scaler) if scaler.donors and is_gap.any() else 0.0
    if isinstance(scaler, ShareScaler):
        factors = depth_factors(X, scaler.usual)
        X = X * factors
        grains = grains * factors
        scaler = replace(scaler, usual=np.zeros_like(scaler.usual))  # lest it apply them again
    low, middle, high = (scaler.forward(X + by * grains, keep_gaps=True) for by in (-0.5, 0, 0.5))
    if sample.is_censored:
        X, low, high = map(np.asfortranarray, (X, low, high))  # for work on single columns
        _spread_ends(X, low, high, scaler.variance)
    of_gaps = unknown * np.sqrt(12) * (sample.draws - 0.5)  # uniform, with that deviation
    return np.where(is_gap, of_gaps, low + sample.draws * (high - low) - middle)


def _unknown(X: Array, scaler: Scaler) -> Array:
    """Filled gaps vary less than their column does. This deviation makes up for it."""
    filled = np.ma.masked_array(scaler.forward(X), ~np.isnan(X))
    return np.sqrt((scaler.variance - filled.var(axis=0)).filled(0).clip(0))


def _spread_ends(X: Array, low: Array, high: Array, variances: Array) -> None:
    """Widen the cells, which reach from `low` to `high`, of heaps at the ends of a column."""
    fewest = max(_FEWEST_IN_A_HEAP, _LEAST_SHARE * len(X))
    at_floor = np.fmin.reduce(X) == X
    at_ceiling = np.fmax.reduce(X) == X
    is_between = ~(at_floor | at_ceiling | np.isnan(X))
    has_heap = np.maximum(at_floor.sum(axis=0), at_ceiling.sum(axis=0)) >= fewest
    for j in np.flatnonzero(has_heap & is_between.any(axis=0)):
        widest = _WIDEST * np.sqrt(variances[j])
        floor, ceiling = at_floor[:, j], at_ceiling[:, j]
        low[floor, j] = _spread_down(low[:, j], high[:, j], floor, widest)
        high[ceiling, j] = -_spread_down(-high[:, j], -low[:, j], ceiling, widest)


def _spread_down(low: Array, high: Array, is_heap: Array, widest: float) -> Array:
    """The lower ends of a heap's cells. A heap at the floor, such as of zeros, stands for a tail
    that was cut off. It is spread until it is no denser than the rows above it."""
    above = np.sort(high[~is_heap & ~np.isnan(high)])
    size = is_heap.sum()
    reach = above[min(size // _NEAR, len(above) - 1)]
    width = (reach - high[is_heap]) * size / (above <= reach).sum()
    return np.minimum(low[is_heap], high[is_heap] - np.minimum(width, widest))
