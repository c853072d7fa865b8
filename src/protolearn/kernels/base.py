"""What the kernel classifiers share."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from ..engine import Array
from ..fitting.checks import Seed, fitting, generator
from ..fitting.decisions import Deciding, class_factors
from ..fitting.inputs import Tabular, group_numbers, labels_in
from ..fitting.splits import copies, kept_together, linked, splits_of
from ..runtime.errors import InputError
from .anchors import Kernelized
from .functions import Items, Kernel


class KernelClassifier(Deciding, ClassifierMixin, Kernelized):
    """A classifier on kernel values; `Kernelized` has its parameters."""

    random_state: Seed

    def _fit(
        self,
        X: Items,
        kernel: Kernel,
        y: Array,
        weight: Array,
        groups: Array,
        rng: np.random.Generator,
    ) -> None:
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
            rng = generator(self.random_state)
            self._fit(rows, kernel, index, weight / weight.mean(), together, rng)
        return self

    def _probabilities(self, X: Tabular) -> Array:
        raise NotImplementedError

    def predict_proba(self, X: Tabular) -> Array:
        """The probability of each of `classes_`, with the classes weighted as in training."""
        return self._as_sorted(self._probabilities(X))

    def predict(self, X: Tabular) -> Array:
        decided = self._decisions(self._probabilities(X))
        return self.numbered_classes_[decided]

    def _is_doubtful(self, X: Tabular) -> Array | bool:
        """Strings, sparse rows and kernel values have no gaps."""
        return self.scaler_ is not None and super()._is_doubtful(X)


def held_out(
    y: Array, groups: Array, folds: int, repeats: int, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
    """Stratified inner folds that keep each group whole; all rows, if none can be held out."""
    everyone = np.arange(len(y))
    splits = [split for _ in range(repeats) for split in splits_of(y, linked(groups), folds, rng)]
    return splits or [(everyone, everyone)]
