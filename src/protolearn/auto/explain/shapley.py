"""What each column does to a model's answer for one row.

The row's cells are exchanged for those of a *background* of made-up rows. The result is its
interventional Shapley values (Lundberg and Lee, 2017), estimated over orders of the columns that
are each also taken in reverse.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, permutations
from math import ceil, factorial

import numpy as np
from scipy.special import ndtri

from ...engine import Array
from ...engine.ranks import ranks_of
from ...runtime.privacy import FEWEST_ROWS
from ..inputs.binning import SEGMENTS
from ..model.coded_predictor import CodedPredictor
from ..model.influence import IN_CACHE, grouped
from ..model.predictor import Predictor
from ..model.terms import Design

_BACKGROUND = 48  # rows; each is two more paths through the model for every row that is explained
_OF_A_SMALL_MODEL = 192  # rows, which it can afford
_SMALL = 1500  # terms for a row, under which a model is small
_MOST_OF_A_SLICE = 100  # rows; enough for its mean, and more only cost time
_MOST_ORDERS = 120  # all those of five columns
_MOST_STEPS = 4 * _MOST_ORDERS  # of all orders one way; more columns get fewer, to bound the time
_FEWEST_AT_A_TIME = 4  # rows, even past the cache, so that the loop's own cost stays small
_MOST_ORDERED = 128  # columns; beyond these, an additive model's link stretches all shares alike

# From (outputs, ..., rows) to the (..., rows) that is to be explained, for some of the rows.
Answer = Callable[[Array, slice], Array]
_AnswerOfPart = Callable[[Array], Array]  # the same, once those rows are chosen


def _slice_centres(design: Design, n_slices: int) -> tuple[Array, Array]:
    """z and the places of equal slices of each input's ascending values. A slice has its mean; but
    the place of a level, or of a slice with gaps, is that of its middle row."""
    n_scales = design.z.shape[1]
    each = len(design.z) // n_slices
    order = np.argsort(design.places, axis=0)
    z = np.take_along_axis(design.z, order[:, :n_scales], axis=0)
    sliced = np.take_along_axis(design.places, order, axis=0).reshape(n_slices, each, -1)
    places = sliced[:, each // 2].copy()
    of_scales = sliced[:, :, :n_scales]
    has_no_gap = (of_scales <= SEGMENTS).all(axis=1)
    places[:, :n_scales] = np.where(has_no_gap, of_scales.mean(axis=1), places[:, :n_scales])
    return z.reshape(n_slices, each, n_scales).mean(axis=1), places


def background_of(design: Design, weight: Array, predictor: Predictor) -> Design:
    """Made-up rows. Each input takes the means of equal slices of its training values, of at least
    five rows each. They are paired up at random, but about as the inputs go together (Iman and
    Conover, 1982)."""
    rng = np.random.default_rng(0)
    n_scales = design.z.shape[1]
    is_small = predictor.n_sums * design.places.shape[1] < _SMALL
    size = _OF_A_SMALL_MODEL if is_small else _BACKGROUND
    n_slices = int(np.clip(len(weight) // FEWEST_ROWS, 1, size))
    n_drawn = n_slices * min(ceil(len(weight) / n_slices), _MOST_OF_A_SLICE)
    marks = (np.arange(n_drawn) + 0.5) * weight.sum() / n_drawn
    drawn = design.take(np.searchsorted(weight.cumsum(), marks))
    z, places = _slice_centres(drawn, n_slices)

    # Random mixtures of the rows' ranks are about normal, and go together as the inputs do.
    ranks = ranks_of(drawn.places, axis=0)
    mixtures = rng.random((size, len(ranks))) @ (ranks - ranks.mean(axis=0))
    dealt = mixtures.argsort(axis=0, kind="stable").argsort(axis=0) * n_slices // size
    z = np.take_along_axis(z, dealt[:, :n_scales], axis=0)
    places = np.take_along_axis(places, dealt, axis=0)
    levels = places[:, n_scales:].astype(np.intp) + predictor.scales.grid.edges[:-1]
    return Design(z, levels, places)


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
    return orders_of(columns, int(np.clip(_MOST_STEPS // columns, 2, _MOST_ORDERS // 2)))


def _of_rows(answer: Answer, rows: slice, outputs: Array) -> Array:
    return answer(outputs, rows)


def _parts(n_rows: int, sums_of_a_row: int) -> list[slice]:
    """As many rows at a time as stay in the processor's cache."""
    step = max(IN_CACHE // sums_of_a_row, _FEWEST_AT_A_TIME)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


@dataclass(frozen=True)
class Shapley:
    """Splits answers over the columns; `groups` has the column of each scale and factor."""

    predictor: Predictor
    background: Design
    groups: Array
    columns: int
    is_linear: bool  # whether the answer is linear in the outputs

    @classmethod
    def of(cls, model: CodedPredictor, background: Design, *, is_linear: bool) -> "Shapley":
        return cls(model.predictor, background, model.owners, len(model.columns), is_linear)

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
        background_terms = grouped(predictor.terms(self.background), self.groups)
        everyone = slice(None)
        outputs = predictor.finished(sums)
        base = answer(np.broadcast_to(outputs[:, :, None], (*outputs.shape, rows)), everyone)
        base = base.mean(axis=0)
        shares = np.zeros((rows, self.columns))
        if not len(used):
            return base, shares
        n_paths = len(used) if self.is_direct else 2 * sums.shape[1]
        split = self._direct if self.is_direct else self._along_orders
        for part in _parts(rows, len(sums) * n_paths):
            row_terms = grouped(predictor.terms(design.take(part)), self.groups)
            of_part = partial(_of_rows, answer, part)
            shares[part, used] = split(sums, background_terms, row_terms, of_part).T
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
        base = answer(predictor.outputs(starts).T, slice(None))
        if not len(used):
            return base, shares
        for part in _parts(rows, predictor.n_sums * len(orders)):
            of_part = partial(_of_rows, answer, part)
            shares[part, used] = self._on_the_way(
                starts.take(part), design.take(part), orders, of_part
            ).T
        return base, shares

    def _on_the_way(
        self, starts: Design, ends: Design, orders: Array, answer: _AnswerOfPart
    ) -> Array:
        """(used columns, rows): the mean step of each column, as all change in each order."""
        predictor = self.predictor
        paths = np.arange(len(orders))
        changes = grouped(predictor.terms(ends) - predictor.terms(starts), self.groups)
        running = np.repeat(predictor.sums(starts)[:, None], len(orders), axis=1)
        before = self._answers(running, answer)
        steps = np.zeros((len(changes), *before.shape))
        for columns in orders.T:
            running += changes[columns].swapaxes(0, 1)
            after = self._answers(running, answer)
            steps[columns, paths] = after - before
            before = after
        return steps.mean(axis=1) * changes.any(axis=1)  # exactly 0 for a column that is equal

    def _answers(self, sums: Array, answer: _AnswerOfPart) -> Array:
        outputs = self.predictor.finished(sums.reshape(len(sums), -1))
        return answer(outputs.reshape(-1, *sums.shape[1:]))

    def _direct(
        self,
        sums: Array,
        background_terms: Array,
        row_terms: Array,
        answer: _AnswerOfPart,
    ) -> Array:
        """(used columns, rows): each column changed by itself, from the background's mean."""
        mean = np.broadcast_to(sums.mean(axis=1)[:, None, None], (len(sums), 1, row_terms.shape[2]))
        changes = (row_terms - background_terms.mean(axis=2, keepdims=True)).swapaxes(0, 1)
        return self._answers(mean + changes, answer) - self._answers(mean, answer)

    def _along_orders(
        self,
        sums: Array,
        background_terms: Array,
        row_terms: Array,
        answer: _AnswerOfPart,
    ) -> Array:
        """(used columns, rows): the mean step of each column, on paths from the background's rows.

        The paths run along the last axis, as there are more of them than rows at a time.
        """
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
            running -= np.ascontiguousarray(background_terms[columns, :, starts].T)[:, None]
            after = answers()
            shares[columns, paths] = after - before
            before = after
        return shares.mean(axis=1)
