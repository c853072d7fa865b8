"""Corrections around small groups of rows, for tables whose effects are sharp and local.

Each landmark is the mean of at least five similar rows, and no row is in two groups.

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
from ..engine.loops.blocks import block_distances
from ..engine.loops.soft import softmax
from ..runtime.privacy import FEWEST_ROWS
from ..targets.links import Link
from .binning import SEGMENTS
from .terms import Design

_LEAST_INFLUENCE = 1e-3  # columns with a smaller share would only cost time
_SHARPNESS = 1.5  # the distance of two rows that are one deviation apart in every column
_OTHER_LEVEL = 2.0  # deviations, between any two levels of a factor
_PENALTY = 0.025  # on the function's squared norm, against the summed loss
_JITTER = 1e-3  # keeps the kernel of nearly equal landmarks invertible
_FOCUS = 4.0  # a row with the mean loss is 1 + this times as likely a landmark as one with none
_ITERATIONS = 30

_SEEDS_AT_ONCE = 128
_INVERTED_WHOLE = 32  # rows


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
    values: Array  # (landmarks, outputs)

    def __len__(self) -> int:
        return self.points.shape[1]

    def embedded(self, places: Array) -> Array:
        places = places.take(self.used, axis=1)
        is_gap = (places > SEGMENTS) & np.isinf(self.ceilings)
        return np.where(is_gap, self.middles, places) * self.gains

    def distances(self, rows: Array) -> Array:
        """(rows, landmarks), for embedded rows."""
        rows, points, ceilings = (
            np.ascontiguousarray(part, rows.dtype) for part in (rows, self.points, self.ceilings)
        )
        return block_distances(rows, points, ceilings)

    def kernel(self, rows: Array) -> Array:
        """(rows, landmarks), for embedded rows."""
        distances = self.distances(rows)
        return np.exp(np.negative(distances, out=distances), out=distances)

    def terms(self, places: Array) -> Array:
        """(scales + factors, landmarks, rows): what each adds to the distances."""
        terms = np.zeros((places.shape[1], len(self), len(places)))
        apart = np.abs(self.embedded(places).T[:, None, :] - self.points[:, :, None])
        terms[self.used] = np.minimum(apart, self.ceilings[:, None, None])
        return terms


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
    return Landmarks(used, gains, middles, np.where(is_scale, np.inf, gains), nothing, nothing)


def _groups(marks: Landmarks, embedded: Array, classes: Array, seeds: Array, count: int) -> Array:
    """(groups, 5) rows: each seed that is still free, with the nearest free ones of its class."""
    is_free, groups = np.ones(len(embedded), bool), list[Array]()
    across = replace(marks, points=np.ascontiguousarray(embedded.T, np.float32))
    for batch in np.array_split(seeds, len(seeds) // _SEEDS_AT_ONCE + 1):
        batch = batch[is_free[batch]]
        for seed, distances in zip(batch, across.distances(embedded[batch].astype(np.float32))):
            is_open = is_free & (classes == classes[seed])
            if is_free[seed] and np.count_nonzero(is_open) >= FEWEST_ROWS:
                distances[~is_open] = np.inf
                groups.append(np.argpartition(distances, FEWEST_ROWS - 1)[:FEWEST_ROWS])
                is_free[groups[-1]] = False
            if len(groups) == count:
                return np.array(groups)
    return np.array(groups, int).reshape(-1, FEWEST_ROWS)


def _centres(marks: Landmarks, members: Array) -> Array:
    """The mean of each group of embedded rows; in a factor, their commonest level."""
    agreeing = (members[:, :, None] == members[:, None, :]).sum(axis=2)
    commonest = np.take_along_axis(members, agreeing.argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.where(np.isinf(marks.ceilings), members.mean(axis=1), commonest)


def fitted_landmarks(
    design: Design,
    rows: Rows,
    link: Link | None,
    influence: Array,
    start: Array,
    losses: Array,
    count: int,
    rng: np.random.Generator,
) -> Landmarks | None:
    """Up to `count` landmarks that improve on the outputs `start`, under which each row had its
    `losses`. There is no `link` for classes."""
    marks, weight = _unplaced(design, influence), np.asarray(rows.weight)
    embedded = marks.embedded(design.places)
    chance = weight * (1 + _FOCUS * losses / (np.average(losses, weights=weight) or 1))
    seeds = np.argsort(rng.exponential(size=len(rows)) / chance)
    classes = np.zeros(len(rows)) if link else rows.y
    if not len(groups := _groups(marks, embedded, classes, seeds, count)):
        return None
    points = np.unique(_centres(marks, embedded[groups]), axis=0)
    marks = replace(marks, points=np.ascontiguousarray(points.T))
    among = marks.kernel(points) + _JITTER * np.eye(len(points))
    kernel = marks.kernel(embedded.astype(np.float32))
    if link is None:
        return replace(marks, values=_logistic_values(kernel, among, start, rows))
    values = link.regressed(kernel, rows, _PENALTY * among, start[:, 0])
    return replace(marks, values=values[:, None])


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
