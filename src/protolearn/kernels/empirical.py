"""The empirical kernel map of a sub-polynomial kernel, and the dominance that it cures."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ..engine import Array
from ..fitting.checks import Seed, check_count, check_number, generator
from ..fitting.inputs import Tabular
from .anchors import Anchors, landmarks
from .functions import Kernel
from .kernelized import Kernelized

_MEASURED = 10_000  # rows; enough for the features' mean and size, and more only cost memory


def subpolynomial(K: Array, exponent: float) -> Array:
    """sign(K) |K|^exponent, entry by entry. It may be indefinite.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.
    exponent : float
        From 0 to 1; the smaller, the more the diagonal is flattened.

    Returns
    -------
    ndarray of shape (rows, rows)
        The changed matrix.
    """
    check_number("exponent", exponent, 1e-6, 1)
    return np.copysign(np.abs(K) ** exponent, K)


def dominance(K: Array) -> float:
    """The mean of the diagonal of a Gram matrix, over the mean size of its other entries.

    From about 10 on, rows resemble hardly any but themselves, and an SVM tends to memorise.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.

    Returns
    -------
    float
        That ratio.
    """
    K = np.abs(K)
    others = (K.sum() - K.trace()) / max(K.size - len(K), 1)
    return float(K.trace() / len(K) / others) if others > 0 else np.inf


@dataclass(frozen=True)
class Subpolynomial:
    """From kernel values to features that are centred, and of mean squared length 1."""

    exponent: float
    mean: Array
    size: float

    @classmethod
    def with_features(cls, K: Array, exponent: float) -> tuple["Subpolynomial", Array]:
        """The map for these training rows, and their features."""
        S = subpolynomial(K, exponent)
        mean = S.mean(axis=0)
        S -= mean
        size = float(np.linalg.norm(S) / np.sqrt(len(S))) or 1.0  # 0 if all rows are alike
        S /= size
        return cls(exponent, mean, size), S

    def __call__(self, K: Array) -> Array:
        return (subpolynomial(K, self.exponent) - self.mean) / self.size


class EmpiricalKernelMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Kernelized):
    """A row's features are its sub-polynomial kernel values with the training rows.

    Parameters
    ----------
    kernel : str or Kernel, default='auto'
        "linear", "polynomial", "rbf", "spectrum", "subsequence", "precomputed", or a `Kernel`.
        "auto" is "spectrum" for strings, "linear" for sparse rows or more columns than rows, and
        else "rbf".
    exponent : float, default=0.4
        p in sign(k) |k|^p (Schölkopf and others, 2002).
    n_landmarks : int, default=2000
        The most training rows to compare with; they are drawn at random.
    scale : bool or "even", default=False
        Whether to standardise dense columns. Gaps get the column's mean.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    anchors_
        The training rows that new ones are compared with.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> EmpiricalKernelMap(n_landmarks=20).fit_transform(X).shape
    (150, 20)
    """

    def __init__(
        self,
        kernel: str | Kernel = "auto",
        *,
        exponent: float = 0.4,
        n_landmarks: int = 2000,
        scale: bool | str = False,
        random_state: Seed = 0,
    ) -> None:
        self.kernel = kernel
        self.exponent = exponent
        self.n_landmarks = n_landmarks
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: Tabular, y: object = None) -> Self:
        """Draw the landmarks among the rows or strings `X`, and measure their features."""
        check_count("n_landmarks", self.n_landmarks)
        rows, kernel = self._training_input(X)
        rng = generator(self.random_state)
        self.anchors_ = Anchors.of(kernel, rows, landmarks(rows.shape[0], self.n_landmarks, rng))
        measured = landmarks(rows.shape[0], max(_MEASURED, self.n_landmarks), rng)
        K = self.anchors_.gram(rows[measured], is_training=True)
        self.map_, _ = Subpolynomial.with_features(K, self.exponent)
        self._n_features_out = len(self.anchors_.index)
        return self

    def transform(self, X: Tabular) -> Array:
        """A feature for each landmark."""
        return self._in_blocks(X, lambda block: self.map_(self.anchors_.gram(block)))
