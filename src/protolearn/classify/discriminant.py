"""Multiple discriminant analysis, then the nearest projected class mean."""

from typing import Self

import numpy as np

from ..distances.linear import Linear
from ..distances.whitening import spread_of
from ..engine.chunks.rows import Rows
from ..engine.loops.winners import class_sums
from ..fitting.checks import check_count, check_number
from ..fitting.codebook import Codebook
from ..fitting.nearest_prototype import NearestPrototype
from ..lvq.relevance import MatrixReadout


class Discriminant(Linear):
    """The Euclidean distance on the `rank` axes that best separate the whitened class means."""

    def __init__(self, rank: int, shrinkage: float) -> None:
        self.rank = rank
        self.shrinkage = shrinkage

    def fit(self, rows: Rows) -> Self:
        spread = spread_of(rows)
        stretch = self._whiten(spread, self.shrinkage)
        axes = np.linalg.svd(spread.between * stretch, full_matrices=False).Vh[: self.rank]
        self.forward_ = self.forward_ @ axes.T
        self.backward_ = axes @ self.backward_
        return self


class DiscriminantPrototypes(MatrixReadout, NearestPrototype):
    """One prototype for each class, at its mean in Fisher's discriminant space.

    Unlike scikit-learn's LDA it takes weights and gaps, and needs no columns x columns matrix.

    Parameters
    ----------
    rank : int or None, default=None
        The axes kept; by default all, which is one fewer than the classes.
    shrinkage : float, default=0.1
        From 0 to 1, moves the within-class covariance toward a multiple of the identity.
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
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = DiscriminantPrototypes().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    rank: int | None
    shrinkage: float

    def __init__(
        self,
        rank: int | None = None,
        *,
        shrinkage: float = 0.1,
        scale: bool | str = True,
        n_jobs: int | None = None,
    ) -> None:
        self.rank = rank
        self.shrinkage = shrinkage
        self.scale = scale
        self.n_jobs = n_jobs

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        most = len(self.classes_) - 1
        rank = most if self.rank is None else self.rank
        check_count("rank", rank)
        check_number("shrinkage", self.shrinkage, 0, 1)
        space, rows = self._space_of(rows, Discriminant(min(rank, most), self.shrinkage))
        sums, mass, _ = rows.sum(class_sums, len(self.classes_))
        labels = np.flatnonzero(mass)
        return Codebook(space, sums[labels] / mass[labels, None], labels), []
