"""Rows that are near copies of one another, such as technical replicates with no identifier."""

from typing import NamedTuple

import numpy as np
import scipy
from scipy.sparse.csgraph import connected_components

from ...columns.coded import Coded
from ...engine import Array
from ...engine.thinning import thinned
from .subjects import Grouping

_MOST_ROWS = 20_000  # among more, a model of a few hundred prototypes cannot recall single samples
_FEWEST_COLUMNS = 3  # of measurements; in fewer, rows lie close together by chance
_MEASURED = 10  # distinct values make a column a measurement
_MOST_AXES = 64  # more columns are projected at random, which keeps the distances' ratios
_PROBED = 300  # rows; enough for the share that have copies, and each is compared with all rows
_MOST_COPIES = 20  # the neighbours of a row that are looked at; replicates come in fewer
_LARGEST_SAMPLE = 3 * _MOST_COPIES  # more linked rows are a dense region, and no copies
_JUMP = 2.0  # a row's copies are at least this many times nearer than the next row
_FEWEST_SAMPLES = 15  # fewer tight groups are the classes themselves
_AGREEING = 0.1  # copies differ by at most this share of what any two rows do
_BEYOND_CHANCE = 0.1  # of the rows must have copies, beyond those that chance would explain


class _Jumps(NamedTuple):
    """The `share` of the rows whose neighbours' distances jump, and those distances."""

    share: float
    before: Array
    after: Array


def unlikeness(values: Array, are_classes: bool) -> Array:
    """How much each value differs from the next, as a multiple of what any two do on average."""
    if are_classes:
        shares = np.unique(values, return_counts=True)[1] / len(values)
        return (values[1:] != values[:-1]) / (1 - shares @ shares or 1)
    return np.diff(values, axis=0) ** 2 / (2 * values.var(axis=0) + 1e-300)


def _measurements(X: Coded, groups: Grouping | None) -> Array:
    """The standardised columns with many values."""
    features = X.columns.features
    columns = [j for j, feature in enumerate(features) if not feature.is_typed]
    low, high = np.array([feature.expansion.limits for feature in features])[columns].T
    cells = X.array[:, columns].clip(low, high)
    ordered = np.sort(cells, axis=0)
    cells = cells[:, (np.diff(ordered, axis=0) > 0).sum(axis=0) >= _MEASURED]
    if groups is not None:  # a group's traits would make copies of all its rows
        firsts = np.unique(groups.units, return_index=True)[1][groups.units]
        cells = cells[:, (cells == cells[firsts]).mean(axis=0) < 1 - _AGREEING]
    if not cells.size:
        return cells
    Z = np.nan_to_num((cells - np.nanmean(cells, axis=0)) / np.nanstd(cells, axis=0))
    if Z.shape[1] <= _MOST_AXES:
        return Z
    return Z @ np.random.default_rng(0).standard_normal((Z.shape[1], _MOST_AXES))


def _jumps(Z: Array) -> _Jumps:
    """Of a row with several jumps, the farthest counts."""
    distances = scipy.spatial.distance.cdist(thinned(Z, _PROBED), Z)
    neighbours = min(_MOST_COPIES + 1, len(Z) - 1)
    distances = np.sort(np.partition(distances, neighbours)[:, : neighbours + 1])[:, 1:]
    is_jump = distances[:, 1:] > _JUMP * distances[:, :-1]
    rows = np.flatnonzero(is_jump.any(axis=1))
    last = is_jump.shape[1] - 1 - is_jump[rows, ::-1].argmax(axis=1)
    return _Jumps(len(rows) / len(distances), distances[rows, last], distances[rows, last + 1])


def _are_copies(X: Coded, y: Array, sample: Array) -> bool:
    """Copies agree on the target, and in every other column but one, which may number them."""
    order = np.argsort(sample, kind="stable")
    is_same = np.diff(sample[order]) == 0

    def differs(cells: Array, are_classes: bool) -> bool:
        from_next = unlikeness(np.nan_to_num(cells[order]), are_classes)
        return bool(from_next[is_same].mean() > _AGREEING)

    columns = [
        j
        for j, feature in enumerate(X.columns.features)
        if feature.is_typed or len(np.unique(X.array[:, j])) <= _MEASURED
    ]
    differing = [j for j in columns if differs(X.array[:, j], are_classes=True)]
    return len(differing) <= 1 and not differs(y, are_classes=y.dtype.kind != "f")


def near_copies(X: Coded, y: Array, groups: Grouping | None = None) -> Array | None:
    """A number for each row, which near copies share; None if chance explains what lies close.
    The rows of known `groups` may be alike in their traits."""
    if len(X) > _MOST_ROWS:
        return None
    Z = _measurements(X, groups)
    if Z.shape[1] < _FEWEST_COLUMNS:
        return None
    Z, record = np.unique(Z, axis=0, return_inverse=True)
    jumps = _jumps(Z)
    if jumps.share <= _BEYOND_CHANCE:
        return None
    from sklearn.neighbors import radius_neighbors_graph  # seldom needed

    reach = np.sqrt(np.median(jumps.before) * np.median(jumps.after))
    count, sample = connected_components(radius_neighbors_graph(Z, reach), directed=False)
    if count < _FEWEST_SAMPLES or np.bincount(sample).max() > _LARGEST_SAMPLE:
        return None
    # Chance would leave about as many close pairs among the samples themselves.
    one_of_each = np.unique(sample, return_index=True)[1]
    by_chance = _jumps(Z[one_of_each]).share
    is_clear = jumps.share > 2 * by_chance + _BEYOND_CHANCE
    return sample[record] if is_clear and _are_copies(X, y, sample[record]) else None
