"""What each column does to a model's answers: over all rows, and in each one.

Both exchange a column's cells for those of other rows. For a single row, those others are a
*background* of made-up rows, and the result is its interventional Shapley values (Lundberg and
Lee, 2017), estimated over orders of the columns that are each also taken in reverse.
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
from ..model.influence import grouped
from ..model.predictor import Predictor
from ..model.terms import Design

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


def background_of(design: Design, weight: Array, predictor: Predictor) -> Design:
    """Made-up rows. Each input takes the means of equal slices of its training values, of at least
    five rows each. They are paired up at random, but about as the inputs go together (Iman and
    Conover, 1982)."""
    rng, count = np.random.default_rng(0), design.z.shape[1]
    size = _BACKGROUND[sum(predictor.sizes) * design.places.shape[1] < _SMALL]
    slices = int(np.clip(len(weight) // FEWEST_ROWS, 1, size))
    each = min(-(-len(weight) // slices), 100)
    marks = (np.arange(slices * each) + 0.5) * weight.sum() / (slices * each)
    design = design.take(np.searchsorted(weight.cumsum(), marks))
    order = np.argsort(design.places, axis=0)
    ordered = np.take_along_axis(design.places, order, axis=0).reshape(slices, each, -1)
    places, z = ordered[:, each // 2].copy(), np.take_along_axis(design.z, order[:, :count], axis=0)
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
    scales, rng, count = predictor.scales, np.random.default_rng(0), FEWEST_ROWS * max(_BACKGROUND)
    grid = scales.grid
    shares, X = (np.arange(count) + 0.5) / count, np.zeros((count, grid.sources.max(initial=0) + 1))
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
        predictor, used, rows = self.predictor, np.unique(self.groups), len(design.z)
        sums = predictor.sums(self.background)
        theirs = grouped(predictor.terms(self.background), self.groups)
        everyone, outputs = slice(None), predictor.finished(sums)
        base = answer(np.broadcast_to(outputs[:, :, None], (*outputs.shape, rows)), everyone)
        base, shares = base.mean(axis=0), np.zeros((rows, self.columns))
        paths = len(used) if self.is_direct else 2 * sums.shape[1]
        step = max(_IN_CACHE // (len(sums) * max(paths, 1)), 4)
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
        predictor, used, rows = self.predictor, np.unique(self.groups), len(design.z)
        orders = orders_between(len(used), predictor.is_additive and self.is_linear)
        shares, step = (
            np.zeros((rows, self.columns)),
            max(_IN_CACHE // (sum(predictor.sizes) * len(orders)), 4),
        )
        for first in range(0, rows if len(used) else 0, step):
            part, paths = slice(first, first + step), np.arange(len(orders))
            before, after = starts.take(part), design.take(part)
            changes = grouped(predictor.terms(after) - predictor.terms(before), self.groups)
            running = np.repeat(predictor.sums(before)[:, None], len(orders), axis=1)
            of_part = partial(_of_rows, answer, part)
            last = self._answers(running, of_part)
            found = np.zeros((len(used), *last.shape))
            for columns in orders.T:
                running += changes[columns].swapaxes(0, 1)
                now = self._answers(running, of_part)
                found[columns, paths], last = now - last, now
            shares[part, used] = (found.mean(axis=1) * changes.any(axis=1)).T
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
        orders, rows = orders_of(len(row_terms), sums.shape[1]), row_terms.shape[2]
        paths = np.arange(len(orders))
        starts = paths % sums.shape[1]
        own = np.ascontiguousarray(row_terms.transpose(1, 2, 0))
        running = np.repeat(sums.take(starts, axis=1)[:, None], rows, axis=1)

        def answers() -> Array:
            outputs = self.predictor.finished(running.reshape(len(running), -1))
            return answer(outputs.reshape(-1, rows, len(paths)).swapaxes(1, 2))

        shares, before = np.empty((len(row_terms), len(paths), rows)), answers()
        for columns in orders.T:
            running += own.take(columns, axis=2)
            running -= np.ascontiguousarray(theirs[columns, :, starts].T)[:, None]
            after = answers()
            shares[columns, paths], before = after - before, after
        return shares.mean(axis=1)
