"""The training rows that a kernel estimator compares new rows with."""

from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from .functions import Items, Kernel, Precomputed

_BYTES_FOR_A_VALUE = 40.0  # room for five matrices of floats, as training makes copies


@dataclass(frozen=True)
class Anchors:
    """The training rows that new rows are compared with, and their `index` among all of those."""

    kernel: Kernel
    rows: Items | None  # None for a precomputed matrix
    index: Array
    diagonal: Array  # k(x, x) of each

    @classmethod
    def of(cls, kernel: Kernel, X: Items, index: Array) -> "Anchors":
        needed = _BYTES_FOR_A_VALUE * X.shape[0] * len(index)
        check_room(needed, f"The kernel values of {X.shape[0]:,} rows", "Use fewer rows.")
        if isinstance(kernel, Precomputed):
            return cls(kernel, None, index, X.diagonal()[index])
        rows = X[index]
        diagonal = np.zeros(len(index)) if kernel.is_dissimilarity else kernel.diagonal(rows)
        return cls(kernel, rows, index, diagonal)

    def gram(self, X: Items, *, is_training: bool = False) -> Array:
        """The kernel of `X` with the anchors. `is_training` says that `X` is the training rows."""
        if self.rows is None:
            return X[:, self.index]
        is_symmetric = is_training and len(self.index) == X.shape[0]
        K = self.kernel.relative(X) if is_symmetric else self.kernel.relative(X, self.rows)
        if not np.isfinite(K).all():
            raise InputError("The kernel overflows on these rows; scale them, or lower its degree.")
        return K

    def lengths(self, X: Items) -> Array:
        """k(x, x). A precomputed matrix does not have it for new rows, so they get the usual
        one."""
        if self.rows is None:
            return np.full(len(X), self.diagonal.mean())
        return self.kernel.diagonal(X)

    def keeping(self, kept: Array) -> "Anchors":
        """Only those at these places among the anchors."""
        rows = None if self.rows is None else self.rows[kept]
        return replace(self, rows=rows, index=self.index[kept], diagonal=self.diagonal[kept])


def landmarks(count: int, most: int, rng: np.random.Generator) -> Array:
    """No more than `most` of `count` rows, at random but in their order."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))
