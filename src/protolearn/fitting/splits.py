"""Folds, at random or forward in time. They keep copies of a record, and subjects, together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..runtime.errors import InputError
from .copies import copies, kept_together

_PLACED_ONE_BY_ONE = 5000  # groups; any more even out by themselves
_ROWS_OF_A_BAND = 4  # for each fold, so that every fold gets some of every band
_MOST_BANDS = 20  # narrower ones would hardly make the folds more alike
_NEVER_HELD = -1  # in place of a fold
_GAP = 0.01  # of the rows lie between those learned from and those held out, in time
_ROWS_FOR_ONE_IN_A_GAP = 4  # so that a gap leaves most of the earlier rows to learn from


class Split(NamedTuple):
    """The indices of the rows that a fold learns from, and of those that it holds out."""

    training: Array
    held: Array


def strata_of(y: Array, count: int) -> Array:
    """Class indices as they are; for numbers, bands that have a few rows for each of the folds."""
    if y.dtype.kind != "f":
        return y
    bands = int(np.clip(len(y) // (_ROWS_OF_A_BAND * count), 1, _MOST_BANDS))
    return np.argsort(np.argsort(y, kind="stable")) * bands // len(y)


def _leading_classes(y: Array, groups: Array) -> Array:
    """For each group, the class of which it has the largest share. SciPy's sparse `argmax` would
    loop over the groups in Python."""
    shares = sparse.csr_array((1 / np.bincount(y)[y], (groups, y))).tocoo()
    order = np.lexsort((shares.col, -shares.data, shares.row))
    present, first = np.unique(shares.row[order], return_index=True)
    leading = np.zeros(shares.shape[0], int)
    leading[present] = shares.col[order[first]]
    return leading


def _balanced_folds(labels: Array, sizes: Array, count: int) -> list[int]:
    """Each group in turn goes to the fold that has the least of its class, and then of all rows."""
    of_classes = [[0] * count for _ in range(labels.max() + 1)]
    totals = [0] * count
    folds = []
    for label, size in zip(labels.tolist(), sizes.tolist()):
        _, _, fold = min(zip(of_classes[label], totals, range(count)))
        of_classes[label][fold] += size
        totals[fold] += size
        folds.append(fold)
    return folds


def assign_folds(y: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """Each row's fold. Groups are dealt class by class, the largest first."""
    sizes = np.bincount(groups)
    y = strata_of(y, count)
    if len(sizes) < 2:
        raise InputError(
            "All rows are identical or of one group, so none can be held out to validate."
        )
    count = min(count, len(sizes))
    label = _leading_classes(y, groups) if len(sizes) < len(y) else y[np.argsort(groups)]
    order = np.lexsort((rng.random(len(sizes)), -sizes, label))
    fold = np.empty(len(sizes), int)
    if sizes.max() > 2 and len(sizes) <= _PLACED_ONE_BY_ONE:
        fold[order] = _balanced_folds(label[order], sizes[order], count)
    else:
        fold[order] = np.arange(len(sizes)) % count
    return fold[groups]


def splits_of(
    y: Array, groups: Array, count: int, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
    """Training and held-out indices, for choices made within a fit.

    A class that has a single group is never held out. The list is empty if nothing can be.
    """
    if not groups.any():
        return []
    fold = assign_folds(y, groups, count, rng)
    if y.dtype.kind != "f":
        folds_of_class = np.bincount(np.unique(y.astype(int) * count + fold) // count)
        fold[np.isin(groups, groups[folds_of_class[y] == 1])] = _NEVER_HELD
    held = [fold == number for number in range(count)]
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in held if mask.any()]


def inner_folds(
    X: Array | sparse.csr_array, y: Array, groups: Array | None, count: int
) -> list[tuple[Array, Array]]:
    """`splits_of` the rows `X`, with their copies and `groups` kept whole. No seed plays a part."""
    return splits_of(y, kept_together(copies(X, y), groups), count, np.random.default_rng(0))


def _blocks_in_time(times: Array, starts: Array) -> list[Split]:
    """The rows from each of the `starts` up to the next, each held out from all rows before it."""
    starts = starts[starts > times.min()]
    block = np.searchsorted(starts, times, side="right")
    return [
        Split(np.flatnonzero(block < now), np.flatnonzero(block == now))
        for now in range(1, len(starts) + 1)
    ]


def _before_gap(times: Array, earlier: Array, gap: int, least_share: float) -> Array:
    """The `earlier` rows but for the last `gap`, and any that share a time with those.

    There is no gap if it would leave no more than the `least_share` of them.
    """
    gap = min(gap, len(earlier) // _ROWS_FOR_ONE_IN_A_GAP)
    if not gap:
        return earlier
    apart = earlier[times[earlier] < np.sort(times[earlier])[-gap]]
    return apart if len(apart) > least_share * len(earlier) else earlier


def _cuts(times: Array, first: int, count: int) -> Array:
    """The times at which the last `count` of `first` + `count` equal parts of the rows start."""
    parts = first + count
    return np.sort(times)[np.arange(first, parts) * len(times) // parts]


def forward_splits(times: Array, count: int, gap: int = 0) -> list[Split]:
    """For choices within a fit: up to `count` blocks of later rows, each with the rows before it
    but for the last `gap`. The first block has as many rows before it as two hold."""
    blocks = _blocks_in_time(times, np.unique(_cuts(times, 2, count)))
    return [Split(_before_gap(times, earlier, gap, 0), later) for earlier, later in blocks]


def splits_in_time(times: Array, groups: Array, count: int, gap: int = 0) -> list[Split]:
    """For a study's score: the later half of the rows in `count` periods, each held out from all
    before it. A model of less history would be scored for what it could not know, such as a season.

    No group is on both sides. Where that would leave few rows to learn from, a period's groups
    are held out one half at a time.
    """
    second_time = np.unique(times)[:2][-1]  # the rows of the first are never held out
    starts = np.unique(np.maximum(_cuts(times, count, count), second_time))
    splits = []
    for earlier, later in _blocks_in_time(times, starts):
        gap = min(gap, len(earlier) // _ROWS_FOR_ONE_IN_A_GAP)  # so all have that of the first
        earlier = _before_gap(times, earlier, gap, least_share=0.5)
        overlap = np.isin(groups[earlier], groups[later]).mean()
        turns = 2 if overlap > 0.5 else 1
        turn = np.unique(groups[later], return_inverse=True)[1] % turns
        for number in np.unique(turn):
            held = later[turn == number]
            training = earlier[~np.isin(groups[earlier], groups[held])]
            if len(training):
                splits.append(Split(training, held))
    if not splits:
        raise InputError("No rows are later than others, so --time leaves none to validate on.")
    return splits


def folds_of(rows: Rows, count: int) -> list[Split]:
    """The inner folds of `rows`: forward if they have times, the latest first."""
    if rows.times is None:
        return [Split(*pair) for pair in inner_folds(rows.X, rows.y, rows.groups, count)]
    return forward_splits(rows.times, count, int(_GAP * len(rows)))[::-1]
