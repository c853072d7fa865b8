"""Values that rest on enough rows, or subjects, to be passed on.

Whatever is taken from such values, be it a median, a knot or a limit, rests on as many.
"""

import numpy as np

from ....engine import Array
from ....runtime.privacy import FEWEST_ROWS, band_ends


def support(values: Array, units: Array | None, count: int) -> Array:
    """For each of the whole `values` up to `count`, how many rows or `units` have it."""
    if units is not None:
        values = values.astype(np.int64)
        pairs = units.astype(np.int64) * (values.max(initial=0) + 1) + values
        values = values[np.unique(pairs, return_index=True)[1]]
    return np.bincount(values.astype(np.intp), minlength=count)


def _group_starts(ordered: Array, units: Array) -> Array:
    """Cut the ascending values where they change, as soon as a group has enough units."""
    starts = [0]
    seen = set[int]()
    is_new = np.diff(ordered, prepend=ordered[0]) > 0
    for at, (unit, changes) in enumerate(zip(units.tolist(), is_new.tolist())):
        if changes and len(seen) >= FEWEST_ROWS:
            starts.append(at)
            seen.clear()
        seen.add(unit)
    if len(seen) < FEWEST_ROWS and len(starts) > 1:
        starts.pop()  # the last few join the group before them
    return np.array(starts)


def aggregated(values: Array, units: Array | None = None) -> Array:
    """Each value as the mean of a group of neighbouring values from at least five units, which is
    called microaggregation. Whole numbers stay whole, and too few values become gaps."""
    units = np.arange(len(values)) if units is None else units
    rows = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    public = np.full(len(values), np.nan)
    if len(np.unique(units[rows])) < FEWEST_ROWS:
        return public
    ordered = values[rows].astype(float)
    starts = _group_starts(ordered, units[rows])
    sizes = np.diff(starts, append=len(rows))
    # A group's own extremes are drawn in, as a wild one could be told from the mean.
    low, high = ordered[starts + 1], ordered[starts + sizes - 2]
    means = np.add.reduceat(ordered.clip(low.repeat(sizes), high.repeat(sizes)), starts) / sizes
    if not (ordered % 1).any():
        means = means.round()
    means = np.where(low == high, low, means)  # exactly, without the rounding error of a sum
    public[rows] = means.repeat(sizes)
    return public


def banded(probability: Array, happened: Array, fewest: int) -> Array:
    """Each probability as the mean of a band of them, so that a curve over all thresholds steps
    by no rows or by `fewest`, both of those to which something `happened` and of the others."""
    if fewest == 1:
        return probability
    values, index = np.unique(probability, return_inverse=True)
    counts = np.column_stack(
        [np.bincount(index[rows], minlength=len(values)) for rows in (happened > 0, happened == 0)]
    )
    band = np.searchsorted(band_ends(counts, fewest), index, "right")
    return (np.bincount(band, probability) / np.bincount(band))[band]
