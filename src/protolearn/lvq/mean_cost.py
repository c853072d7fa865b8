"""A rule's mean cost and its gradient, as a function of one flat vector of parameters."""

from dataclasses import dataclass

import numpy as np

from ..distances import Distance
from ..distances.learnable import Learnable, weights_of
from ..distances.learned import Learned, Matrix
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.journal import journaled_sum
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.classes import Rule, likelihood_sums
from ..engine.loops.margins import margin_sums
from ..engine.vectors.tiles import pack
from ..fitting.codebook import Codebook
from ..runtime.errors import InputError
from .rules import Cost, Margin, NearestLikelihood, class_edges

_SPREAD_ROWS = 1024  # enough for the scale of the prototypes' steps
_WORK_OF_A_RULE = 1000  # multiply-adds that a row's cost and pull are taken to be worth


@dataclass(frozen=True)
class Objective:
    """Mean cost + `regularization` |Ω − Ω₀|² + `rank_penalty` · collapse.

    The parameters are the prototypes, in free coordinates, and then the distance's weights.
    `rows` are in the distance's coordinates.
    """

    rows: Rows
    distance: Distance
    labels: Array
    rule: Cost
    regularization: float = 0.0
    rank_penalty: float = 0.0

    @property
    def split(self) -> int:
        """Where the prototypes end and the weights begin."""
        return len(self.labels) * self.rows.n_features

    def join(self, W: Array) -> Array:
        return np.r_[self.distance.domain.to_free(W).ravel(), weights_of(self.distance).ravel()]

    def part(self, x: Array) -> tuple[Array, Distance]:
        """The prototypes and the distance that `x` stands for."""
        W = self.distance.domain.from_free(x[: self.split].reshape(len(self.labels), -1))
        if not isinstance(self.distance, Learnable):
            return W, self.distance
        weights = x[self.split :].reshape(self.distance.weights_.shape)
        return W, self.distance.with_weights(weights)

    def codebook(self, x: Array, space: Space) -> Codebook:
        W, distance = self.part(x)
        return Codebook(space.using(distance), W, self.labels)

    def rule_at(self, x: Array) -> Cost:
        return self.rule

    def sizes(self, x: Array) -> Array:
        """The scale of each parameter."""
        rows = self.distance.domain.to_free(self.rows.sample(_SPREAD_ROWS).X)
        points = np.vstack([rows, x[: self.split].reshape(-1, rows.shape[1])])
        spread = np.sqrt(points.var(axis=0).mean())
        return np.r_[np.full(self.split, spread), weight_sizes(self.distance)]

    def __call__(self, x: Array) -> tuple[float, Array]:
        W, distance = self.part(x)
        sums = self.sums(W, distance)
        cost, by_prototype, by_weight = (part / self.rows.total_weight for part in sums)
        penalty, slope = weight_penalty(distance, self.regularization, self.rank_penalty)
        cost = cost + penalty
        by_weight = by_weight + slope
        by_free = distance.domain.chain(x[: self.split].reshape(W.shape), by_prototype)
        return float(cost), np.concatenate([by_free.ravel(), by_weight.ravel()])

    def sums(self, W: Array, distance: Distance) -> list[Array]:
        """The summed cost and its gradients by the prototypes and the weights: one pass."""
        rows = self.rows
        rule = self.rule
        if not (distance.search.on_tiles and isinstance(rule, Margin) and not rule.reach):
            return pulled_sums(rows, distance, W, self.labels, rule)[:3]
        omega = distance.weights_ if isinstance(distance, Learned) else np.ones(W.shape[1])
        packed = pack(W @ omega.T if omega.ndim == 2 else W * omega, rows.X.dtype)
        cost, by_prototype, by_omega = journaled_sum(
            rows,
            margin_sums,
            omega,
            packed,
            self.labels,
            rule.phi,
            width=1,
            work=_work(W, distance),
        )
        if isinstance(distance, Learned):
            return [cost, *distance.from_sums(W, by_prototype, by_omega)]
        return [cost, -2 * by_prototype, np.empty(0)]


def weight_sizes(distance: Distance) -> Array:
    """The scale of each of the distance's weights."""
    weights = weights_of(distance)
    return np.full(weights.size, 1.0 if weights.ndim == 1 else 1 / np.sqrt(weights.shape[-1]))


def weight_penalty(
    distance: Distance, regularization: float, rank_penalty: float
) -> tuple[float, Array]:
    """`regularization` |Ω − Ω₀|² + `rank_penalty` · collapse, and its gradient by Ω."""
    penalty = 0.0
    slope = np.zeros(weights_of(distance).shape)
    if regularization and isinstance(distance, Learnable):
        moved = distance.weights_ - distance.anchor_
        penalty += regularization * np.vdot(moved, moved)
        slope += 2 * regularization * moved
    if rank_penalty:
        if not isinstance(distance, Matrix):
            name = type(distance).__name__
            raise InputError(f"rank_penalty needs a matrix distance, not {name}.")
        collapse, by_collapse = distance.collapse()
        penalty += rank_penalty * collapse
        slope += rank_penalty * by_collapse
    return penalty, slope


def _work(W: Array, distance: Distance) -> int:
    return W.size + 2 * weights_of(distance).size + _WORK_OF_A_RULE


def pulled_sums(
    rows: Rows,
    distance: Distance,
    W: Array,
    labels: Array,
    rule: Cost,
    offsets: Array | None = None,
) -> list[Array]:
    """The summed cost, and its gradients by the prototypes, the weights and the offsets."""
    if distance.search.on_tiles and isinstance(rule, NearestLikelihood) and not rule.reach:
        is_learned = isinstance(distance, Learned)
        omega = weights_of(distance) if is_learned else np.ones(W.shape[1])
        added = np.zeros(len(W)) if offsets is None else offsets
        compiled = Rule(float(rule.floor), rule.steepness, class_edges(labels))
        work = (len(W) + 2) * W.shape[1] + 2 * omega.size
        cost, by_prototype, by_weight, by_offset = journaled_sum(
            rows, likelihood_sums, omega, W, added, compiled, width=1, work=work
        )
        return [cost, by_prototype, by_weight if is_learned else np.empty(0), by_offset]
    sizes = {"width": distance.search.row_cells(W), "work": _work(W, distance)}
    return journaled_sum(rows, _pulled_sums, distance, W, labels, rule, offsets, **sizes)


def _pulled_sums(
    chunk: Chunk, distance: Distance, W: Array, labels: Array, rule: Cost, offsets: Array | None
) -> tuple[float, Array, Array, Array]:
    D = distance.pairwise(chunk.X, W)
    if offsets is not None:
        D += offsets.astype(D.dtype)
    cost, pull = rule.pull(D, chunk, labels)
    if isinstance(distance, Learnable):
        return cost, *distance.gradients(chunk.X, W, pull), pull.sum(axis=0)
    return cost, distance.gradient(chunk.X, W, pull), np.empty(0), pull.sum(axis=0)
