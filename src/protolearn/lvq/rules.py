"""Costs over a chunk's distances. Each gives the pull: the cost's derivative by each distance.

The distances may be overwritten.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Chunk
from ..engine.loops.classes import nearest_of_classes, power_pull
from ..engine.loops.margins import LINEAR, SIGMOID, SOFTPLUS, Activation, ranked_pull
from ..engine.loops.soft import softmax

LIKELIHOOD = "likelihood"
COSTS = {"linear": LINEAR, "sigmoid": SIGMOID, "softplus": SOFTPLUS}

_REACHES = 7  # a rank this many reaches down is pulled by less than a thousandth, and is left out


def class_edges(labels: Array) -> Array:
    """Where each class's prototypes start, and where the last ones end."""
    return np.searchsorted(labels, np.arange(labels[-1] + 2))


@dataclass(frozen=True)
class Margin:
    """Σ φ(μ), with μ = (d_J − d_K) / (d_J + d_K) (Sato and Yamada, 1996).

    With a `reach`, every prototype of the row's class takes the part of J, weighted by
    exp(−rank / reach) (Hammer, Strickert and Villmann, 2005).
    """

    phi: Activation
    reach: float = 0.0

    def unit(self, typical: float) -> float:
        """The change in a `typical` distance that changes a class's odds by about e."""
        return 2 * typical / self.phi.steepness

    def pull(self, D: Array, chunk: Chunk, labels: Array) -> tuple[float, Array]:
        counts = np.bincount(labels)[:, None]
        ranks = np.arange(min(int(counts.max()), int(_REACHES * self.reach) + 1))
        by_rank = np.exp(-ranks / self.reach) if self.reach else np.ones(1)
        share = np.where(ranks < counts, by_rank, 0.0)
        share /= np.maximum(share.sum(axis=1, keepdims=True), 1)
        return ranked_pull(D, chunk, labels, self.phi, share)


@dataclass(frozen=True)
class Likelihood:
    """−Σ ln p(class | x), with a Gaussian of `variance` on each prototype (Seo and Obermayer,
    2003)."""

    variance: float

    def unit(self, typical: float) -> float:
        return 2 * self.variance

    def pull(self, D: Array, chunk: Chunk, labels: Array) -> tuple[float, Array]:
        logits = np.multiply(D.T, -0.5 / self.variance, order="C")
        correct = np.where(labels[:, None] == chunk.y, logits, -1e30)
        pull, log_of_correct = softmax(correct.T)
        among_all, log_of_all = softmax(logits.T)
        pull -= among_all
        pull *= (chunk.weight * 0.5 / self.variance).astype(D.dtype)[:, None]
        return float(chunk.weight @ (log_of_all - log_of_correct)), pull


@dataclass(frozen=True)
class NearestLikelihood:
    """−Σ ln p(class | x), with p ∝ (`floor` + d)^−`steepness` for each class's nearest prototype.

    Near the prototypes this is a softmax of the distances. Far from them it is a function of their
    ratio, as Sato and Yamada's margin is, so that a stray row has little pull.

    With a `reach`, the distance to the row's own class is a mean over its prototypes, weighted by
    exp(−rank / reach).
    """

    steepness: float
    floor: float
    reach: float = 0.0

    def unit(self, typical: float) -> float:
        return (self.floor + typical) / self.steepness

    def pull(self, D: Array, chunk: Chunk, labels: Array) -> tuple[float, Array]:
        rows = np.arange(len(D))
        D = np.ascontiguousarray(D.T)
        edges = class_edges(labels)
        if (np.diff(edges) == 1).all():  # each class has one prototype
            cost, pull = self._of_classes(D, chunk)
            return cost, pull.T
        least, winners = nearest_of_classes(D, edges)
        if self.reach:
            shares = self._shares_by_rank(D, chunk.y, edges)
            least[chunk.y, rows] = (shares * D).sum(axis=0)
        cost, by_class = self._of_classes(least, chunk)
        pull = np.zeros_like(D)
        present = np.flatnonzero(np.diff(edges))
        if self.reach:
            pull += shares * by_class[chunk.y, rows]
            by_class[chunk.y, rows] = 0
        pull[winners[present], rows] += by_class[present]
        return cost, pull.T

    def _of_classes(self, D: Array, chunk: Chunk) -> tuple[float, Array]:
        """The cost, and its derivative by the distances `D` (classes, rows), in their place."""
        return power_pull(D, chunk.y, chunk.weight, self.floor, self.steepness), D

    def _shares_by_rank(self, D: Array, y: Array, edges: Array) -> Array:
        shares = np.zeros_like(D)
        for c, (start, end) in enumerate(pairwise(edges)):
            rows = np.flatnonzero(y == c)
            by_rank = np.exp(-np.arange(end - start) / self.reach)
            nearest_first = start + D[start:end, rows].argsort(axis=0)
            shares[nearest_first, rows] = by_rank[:, None] / (by_rank.sum() or 1)
        return shares


Cost = Margin | Likelihood | NearestLikelihood
