"""What each column does to a model's answer for one row.

The row's cells are exchanged for those of a *background* of made-up rows. The result is its
interventional Shapley values (Lundberg and Lee, 2017), estimated over orders of the columns that
are each also taken in reverse.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, permutations
from math import factorial

import numpy as np
from scipy.special import ndtri

from ...engine import Array
from ...engine.ranks import ranks_of
from ...runtime.privacy import FEWEST_ROWS
from ..inputs.binning import SEGMENTS
from ..model.influence import IN_CACHE, grouped
from ..model.predictor import Predictor
from ..model.terms import Design

_BACKGROUND = 48  # rows; each is two more paths through the model for every row that is explained
_OF_A_SMALL_MODEL = 192  # rows, which it can afford
_SMALL = 1500  # terms for a row, under which a model is small
_MOST_ORDERS = 120  # all those of five columns
_MOST_ORDERED = 128  # columns; beyond these, an additive model's link stretches all shares alike

# From (outputs, ..., rows) to the (..., rows) that is to be explained, for some of the rows.
Answer = Callable[[Array, slice], Array]


def background_of(design: Design, weight: Array, predictor: Predictor) -> Design:
    """Made-up rows. Each input takes the means of equal slices of its training values, of at least
    five rows each. They are paired up at random, but about as the inputs go together (Iman and
    Conover, 1982)."""
    rng = np.random.default_rng(0)
    count = design.z.shape[1]
    is_small = predictor.n_sums * design.places.shape[1] < _SMALL
    size = _OF_A_SMALL_MODEL if is_small else _BACKGROUND
    slices = int(np.clip(len(weight) // FEWEST_ROWS, 1, size))
    each = min(-(-len(weight) // slices), 100)
    marks = (np.arange(slices * each) + 0.5) * weight.sum() / (slices * each)
    design = design.take(np.searchsorted(weight.cumsum(), marks))
    order = np.argsort(design.places, axis=0)
    ordered = np.take_along_axis(design.places, order, axis=0).reshape(slices, each, -1)
    places = ordered[:, each // 2].copy()
    z = np.take_along_axis(design.z, order[:, :count], axis=0)
    is_whole = (ordered[:, :, :count] <= SEGMENTS).all(axis=1)
    places[:, :count] = np.where(is_whole, ordered[:, :, :count].mean(axis=1), places[:, :count])
    ranks = ranks_of(design.places, axis=0)
    mixtures = rng.random((size, len(ranks))) @ (ranks - ranks.mean(axis=0))  # about normal
    dealt = mixtures.argsort(axis=0, kind="stable").argsort(axis=0) * slices // size
    z = np.take_along_axis(z.reshape(slices, each, count).mean(axis=1), dealt[:, :count], axis=0)
    places = np.take_along_axis(places, dealt, axis=0)
    return Design(z, places[:, count:].astype(np.intp) + predictor.scales.grid.edges[:-1], places)


def background_from(predictor: Predictor) -> Design:
    """For a model that kept none: from its knots and its levels' shares, each input by itself."""
    scales = predictor.scales
    rng = np.random.default_rng(0)
    count = FEWEST_ROWS * _OF_A_SMALL_MODEL
    grid = scales.grid
    shares = (np.arange(count) + 0.5) / count
    X = np.zeros((count, grid.sources.max(initial=0) + 1))
    for column, (start, stop) in zip(grid.factors, pairwise(grid.edges)):
        level = np.searchsorted(scales.frequencies[start:stop].cumsum(), rng.permutation(shares))
        X[:, column] = np.where(level >= stop - start - 1, np.nan, level)
    for j, column in enumerate(grid.numbers):
        knots, z = scales.curve(j)
        X[:, column] += np.interp(ndtri(rng.permutation(shares)), z, knots)
    return background_of(scales.design(X), np.ones(count), predictor)


def orders_of(columns: int, rows: int) -> Array:
    """(2 x background rows, columns): an order for each background row, and then their reverses."""
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(columns), (rows, 1)), axis=1)
    return np.vstack([orders, orders[:, ::-1]])


def orders_between(columns: int, is_additive: bool) -> Array:
    """The orders in which a prototype's cells are changed to a row's: all, or a balanced sample."""
    if is_additive or columns < 2:
        return np.arange(columns)[None]
    if factorial(columns) <= _MOST_ORDERS:
        return np.array(list(permutations(range(columns))))
    return orders_of(columns, int(np.clip(_MOST_ORDERS * 4 // columns, 2, _MOST_ORDERS // 2)))


def _of_rows(answer: Answer, rows: slice, outputs: Array) -> Array:
    return answer(outputs, rows)


@dataclass(frozen=True)
class Shapley:
    """Splits answers over the columns; `groups` has the column of each scale and factor."""

    predictor: Predictor
    background: Design
    groups: Array
    columns: int
    is_linear: bool  # whether the answer is linear in the outputs

    @property
    def is_direct(self) -> bool:
        """Whether a column's share is simply its term, less the background's mean."""
        is_wide = len(np.unique(self.groups)) > _MOST_ORDERED
        return self.predictor.is_additive and (self.is_linear or is_wide)

    def __call__(self, design: Design, answer: Answer) -> tuple[Array, Array]:
        """Each row's mean answer over the background; and (rows, columns) shares, which sum to its
        own answer less that."""
        predictor = self.predictor
        used = np.unique(self.groups)
        rows = len(design.z)
        sums = predictor.sums(self.background)
        theirs = grouped(predictor.terms(self.background), self.groups)
        everyone = slice(None)
        outputs = predictor.finished(sums)
        base = answer(np.broadcast_to(outputs[:, :, None], (*outputs.shape, rows)), everyone)
        base = base.mean(axis=0)
        shares = np.zeros((rows, self.columns))
        paths = len(used) if self.is_direct else 2 * sums.shape[1]
        step = max(IN_CACHE // (len(sums) * max(paths, 1)), 4)
        for start in range(0, rows if len(used) else 0, step):
            part = slice(start, start + step)
            row_terms = grouped(predictor.terms(design.take(part)), self.groups)
            split = self._direct if self.is_direct else self._along_orders
            shares[part, used] = split(sums, theirs, row_terms, partial(_of_rows, answer, part)).T
        # What rounding or a link has left over is shared out by size.
        rest = answer(predictor.outputs(design).T, everyone) - base - shares.sum(axis=1)
        sizes = np.abs(shares)
        return base, shares + sizes * (rest / (sizes.sum(axis=1) + 1e-300))[:, None]

    def between(self, starts: Design, design: Design, answer: Answer) -> tuple[Array, Array]:
        """The answers for the `starts`; and (rows, columns) shares of the way from each to the same
        row of `design`. A column in which the two are equal has none."""
        predictor = self.predictor
        used = np.unique(self.groups)
        rows = len(design.z)
        orders = orders_between(len(used), predictor.is_additive and self.is_linear)
        shares = np.zeros((rows, self.columns))
        step = max(IN_CACHE // (predictor.n_sums * len(orders)), 4)
        for first in range(0, rows if len(used) else 0, step):
            part = slice(first, first + step)
            paths = np.arange(len(orders))
            before, after = starts.take(part), design.take(part)
            changes = grouped(predictor.terms(after) - predictor.terms(before), self.groups)
            running = np.repeat(predictor.sums(before)[:, None], len(orders), axis=1)
            of_part = partial(_of_rows, answer, part)
            last = self._answers(running, of_part)
            steps = np.zeros((len(used), *last.shape))
            for columns in orders.T:
                running += changes[columns].swapaxes(0, 1)
                now = self._answers(running, of_part)
                steps[columns, paths] = now - last
                last = now
            shares[part, used] = (steps.mean(axis=1) * changes.any(axis=1)).T
        return answer(predictor.outputs(starts).T, slice(None)), shares

    def _answers(self, sums: Array, answer: Callable[[Array], Array]) -> Array:
        outputs = self.predictor.finished(sums.reshape(len(sums), -1))
        return answer(outputs.reshape(-1, *sums.shape[1:]))

    def _direct(
        self, sums: Array, theirs: Array, row_terms: Array, answer: Callable[[Array], Array]
    ) -> Array:
        mean = np.broadcast_to(sums.mean(axis=1)[:, None, None], (len(sums), 1, row_terms.shape[2]))
        changes = (row_terms - theirs.mean(axis=2, keepdims=True)).swapaxes(0, 1)
        return self._answers(mean + changes, answer) - self._answers(mean, answer)

    def _along_orders(
        self, sums: Array, theirs: Array, row_terms: Array, answer: Callable[[Array], Array]
    ) -> Array:
        """The paths run along the last axis, as there are more of them than rows at a time."""
        orders = orders_of(len(row_terms), sums.shape[1])
        rows = row_terms.shape[2]
        paths = np.arange(len(orders))
        starts = paths % sums.shape[1]
        own = np.ascontiguousarray(row_terms.transpose(1, 2, 0))
        running = np.repeat(sums.take(starts, axis=1)[:, None], rows, axis=1)

        def answers() -> Array:
            outputs = self.predictor.finished(running.reshape(len(running), -1))
            return answer(outputs.reshape(-1, rows, len(paths)).swapaxes(1, 2))

        shares = np.empty((len(row_terms), len(paths), rows))
        before = answers()
        for columns in orders.T:
            running += own.take(columns, axis=2)
            running -= np.ascontiguousarray(theirs[columns, :, starts].T)[:, None]
            after = answers()
            shares[columns, paths] = after - before
            before = after
        return shares.mean(axis=1)
