"""A rule's mean cost and its gradient, as a function of one flat vector of parameters."""

from dataclasses import dataclass

import numpy as np

from ..distances import Distance
from ..distances.learnable import Learnable, weights_of
from ..distances.learned import Learned, MatrixRelevance
from ..engine import Array
from ..engine.chunks.journal import journaled_sum
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.margins import margin_sums
from ..engine.vectors.tiles import pack
from ..runtime.errors import InputError
from .rules import Cost, Margin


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

    def __call__(self, x: Array) -> tuple[float, Array]:
        W, distance = self.part(x)
        cost, by_prototype, by_weight = (s / self.rows.total_weight for s in self.sums(W, distance))
        if self.regularization and isinstance(distance, Learnable):
            moved = distance.weights_ - distance.anchor_
            cost += self.regularization * np.vdot(moved, moved)
            by_weight += 2 * self.regularization * moved
        if self.rank_penalty:
            if not isinstance(distance, MatrixRelevance):
                name = type(distance).__name__
                raise InputError(f"rank_penalty needs a matrix distance, not {name}.")
            penalty, slope = distance.collapse()
            cost += self.rank_penalty * penalty
            by_weight += self.rank_penalty * slope
        by_free = distance.domain.chain(x[: self.split].reshape(W.shape), by_prototype)
        return float(cost), np.concatenate([by_free.ravel(), by_weight.ravel()])

    def sums(self, W: Array, distance: Distance) -> list[Array]:
        """The summed cost and its gradients by the prototypes and the weights: one pass."""
        rows, rule = self.rows, self.rule
        work = W.size + 2 * weights_of(distance).size + 1000
        if not (distance.search.on_tiles and isinstance(rule, Margin) and not rule.reach):
            args = distance, W, self.labels, rule
            return journaled_sum(
                rows, _pulled_sums, *args, width=distance.search.row_cells(W), work=work
            )
        omega = distance.weights_ if isinstance(distance, Learned) else np.ones(W.shape[1])
        packed = pack(W @ omega.T if omega.ndim == 2 else W * omega, rows.X.dtype)
        cost, by_prototype, by_omega = journaled_sum(
            rows, margin_sums, omega, packed, self.labels, rule.phi, width=1, work=work
        )
        if isinstance(distance, Learned):
            return [cost, *distance.from_sums(W, by_prototype, by_omega)]
        return [cost, -2 * by_prototype, np.empty(0)]


def _pulled_sums(
    chunk: Chunk, distance: Distance, W: Array, labels: Array, rule: Cost
) -> tuple[float, Array, Array]:
    cost, pull = rule.pull(distance.pairwise(chunk.X, W), chunk, labels)
    if isinstance(distance, Learnable):
        return cost, *distance.gradients(chunk.X, W, pull)
    return cost, distance.gradient(chunk.X, W, pull), np.empty(0)
