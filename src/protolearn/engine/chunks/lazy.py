"""Matrices whose rows are fetched, and changed, only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import issparse

from ...runtime.memory import check_room
from .. import Array


class Fetching(Protocol):
    """Gives rows for a slice or for indices."""

    def __getitem__(self, rows: slice | Array, /) -> Array: ...


class Matrix(Fetching, Protocol):
    """Rows that may be in memory, on disk or on other machines."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...


def plain(array: Array) -> Array:
    """One array layout, so that each kernel is compiled once for each float type."""
    if issparse(array):
        return array
    flags = array.flags
    return (
        np.asarray(array) if flags.c_contiguous and flags.writeable else np.array(array, order="C")
    )


def float_type(dtype: DTypeLike) -> np.dtype:
    return np.dtype(np.float32 if dtype == np.float32 else np.float64)


@dataclass(frozen=True)
class Lazy:
    """`function` of the rows of `base`."""

    base: Fetching
    shape: tuple[int, int]
    dtype: np.dtype
    function: Callable[[Array], Array] | None = None
    ndim = 2

    @classmethod
    def of(cls, X: Matrix) -> "Lazy":
        return X if isinstance(X, Lazy) else cls(X, (X.shape[0], X.shape[1]), float_type(X.dtype))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, part: slice | Array) -> Array:
        if isinstance(part, slice) and part == slice(None):
            way_out = "These settings need them all at once; the batch solvers do not."
            check_room(2.0 * len(self) * self.shape[1] * self.dtype.itemsize, "The rows", way_out)
        rows = plain(self.base[part])
        return self.function(rows) if self.function else rows.astype(self.dtype, copy=False)


@dataclass(frozen=True)
class RowFile:
    """Rows of float64 in a raw file. Unlike a memory map's, they leave no trace in memory."""

    path: str
    shape: tuple[int, int]
    dtype = np.dtype(np.float64)
    ndim = 2

    def __getitem__(self, part: slice | Array | tuple[slice, slice]) -> Array:
        part, d = part[0] if isinstance(part, tuple) else part, self.shape[1]
        if isinstance(part, slice):
            start, stop, _ = part.indices(self.shape[0])
            return np.fromfile(self.path, count=(stop - start) * d, offset=8 * start * d).reshape(
                -1, d
            )
        rows = np.empty((len(part), d))
        with open(self.path, "rb", buffering=0) as file:
            for row, index in zip(rows, part.tolist()):
                file.seek(8 * index * d)
                file.readinto(row.data)
        return rows
