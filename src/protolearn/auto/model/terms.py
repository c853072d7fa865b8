"""Rows on their learned scales, and sums of a term for each column."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...engine import Array
from ..inputs.binning import SEGMENTS, Binning
from ..inputs.imputation import Imputer


class Design(NamedTuple):
    """Rows as a model sees them."""

    z: Array  # (rows, scales), standardised; 0 for a gap, unless the scales have an imputer
    levels: Array  # (rows, factors), as indices among all levels
    places: Array  # as `Binning.places` gives them

    def take(self, rows: slice | Array) -> "Design":
        return Design(self.z[rows], self.levels[rows], self.places[rows])


@dataclass(frozen=True)
class Scales:
    """A rising, piecewise linear scale for each number column, and the share of each level."""

    grid: Binning
    values: Array  # (scales, places): z at each knot, and then 0 for a gap
    frequencies: Array
    imputer: Imputer | None = None

    def design(self, X: Array) -> Design:
        return self.design_at(self.grid.places(X, np.float64))

    def design_at(self, places: Array) -> Design:
        """For rows that are on the grid's `places` already."""
        count = len(self.values)
        lower = places[:, :count].astype(np.intp)
        share = places[:, :count] - lower
        lower += self.values.shape[1] * np.arange(count)
        below = self.values.take(lower)
        above = self.values.take(lower + 1)
        levels = places[:, count:].astype(np.intp) + self.grid.edges[:-1]
        z = below + share * (above - below)
        if self.imputer is not None:
            self.imputer.fill(z, places[:, :count] > SEGMENTS)
        return Design(z, levels, places)

    def curve(self, scale: int) -> tuple[Array, Array]:
        """The knots of one scale in the user's units, and z at each."""
        count = self.grid.segments[scale] + 1
        return self.grid.knots[scale, :count], self.values[scale, :count]


@dataclass(frozen=True)
class Terms:
    """Sums constant + Σ_j (linear_j z_j + square_j (z_j² − 1)) + Σ_c table[level_c].

    The last axis of each array runs over the sums.
    """

    constant: Array
    linear: Array
    square: Array
    table: Array

    @classmethod
    def centred(cls, coefficients: Array, scales: Scales) -> "Terms":
        """From coefficients in the engine's order. Each term is then 0 on average, so `constant`
        is the sum for an average row; a level that training never saw counts as average."""
        count = len(scales.values)
        grid = scales.grid
        frequencies = scales.frequencies[:, None]
        parts = coefficients.astype(float)
        constant = parts[:1]
        table = parts[1 + 2 * count :]
        linear = parts[1 : 1 + count]
        square = parts[1 + count : 1 + 2 * count]
        if len(table):
            means = np.add.reduceat(frequencies * table, grid.edges[:-1])
            table = (table - np.repeat(means, grid.sizes, axis=0)) * (frequencies > 0)
            constant = constant + means.sum(axis=0)
        return cls(constant[0], linear, square, table)

    def __call__(self, design: Design) -> Array:
        """(rows, sums)."""
        sums = self.constant + design.z @ self.linear + (design.z**2 - 1) @ self.square
        for levels in design.levels.T:
            sums += self.table.take(levels, axis=0)
        return sums

    def each(self, design: Design) -> Array:
        """(scales + factors, sums, rows): each one's term."""
        z = design.z.T[:, None, :]
        of_scales = self.linear[:, :, None] * z + self.square[:, :, None] * (z**2 - 1)
        return np.concatenate([of_scales, self.table[design.levels.T].swapaxes(1, 2)])

    def take(self, sums: Array) -> "Terms":
        """Only these sums."""
        return Terms(
            self.constant[sums], self.linear[:, sums], self.square[:, sums], self.table[:, sums]
        )

    def mixed(self, shares: Array) -> "Terms":
        """Weighted means of the sums; `shares` is (sums, means)."""
        parts = self.constant, self.linear, self.square, self.table
        return Terms(*(part @ shares for part in parts))

    def stretched(self, factors: Array, shifts: Array) -> "Terms":
        """A single sum, times each of `factors` and plus each of `shifts`."""
        parts = (part * factors for part in (self.linear, self.square, self.table))
        return Terms(self.constant * factors + shifts, *parts)
