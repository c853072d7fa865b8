"""Filling a row's gaps from typical rows that are like it in the entries that it has."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..engine.loops.gaps import gappy_rows
from ..engine.loops.soft import softmax
from ..program import formulas
from ..program.operations import Node, apply
from .dilution import Dilution


@dataclass(frozen=True)
class Donors:
    """A gap gets the mean of the `points`, each weighted by its share times exp(−d / 2 `variance`),
    where d is its squared distance from the row over the entries present.

    Any `slopes` then add what the row's departures from that mean say of the gap. A filled value
    stays within the range of the `points`. With a `dilution`, rows are compared at one size.
    """

    points: Array  # (donors, columns), scaled
    log_shares: Array  # of the rows that each is the mean of
    variance: float
    dilution: Dilution | None = None
    slopes: Array | None = None  # (columns present, columns filled)

    def fill(self, Z: Array) -> None:
        """Overwrite the gaps of scaled rows."""
        if not np.isnan(Z.sum()):
            return
        index = np.flatnonzero(gappy_rows(Z))
        rows = Z[index].astype(np.float64)
        if self.dilution is None:
            guesses = self.guesses(rows)
        else:
            guesses = self.guesses(self.dilution.undone(rows))
            guesses = self.dilution.times(guesses, self.dilution.sizes(rows))
        Z[index] = np.where(np.isnan(rows), guesses, rows)

    def guesses(self, rows: Array) -> Array:
        """For every cell of undiluted `rows`."""
        logits = nearness(rows, self.points) / self.variance + self.log_shares
        means = softmax(logits)[0] @ self.points
        if self.slopes is None:
            return means
        mended = means + np.where(np.isnan(rows), 0, rows - means) @ self.slopes
        return mended.clip(self.points.min(axis=0), self.points.max(axis=0))

    def lowered(self, z: Node, is_gap: Node) -> Node:
        """`fill`, as part of a program. The values of `z` at its gaps do not matter."""
        is_present = 1 - is_gap
        centre = self.points.mean(axis=0)
        size = self.dilution.lowered(z, is_present) if self.dilution else None
        undiluted = z / size if size else z
        seen = formulas.select(is_gap, 0, undiluted - centre)
        apart = (self.points - centre).T
        logits = seen @ (apart / self.variance) - is_present @ (apart**2 / (2 * self.variance))
        guess = formulas.softmax(logits + self.log_shares).named("donor") @ self.points
        if self.slopes is not None:
            guess = guess + (is_present * (seen + centre - guess)) @ self.slopes
            guess = apply("maximum", guess, self.points.min(axis=0))
            guess = apply("minimum", guess, self.points.max(axis=0))
        return formulas.select(is_gap, guess * size if size else guess, z)


def nearness(rows: Array, points: Array) -> Array:
    """(rows, points): −d / 2 over the entries present, but for a constant in each row."""
    centre = points.mean(axis=0)
    apart = points - centre
    is_present = ~np.isnan(rows)
    seen = np.where(is_present, rows - centre, 0)
    return (apart @ seen.T - apart**2 / 2 @ is_present.T.astype(seen.dtype)).T
