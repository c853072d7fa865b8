"""Costs over a chunk's distances. Each gives the pull: the cost's derivative by each distance."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Chunk
from ..engine.loops.margins import LINEAR, SIGMOID, SOFTPLUS, Activation, ranked_pull
from ..engine.loops.soft import softmax

COSTS = {"linear": LINEAR, "sigmoid": SIGMOID, "softplus": SOFTPLUS}


@dataclass(frozen=True)
class Margin:
    """Σ φ(μ), with μ = (d_J − d_K) / (d_J + d_K) (Sato and Yamada, 1996).

    With a `reach`, every prototype of the row's class takes the part of J, weighted by
    exp(−rank / reach) (Hammer, Strickert and Villmann, 2005).
    """

    phi: Activation
    reach: float = 0.0

    def pull(self, D: Array, chunk: Chunk, labels: Array) -> tuple[float, Array]:
        counts = np.bincount(labels)[:, None]
        ranks = np.arange(min(int(counts.max()), int(7 * self.reach) + 1))
        share = np.exp(-ranks / (self.reach or 1)) * (ranks < counts)
        share /= np.maximum(share.sum(axis=1, keepdims=True), 1)
        return ranked_pull(D, chunk, labels, self.phi, share)


@dataclass(frozen=True)
class Likelihood:
    """−Σ ln p(class | x), with a Gaussian of `variance` on each prototype (Seo and Obermayer,
    2003)."""

    variance: float

    def pull(self, D: Array, chunk: Chunk, labels: Array) -> tuple[float, Array]:
        logits = np.multiply(D.T, -0.5 / self.variance, order="C")
        correct = np.where(labels[:, None] == chunk.y, logits, -1e30)
        inside, correct_shares = softmax(correct.T)
        overall, total = softmax(logits.T)
        inside -= overall
        inside *= (chunk.weight * 0.5 / self.variance).astype(D.dtype)[:, None]
        return float(chunk.weight @ (total - correct_shares)), inside


Cost = Margin | Likelihood
