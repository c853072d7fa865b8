"""What the kernel classifiers share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from ..engine import Array
from ..fitting.checks import Seed, fitting, generator
from ..fitting.class_weights import class_factors
from ..fitting.copies import copies, kept_together, linked
from ..fitting.decisions import Deciding
from ..fitting.inputs import Tabular
from ..fitting.labels import labels_in
from ..fitting.per_row import group_numbers
from ..fitting.splits import splits_of
from ..runtime.errors import InputError
from .functions import Items, Kernel
from .kernelized import Kernelized


@dataclass(frozen=True)
class Labels:
    """What a kernel classifier knows of each training row, beside its kernel values."""

    y: Array  # the number of its class
    weight: Array
    groups: Array  # inner folds keep the rows of one together

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array) -> "Labels":
        return Labels(self.y[rows], self.weight[rows], self.groups[rows])

    def folds(
        self, count: int, repeats: int, rng: np.random.Generator
    ) -> list[tuple[Array, Array]]:
        """Stratified inner folds that keep each group whole; all rows, if none can be held out."""
        splits: list[tuple[Array, Array]] = []
        for _ in range(repeats):
            splits += splits_of(self.y, linked(self.groups), count, rng)
        everyone = np.arange(len(self))
        return splits or [(everyone, everyone)]


class KernelClassifier(Deciding, ClassifierMixin, Kernelized):
    """A classifier on kernel values; `Kernelized` has its parameters."""

    random_state: Seed

    def _fit(self, X: Items, kernel: Kernel, labels: Labels, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def fit(self, X: Tabular, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from rows or strings `X`. The inner folds keep each of the `groups` together."""
        with fitting(self):
            self._forget_decisions()
            rows, kernel = self._training_input(X)
            self.classes_, self.order_, index = labels_in(self, y, rows.shape[0])
            if len(self.classes_) < 2:
                raise InputError(
                    f'There is only one class, "{self.classes_[0]}"; a classifier needs two.'
                )
            shares = np.bincount(index) / len(index)
            self.class_shares_ = self._as_sorted(shares)
            weight = class_factors(self.class_weight, self.numbered_classes_, shares)[index]
            together = kept_together(copies(rows, index), group_numbers(groups, len(index)))
            labels = Labels(index, weight / weight.mean(), together)
            self._fit(rows, kernel, labels, generator(self.random_state))
        return self

    def _probabilities(self, X: Tabular) -> Array:
        raise NotImplementedError

    def predict_proba(self, X: Tabular) -> Array:
        """The probability of each of `classes_`, with the classes weighted as in training."""
        return self._as_sorted(self._probabilities(X))

    def predict(self, X: Tabular) -> Array:
        """The class of each row."""
        decided = self._decisions(self._probabilities(X))
        return self.numbered_classes_[decided]

    def _is_doubtful(self, X: Tabular) -> Array | bool:
        """Strings, sparse rows and kernel values have no gaps."""
        if self.scaler_ is None:
            return False
        return super()._is_doubtful(X)
