"""Large margin nearest neighbour (Weinberger and Saul, 2009)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..distances import Euclidean, MatrixRelevance
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.lbfgs import lbfgs
from ..engine.loops.nearest import distances_to
from ..fitting.batch_steps import ranked
from ..fitting.checks import check_count, check_number
from ..fitting.order import canonical
from ..lvq.relevance import MatrixReadout
from ..lvq.solvers import descend
from .neighbours import KNeighborsClassifier

_SAMPLE = 10_000  # rows; the search for their neighbours takes time with the square
_IMPOSTORS = 16  # the nearest rows of other classes; they are looked up again in each round
_ROUNDS = 4  # other rows become impostors as the matrix changes


@dataclass(frozen=True)
class Triplets:
    """The mean of (1 − push) d(i, j) + push Σ_l hinge(1 + d(i, j) − d(i, l)), as a function of Ω.

    j runs over the `targets` of row i and l over its `impostors`; i itself marks an empty place.
    The hinge is rounded between 0 and 1, so that L-BFGS sees a smooth cost.
    """

    rows: Rows
    targets: Array
    impostors: Array
    push: float

    def __call__(self, x: Array) -> tuple[float, Array]:
        X = self.rows.X
        n, k = self.targets.shape
        push = self.push
        weight = self.rows.weight / self.rows.total_weight
        Z = X @ x.reshape(-1, X.shape[1]).T
        others = np.hstack([self.targets, self.impostors])
        D = np.column_stack([distances_to(Z, Z, column) for column in others.T.copy()])

        # These are (rows, targets, impostors).
        is_filled = others != np.arange(n)[:, None]
        is_triplet = is_filled[:, :k, None] & is_filled[:, None, k:]
        excess = np.where(is_triplet, 1 + D[:, :k, None] - D[:, None, k:], 0)
        slope = excess.clip(0, 1)
        hinge = (slope * (excess - slope / 2)).sum(axis=(1, 2))
        cost = weight @ ((1 - push) * D[:, :k].sum(axis=1) + push * hinge)

        # The gradient by Z is twice the Laplacian of the graph of pulls, times Z.
        pull = np.hstack([1 - push + push * slope.sum(axis=2), -push * slope.sum(axis=1)])
        starts = np.arange(n + 1) * others.shape[1]
        graph = sparse.csr_array(((pull * weight[:, None]).ravel(), others.ravel(), starts), (n, n))
        pulled = (graph.sum(axis=0) + graph.sum(axis=1))[:, None] * Z - graph @ Z - graph.T @ Z
        return float(cost), 2 * (pulled.T @ X).ravel()


def _nearest_rows(rows: Rows, count: int, alike: bool) -> Array:
    """Each row's nearest other rows within its class, or outside it."""
    nearest = np.repeat(np.arange(len(rows))[:, None], count, axis=1)
    skipped = 1 if alike else 0  # within its class, a row's nearest is itself
    for label in np.flatnonzero(rows.class_weights):
        of_class = np.flatnonzero(rows.y == label)
        pool = of_class if alike else np.flatnonzero(rows.y != label)
        wanted = min(count + skipped, len(pool))
        index, _ = ranked(rows.take(of_class), Euclidean(), rows.X[pool], wanted)
        nearest[of_class, : wanted - skipped] = pool[index[:, skipped:]]
    return nearest


class LMNN(MatrixReadout, KNeighborsClassifier):
    """Large-margin nearest neighbours (Weinberger and Saul, 2009).

    A matrix draws each row's neighbours of its own class close, and pushes other classes a margin
    farther. The matrix is learned on up to 10,000 rows.

    Parameters
    ----------
    n_neighbors : int, default=3
        How many vote (Cover and Hart, 1967).
    rank : int or None, default=None
        The most rows of Ω.
    push : float, default=0.5
        The weight of pushing against drawing, from 0 to 1.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-05
        Training stops once it changes the cost by less than this share.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for standardised columns, and its eigenvalues.
    indices_
        The training rows that are kept.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LMNN().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _few_prototypes = False
    rank: int | None
    push: float
    max_iter: int
    tol: float

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        rank: int | None = None,
        push: float = 0.5,
        max_iter: int = 60,
        tol: float = 1e-5,
        scale: bool | str = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.rank = rank
        self.push = push
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale
        self.n_jobs = n_jobs

    def _space(self, rows: Rows) -> tuple[Space, Rows]:
        check_number("push", self.push, 0, 1)
        check_count("max_iter", self.max_iter)
        sample = canonical(rows.sample(_SAMPLE))
        distance = MatrixRelevance(self.rank, shrinkage=1.0)
        space, sample = Space.of(sample, distance, self._scaler(sample, distance), np.float64)
        targets = _nearest_rows(sample, self.n_neighbors, alike=True)
        # At the start, a row's nearest target is about one margin away.
        typical = distances_to(sample.X, sample.X, targets[:, 0].copy()).mean()
        omega = distance.weights_ / np.sqrt(typical or 1)
        iterations = math.ceil(self.max_iter / _ROUNDS)
        history: list[float] = []
        for _ in range(_ROUNDS):
            projected = Rows(sample.X @ omega.T, sample.y, sample.weight, sample.n_jobs)
            impostors = _nearest_rows(projected, _IMPOSTORS, alike=False)
            cost = Triplets(sample, targets, impostors, self.push)
            x, costs = descend(lbfgs(cost, omega.ravel()), iterations, self.tol)
            omega = x.reshape(omega.shape)
            history += costs[1:] if len(costs) > 1 else costs
        self.history_ = np.array(history)
        self.n_iter_ = len(history)
        space = space.using(distance.with_weights(omega))
        return space, rows.transformed(space.forward)
