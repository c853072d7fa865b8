"""Which columns have anything to do with any other."""

import numpy as np
from scipy.special import chdtrc

from ..engine import Array
from ..engine.ranks import ranks_of

_BY_CHANCE = 0.01  # that an unrelated column is taken for related
_MOST_PARTNERS = 2048  # with which a column is compared, so that time is linear in the columns
_MOST_INDICATORS = 2048  # of all bins and levels, since the χ² test pairs each with every other
_ROWS_IN_A_CELL = 25  # of the table of two columns' bins, so that the χ² distribution holds
_FEWEST_BINS = 2  # one bin would say nothing
_MOST_BINS = 6  # more add degrees of freedom, and so weaken the test
_FEW_COLUMNS = 5  # so few can hold a pattern, such as rings, that needs finer bins
_FINER = 2  # times as many bins, for those
_DAMPING = 5  # rows, that are added to a level's count: rare levels mislead Pearson's statistic
_AT_ONCE = 1024  # columns, so that their correlations take little memory


def related_columns(X: Array, levels: Array, order: Array | None = None) -> Array:
    """For each expanded column, whether its own column depends on another.

    Two columns are related if their ranks are correlated, or if a χ² test on their bins or levels
    finds any other dependence. Unless some pair is related beyond the chance of all pairs, none
    is. `levels` has each column's count of levels, or 0. Of very many columns, the first in
    `order` are the partners of all.
    """
    owners = owners_of(levels)
    count = owners[-1] + 1
    ranks = ranks_of(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
    order = np.arange(len(levels)) if order is None else order
    is_number = levels <= 2
    p_values = np.ones(count)
    if is_number.sum() > 1:
        partners = order[is_number[order]][:_MOST_PARTNERS]
        p_values[owners[is_number]] = _of_correlations(ranks, partners)[is_number]
    bins = int(np.clip(np.sqrt(len(X) / _ROWS_IN_A_CELL), _FEWEST_BINS, _MOST_BINS))
    if np.where(is_number, bins, 1).sum() <= _MOST_INDICATORS:
        p_values = np.minimum(p_values, _of_tables(X, ranks, is_number, owners, bins))
    else:
        p_values[owners[~is_number]] = 0  # untested, so they keep their say
    if count <= _FEW_COLUMNS and len(levels) <= _MOST_INDICATORS:
        p_values = np.minimum(p_values, _of_tables(X, ranks, is_number, owners, _FINER * bins))
    if p_values.min() > _BY_CHANCE / count**2:
        return np.zeros(len(levels), bool)
    return (p_values < _BY_CHANCE / count)[owners]


def owners_of(levels: Array) -> Array:
    """The user's column of each expanded one. A category of two levels is one column."""
    is_first = np.zeros(len(levels), bool)
    column = 0
    while column < len(levels):
        is_first[column] = True
        column += levels[column] if levels[column] > 2 else 1
    return np.cumsum(is_first) - 1


def _of_correlations(ranks: Array, partners: Array) -> Array:
    """Each column's least p-value: of its largest squared correlation, or of their sum."""
    Z = np.nan_to_num(ranks - 0.5 - 0.5 / np.maximum((~np.isnan(ranks)).sum(axis=0), 1))
    Z = (Z / np.linalg.norm(Z, axis=0).clip(1e-6)).astype(np.float32)
    others = Z[:, partners]
    p_values = []
    for start in range(0, Z.shape[1], _AT_ONCE):
        columns = np.arange(start, min(start + _AT_ONCE, Z.shape[1]))
        statistics = (len(Z) - 1) * (Z[:, columns].T @ others) ** 2
        statistics[columns[:, None] == partners] = 0
        of_largest = chdtrc(1, statistics.max(axis=1))
        of_sum = chdtrc(len(partners) - 1, statistics.sum(axis=1))
        p_values.append(np.minimum(of_largest, of_sum))
    return np.concatenate(p_values)


def _indicators(values: Array, ranks: Array, is_number: bool, bins: int) -> Array:
    """A mask of the rows in each bin of a number that has any, or of those that have a level."""
    if is_number:
        place = np.minimum(np.floor(ranks * bins), bins - 1)
        used = np.unique(place[~np.isnan(place)])
        if len(used):
            return place[:, None] == used
    return values[:, None] > 0


def _of_tables(X: Array, ranks: Array, is_number: Array, owners: Array, bins: int) -> Array:
    """Each of the user's columns' least p-value by Pearson's χ², on the rows that a pair has."""
    blocks = [_indicators(X[:, j], ranks[:, j], is_number[j], bins) for j in range(X.shape[1])]
    sources = np.arange(X.shape[1]).repeat([block.shape[1] for block in blocks])
    starts = np.flatnonzero(np.diff(owners[sources], prepend=-1))
    indicators = np.hstack(blocks).astype(np.float32)
    is_present = (~np.isnan(X[:, sources])).astype(np.float32)
    shares = indicators.sum(axis=0) / is_present.sum(axis=0).clip(1)
    Z = (indicators - shares * is_present) / np.sqrt(shares + _DAMPING / len(X))
    squares = np.add.reduceat(np.add.reduceat((Z.T @ Z) ** 2, starts), starts, axis=1)
    statistics = squares / (is_present[:, starts].T @ is_present[:, starts]).clip(1)
    np.fill_diagonal(statistics, 0)
    freedom = np.maximum(np.diff([*starts, len(sources)]) - 1, 1)
    return chdtrc(np.outer(freedom, freedom), statistics).min(axis=1)
