"""GMLVQ for samples whose dilution or total varies."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..distances import Distance
from ..distances.angle import Angle, undiluted_scaler
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import Seed, check_count
from ..fitting.codebook import Codebook
from ..fitting.decisions import ClassWeight
from ..fitting.inputs import columns_in
from .gaps import with_donors
from .glvq import GLVQ
from .rules import LIKELIHOOD
from .start import PerClass

_MEASURED = 20_000  # rows


class AngleGMLVQ(GLVQ):
    """GMLVQ under a learned angle (Bunte and others, 2016; Ghosh and others, 2022).

    It compares the directions of Ωx and Ωw, so multiplying all numbers of a row by one factor
    changes no answer. Use it for samples whose dilution or total varies. Each column is brought to
    one spread, whatever its unit, but none is centred. Categories are not taken to be diluted.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    rank : int or None, default=None
        The most rows of Ω, and so the columns of `transform`. It is at least 2.
    cost : str, default='likelihood'
        Or, for the published method, φ in Σ φ(μ): "softplus", "sigmoid" or "linear".
    steepness : float, default=8.0
        The power of the distances in the likelihood, or the factor on μ within φ.
    tether : float, optional
        How firmly each prototype is held to the mean of its rows. With 0 it is free, and there are
        no offsets. By default it is 1 under the likelihood, and 0 under a published cost.
    regularization : float, optional
        Weight of the penalty that takes the relevance from idle columns; by default 10. Under a
        published cost or without a tether, that of |Ω − Ω₀|². Both fade as rows grow.
    rank_penalty : float, default=0.0
        Weight of −ln det(Ω Ωᵀ), against Λ's collapse to rank one or two.
    solver : str, default='lbfgs'
        "lbfgs", "waypoint" (the MATLAB toolbox's batch descent) or "sgd".
    learning_rate : float, default=0.03
        The rate of "sgd" and `partial_fit`.
    batch_size : int, default=64
        The rows of one of their steps.
    max_iter : int, default=60
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when five iterations change the cost by less than this share.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
        On a tether, they only say which rows each prototype starts with.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    relevances_
        Each column's weight in the distance; they sum to 1.
    relevance_matrix_, eigenvalues_
        Λ, for columns of one spread among undiluted rows, and its eigenvalues.
    history_, n_iter_
        The cost at each iteration, and their count.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, at the usual total of its rows, and its class.
    sharpness_, offsets_
        For each prototype, the factor on 2 − 2 cos in its distance, and what is added to that.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = AngleGMLVQ().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _takes_any_dilution = True
    rank: int | None

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        rank: int | None = None,
        cost: str = LIKELIHOOD,
        steepness: float = 8.0,
        tether: float | None = None,
        regularization: float | None = None,
        rank_penalty: float = 0.0,
        solver: str = "lbfgs",
        learning_rate: float = 0.03,
        batch_size: int = 64,
        max_iter: int = 60,
        tol: float = 1e-6,
        init: str | ArrayLike = "means",
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.rank = rank
        self.cost = cost
        self.steepness = steepness
        self.tether = tether
        self.regularization = regularization
        self.rank_penalty = rank_penalty
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _distance(self) -> Distance:
        if self.rank is not None:
            check_count("rank", self.rank, 2)
        return Angle(self.rank)

    @property
    def _angle(self) -> Angle:
        distance = self.codebook_.space.distance
        assert isinstance(distance, Angle)
        return distance

    def _filling_scaler(self, rows: Rows, distance: Distance, kept: Array | None) -> Scaler:
        assert isinstance(distance, Angle)
        scaler, distance.dilution_ = undiluted_scaler(rows, columns_in(self).expanded_levels > 0)
        return with_donors(scaler, rows, distance.dilution_)

    def _train(self, rows: Rows, kept: Array | None = None) -> tuple[Codebook, list[float]]:
        book, history = super()._train(rows, kept)
        return replace(book, W=_at_usual_sizes(book, rows.sample(_MEASURED))), history

    def _advance(self, rows: Rows) -> tuple[Codebook, float]:
        """Training takes the prototypes at a size of 1, as it does the rows."""
        dilution, W = self._angle.dilution_, self.codebook_.W
        self.codebook_ = replace(self.codebook_, W=dilution.undone(W))
        book, cost = super()._advance(rows)
        return replace(book, W=dilution.times(dilution.undone(book.W), dilution.sizes(W))), cost

    @property
    def sharpness_(self) -> Array:
        """For each prototype, the factor on 2 − 2 cos in its distance."""
        return np.full(len(self.codebook_.W), self._angle.radius**2)

    @property
    def _n_features_out(self) -> int:
        return len(self._angle.weights_)

    def _projected(self, rows: Rows) -> Array:
        """Directions of length 1, turned so that the prototypes differ most along the first axes,
        and what they share is the last."""
        angle, space = self._angle, self.codebook_.space
        V = angle.directions(angle.embed(self.codebook_.W))[0]
        shared = V.mean(axis=0)
        apart = (V - shared).T @ (V - shared)
        axes = np.linalg.eigh(apart - 1e-3 * apart.trace() * np.outer(shared, shared))[1][:, ::-1]
        axes = (axes * np.where(V[-1] @ axes < 0, -1, 1)).astype(rows.X.dtype)
        return rows.map(lambda X: angle.directions(space.forward(X))[0] @ axes)


def _at_usual_sizes(book: Codebook, rows: Rows) -> Array:
    """The prototypes, each as concentrated as its median row, or as near to that as keeps it
    within the columns' ranges. Their directions stay."""
    distance, scaler = book.space.distance, book.space.scaler
    assert isinstance(distance, Angle)
    dilution = distance.dilution_
    W, own = dilution.undone(book.W), book.nearest_own(rows.transformed(book.space.forward))
    Z = scaler.forward(rows.X, np.float64, keep_gaps=True)
    sizes, overall = dilution.sizes(Z), np.median(dilution.sizes(Z))
    usual = np.array([np.median(sizes[own == k]) if k in own else overall for k in range(len(W))])
    is_bounded = (dilution.typical > 0) & (W != 0)
    ends = np.array([np.fmin.reduce(Z), np.fmax.reduce(Z)])[:, None] / np.where(W != 0, W, 1)
    least = ends.min(axis=0).max(axis=1, where=is_bounded, initial=0)
    most = ends.max(axis=0).min(axis=1, where=is_bounded, initial=np.inf)
    is_possible = (least <= most) & (most > 0)
    return dilution.times(W, np.where(is_possible, np.clip(usual, least, most), usual))
