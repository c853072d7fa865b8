"""Corrections near single training rows, for tables whose effects are sharp and local.

They are a kernel machine with the kernel exp(−Σ_j g_j |x_j − x'_j|), where a number is measured by
its place among its column's knots, and g_j grows with the column's influence. That is about the
chance that a random tree leaves both rows in one leaf, so it follows a table as closely as trees
do.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.lbfgs import lbfgs
from ..engine.loops.blocks import block_distances, block_terms
from ..engine.loops.soft import softmax
from .binning import SEGMENTS
from .terms import Design

_LEAST_INFLUENCE = 1e-3  # columns with a smaller share would only cost time
_SHARPNESS = 1.5  # the distance of two rows that are one deviation apart in every column
_OTHER_LEVEL = 2.0  # deviations, between any two levels of a factor
_PENALTY = 0.025  # on the function's squared norm, against the summed loss
_JITTER = 1e-3  # keeps the kernel of nearly equal landmarks invertible
_FOCUS = 4.0  # a row with the mean loss is 1 + this times as likely a landmark as one with none
_ITERATIONS = 30
_INVERTED_WHOLE = 32  # rows
_MEASURED = 200  # rows, for the mean terms


@dataclass(frozen=True)
class Landmarks:
    """Adds Σ_l `values`[l] exp(−Σ_j min(|e_j − `points`[j, l]|, `ceilings`[j])).

    e is the row's places on the scales and factors `used`, times `gains`; a gap is at `middles`.
    """

    used: Array
    gains: Array
    middles: Array
    ceilings: Array  # infinite for a scale; for a factor, what any other level adds
    points: Array  # (used, landmarks)
    mean_terms: Array  # the same shape: each term's mean over training rows
    values: Array  # (landmarks, outputs)

    def __len__(self) -> int:
        return self.points.shape[1]

    def embedded(self, places: Array) -> Array:
        places = places.take(self.used, axis=1)
        is_gap = (places > SEGMENTS) & np.isinf(self.ceilings)
        return np.where(is_gap, self.middles, places) * self.gains

    def _distances(self, rows: Array) -> Array:
        rows, points, ceilings = (
            np.ascontiguousarray(part, rows.dtype) for part in (rows, self.points, self.ceilings)
        )
        return block_distances(rows, points, ceilings)

    def kernel(self, rows: Array) -> Array:
        """(rows, landmarks), for embedded rows."""
        distances = self._distances(rows)
        return np.exp(np.negative(distances, out=distances), out=distances)

    def __call__(self, design: Design) -> Array:
        return self.kernel(self.embedded(design.places)) @ self.values

    @property
    def base(self) -> Array:
        """What is added for a row that is average in every term."""
        return np.exp(-self.mean_terms.sum(axis=0)) @ self.values

    def parts(self, design: Design, contrast: Array) -> Array:
        """As `Predictor.parts`. A distance is a sum over the columns, so a landmark's change is
        split as that sum's change is."""
        rows = np.ascontiguousarray(self.embedded(design.places))
        slopes = -log_mean(-self._distances(rows), -self.mean_terms.sum(axis=0))
        slopes *= contrast @ self.values.T
        terms = block_terms(rows, self.points, self.ceilings, slopes)
        parts = np.zeros(design.places.shape)
        parts[:, self.used] = terms - slopes @ self.mean_terms.T
        return parts


def log_mean(a: Array, b: Array) -> Array:
    """(eᵃ − eᵇ) / (a − b): what turns a change of logarithms into the change itself."""
    gap = np.maximum(np.abs(a - b), 1e-12)
    return np.exp(np.maximum(a, b)) * -np.expm1(-gap) / gap


def _unplaced(design: Design, influence: Array) -> Landmarks:
    """The distance alone, with no landmark yet."""
    used = np.flatnonzero(influence >= min(_LEAST_INFLUENCE * influence.sum(), influence.max()))
    weights = np.sqrt(influence[used])
    weights *= _SHARPNESS / weights.sum()
    is_scale, places = used < design.z.shape[1], design.places[:, used]
    present = np.ma.masked_where((places > SEGMENTS) & is_scale, places)
    middles, deviations = present.mean(axis=0).filled(0), present.std(axis=0).filled(0)
    gains = weights * np.where(is_scale, 1 / np.maximum(deviations, 0.1), _OTHER_LEVEL)
    nothing = np.empty((len(used), 0))
    return Landmarks(
        used, gains, middles, np.where(is_scale, np.inf, gains), nothing, nothing, nothing
    )


def fitted_landmarks(
    design: Design,
    rows: Rows,
    influence: Array,
    start: Array,
    losses: Array,
    count: int,
    rng: np.random.Generator,
) -> Landmarks:
    """`count` landmarks that improve on the outputs `start`, where each row had its `losses`."""
    marks, weight = _unplaced(design, influence), np.asarray(rows.weight)
    embedded = marks.embedded(design.places)
    chance = weight * (1 + _FOCUS * losses / (np.average(losses, weights=weight) or 1))
    chosen = np.argsort(rng.exponential(size=len(rows)) / chance)[:count]
    points = np.unique(embedded[chosen], axis=0)
    some = embedded[rng.permutation(len(rows))[:_MEASURED]]
    mean_terms = [
        np.minimum(np.abs(cells[:, None] - own), ceiling).mean(axis=0)
        for cells, own, ceiling in zip(some.T, points.T, marks.ceilings)
    ]
    marks = replace(marks, points=np.ascontiguousarray(points.T), mean_terms=np.array(mean_terms))
    among = marks.kernel(points) + _JITTER * np.eye(len(points))
    if rows.y.dtype.kind == "f":
        roots = np.sqrt(weight)[:, None]
        kernel = marks.kernel(embedded.astype(np.float32)) * roots
        moments = kernel.T @ (roots * (rows.y[:, None] - start))
        values = np.linalg.solve(kernel.T @ kernel + _PENALTY * among, moments)
    else:
        values = _logistic_values(marks.kernel(embedded.astype(np.float32)), among, start, rows)
    return replace(marks, values=values)


def _inverse(lower: Array) -> Array:
    """Of a lower triangular matrix, by halves. SciPy's routine would hold the GIL throughout."""
    if len(lower) <= _INVERTED_WHOLE:
        return np.linalg.inv(lower)
    half, inverse = len(lower) // 2, np.zeros_like(lower)
    first = inverse[:half, :half] = _inverse(lower[:half, :half])
    second = inverse[half:, half:] = _inverse(lower[half:, half:])
    inverse[half:, :half] = -second @ lower[half:, :half] @ first
    return inverse


def _logistic_values(kernel: Array, among: Array, start: Array, rows: Rows) -> Array:
    """Minimise the log loss, in coordinates in which the penalty is a plain sum of squares."""
    unwhiten = _inverse(np.linalg.cholesky(among).astype(np.float32)).T
    everyone, weight = np.arange(len(rows)), rows.weight.astype(np.float32)
    first = np.ascontiguousarray(start.T, np.float32)
    free = slice(1, None) if len(first) == 2 else slice(None)  # of two, one can stay as it is

    def cost(x: Array) -> tuple[float, Array]:
        whitened = x.reshape(-1, len(among)).astype(np.float32)
        scores = first.copy()
        scores[free] += whitened @ unwhiten.T @ kernel.T
        own = scores[rows.y, everyone]
        shares, totals = softmax(scores.T)
        shares[everyone, rows.y] -= 1
        slope = (shares.T[free] * weight) @ kernel @ unwhiten
        penalty = _PENALTY / 2 if len(first) == 2 else _PENALTY
        return float(weight @ (totals - own) + penalty * x @ x / 2), slope.ravel() + penalty * x

    *_, (best, _) = islice(lbfgs(cost, np.zeros(len(first[free]) * len(among))), _ITERATIONS)
    values = np.zeros((len(first), len(among)))
    values[free] = best.reshape(-1, len(among)) @ unwhiten.T
    return values.T
