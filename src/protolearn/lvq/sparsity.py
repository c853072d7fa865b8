"""Dropping columns: an L1 penalty on the lengths of Ω's columns, and the path that it traces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
import sklearn
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from ..distances.learned import Matrix, Relevance
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.margins import SOFTPLUS, Activation
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular
from ..runtime.errors import InputError
from ..runtime.progress import track
from .mean_cost import Objective
from .rules import Cost, Margin

_STEEPNESS = 8.0  # of the margin that stands in for a likelihood; it is GLVQ's default
_SOLVER_OPTIONS = {"maxiter": 150, "maxcor": 5}  # rough will do: the kept columns are trained anew


@dataclass(frozen=True)
class Gated:
    """`inner` + `sparsity` Σ g / |g|, with Ω = unit columns times their lengths g ≥ 0.

    The parameters are the prototypes, the columns' directions, and g. Dividing by |g| is the
    trace normalisation: the margin does not change when Ω shrinks as a whole.
    """

    inner: Objective
    sparsity: float

    def __call__(self, x: Array) -> tuple[float, Array]:
        split = self.inner.split
        columns = self.inner.rows.n_features
        raw = x[split:-columns].reshape(-1, columns)
        g = x[-columns:]
        lengths = np.linalg.norm(raw, axis=0) + 1e-300
        size = np.linalg.norm(g) + 1e-100
        unit = raw / lengths
        cost, gradient = self.inner(np.r_[x[:split], (unit * g).ravel()])
        by_omega = gradient[split:].reshape(raw.shape)
        by_g = (by_omega * unit).sum(axis=0)
        by_raw = (by_omega - unit * by_g) * g / lengths
        by_g += self.sparsity * (1 - g * g.sum() / size**2) / size
        return cost + self.sparsity * g.sum() / size, np.r_[gradient[:split], by_raw.ravel(), by_g]


def kept_columns(book: Codebook, rows: Rows, rule: Cost, sparsity: float) -> Array:
    """A mask of the columns whose length stays above 0, starting from the trained `book`."""
    scaler = book.space.scaler
    distance = book.space.distance
    if not isinstance(distance, Relevance | Matrix):
        raise InputError(
            f"sparsity needs relevances to act on; {type(distance).__name__} has none."
        )
    omega = distance.factors() * (scaler.gain > 0)
    if distance.weights_.ndim == 2:
        omega = omega[0]
    if book.offsets is not None:  # the penalty needs a cost that the size of Ω does not change
        rule = Margin(Activation(SOFTPLUS, _STEEPNESS))
    inner = Objective(
        rows.transformed(scaler.forward), distance.with_weights(omega), book.labels, rule
    )
    columns = rows.n_features
    g = np.linalg.norm(omega.reshape(-1, columns), axis=0)
    directions = omega.reshape(-1, columns) / np.where(g > 0, g, 1)
    x = np.r_[distance.restore(book.W).ravel(), directions.ravel(), g / (np.linalg.norm(g) or 1)]
    least = np.r_[np.full(len(x) - columns, -np.inf), np.zeros(columns)]
    bounds = scipy.optimize.Bounds(least, np.inf)
    best = scipy.optimize.minimize(
        Gated(inner, sparsity), x, jac=True, bounds=bounds, options=_SOLVER_OPTIONS
    )
    lengths = best.x[-columns:]
    return lengths > 0 if lengths.any() else g == g.max()


@dataclass(frozen=True)
class RelevancePath:
    """For each penalty: the folds' mean accuracy, its standard error, and the columns kept."""

    sparsity: Array
    accuracy: Array
    error: Array
    n_features: Array  # the mean over the folds
    kept: Array  # (penalties, columns): the share of folds that keep each column


def relevance_path(
    estimator: BaseEstimator,
    X: Tabular,
    y: ArrayLike,
    sparsities: Sequence[float] = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
    cv: "int | sklearn.model_selection.BaseCrossValidator" = 5,
    groups: ArrayLike | None = None,
) -> RelevancePath:
    """Cross-validate `estimator` at each `sparsity`; columns are chosen inside each fold.

    Parameters
    ----------
    estimator : GRLVQ or GMLVQ
        An estimator that has `sparsity`.
    X : array-like or data frame of shape (rows, columns)
        The rows.
    y : array-like of shape (rows,)
        Each row's class.
    sparsities : sequence of float, default=(0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
        The penalties that are tried.
    cv : int or splitter, default=5
        The folds.
    groups : array-like of shape (rows,), optional
        Each row's subject, whose rows stay in one fold.

    Returns
    -------
    RelevancePath
        The accuracy and the columns kept at each penalty.
    """
    scores = []
    kept = []
    for sparsity in track(sparsities, "Dropping columns"):
        model = clone(estimator).set_params(sparsity=sparsity)
        result = sklearn.model_selection.cross_validate(
            model, X, y, groups=groups, cv=cv, return_estimator=True, error_score="raise"
        )
        scores.append(result["test_score"])
        kept.append(np.mean([fitted.relevances_ > 0 for fitted in result["estimator"]], axis=0))
    error = np.std(scores, axis=1, ddof=1) / np.sqrt(len(scores[0]))
    return RelevancePath(
        sparsity=np.array(sparsities),
        accuracy=np.mean(scores, axis=1),
        error=error,
        n_features=np.sum(kept, axis=1),
        kept=np.array(kept),
    )
