"""GMLVQ for samples whose dilution or total varies."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..columns.coded import Coded
from ..distances import Distance
from ..distances.dilution import Dilution
from ..distances.learned import Relevance
from ..distances.learned_angle import Angle, undiluted_scaler
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.calibration import reach_of
from ..fitting.checks import Seed, check_count
from ..fitting.class_weights import ClassWeight
from ..fitting.codebook import Codebook
from ..fitting.donor_choice import with_donors
from ..fitting.inputs import Tabular, coded_rows, columns_in, new_rows
from ..program.operations import WORD
from .glvq import GLVQ
from .rules import LIKELIHOOD
from .start import PerClass
from .tether import followed

_MEASURED = 20_000  # rows; enough for their usual size, ranges and reach, and more only cost time
_SHARED_LAST = 1e-3  # of the prototypes' spread; enough to sort their shared direction to the end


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
        Each prototype in the user's units, at the rows' usual total, and its class.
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
        return _angle_of(self.codebook_)

    def _filling_scaler(self, rows: Rows, distance: Distance, kept: Array | None) -> Scaler:
        assert isinstance(distance, Angle)
        scaler, distance.dilution_ = undiluted_scaler(rows, columns_in(self).is_amount)
        if not distance.dilution_.typical.any():
            warnings.warn(
                "AngleGMLVQ compares the numbers of a row with one another, and there are no two "
                "that vary apart. Use GMLVQ.",
                stacklevel=2,
            )
        return with_donors(scaler, rows, distance.dilution_)

    def _train(self, rows: Rows, kept: Array | None = None) -> tuple[Codebook, list[float]]:
        book, history = super()._train(rows, kept)
        sample = rows.sample(_MEASURED)
        dilution = _angle_of(book).dilution_
        Z = book.space.scaler.forward(sample.X, np.float64, keep_gaps=True)
        self._usual_size = float(np.median(dilution.sizes(Z)))
        self.reach_ = reach_of(_apart(book, sample))
        return replace(book, W=_at_size(self._usual_size, book.W, dilution, Z)), history

    def _calibrate(self, D: Array, y: Array, weight: Array) -> None:
        """The reach stays that of `_train`, which is not measured by the angle."""
        reach = self.reach_
        super()._calibrate(D, y, weight)
        self.reach_ = reach

    def _follow(self, batch: Rows, own: Array, served: Array) -> Array:
        """Rows are taken at a size of 1, and so the prototypes are too."""
        dilution = self._angle.dilution_
        W = self.codebook_.W
        if not self._learning:
            return W
        moved = followed(replace(self.codebook_, W=dilution.undone(W)), batch, own, served)
        return dilution.times(dilution.undone(moved), dilution.sizes(W))

    def is_far(self, X: Tabular) -> Array:
        """Whether each row, at any dilution, is far from every prototype in the relevant columns.
        An angle could not say, as it has an upper bound."""
        return _apart(self.codebook_, new_rows(self, X)) > self.reach_

    def undiluted(self, X: Tabular) -> Coded:
        """The rows at the usual total, at which they can be compared with the prototypes.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        rows : Coded
            Its `cells()` has each column by name.
        """
        table = coded_rows(self, X)
        columns = table.columns
        cells = table.array.astype(float)
        Z = self.codebook_.space.scaler.forward(columns.diluted.expand(cells), keep_gaps=True)
        factors = self._usual_size / self._angle.dilution_.sizes(Z)
        amounts = np.flatnonzero((self._angle.dilution_.typical > 0)[columns.edges[:-1]])
        values = cells[:, amounts]
        cells[:, amounts] = np.where(values < WORD, values * factors[:, None], values)
        return Coded(cells, columns.diluted)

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
        angle = self._angle
        space = self.codebook_.space
        V = angle.directions(angle.embed(self.codebook_.W))[0]
        shared = V.mean(axis=0)
        apart = (V - shared).T @ (V - shared)
        apart -= _SHARED_LAST * apart.trace() * np.outer(shared, shared)
        axes = np.linalg.eigh(apart).eigenvectors[:, ::-1]
        axes = (axes * np.where(V[-1] @ axes < 0, -1, 1)).astype(rows.X.dtype)
        return rows.map(lambda X: angle.directions(space.forward(X))[0] @ axes)


def _angle_of(book: Codebook) -> Angle:
    assert isinstance(book.space.distance, Angle)
    return book.space.distance


def _apart(book: Codebook, rows: Rows) -> Array:
    """Each undiluted row's least Σ λ (x − w)² from a prototype, for the relevances λ."""
    angle = _angle_of(book)
    plain = Relevance().with_weights(np.linalg.norm(angle.weights_, axis=0))
    W = angle.embed(book.W)
    return rows.map(lambda X: plain.pairwise(book.space.forward(X), W).min(axis=1), width=len(W))


def _at_size(size: float, W: Array, dilution: Dilution, Z: Array) -> Array:
    """The prototypes at this `size`, or as near to it as keeps each within the ranges of the rows
    `Z`. Their directions stay."""
    W = dilution.undone(W)
    is_bounded = (dilution.typical > 0) & (W != 0)
    ends = np.array([np.fmin.reduce(Z), np.fmax.reduce(Z)])[:, None] / np.where(W != 0, W, 1)
    least = ends.min(axis=0).max(axis=1, where=is_bounded, initial=0)
    most = ends.max(axis=0).min(axis=1, where=is_bounded, initial=np.inf)
    is_possible = (least <= most) & (most > 0)
    return dilution.times(W, np.where(is_possible, np.clip(size, least, most), size))
