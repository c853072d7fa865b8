"""The knots of each number column, and the levels of each category."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...columns.detect.far_values import tame_part
from ...engine import Array
from ...engine.loops.places import add_masses, find_places

SEGMENTS = 16  # of a scale; twice as many gained nothing on the benchmark tables
_BEYOND = 0.5  # a straight scale keeps its slope for this many ranges outside
_PAST_THE_EDGE = 0.1  # far values lie this many ranges outside, where a last knot waits for them
_FEW_KNOTS = 0.6 * SEGMENTS  # quantiles that give no more than these leave many to spare
# Knots that are closer than this share of their usual size differ only by rounding, as the sines of
# 4 and of 8 o'clock do. A scale that stepped between them would answer otherwise in an export.
_ROUNDING = 1e-9
# The mass that every knot has, so that a column that is constant in a fold has a spread too.
_LEAST_MASS = 1e-4

_EVEN = np.linspace(0, 1, SEGMENTS + 1)
_QUANTILES = (_EVEN + (1 - np.cos(np.pi * _EVEN)) / 2) / 2  # closer together in the tails


def widened(span: Array, share: float) -> Array:
    """Ranges (..., 2), with this `share` of their length added at each end."""
    return span + share * np.diff(span) * [-1, 1]


def _picked(ordered: Array, quantiles: Array) -> Array:
    return ordered[np.rint(quantiles * (len(ordered) - 1)).astype(int)]


def _knots_of(ordered: Array) -> Array:
    """Quantiles of these ascending values. Where many are equal, the others get the spare knots."""
    distinct = ordered[np.r_[True, ordered[1:] > ordered[:-1]]]
    if len(distinct) <= SEGMENTS + 1:
        return distinct
    knots = np.unique(_picked(ordered, _QUANTILES))
    if len(knots) > _FEW_KNOTS:
        return knots
    spare = SEGMENTS + 1 - len(knots)
    return np.union1d(knots, _picked(distinct, np.linspace(0, 1, spare + 2)))  # both have the ends


def _with_far_ends(ordered: Array) -> tuple[Array, Array]:
    """The knots of these ascending values, and the range of those that are not far."""
    tame = tame_part(ordered)
    span = tame[[0, -1]]
    knots = _knots_of(tame)
    magnitude = abs(knots[len(knots) // 2]) + abs(knots[len(knots) // 4])
    usual_size = min(magnitude, knots[-1] - knots[0])
    knots = knots[np.r_[True, np.diff(knots) > _ROUNDING * usual_size]]

    has_far_values = ordered[[0, -1]] != span  # below, and above
    ends = widened(span, _PAST_THE_EDGE)[has_far_values]
    while len(knots) + len(ends) > SEGMENTS + 1:
        most_crowded = 1 + (knots[2:] - knots[:-2]).argmin()
        knots = np.delete(knots, most_crowded)
    if len(ends):
        knots = np.union1d(knots, ends)
    return knots, span


@dataclass(frozen=True)
class Binning:
    """Turns coded rows into places and levels. Columns that never vary have neither.

    A *factor* is a category column, whose last level is a gap; or it is whether a number column
    has a gap, if that had any in training.
    """

    numbers: Array  # the column of each scale
    knots: Array  # (scales, SEGMENTS + 1), padded with infinity
    span: Array  # (scales, 2): the least and the greatest training value that was not far
    factors: Array  # the column of each factor
    sizes: Array  # its levels
    is_category: Array

    @classmethod
    def of(cls, X: Array, levels: Array) -> "Binning":
        """For the rows `X`, whose columns have these counts of `levels`, 0 for a number."""
        ordered = np.sort(np.ascontiguousarray(X.T, np.float64), axis=1)  # gaps come last
        present = (~np.isnan(ordered)).sum(axis=1)
        varies = ordered[np.arange(len(ordered)), present - 1] > ordered[:, 0]
        has_gaps = (present > 0) & (present < len(X))
        numbers = np.flatnonzero(varies & (levels == 0))
        knots = np.full((len(numbers), SEGMENTS + 1), np.inf)
        span = np.empty((len(numbers), 2))
        for j, column in enumerate(numbers):
            column_knots, span[j] = _with_far_ends(ordered[column, : present[column]])
            knots[j, : len(column_knots)] = column_knots
        factors = np.flatnonzero(has_gaps | (varies & (levels > 0)))
        is_category = levels[factors] > 0
        sizes = np.where(is_category, levels[factors] + 1, 2)
        return cls(numbers, knots, span, factors, sizes, is_category)

    @cached_property
    def segments(self) -> Array:
        """How many each scale has."""
        return np.isfinite(self.knots).sum(axis=1) - 1

    @cached_property
    def edges(self) -> Array:
        """Where each factor's levels start among all levels, and where the last ends."""
        return np.r_[0, self.sizes.cumsum()].astype(int)

    @cached_property
    def sources(self) -> Array:
        """The column of each scale, and then of each factor."""
        return np.r_[self.numbers, self.factors]

    def places(self, X: Array, dtype: type[np.floating] = np.float32) -> Array:
        """(rows, scales + factors): each number's place among its knots, then each level."""
        out = np.empty((len(X), len(self.numbers) + len(self.factors)))
        find_places(X, self.numbers, self.knots, self.segments, out)
        if len(self.factors):
            cells = X[:, self.factors]
            levels = np.where(self.is_category, cells, 0)
            out[:, len(self.numbers) :] = np.where(np.isnan(cells), self.sizes - 1, levels)
        return out.astype(dtype, copy=False)

    def keeping(self, columns: Array) -> "Binning":
        """The grid of these columns alone."""
        scales = np.isin(self.numbers, columns)
        factors = np.isin(self.factors, columns)
        return Binning(
            numbers=self.numbers[scales],
            knots=self.knots[scales],
            span=self.span[scales],
            factors=self.factors[factors],
            sizes=self.sizes[factors],
            is_category=self.is_category[factors],
        )

    def linearised(self) -> "Binning":
        """The same with a single segment for each scale, which reaches past the data."""
        knots = np.full_like(self.knots, np.inf)
        ends = np.column_stack([self.knots[:, 0], self.knots[np.arange(len(knots)), self.segments]])
        knots[:, :2] = np.where(ends == self.span, widened(self.span, _BEYOND), ends)
        return replace(self, knots=knots)

    def frequencies(self, places: Array, weight: Array) -> Array:
        """The share of the rows at each level, for all factors in a row."""
        levels = places[:, len(self.numbers) :].astype(int) + self.edges[:-1]
        each = np.repeat(weight, len(self.factors))
        return np.bincount(levels.ravel(), each, self.edges[-1]) / weight.sum()

    def masses(self, places: Array, weight: Array) -> Array:
        """(scales, places): the share of the rows at each knot. One between two counts for both."""
        mass = np.zeros((len(self.numbers), SEGMENTS + 3))  # the last two places are for a gap
        add_masses(places, np.ascontiguousarray(weight, float), mass)
        mass[:, :-2] += _LEAST_MASS * weight.sum() * np.isfinite(self.knots)
        mass[:, -2:] = 0
        return mass / mass.sum(axis=1, keepdims=True)
