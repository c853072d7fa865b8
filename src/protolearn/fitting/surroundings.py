"""The rows around each prototype, as a mixture that says how far off a row is and fills its gaps.

Rows of numbers are compared in all their standardised columns, whatever the model's distance.
Others, which are sparse or known by their dissimilarities, are compared by that distance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..distances.donors import nearness
from ..distances.log_scaler import EvenScaler
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..runtime.privacy import FEWEST_ROWS
from .scatter import Matched, Scatter

_SHORTLIST = 12  # nearest prototypes, which are then compared under the whole covariance
_PRIOR_ROWS = 5.0  # of the common size are added to a prototype's own, which a few rows tell badly
_TAILS = 4.0  # Student's degrees of freedom; normal tails would leave a row to a single prototype
_LEAST_VARIANCE = 1e-3  # of a column's whole variance, for one that the prototypes tell exactly
_LEAST_OF_A_FLAG = 0.05  # as a variance of 0 and 1, so that one rare level does not decide all
_CONSTANT = 1e-3  # of a constant column's value is taken for its spread, so that a change shows
_ROUNDING = 1e-6  # of a constant; prototypes in single precision miss it by less
_LEAST_SQUARE = 0.1  # of a usual one; a row right on its prototype is hardly more usual than that
_STRAY = 0.02  # of the rows that a row's prototype usually has; with fewer, it sits on outliers
_WILD = 10.0  # times the upper quartile of the squares; no row adds more than that to the scatter
_FARTHEST = 1e50  # deviations; a value is held there, so that its square is finite


class Sites(NamedTuple):
    """A model's prototypes. Unless they are `points`, there are `distances` from rows to them."""

    counts: Array
    points: Array | None
    distances: Callable[[Array], Array] | None = None

    @property
    def occupied(self) -> Array:
        """The prototypes that have rows, and not just a stray one beside large clusters."""
        usual = self.counts @ self.counts / self.counts.sum()
        return np.flatnonzero(self.counts >= min(_STRAY * usual, FEWEST_ROWS))

    def placed(self, standard: "Standard") -> Array:
        """The `points` in these coordinates."""
        assert self.points is not None
        return standard.forward(self.points)


class Own(NamedTuple):
    """For training rows: each one's prototype, and its share of that prototype's rows."""

    prototype: Array
    share: Array

    def take(self, rows: Array) -> "Own":
        return Own(self.prototype[rows], self.share[rows])

    def stretch(self, near: Array) -> Array:
        """By how much farther each of the prototypes `near` would lie, had it been learned without
        the row. One that has no other row would not be there."""
        rest = np.where(near == self.prototype[:, None], 1 - self.share[:, None], 1)
        return np.divide(1, rest, out=np.full(rest.shape, np.inf), where=rest > 1e-9)


class Compared(NamedTuple):
    """Rows against the prototypes `near` them, (rows, shortlist)."""

    near: Array
    squares: Array  # infinite for a prototype that is left out
    freedom: Array  # (rows,): a usual row's square over these cells
    matched: Matched | None = None


@dataclass(frozen=True)
class Standard:
    """Coordinates for rows of numbers; and in these the `least` variance of each column about the
    prototypes, and the range from `low` to `high` of a filled value."""

    scaler: Scaler
    least: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, X: Array, points: Array, own: Scaler | None) -> "Standard":
        """Amounts are on a log scale if the model's `own` scaler has them so."""
        scaler = Scaler.identity(X.shape[1])
        if isinstance(own, EvenScaler):
            scaler = replace(own, **vars(scaler))
            X, points = own.with_logs(X), own.with_logs(points)
        present = (~np.isnan(X)).sum(axis=0)
        low, high = _inner_range(X, present)
        # Where those ends meet, the rare values and the prototypes show that the column varies.
        both = np.vstack([X, points])
        both = np.where(low < high, both.clip(low, high), both)
        mean, deviation = np.nanmean(both, axis=0), np.nanstd(both, axis=0)
        is_constant = np.fmin.reduce(X) == np.fmax.reduce(X)
        varies = deviation > np.where(is_constant, _ROUNDING, 0) * np.abs(mean)
        magnitude = np.where(mean == 0, 1, np.abs(mean))
        deviation = np.where(varies, deviation, _CONSTANT * magnitude)
        gain = np.where(present > 0, 1 / deviation, 0)
        is_flag = ((X == 0) | (X == 1) | np.isnan(X)).all(axis=0)
        least = np.where(is_flag, _LEAST_OF_A_FLAG * gain**2, 0).clip(_LEAST_VARIANCE)
        low, high = np.fmin(low, points.min(axis=0)), np.fmax(high, points.max(axis=0))
        scaler = replace(scaler, mean=mean, shift=mean, gain=gain)
        return cls(scaler, least, (low - mean) * gain, (high - mean) * gain)

    def forward(self, X: Array) -> Array:
        Z = self.scaler.forward(np.ascontiguousarray(X), np.float64, keep_gaps=True)
        return Z.clip(-_FARTHEST, _FARTHEST)


@dataclass(frozen=True)
class Surroundings:
    """Around each prototype the rows have one `scatter`, whose variances are times its own entry
    in `sizes`. Without a scatter, that is their usual distance."""

    sizes: Array
    standard: Standard | None = None
    scatter: Scatter | None = None

    @classmethod
    def of(cls, sites: Sites, rows: Rows, own: Own, standard: Standard | None) -> "Surroundings":
        """From training `rows`, each as far from its prototype as if it were new."""
        if standard is None:
            compared = cls(np.ones(len(sites.counts))).compared(sites, rows.X, own)
            best = compared.squares.argmin(axis=1)[:, None]
            nearest = np.take_along_axis(compared.near, best, 1)[:, 0]
            ratios = np.nan_to_num(compared.squares.min(axis=1), posinf=0)
            return cls(_sizes(nearest, ratios, len(sites.counts)))
        Z = standard.forward(rows.X)
        is_gap = np.isnan(Z)
        nearest, departures = _as_if_new(Z, sites.placed(standard), sites.occupied, own)
        scatter = Scatter.of(departures, rows.weight * _trust(departures), standard.least)
        squares = scatter.matched(departures[:, None], is_gap).squares[:, 0]
        told = ~is_gap.all(axis=1)
        ratios = squares[told] / _freedom(scatter, is_gap[told])
        return cls(_sizes(nearest[told], ratios, len(sites.counts)), standard, scatter)

    def compared(self, sites: Sites, X: Array, own: Own | None = None) -> Compared:
        """One chunk of rows against the prototypes that have rows."""
        occupied = sites.occupied
        if self.standard is None or self.scatter is None:
            assert sites.distances is not None
            D = sites.distances(X)[:, occupied].clip(0)
            order = _least(D, 2)
            compared = Compared(occupied[order], np.take_along_axis(D, order, 1), np.ones(len(D)))
        else:
            Z = self.standard.forward(X)
            is_gap = np.isnan(Z)
            points = sites.placed(self.standard)
            units = self.scatter.units
            near = occupied[_nearest(Z / units, points[occupied] / units, _SHORTLIST)]
            matched = self.scatter.matched(Z[:, None] - points[near], is_gap)
            compared = Compared(near, matched.squares, _freedom(self.scatter, is_gap), matched)
        if own is None or len(occupied) == 1:
            return compared
        # The tiny term keeps 0 times an infinite stretch from being NaN.
        stretched = (compared.squares + 1e-300) * own.stretch(compared.near) ** 2
        return compared._replace(squares=stretched)

    def _shares(self, sites: Sites, compared: Compared) -> Array:
        """The chance that each prototype of the shortlist has the row, under Student's t."""
        sizes = self.sizes[compared.near]
        freedom = compared.freedom[:, None]
        logits = np.log(sites.counts[compared.near]) - freedom / 2 * np.log(sizes)
        logits -= (_TAILS + freedom) / 2 * np.log1p(compared.squares / (_TAILS * sizes))
        return softmax(logits, axis=1)

    def remoteness(self, sites: Sites, X: Array, own: Own | None = None) -> tuple[Array, Array]:
        """For each row, the log of its square against a usual one of its likely prototypes; and
        the share of the evidence that it has cells for."""
        compared = self.compared(sites, X, own)
        usual = self.sizes[compared.near] * compared.freedom[:, None]
        logs = np.log(_LEAST_SQUARE + np.nan_to_num(compared.squares / usual, posinf=1))
        whole = self.scatter.freedom.sum() if self.scatter else 1.0
        remoteness = (self._shares(sites, compared) * logs).sum(axis=1)
        return remoteness, compared.freedom / max(whole, 1)

    def filled(self, sites: Sites, X: Array) -> Array:
        """One chunk of rows, with each gap at its expected value given the row's other cells."""
        assert self.standard is not None and self.scatter is not None
        X = X.astype(np.float64)
        is_gap = np.isnan(X)
        gappy = np.flatnonzero(is_gap.any(axis=1))
        if not gappy.size:
            return X
        compared = self.compared(sites, X[gappy])
        points = sites.placed(self.standard)
        assert compared.matched is not None
        shares = self._shares(sites, compared)[:, None]
        guesses = (shares @ points[compared.near])[:, 0]
        guesses += self.scatter.along((shares @ compared.matched.factors)[:, 0])
        is_blank = np.isnan(X[gappy][:, self.scatter.freedom > 0]).all(axis=1)
        guesses[is_blank] = np.average(points, axis=0, weights=sites.counts)
        guesses = self.standard.scaler.backward(guesses.clip(self.standard.low, self.standard.high))
        is_unknown = (self.standard.scaler.gain == 0) & (self.standard.scaler.mean == 0)
        guesses[:, is_unknown] = np.nan  # training had no value there
        X[gappy] = np.where(is_gap[gappy], guesses, X[gappy])
        return X

    def row_cells(self, sites: Sites) -> int:
        """How many temporary values a row needs."""
        if self.scatter is None:
            return len(sites.counts)
        return len(sites.counts) + min(_SHORTLIST, len(sites.counts)) * len(self.scatter.units)


def _inner_range(X: Array, present: Array) -> tuple[Array, Array]:
    """Of each column, which has so many entries `present`. No end is the value of the most extreme
    rows."""
    ordered = np.sort(X, axis=0)
    passed = np.minimum(FEWEST_ROWS - 1, present // 4)
    columns = np.arange(X.shape[1])
    return ordered[passed, columns], ordered[present - 1 - passed, columns]


def _as_if_new(Z: Array, points: Array, occupied: Array, own: Own) -> tuple[Array, Array]:
    """Each training row's prototype, and its departure from that, had the row not been there. A
    row that has its prototype to itself goes to the next."""
    nearest = own.prototype.copy()
    stretch = own.stretch(own.prototype[:, None])
    alone = np.flatnonzero(np.isinf(stretch[:, 0]) | ~np.isin(nearest, occupied))
    if alone.size:
        near = occupied[_nearest(Z[alone], points[occupied], 2)]
        nearest[alone] = np.where(near[:, 0] == own.prototype[alone], near[:, -1], near[:, 0])
        stretch[alone] = 1
    return nearest, (Z - points[nearest]) * stretch


def _least(D: Array, count: int) -> Array:
    """The places of the `count` least entries in each row, in no order."""
    if D.shape[1] <= count:
        return np.broadcast_to(np.arange(D.shape[1]), D.shape)
    return np.argpartition(D, count - 1, axis=1)[:, :count]


def _nearest(Z: Array, points: Array, count: int) -> Array:
    return _least(-nearness(Z, points), count)


def _trust(departures: Array) -> Array:
    """Huber's weights, so that a wild row does not pass for the scatter of all."""
    squares = np.nansum(departures**2, axis=1)
    most = _WILD * np.quantile(squares, 0.75)
    return most / np.maximum(squares, most) if most else np.ones(len(squares))


def _freedom(scatter: Scatter, is_gap: Array) -> Array:
    return np.maximum(~is_gap @ scatter.freedom, 1e-9)


def _sizes(nearest: Array, ratios: Array, count: int) -> Array:
    """Each prototype's geometric mean of the `ratios`, shrunk towards that of all rows. One with
    too few rows to keep them private has the latter."""
    if not ratios.any():
        return np.ones(count)
    logs = np.log(np.maximum(ratios, 1e-3 * np.median(ratios[ratios > 0])))
    rows = np.bincount(nearest, minlength=count)
    own = np.bincount(nearest, logs - logs.mean(), count) / (rows + _PRIOR_ROWS)
    return np.exp(logs.mean() + np.where(rows >= FEWEST_ROWS, own, 0))
