"""Classifiers whose distance has a matrix on the learned scales: one for all, or one a class.

They start as mixtures of Gaussians, whose covariances are shrunk towards the pooled one. Matrices
and prototypes then go on by the likelihood of the classes, held near that start by a penalty
(Schneider, Biehl and Hammer, 2009; Seo and Obermayer, 2003).
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from scipy import sparse

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.lbfgs import lbfgs
from ...engine.loops.mixtures import Classes, mixture_loss
from ...engine.loops.scales import BLOCK
from ...engine.vectors.tiles import aligned
from ..model.predictor import LocalMatrixPredictor, Matrices, MatrixPredictor, Predictor
from ..model.terms import Terms
from .grouping import lloyd_groups

_MOST_RANK = 40  # leading principal axes of the scales; a matrix costs the square of their number
_ROWS_EACH = 10  # that a prototype starts with on average, so that its mean is more than noise
_LLOYD_STEPS = 8  # enough for a start, which the descent then moves
_POOLED_ROWS = 1.0  # for each axis; the pooled covariance steadies a small class as so many rows
_RIDGE = 0.1  # of the mean variance within the prototypes' rows, so that no axis is blown up
_LEAST_WEIGHT = 0.05  # of a scale, as one that does nothing alone may still tell with others
_PENALTY = 2.0  # on the squared way from the start, against the summed log loss
_ITERATIONS = 25  # of L-BFGS, each of which takes all rows
_GAINS = np.geomspace(0.05, 1, 8)  # tried on the start's scores, as Gaussians are often too sure


def _clusters(Y: Array, y: Array, weight: Array, size: int, rng: np.random.Generator) -> Array:
    """Each row's prototype, by k-means within its class. Their numbers ascend with the classes."""
    members = np.zeros(len(Y), int)
    first = 0
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        points = Y[rows]
        count = int(np.clip(len(rows) // _ROWS_EACH, 1, size))
        centres = points[rng.choice(len(rows), count, replace=False)]
        steps = _LLOYD_STEPS if count > 1 else 0
        groups = lloyd_groups(points, centres, steps, partial(_means, points, weight[rows]))
        members[rows] = first + groups
        first += groups.max() + 1
    return members


def _means(Y: Array, weight: Array, members: Array) -> Array:
    shares = sparse.csr_array((weight, (members, np.arange(len(Y)))))
    return shares @ Y / shares.sum(axis=1)[:, None]


def _whitenings(departures: Array, weight: Array, owners: Array) -> Array:
    """(owners, axes, axes), from each row's departure from its prototype, and its owner."""
    spread = departures * np.sqrt(weight)[:, None]
    pooled = spread.T @ spread / weight.sum()
    ridge = (_RIDGE * np.trace(pooled) / len(pooled) + 1e-6) * np.eye(len(pooled))
    prior = _POOLED_ROWS * len(pooled)
    whitenings = []
    for owner in range(owners.max() + 1):
        is_own = owners == owner
        scatter = spread[is_own].T @ spread[is_own] + prior * pooled
        variances, axes = np.linalg.eigh(scatter / (weight[is_own].sum() + prior) + ridge)
        whitenings.append(axes / np.sqrt(variances))
    return np.array(whitenings)


@dataclass(frozen=True)
class _Mixture:
    """Prototype k has the nearness bias_k + p · centre_k − ½ |p|², where p is the row times the
    turn of the prototype's owner."""

    turns: Array  # (owners, axes, rank)
    centres: Array  # (prototypes, rank)
    bias: Array

    def flat(self) -> Array:
        return np.r_[self.turns.ravel(), self.centres.ravel(), self.bias]

    def of_flat(self, x: Array) -> "_Mixture":
        ends = np.cumsum([self.turns.size, self.centres.size])
        turns, centres, bias = np.split(x.astype(np.float32), ends)
        return _Mixture(turns.reshape(self.turns.shape), centres.reshape(self.centres.shape), bias)


class _Likelihood:
    """The summed log loss of a `_Mixture`, on the rows `Y` (owners, axes, rows) as each owner
    sees them."""

    def __init__(self, Y: Array, rows: Rows, labels: Array, owners: Array) -> None:
        count = len(rows)
        padded = -(-count // BLOCK) * BLOCK
        self.Y, self.projected = (aligned((*Y.shape[:2], padded), np.float32) for _ in range(2))
        target, weight = np.zeros((2, padded), np.float32)
        self.Y[:, :, :count] = Y
        target[:count] = rows.y
        weight[:count] = rows.weight
        edges = np.searchsorted(owners, np.arange(len(Y) + 1))
        self.classes = Classes(labels.astype(np.float32), edges, target, weight)
        self.scores = aligned((len(labels), BLOCK), np.float32)

    def of_gain(self, model: _Mixture, gain: float) -> float:
        """The loss of a `model` whose turns are the identity, with its scores times `gain`."""
        root = np.float32(gain**0.5)
        no_slopes = (model.centres[:0], model.bias[:0])
        np.multiply(self.Y, root, out=self.projected)
        centres = root * model.centres
        bias = root**2 * model.bias
        return mixture_loss(self.projected, centres, bias, self.classes, self.scores, *no_slopes)

    def __call__(self, model: _Mixture) -> tuple[float, _Mixture]:
        projected = np.matmul(model.turns.swapaxes(1, 2), self.Y, out=self.projected)
        slopes = np.zeros_like(model.centres), np.zeros_like(model.bias)
        loss = mixture_loss(
            projected, model.centres, model.bias, self.classes, self.scores, *slopes
        )
        return loss, _Mixture(self.Y @ projected.swapaxes(1, 2), *slopes)


def matrix_predictor(
    additive: Predictor, rows: Rows, size: int, rng: np.random.Generator, *, is_local: bool
) -> Predictor:
    """A model of up to `size` prototypes a class, on the scales of the `additive` one. Its factors
    act as they do there."""
    scales = additive.scales
    weight = np.asarray(rows.weight)
    y = rows.y
    z = scales.design(rows.chunk().X).z
    gains = _gains(additive)
    _, principal = np.linalg.eigh((z * gains).T @ (z * gains))
    axes = gains[:, None] * principal[:, -_MOST_RANK:]
    Y = z @ axes
    members = _clusters(Y, y, weight, size, rng)
    means = _means(Y, weight, members)
    mass = np.bincount(members, weight)
    labels = y[np.unique(members, return_index=True)[1]]
    owners = np.unique(labels, return_inverse=True)[1] if is_local else np.zeros(len(labels), int)

    white = _whitenings(Y - means[members], weight, owners[members])
    centres = np.einsum("ka,kar->kr", means, white[owners])
    bias = np.log(mass) + np.linalg.slogdet(white)[1][owners] - (centres**2).sum(axis=1) / 2
    likelihood = _Likelihood(white.swapaxes(1, 2) @ Y.T, rows, labels, owners)
    start = _Mixture(np.tile(np.eye(Y.shape[1]), (len(white), 1, 1)), centres, bias - bias.max())
    model = _descended(likelihood, start)

    omegas = axes @ white @ model.turns  # (owners, scales, rank)
    linear = np.einsum("ksr,kr->sk", omegas[owners], model.centres)
    table = additive.nearness.table[:, additive.starts[labels]]
    terms = Terms(model.bias.astype(float), linear, np.zeros_like(linear), table)
    family = LocalMatrixPredictor if len(omegas) > 1 else MatrixPredictor
    return family(scales, terms, labels, Matrices(omegas.swapaxes(0, 1) / 2**0.5, owners))


def _gains(additive: Predictor) -> Array:
    """A weight for each scale, between equal ones and those that the additive model found."""
    terms = additive.nearness
    sizes = np.sqrt(terms.linear.var(axis=1) + terms.square.var(axis=1))
    return np.sqrt(sizes / (sizes.mean() or 1) + _LEAST_WEIGHT)


def _descended(likelihood: _Likelihood, start: _Mixture) -> _Mixture:
    gain = min(_GAINS, key=partial(likelihood.of_gain, start.of_flat(start.flat())))
    # The descent moves each centre with its bias, as a prototype whose distance is |p − centre|².
    peaks = gain * (start.bias + (start.centres**2).sum(axis=1) / 2)
    origin = _Mixture(start.turns * gain**0.5, start.centres * gain**0.5, peaks).flat()

    def model_at(moved: Array) -> _Mixture:
        model = start.of_flat(origin + moved)
        return replace(model, bias=model.bias - (model.centres**2).sum(axis=1) / 2)

    def cost(moved: Array) -> tuple[float, Array]:
        model = model_at(moved)
        loss, slopes = likelihood(model)
        slopes = replace(slopes, centres=slopes.centres - slopes.bias[:, None] * model.centres)
        return loss + moved @ (stiffness * moved) / 2, slopes.flat() + stiffness * moved

    stiffness = np.full(len(origin), _PENALTY)
    stiffness[: start.turns.size] *= start.turns.shape[1]
    *_, (moved, _) = islice(lbfgs(cost, np.zeros(len(origin))), _ITERATIONS)
    return model_at(moved)
