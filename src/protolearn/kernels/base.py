"""What the kernel classifiers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.utils.class_weight import compute_class_weight

from ..engine import Array
from ..engine.threads import single_threaded_blas
from ..errors import InputError
from ..validation import check_number, class_indices, generator
from .functions import Kernel
from .inputs import Kernelized


class KernelClassifier(ClassifierMixin, Kernelized):
    """A classifier on kernel values; `Kernelized` has its parameters."""

    class_weight: Any
    random_state: Any

    def _fit(
        self, X: Any, kernel: Kernel, y: Array, weight: Array, rng: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Array:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        with single_threaded_blas():
            X, kernel = self._training_input(X)
            self.classes_, index = class_indices(self, y, X.shape[0])
            if len(self.classes_) < 2:
                raise InputError(
                    f'There is only one class, "{self.classes_[0]}"; a classifier needs two.'
                )
            weight = compute_class_weight(
                self.class_weight, classes=self.classes_, y=self.classes_[index]
            )[index]
            self._fit(X, kernel, index, weight / weight.mean(), generator(self.random_state))
        return self

    def predict(self, X: Any) -> Array:
        decided = self.predict_proba(X).argmax(axis=1)
        return self.classes_[decided]

    def is_unsure(self, X: Any, confidence: float = 0.8) -> Array:
        """Whether each row's likeliest class has less than `confidence`."""
        check_number("The confidence below which a row is unsure", confidence, 0, 1)
        return self.predict_proba(X).max(axis=1) < confidence


def held_out(
    y: Array, folds: int, repeats: int, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
    """Stratified inner folds. A class of a single row is never held out."""
    counts, everyone = np.bincount(y), np.arange(len(y))
    movable = np.flatnonzero(counts[y] > 1)
    if not movable.size:
        return [(everyone, everyone)]
    splitter = RepeatedStratifiedKFold(
        n_splits=min(folds, counts[counts > 1].min()),
        n_repeats=repeats,
        random_state=int(rng.integers(2**31)),
    )
    return [
        (np.setdiff1d(everyone, movable[b]), movable[b])
        for _, b in splitter.split(movable, y[movable])
    ]
