"""Rows in the blocks of a Dask array. Each block is ordinary `Rows` on the worker that holds it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any

import dask
import numpy as np
from distributed import default_client

from ..errors import InputError
from . import Array
from .lazy import Lazy, float_type
from .rows import Rows, added

_FAN_IN = 32  # sums that one task adds


def _each(function: Callable[..., Any], *columns: Any) -> list[Any]:
    """A task for each block. `function` travels once, not with every task."""
    shared = dask.delayed([function], traverse=False)
    return [dask.delayed(_call)(shared, *arguments) for arguments in zip(*columns)]


def _call(shared: list[Callable[..., Any]], *arguments: Any) -> Any:
    return shared[0](*arguments)


def _computed(tasks: list[Any]) -> tuple[Any, ...]:
    return dask.compute(*tasks, optimize_graph=False)


def _kept(tasks: list[Any]) -> list[Any]:
    """Held on the workers, if there are any; without, that would fill this process."""
    try:
        client = default_client()
    except ValueError:
        return tasks
    return client.persist(tasks, optimize_graph=False)


def _total(tasks: list[Any]) -> list[Any]:
    """Added on the workers, in a tree of fixed shape."""
    while len(tasks) > 1:
        tasks = [dask.delayed(added)(tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    return _computed(tasks)[0]


@dataclass(frozen=True)
class Blocks:
    """Delayed arrays, and the row at which each starts."""

    tasks: list[Any]
    edges: Array

    @cached_property
    def held(self) -> list[Any]:
        return _kept(self.tasks)

    def __getitem__(self, part: slice | Array) -> Array:
        if isinstance(part, slice) and part == slice(None):
            raise InputError("These settings need all rows at once; on Dask, use a batch solver.")
        index = np.arange(*part.indices(self.edges[-1])) if isinstance(part, slice) else part
        owner = np.searchsorted(self.edges, index, "right") - 1
        used = np.unique(owner)
        local = [index[owner == b] - self.edges[b] for b in used]
        found = np.concatenate(
            _computed(_each(np.ndarray.__getitem__, [self.held[b] for b in used], local))
        )
        return found[np.argsort(np.argsort(owner, kind="stable"))]


class Scattered(Rows):
    """Labels and weights are here, and are sent to the blocks once."""

    @classmethod
    def of(
        cls, X: Any, y: Any = None, weight: Any = None, n_jobs: int | None = None
    ) -> "Scattered":
        X = (
            X.astype(
                float_type(np.float32 if (X.dtypes == np.float32).all() else None)
            ).to_dask_array(lengths=True)
            if hasattr(X, "columns")
            else X
        )
        if X.ndim != 2:
            raise InputError(f"Expected a 2D array of rows, not {X.ndim} dimensions.")
        X = (X.compute_chunk_sizes() if np.isnan(X.shape).any() else X).rechunk({1: -1})
        sizes, dtype = np.array(X.chunks[0]), float_type(X.dtype)
        if not X.size:
            raise InputError("The array has no rows, or no columns.")
        tasks = _each(
            partial(np.require, dtype=dtype, requirements=["C", "W", "E"]),
            X.to_delayed().ravel()[sizes > 0],
        )
        rows = Rows.of(
            Lazy(Blocks(tasks, np.r_[0, sizes[sizes > 0].cumsum()]), X.shape, dtype), y, weight
        )
        return cls(rows.X, rows.y, rows.weight, n_jobs)

    @property
    def _arrays(self) -> Blocks:
        return self.X.base

    @cached_property
    def _blocks(self) -> list[Any]:
        parts = [slice(a, b) for a, b in pairwise(self._arrays.edges)]
        y, weight = ([a[p] if a.strides[0] else a[0] for p in parts] for a in (self.y, self.weight))
        return _kept(_each(_block, self._arrays.held, y, weight))

    def each(
        self, function: Callable[..., Any], *args: Any, width: int | None = None, work: int = 0
    ) -> Iterator[Any]:
        tasks = _each(
            lambda rows: list(rows.each(function, *args, width=width, work=work)), self._blocks
        )
        return chain.from_iterable(_computed(tasks))

    def _sum(
        self, statistic: Callable[..., Any], args: Any, width: int | None, work: int
    ) -> list[Any]:
        return _total(_each(lambda rows: rows._sum(statistic, args, width, work), self._blocks))

    def tracker(self, make: Callable[..., Any], *args: Any) -> Callable[..., Any]:
        # The notes only save time, so a worker that takes over a block just starts them anew.
        trackers = _kept(_each(lambda rows: make(rows, *args), self._blocks))
        return lambda *later: _total(_each(lambda tracker: tracker(*later), trackers))

    def map(
        self, function: Callable[..., Any], *args: Any, width: int | None = None, work: int = 0
    ) -> Any:
        found = _computed(
            _each(lambda rows: rows.map(function, *args, width=width, work=work), self._blocks)
        )
        return (
            tuple(map(np.concatenate, zip(*found)))
            if isinstance(found[0], tuple)
            else np.concatenate(found)
        )

    def transformed(
        self, function: Callable[[Array], Array], overwrite: bool = False
    ) -> "Scattered":
        first = function(self.X[:1])
        tasks = _each(lambda X: Rows.of(X, n_jobs=1).map(function), self._arrays.held)
        lazy = Lazy(Blocks(tasks, self._arrays.edges), (len(self), first.shape[1]), first.dtype)
        return replace(self, X=lazy)


def _block(X: Array, y: Any, weight: Any) -> Rows:
    return Rows(X, np.broadcast_to(y, len(X)), np.broadcast_to(weight, len(X)), 1)
