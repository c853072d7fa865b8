"""Rows, handed out in chunks. A batch step is a statistic of each chunk, summed.

The chunks depend on the shape of the work alone and are merged in order, so the number of
threads never changes a result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from .. import Array
from .lazy import Lazy, plain
from .threads import in_order

R = TypeVar("R")
Mapped = TypeVar("Mapped", bound=Array | tuple[Array, ...])
Sums: TypeAlias = Sequence[Array | float]  # what a statistic gives for one chunk
Statistic: TypeAlias = Callable[..., Sums]

_WORTH_A_THREAD = 3_000_000  # multiply-adds
_CHUNK_CELLS = 2**18  # a chunk and its temporary values stay in the second-level cache
_CHUNK_ROWS = 16_384  # so that narrow tables too have chunks for many threads
_ALIGNMENT = 64  # rows; a whole number of vectors on every processor
_MOST_SPLITS = 4  # of rows that would fit in one chunk
_GLIMPSED = 64  # rows
_FEWEST_OF_A_CLASS = 32  # rows that a sample aims to have


class Chunk(NamedTuple):
    """Some rows, C-contiguous, with each one's weight, and its class index or numeric target."""

    X: Array
    y: Array
    weight: Array


@dataclass(frozen=True)
class Rows:
    """All rows of a job. `y` and `weight` default to 0 and 1.

    In the methods, `width` is the number of temporary values that a row needs, which bounds the
    chunk, and `work` its multiply-adds, which say whether a second thread would pay.
    """

    X: Any  # an array, a sparse matrix, or `Lazy`
    y: Array
    weight: Array
    n_jobs: int | None = None
    groups: Array | None = None  # a number for each row's subject, which inner folds keep whole
    times: Array | None = None  # of the rows; with them, inner folds look forward only
    exposure: Array | None = None  # the span over which each row's count was taken
    lines: Array | None = None  # where each row stood at first, for a caller that knows more of it

    @classmethod
    def of(
        cls,
        X: Any,
        y: Array | None = None,
        weight: Array | None = None,
        n_jobs: int | None = None,
    ) -> "Rows":
        y = np.broadcast_to(np.intp(0), X.shape[0]) if y is None else y
        return cls(X, y, np.broadcast_to(1.0, X.shape[0]) if weight is None else weight, n_jobs)

    def __len__(self) -> int:
        return self.X.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def is_lazy(self) -> bool:
        """Whether the rows stay on disk or on other machines until a chunk is asked for."""
        return isinstance(self.X, Lazy)

    @cached_property
    def glimpse(self) -> Chunk:
        """A few rows from all over, by which these rows can be told from others."""
        return self.chunk(np.arange(0, len(self), len(self) // _GLIMPSED + 1))

    @cached_property
    def class_weights(self) -> Array:
        """Total weight of each class. Rows with a numeric target are one class."""
        if self.y.dtype.kind == "f":
            return np.array([self.weight.sum()])
        if self.weight.strides[0]:
            return np.bincount(self.y, self.weight)
        counts = np.bincount(self.y) if self.y.strides[0] else np.bincount(self.y[:1]) * len(self)
        return counts * self.weight[:1].sum()

    @property
    def total_weight(self) -> float:
        return float(self.class_weights.sum())

    def chunk(self, part: slice | Array = slice(None)) -> Chunk:
        # One array layout, so that each kernel is compiled once for each float type.
        return Chunk(*(plain(array[part]) for array in (self.X, self.y, self.weight)))

    def take(self, index: Array) -> "Rows":
        others = self.groups, self.times, self.exposure, self.lines
        taken = (None if part is None else part[index] for part in others)
        return Rows(*self.chunk(index), self.n_jobs, *taken)

    def sample(self, count: int, seed: int | np.random.Generator = 0) -> "Rows":
        """About `count` rows, among them some of every class; all of them if there are no more."""
        if len(self) <= count:
            return self.take(np.arange(len(self))) if self.is_lazy else self
        if len(self.class_weights) == 1:
            index = np.random.default_rng(seed).choice(
                len(self), count, replace=False, shuffle=False
            )
            some = self.take(np.sort(index))
            return replace(some, weight=some.weight * (len(self) / count))
        chance = np.maximum(
            count / len(self), _FEWEST_OF_A_CLASS / np.maximum(np.bincount(self.y), 1)
        ).clip(max=1)
        index = np.flatnonzero(np.random.default_rng(seed).random(len(self)) < chance[self.y])
        some = self.take(index)
        return replace(some, weight=some.weight / chance[some.y])

    def parts(
        self, width: int | None = None, work: int = 0, most_rows: int = _CHUNK_ROWS
    ) -> list[slice]:
        n, width = len(self), width or self.n_features
        most = min(max(_CHUNK_CELLS // width, _ALIGNMENT), most_rows)
        for_threads = min(n * work // _WORTH_A_THREAD, n // _ALIGNMENT, _MOST_SPLITS)
        count = max(ceil(n / most), for_threads, 1)
        if count > 1:
            count += count % 2  # or one of two threads would idle at the end
        size = ceil(n / (count * _ALIGNMENT)) * _ALIGNMENT
        return [slice(start, min(start + size, n)) for start in range(0, n, size)]

    def each(
        self, function: Callable[..., R], *args: object, width: int | None = None, work: int = 0
    ) -> Iterator[R]:
        """`function(chunk, *args)` for each chunk, in order."""
        parts = self.parts(width, work)
        return in_order(lambda part: function(self.chunk(part), *args), parts, self.n_jobs)

    def sum(
        self, statistic: Statistic, *args: object, width: int | None = None, work: int = 0
    ) -> list[Array]:
        """Sum, in float64, the tuple that `statistic(chunk, *args)` gives for each chunk."""
        return added(self.each(statistic, *args, width=width, work=work))

    def tracker(
        self, make: Callable[..., Callable[..., Sums]], *args: object
    ) -> Callable[..., Sums]:
        """A sum over the rows that may keep notes on them between calls: `make(rows, *args)`."""
        return make(self, *args)

    def map(
        self,
        function: Callable[..., Mapped],
        *args: object,
        width: int | None = None,
        work: int = 0,
    ) -> Mapped:
        """Join the array, or tuple of arrays, that `function(X, *args)` gives for each chunk."""
        joined: list[Array] = []
        parts, single = self.parts(width, work), False
        results = in_order(lambda part: function(plain(self.X[part]), *args), parts, self.n_jobs)
        for result, part in zip(results, parts):
            single = isinstance(result, np.ndarray)
            arrays = cast(tuple[Array, ...], (result,) if single else result)
            joined = joined or [np.empty((len(self), *a.shape[1:]), a.dtype) for a in arrays]
            for whole, array in zip(joined, arrays):
                whole[part] = array
        return cast(Mapped, joined[0] if single else tuple(joined))

    def transformed(self, function: Callable[[Array], Array], overwrite: bool = False) -> "Rows":
        """The same rows in other coordinates. `overwrite` lets the result reuse this memory."""
        first = function(plain(self.X[:1]))
        if self.is_lazy:
            return replace(self, X=Lazy(self.X, (len(self), first.shape[1]), first.dtype, function))
        if not (overwrite and first.dtype == self.X.dtype and first.size <= self.n_features):
            return replace(self, X=self.map(function, work=10 * self.n_features))
        # Results arrive in order and are no wider than their rows, so none overwrites unread rows.
        out = self.X.reshape(-1)[: len(self) * first.size].reshape(len(self), -1)
        for result, part in zip(self.each(lambda chunk: function(chunk.X)), self.parts()):
            out[part] = result
        return replace(self, X=out)


def added(results: Iterable[Sums]) -> list[Array]:
    """The sum of tuples of arrays, in their order and in float64."""
    results = iter(results)
    totals = [np.array(value, np.float64) for value in next(results)]
    for result in results:
        for total, value in zip(totals, result):
            total += value
    return [total[()] for total in totals]
