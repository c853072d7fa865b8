"""What each column does to a model's answers, over all rows.

It is measured by exchanging the column's cells for those of other rows.
"""

from itertools import pairwise

import numpy as np
from scipy.special import log_softmax

from ...engine import Array
from ...engine.chunks.rows import Rows
from .predictor import Predictor, ValuePredictor, softmax
from .terms import Design

_EXCHANGES = 2000  # of each column, as more only cost time; a small table's rows are used again
_FEWEST_EXCHANGES = 300  # even past the budget, as fewer would leave the result to chance
_BUDGET = 2**22  # terms of all columns' exchanges, which bounds their time and their memory
_GOLDEN = (5**0.5 - 1) / 2  # its multiples are spread over the unit interval most evenly
IN_CACHE = 2**17  # sums that are worked on at a time, so that they stay in the processor's cache


def grouped(terms: Array, groups: Array) -> Array:
    """The `terms` of the inputs, added up for each of their `groups`, ascending."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    if (np.diff(groups) < 0).any():
        terms = terms[order]
    return terms if len(starts) == len(groups) else np.add.reduceat(terms, starts)


def _pairs(outputs: Array, weight: Array, count: int) -> Array:
    """(2, `count`): rows as often as their weights ask, and the partner of each.

    Rows in the order of their answers meet partners from all over that order, evenly.
    """
    rows = np.searchsorted(weight.cumsum(), (np.arange(count) + 0.5) * weight.sum() / count)
    outputs = outputs[rows]
    rows = rows[np.lexsort([outputs.max(axis=1), outputs.argmax(axis=1)])]
    partners = rows[np.argsort(np.arange(count) * _GOLDEN % 1).argsort()]
    return np.array([rows, partners])


def exchange_effects(
    predictor: Predictor, design: Design, weight: Array, groups: Array, *, as_loss: bool = False
) -> Array:
    """For each of the `groups` of inputs, ascending: the variance that it causes in the number, or
    in the log odds of the likeliest class. With `as_loss`, for classes it is the log loss that the
    model expects if its cells were dealt to the wrong rows."""
    if isinstance(predictor, ValuePredictor) and predictor.is_additive:
        predictor = predictor.keeping(np.zeros(1, int))  # all of its prototypes answer alike
    terms_of_a_row = max(len(groups), 1) * predictor.n_sums
    count = int(np.clip(_BUDGET // terms_of_a_row, _FEWEST_EXCHANGES, _EXCHANGES))
    all_pairs = _pairs(predictor.outputs(design), weight, count)
    total = np.zeros(len(np.unique(groups)))
    for pairs in np.array_split(all_pairs, count * terms_of_a_row // _BUDGET + 1, axis=1):
        distinct, places = np.unique(pairs.ravel(), return_inverse=True)
        own, other = places.reshape(2, -1)
        paired_rows = design.take(distinct)
        terms = grouped(predictor.terms(paired_rows), groups)
        sums = predictor.sums(paired_rows)[:, own]
        before = predictor.finished(sums)
        step = max(IN_CACHE // max(sums.size, 1), 1)
        for first in range(0, len(total), step):
            of_groups = terms[first : first + step].swapaxes(0, 1)
            moved = of_groups.take(other, axis=2) - of_groups.take(own, axis=2) + sums[:, None]
            after = predictor.finished(moved.reshape(len(sums), -1))
            after = after.reshape(len(before), *moved.shape[1:])
            total[first : first + step] += _change(before[:, None], after, as_loss).sum(axis=1)
    return total / count


def _change(before: Array, after: Array, as_loss: bool) -> Array:
    """(groups, rows): how far apart these (outputs, groups, rows) are."""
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
    sample = rows.sample(_EXCHANGES)
    design = predictor.scales.design(sample.chunk().X)
    each_by_itself = np.arange(design.places.shape[1])
    return exchange_effects(predictor, design, np.asarray(sample.weight), each_by_itself)


def told_by_gaps(predictor: Predictor, groups: Array, count: int) -> Array:
    """For each of `count` columns, the share of its terms' variance that lies between the rows
    with a gap and the others. `groups` has the column of each scale and factor."""
    effects = predictor.effects
    parts = [effects.linear, effects.square, effects.table]
    if not isinstance(predictor, ValuePredictor):  # a nearness that all share changes no answer
        parts = [part - part.mean(axis=1, keepdims=True) for part in parts]
    linear, square, table = parts
    whole = (linear**2 + 2 * square**2).sum(axis=1).tolist()  # as z is about normal
    of_gaps = [0.0] * len(whole)
    for start, stop in pairwise(predictor.scales.grid.edges):
        shares = predictor.scales.frequencies[start:stop]
        squares = ((table[start:stop] - shares @ table[start:stop]) ** 2).sum(axis=1)
        whole.append(shares @ squares)
        of_gaps.append(shares[-1] * squares[-1] / (1 - shares[-1] or 1))
    of_columns = np.bincount(groups, whole, count)
    return np.bincount(groups, of_gaps, count) / np.where(of_columns > 0, of_columns, 1)
