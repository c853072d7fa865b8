"""The prototypes and relevances of a classical model, averaged over its validation runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator

from ...distances.linear import OfStandardised
from ...engine import Array
from ...fitting.classifier import NearestPrototype
from ...fitting.contracts import RelevanceMatrix, offers
from ...runtime.errors import InputError


def _padded(values: Array, count: int) -> Array:
    return np.pad(values, (0, count - len(values)))


def _matched(final: NearestPrototype, run: NearestPrototype) -> Array:
    """The run's prototypes, each in the place of the final model's that it is most like."""
    ours, theirs = (
        final.codebook_.space.forward(np.ascontiguousarray(m.prototypes_)) for m in (final, run)
    )
    is_other = final.prototype_labels_[:, None] != run.prototype_labels_
    costs = cdist(ours, theirs, "sqeuclidean")
    return run.prototypes_[linear_sum_assignment(np.where(is_other, np.inf, costs))[1]]


@dataclass(frozen=True)
class Average:
    """Means over the runs, each with the standard deviation between them.

    Attributes
    ----------
    prototypes_, prototypes_std_ : ndarray
        In the user's units, and in the order of the final model's `prototype_labels_`.
    relevance_matrix_, relevance_matrix_std_, eigenvalues_, eigenvalues_std_ : ndarray or None
        None for a model that learns no relevances.
    runs : int
    """

    prototype_labels_: Array
    prototypes_: Array
    prototypes_std_: Array
    runs: int
    relevance_matrix_: Array | None = None
    relevance_matrix_std_: Array | None = None
    eigenvalues_: Array | None = None
    eigenvalues_std_: Array | None = None

    @classmethod
    def of(cls, final: BaseEstimator, folds: Sequence[BaseEstimator]) -> "Average":
        if not isinstance(final, NearestPrototype):
            raise InputError("Runs are averaged for a classical model, such as model='gmlvq'.")
        runs = [
            run for run in folds if np.array_equal(run.prototype_labels_, final.prototype_labels_)
        ]
        parts = [[_matched(final, run) for run in runs or [final]]]
        if offers(final, RelevanceMatrix):
            parts += [
                [run.relevance_matrix_ for run in runs or [final]],
                [_padded(run.eigenvalues_, len(run.relevance_matrix_)) for run in runs or [final]],
            ]
        means, spreads, *others = (f(part, axis=0) for part in parts for f in (np.mean, np.std))
        others[:1] = (matrix.view(OfStandardised) for matrix in others[:1])
        return cls(final.prototype_labels_, means, spreads, len(runs), *others)
