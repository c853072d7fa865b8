"""What the kernel estimators take: dense or sparse rows, strings, or a precomputed matrix."""

from collections.abc import Callable, Iterable
from typing import TypeGuard

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_is_fitted

from ..distances import Euclidean
from ..engine import Array
from ..engine.chunks.lazy import plain
from ..engine.chunks.rows import Rows
from ..fitting.checks import check_choice
from ..fitting.inputs import Tabular, checked_rows, columns_in
from ..fitting.scaling import scaler_for
from ..runtime.errors import InputError
from .anchors import Anchors
from .functions import RBF, Items, Kernel, Linear, Polynomial, Precomputed
from .strings import EditDistance, Spectrum, Subsequence

_BLOCK_CELLS = 2**22  # kernel values at once, so that predicting needs little memory

_NAMED = {
    "linear": Linear,
    "polynomial": Polynomial,
    "rbf": RBF,
    "spectrum": Spectrum,
    "subsequence": Subsequence,
    "edit": EditDistance,
    "precomputed": Precomputed,
}


def _are_strings(X: Tabular) -> TypeGuard[Iterable[str]]:
    """Whether `X` is one column that begins with a string."""
    is_vector = hasattr(X, "dtype") and getattr(X, "ndim", 1) == 1
    is_column = isinstance(X, list | tuple) or is_vector
    return is_column and isinstance(X, Iterable) and isinstance(next(iter(X), None), str)


class Kernelized(BaseEstimator):
    """An estimator on kernel values."""

    kernel: str | Kernel
    scale: bool | str
    anchors_: Anchors
    _takes_dissimilarities = False

    @property
    def _precomputed(self) -> bool:
        if isinstance(self.kernel, str):
            return self.kernel == "precomputed"
        return isinstance(self.kernel, Precomputed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        tags.input_tags.sparse = not self._precomputed
        tags.input_tags.allow_nan = not self._precomputed
        return tags

    def _checked(self, X: Tabular, *, reset: bool) -> Items:
        if _are_strings(X):
            strings = list(X)
            if not all(isinstance(string, str) for string in strings):
                raise InputError("Some rows are strings and others are not; use '' for a gap.")
            return np.array(strings, object)
        rows = checked_rows(self, X, reset, lazy=False).X
        if self._precomputed:
            assert_all_finite(rows, input_name="X")
        if issparse(rows):
            return rows.astype(np.float64, copy=False)
        return plain(np.asarray(rows, float))

    def _automatic(self, X: Items) -> str:
        """The name of the kernel that "auto" stands for."""
        if X.ndim == 1:
            return "spectrum"
        return "linear" if issparse(X) or X.shape[1] > len(X) else "rbf"

    def _new_kernel(self, X: Items) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return clone(self.kernel)
        check_choice("kernel", self.kernel, ("auto", *_NAMED))
        name = self._automatic(X) if self.kernel == "auto" else self.kernel
        return _NAMED[name]()

    def _training_input(self, given: Tabular) -> tuple[Items, Kernel]:
        """The checked and scaled rows, and the kernel as fitted to them."""
        X = self._checked(given, reset=True)
        kernel = self._new_kernel(X)
        if kernel.is_dissimilarity and not self._takes_dissimilarities:
            raise InputError(
                f"{type(self).__name__} needs a kernel; {type(kernel).__name__} is none."
            )
        if self._precomputed and (X.ndim != 2 or X.shape[0] != X.shape[1]):
            raise InputError(f"A precomputed matrix must be square, not of shape {X.shape}.")
        is_dense = X.ndim == 2 and not issparse(X) and not self._precomputed
        self.scaler_ = None
        if is_dense:
            self.scaler_ = scaler_for(Rows.of(X), columns_in(self), Euclidean(), self.scale)
        X = self._scaled(X, kernel)
        return X, kernel.fit(X)

    def _scaled(self, X: Items, kernel: Kernel) -> Items:
        if kernel.on_strings != (X.ndim == 1):
            needs = "a list of strings" if kernel.on_strings else "rows of numbers"
            raise InputError(f"The {type(kernel).__name__} kernel needs {needs}.")
        if self.scaler_ is None or (issparse(X) and self.scaler_.is_identity):
            return X
        dense = X if isinstance(X, np.ndarray) else X.toarray()
        return self.scaler_.forward(np.array(dense, order="C"))

    def gram(self, X: Tabular) -> Array:
        """The fitted kernel among the rows `X`, up to a factor."""
        check_is_fitted(self)
        kernel = self.anchors_.kernel
        return kernel.relative(self._scaled(self._checked(X, reset=False), kernel))

    def _in_blocks(self, X: Tabular, function: Callable[[Items], Array]) -> Array:
        """`function` of new rows, a block at a time."""
        check_is_fitted(self)
        rows = self._scaled(self._checked(X, reset=False), self.anchors_.kernel)
        step = max(_BLOCK_CELLS // len(self.anchors_.index), 1)
        return np.concatenate([function(rows[i : i + step]) for i in range(0, rows.shape[0], step)])
