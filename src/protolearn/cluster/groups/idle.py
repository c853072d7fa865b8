"""Which columns can tell groups apart, and which are idle."""

import numpy as np

from ...distances.relatedness import owners_of, related_columns
from ...distances.scaler import Scaler
from ...engine import Array
from .blur import blur_of
from .sample import Sample
from .valleys import have_valleys

_MOST_COMPARISONS = 2**26  # of levels with cells; past this, the search for bands takes too long


def telling_columns(sample: Sample, scaler: Scaler) -> Array:
    """Those that are related to another, or have a valley by themselves.

    A category that only says in which range a number lies, as "obese" does of the body mass index,
    would cut one cloud apart. It counts only if that number has a valley.
    """
    Z = scaler.forward(sample.X, keep_gaps=True)
    varies = scaler.variance > 0
    is_related = related_columns(Z, sample.levels, sample.columns)
    bands, numbers = _bands(sample)
    is_asked = ~is_related & varies & (sample.levels == 0)
    is_asked[numbers] = True
    has_valley = np.zeros(len(varies), bool)
    if is_asked.any():
        has_valley[is_asked] = have_valleys((Z + blur_of(sample, scaler))[:, is_asked])
    is_telling = (is_related | has_valley) & varies
    is_telling[bands[~has_valley[numbers]]] = False
    return is_telling


def _bands(sample: Sample) -> tuple[Array, Array]:
    """Pairs of a 0/1 column and a number, in which each of the levels has its own range."""
    X = sample.X
    owners = owners_of(sample.levels)
    is_flag = ((X == 0) | (X == 1) | np.isnan(X)).all(axis=0)
    flags, numbers = np.flatnonzero(is_flag), np.flatnonzero(~is_flag)
    if len(flags) * len(numbers) * len(X) > _MOST_COMPARISONS:
        return flags[:0], numbers[:0]
    values = X[:, numbers]
    has_own_range = np.ones((owners[-1] + 1, len(numbers)), bool)
    for j in flags:
        own = values[X[:, j] == 1]
        others = values[X[:, j] == 0]
        low = np.fmin.reduce(own, initial=np.nan)
        high = np.fmax.reduce(own, initial=np.nan)
        outside = (others < low) | (others > high)
        inside = (low <= others) & (others <= high)  # a gap is neither
        has_own_range[owners[j]] &= outside.any(axis=0) & ~inside.any(axis=0)
    of_flags, of_numbers = np.nonzero(has_own_range[owners[flags]])
    return flags[of_flags], numbers[of_numbers]
