"""What each column does to a model's answers: over all rows, and in each one.

Both exchange a column's cells for those of other rows. For a single row, those others are a
*background* of made-up rows, and the result is its interventional Shapley values (Lundberg and
Lee, 2017), estimated over orders of the columns that are each also taken in reverse.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.special import log_softmax

from ...engine import Array
from ...engine.chunks.rows import Rows
from .predictor import Predictor, softmax
from .terms import Design

_BACKGROUND = 48, 192  # rows: for a large model, and for one with fewer terms than `_SMALL`
_SMALL = 1500
_EXCHANGES = 2000  # of each column, for its relevance; a small table's rows are used several times
_FEWEST_EXCHANGES = 300

_GOLDEN = (5**0.5 - 1) / 2  # its multiples are spread over the unit interval most evenly
_BUDGET = 2**22  # terms, that the exchanges of all columns may have
_IN_CACHE = 2**17  # sums that are worked on at a time
_MOST_ORDERS = 120
_MOST_ORDERED = 128  # columns; beyond these, an additive model's link stretches all shares alike

# From (outputs, ..., rows) to the (..., rows) that is to be explained, for some of the rows.
Answer = Callable[[Array, slice], Array]


def grouped(terms: Array, groups: Array) -> Array:
    """The `terms` of the inputs, added up for each of their `groups`, ascending."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    terms = terms[order] if (np.diff(groups) < 0).any() else terms
    return terms if len(starts) == len(groups) else np.add.reduceat(terms, starts)


def exchange_effects(
    predictor: Predictor, design: Design, weight: Array, groups: Array, as_loss: bool = False
) -> Array:
    """For each of the `groups` of inputs, ascending: the variance that it causes in the number, or
    in the log odds of the likeliest class. With `as_loss`, for classes it is the log loss that the
    model expects if its cells were dealt to the wrong rows."""
    if predictor.values and predictor.is_additive:  # all of its prototypes answer alike
        predictor = predictor.keeping(np.zeros(1, int))
    size = max(len(groups), 1) * sum(predictor.sizes)
    count = int(np.clip(_BUDGET // size, _FEWEST_EXCHANGES, _EXCHANGES))
    rows = np.searchsorted(weight.cumsum(), (np.arange(count) + 0.5) * weight.sum() / count)
    # Rows in the order of their answers meet partners from all over that order, evenly.
    outputs = predictor.outputs(design)[rows]
    rows = rows[np.lexsort([outputs.max(axis=1), outputs.argmax(axis=1)])]
    partners = rows[np.argsort(np.arange(count) * _GOLDEN % 1).argsort()]
    all_pairs, total = np.array([rows, partners]), np.zeros(len(np.unique(groups)))
    for pairs in np.array_split(all_pairs, count * size // _BUDGET + 1, axis=1):
        distinct, places = np.unique(pairs.ravel(), return_inverse=True)
        these, (own, other) = design.take(distinct), places.reshape(2, -1)
        terms, sums = grouped(predictor.terms(these), groups), predictor.sums(these)[:, own]
        before, step = predictor.finished(sums), max(_IN_CACHE // max(sums.size, 1), 1)
        for first in range(0, len(total), step):
            some = terms[first : first + step].swapaxes(0, 1)
            moved = some.take(other, axis=2) - some.take(own, axis=2) + sums[:, None]
            after = predictor.finished(moved.reshape(len(sums), -1))
            after = after.reshape(len(before), *moved.shape[1:])
            total[first : first + step] += _distance(before[:, None], after, as_loss).sum(axis=1)
    return total / count


def _distance(before: Array, after: Array, as_loss: bool) -> Array:
    if len(before) == 1:
        return (after[0] - before[0]) ** 2 / 2
    if as_loss:
        logs = log_softmax(before, axis=0)
        return (np.exp(logs) * (logs - log_softmax(after, axis=0))).sum(axis=0).clip(0)
    is_first = np.arange(len(before))[:, None, None] == before.argmax(axis=0)
    contrast = is_first - softmax(np.where(is_first, -np.inf, before), axis=0)
    return (contrast * (after - before)).sum(axis=0) ** 2 / 2


def influence_of(predictor: Predictor, rows: Rows) -> Array:
    """For each scale and factor, the variance that it causes in what the model answers."""
    some = rows.sample(_EXCHANGES)
    design = predictor.scales.design(some.chunk().X)
    each = np.arange(design.places.shape[1])
    return exchange_effects(predictor, design, np.asarray(some.weight), each)


def told_by_gaps(predictor: Predictor, groups: Array, count: int) -> Array:
    """For each of `count` columns, the share of its terms' variance that lies between the rows
    with a gap and the others. `groups` has the column of each scale and factor."""
    terms, grid = predictor.values or predictor.nearness, predictor.scales.grid
    linear, square, table = terms.linear, terms.square, terms.table
    if not predictor.values:  # what all prototypes share changes no answer
        linear, square, table = (
            part - part.mean(axis=1, keepdims=True) for part in (linear, square, table)
        )
    whole = (linear**2 + 2 * square**2).sum(axis=1).tolist()  # as z is about normal
    of_gaps = [0.0] * len(whole)
    for start, stop in pairwise(grid.edges):
        shares = predictor.scales.frequencies[start:stop]
        squares = ((table[start:stop] - shares @ table[start:stop]) ** 2).sum(axis=1)
        whole.append(shares @ squares)
        of_gaps.append(shares[-1] * squares[-1] / (1 - shares[-1] or 1))
    of_columns = np.bincount(groups, whole, count)
    return np.bincount(groups, of_gaps, count) / np.where(of_columns > 0, of_columns, 1)
