"""The penalty that takes the relevance from idle columns: a group lasso on the columns of Ω.

Column j of Ω is a gate g_j times a direction h_j. The least of (g_j² + |h_j|²) / 2 is the length of
that column, so a smooth penalty drives it to 0 (Poon and Peyré, 2021). A column whose class means
differ by more than chance is drawn toward that difference instead, as in nearest shrunken centroids
(Tibshirani and others, 2002). So columns that say the same share their relevance.
"""

import os
from dataclasses import dataclass, replace

import numpy as np

from ..distances.angle import Angle
from ..distances.learned import Learned, LocalMatrix, Matrix, Relevance
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.winners import class_sums

T = dict(
    rate=0.0375, diag=0.25, own=30, floor=0.05, least=0.02, lr=8, lc=0, h0=2, ga=1, ref=3, dg=1
) | eval(f"dict({os.environ.get('T', '')})")
_RATE = T[
    "rate"
]  # of the penalty, for a `regularization` of 1; chosen on the corpus, as the rest is
_DIAGONAL_RATE = T["diag"]  # its weights enter the distance squared, so it needs less
_OWN_RATE = T["own"]  # what the local matrices pay for differing, beside the part that they share
_LEAST_COST = T["floor"]  # under the root, lest rows that can be parted leave no penalty at all
_CHANCE = 2.0  # deviations, by which a column's class means must pass chance
_LEAST_GATE = T["least"]  # so that Ω keeps a direction where no column tells anything
_APART = 4.0  # the prototypes' mean distance from their centre at the start, at most
_LEAST_LOCAL_RANK, _MOST_RANK = T["lr"], 64
_ROWS_FOR_DIRECTIONS = 128
_ROWS_WEIGHT = 0.01  # beside the prototypes': they supply only the directions that those lack


@dataclass(frozen=True)
class Focus:
    """The parameters are the directions and then the gates; Ω = directions · gates · `unit`.

    Local matrices have directions that they share, and after those each has its own.
    """

    unit: Array  # (columns,)
    price: Array  # (columns,)
    gate_centres: Array  # (columns,)
    direction_centres: Array  # (columns,), (rank, columns) or (1 + matrices, rank, columns)
    effective_share: float  # of the rows' weight: less than 1 where the classes are weighted

    def _parts(self, x: Array) -> tuple[Array, Array]:
        return x[: -len(self.unit)].reshape(self.direction_centres.shape), x[-len(self.unit) :]

    def omega(self, x: Array) -> Array:
        directions, gates = self._parts(x)
        return _combined(directions) * (gates * self.unit)

    def parameters(self, omega: Array, evenly: bool = False) -> Array:
        """Those of `omega`, with each gate as large as its direction, or `evenly` all alike."""
        omega = np.divide(omega, self.unit, out=np.zeros(omega.shape), where=self.unit > 0)
        if omega.ndim == 3:
            omega = np.concatenate([[omega.mean(axis=0)], omega - omega.mean(axis=0)])
        lengths = np.linalg.norm(omega.reshape(-1, len(self.unit)), axis=0)
        if evenly:
            lengths[:] = self.price @ lengths / (self.price.sum() or 1)
        gates = np.sqrt(lengths).clip(_LEAST_GATE)
        return np.r_[(omega / gates).ravel(), gates]

    def centred_on(self, omega: Array) -> "Focus":
        """Drawing Ω toward this one."""
        focus = replace(self, direction_centres=omega)
        directions, gates = focus._parts(focus.parameters(omega))
        return replace(self, direction_centres=directions, gate_centres=gates)

    def for_matrices(self, count: int) -> "Focus":
        """For local matrices, whose own directions are drawn toward 0."""
        centres = np.pad(self.direction_centres[None], ((0, count), (0, 0), (0, 0)))
        return replace(self, direction_centres=centres)

    def rooted(self, cost: float) -> tuple[float, float]:
        """2 √cost, and its slope. By chance, an idle column's gradient is as large as the rows'
        errors are; against this root, the penalty is too (Belloni and others, 2011)."""
        root = np.sqrt(cost + _LEAST_COST)
        return 2 * root, 1 / root

    def rate(self, regularization: float, weight: float) -> float:
        """The weight of the penalty. That chance gradient falls with the root of the rows, and its
        largest grows with the root of the logarithm of the columns."""
        columns = np.count_nonzero(self.unit) if self.unit.ndim else 1
        rate = _RATE * regularization * np.sqrt(1 / (self.effective_share * weight))
        return float(rate * (_DIAGONAL_RATE if self.direction_centres.ndim == 1 else 1))

    def chain(self, x: Array, by_omega: Array, rate: float) -> tuple[float, Array]:
        """The penalty; and the gradient by `x` of that and of a cost of Ω."""
        directions, gates = self._parts(x)
        by_product = by_omega * self.unit
        by_gates = (by_product * _combined(directions)).reshape(-1, len(gates)).sum(axis=0)
        price, gate_price = rate * self.price, rate * self.price
        if directions.ndim == 3:
            by_product = np.concatenate([by_product.sum(axis=0, keepdims=True), by_product])
            own = np.full(len(by_omega), _OWN_RATE / len(by_omega))
            price = np.r_[1, own][:, None, None] * price
        turned, opened = directions - self.direction_centres, gates - self.gate_centres
        by_turning, by_opening = price * turned, gate_price * opened
        penalty = (np.vdot(by_turning, turned) + by_opening @ opened) / 2
        by_directions = by_product * gates + by_turning
        return float(penalty), np.concatenate([by_directions.ravel(), by_gates + by_opening])


def _combined(directions: Array) -> Array:
    return directions[0] + directions[1:] if directions.ndim == 3 else directions


def starting_focus(
    rows: Rows,
    distance: Learned,
    scaler: Scaler,
    W: Array,
    counts: Array,
    is_level: Array,
    rank: int,
) -> tuple[Focus, Array]:
    """The penalty for scaled `rows`, whose classes have these `counts`; and where Ω starts."""
    # Each of c copies of a column has a share of 1 / c. Unscaled columns share one unit.
    is_scaled = not scaler.is_identity
    shares = scaler.variance if is_scaled else (scaler.variance > 0) * 1.0
    size = 1.0 if is_scaled else np.sqrt(scaler.variance.mean()) or 1.0
    # Standardising magnifies a rare level, which then pays as it would as a plain 0/1 column.
    price = shares * np.where(is_level & is_scaled, np.maximum(scaler.gain / 2, 1), 1)
    weights = rows.class_weights / rows.total_weight
    counts = np.maximum(counts[: len(weights)], 1e-300)
    evidence = _evidence(rows, scaler.variance, counts) * T["ga"]
    gates = np.maximum(evidence, _LEAST_GATE + T.get('mg',0)*evidence.mean())
    price = price / (1 + T.get('ad',0) * evidence**T.get('ap',1))
    price = price * np.log1p(shares.sum()/(1+shares@(evidence>0)))**T.get('lp',1) * (len(W)/np.count_nonzero(weights))**(T.get('kp',.5)*(1 if not T.get('ko') else evidence<T['ko']))
    effective_share = float(1 / (weights**2 / counts).sum() / counts.sum())
    apart = W - W.mean(axis=0)
    if isinstance(distance, Relevance):
        unit = (shares > 0) / size
        focus = Focus(unit, price, gates * T["dg"], gates * T["dg"], effective_share)
        return focus, unit / np.sqrt(max((apart**2 @ unit**2).mean(), 1))
    axes = _leading_axes(rows, apart, rank) * (shares > 0) / size
    omega = axes / np.sqrt(max(_spread(apart, axes) / _APART, 2))
    unit = np.sqrt(shares) / size
    centres = np.divide(axes, unit, out=np.zeros(axes.shape), where=unit > 0) * gates
    spread = _spread(apart, centres * gates * unit)
    length = np.sqrt(shares @ (centres**2).sum(axis=0))
    centres *= min(
        T["h0"] / np.sqrt(spread + 1e-300), np.sqrt(shares @ gates**2) / (length + 1e-300)
    )
    if isinstance(distance, Angle):
        omega, centres = _with_reference(omega, distance.mean_), np.pad(centres, ((0, 1), (0, 0)))
    return Focus(unit, price, gates, centres, effective_share), omega


def _spread(apart: Array, omega: Array) -> float:
    return float(((apart @ omega.T) ** 2).sum(axis=1).mean())


def _evidence(rows: Rows, variance: Array, counts: Array) -> Array:
    """For each column, the root of the share of its variance that lies between the classes, less
    what chance would give."""
    weights = rows.class_weights / rows.total_weight
    means = rows.sum(class_sums, len(weights))[0] / np.maximum(rows.class_weights, 1e-300)[:, None]
    between = weights @ (means - weights @ means) ** 2 / np.where(variance > 0, variance, np.inf)
    freedom = max(np.count_nonzero(weights) - 1, 1)
    chance = (weights * (1 - weights) / counts).sum() * (1 + _CHANCE / np.sqrt(freedom))
    return np.sqrt(np.clip(between - chance, 0, 1))


def _leading_axes(rows: Rows, apart: Array, rank: int) -> Array:
    """(rank, columns), orthonormal: the directions in which the prototypes differ, and then the
    rows."""
    X = rows.sample(max(_ROWS_FOR_DIRECTIONS, 2 * rank)).X.astype(np.float64)
    others = (X - X.mean(axis=0)) * np.sqrt(_ROWS_WEIGHT * len(apart) / len(X))
    both = np.vstack([apart, others])
    if both.shape[1] <= len(both):
        return np.linalg.eigh(both.T @ both)[1][:, : -rank - 1 : -1].T
    axes = np.linalg.eigh(both @ both.T)[1][:, : -rank - 1 : -1].T @ both
    return axes / np.maximum(
        np.linalg.norm(axes, axis=1, keepdims=True), 1e-6 * np.abs(both).max() + 1e-300
    )


def _with_reference(omega: Array, mean: Array) -> Array:
    """With a last row along the `mean` row, against which the others measure their angle."""
    along = mean / (np.linalg.norm(mean) or 1)
    reference = along * min(T["ref"] * _APART / (np.linalg.norm(mean) or 1), 1)
    return np.vstack([omega - np.outer(omega @ along, along), reference])


def rank_for(distance: Learned, prototypes: int, shape: tuple[int, int], is_full: bool) -> int:
    """The directions that Ω starts with, for rows of this `shape`. With k prototypes and one
    matrix, no more than k − 1 of them can decide anything."""
    if not isinstance(distance, Matrix):
        return 0
    needed = max(prototypes, _LEAST_LOCAL_RANK) if isinstance(distance, LocalMatrix) else prototypes
    rank = distance.rank or (min(shape) if is_full else min(needed, _MOST_RANK))
    if isinstance(distance, Angle) and distance.rank:
        rank -= 1  # for the reference
    return min(rank, *shape)
