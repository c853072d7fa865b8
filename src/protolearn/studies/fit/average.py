"""The prototypes and relevances of a classical model, averaged over its validation runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy
from sklearn.base import BaseEstimator

from ...distances.linear import OfStandardised
from ...engine import Array
from ...fitting.contracts import RelevanceMatrix, offers
from ...fitting.nearest_prototype import NearestPrototype
from ...runtime.errors import InputError


def _padded(values: Array, count: int) -> Array:
    return np.pad(values, (0, count - len(values)))


def _mean_and_deviation(arrays: Iterable[Array]) -> tuple[Array, Array]:
    """By Welford's (1962) update, which holds one of the `arrays` at a time."""
    mean = squares = np.zeros(())
    for count, array in enumerate(arrays, 1):
        change = np.asarray(array) - mean
        mean = mean + change / count
        squares = squares + change**2 * (1 - 1 / count)
    return mean, np.sqrt(squares / count)


def _matched(final: NearestPrototype, run: NearestPrototype) -> Array:
    """The run's prototypes, each in the place of the final model's that it is most like."""
    space = final.codebook_.space
    ours = space.forward(np.ascontiguousarray(final.prototypes_))
    theirs = space.forward(np.ascontiguousarray(run.prototypes_))
    factors = space.factors()
    if factors is not None and final.codebook_.offsets is not None:
        # On a tether, they differ in idle columns by chance alone.
        lengths = np.sqrt((factors**2).reshape(-1, ours.shape[1]).sum(axis=0))
        ours, theirs = ours * lengths, theirs * lengths
    is_other = final.prototype_labels_[:, None] != run.prototype_labels_
    costs = scipy.spatial.distance.cdist(ours, theirs, "sqeuclidean")
    _, matches = scipy.optimize.linear_sum_assignment(np.where(is_other, np.inf, costs))
    return run.prototypes_[matches]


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
    models: list[NearestPrototype] = field(repr=False)

    @classmethod
    def of(cls, final: BaseEstimator, folds: Sequence[BaseEstimator]) -> "Average":
        if not isinstance(final, NearestPrototype):
            raise InputError("Runs are averaged for a classical model, such as model='gmlvq'.")
        labels = final.prototype_labels_
        models = [run for run in folds if np.array_equal(run.prototype_labels_, labels)] or [final]
        mean, deviation = _mean_and_deviation(_matched(final, run) for run in models)
        return cls(labels, mean, deviation, models)

    @property
    def runs(self) -> int:
        return len(self.models)

    @cached_property
    def has_relevances(self) -> bool:
        return offers(self.models[0], RelevanceMatrix)

    def relevance_block(self, columns: Array) -> Array:
        """The mean matrix among some `columns` only, which wide data needs."""
        return _mean_and_deviation(run.relevance_block(columns) for run in self.models)[0]

    @cached_property
    def relevance_diagonal(self) -> Array:
        return _mean_and_deviation(run.relevance_diagonal() for run in self.models)[0]

    @cached_property
    def _matrices(self) -> tuple[Array, Array]:
        return _mean_and_deviation(run.relevance_matrix_ for run in self.models)

    @cached_property
    def _eigenvalues(self) -> tuple[Array, Array]:
        count = self.prototypes_.shape[1]
        return _mean_and_deviation(_padded(run.eigenvalues_, count) for run in self.models)

    @property
    def relevance_matrix_(self) -> Array | None:
        return self._matrices[0].view(OfStandardised) if self.has_relevances else None

    @property
    def relevance_matrix_std_(self) -> Array | None:
        return self._matrices[1] if self.has_relevances else None

    @property
    def eigenvalues_(self) -> Array | None:
        return self._eigenvalues[0] if self.has_relevances else None

    @property
    def eigenvalues_std_(self) -> Array | None:
        return self._eigenvalues[1] if self.has_relevances else None
