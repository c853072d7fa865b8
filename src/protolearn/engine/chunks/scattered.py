"""Rows in the blocks of a Dask array. Each block is ordinary `Rows` on the worker that holds it."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, cast

import dask
import numpy as np
from dask.delayed import Delayed
from distributed import default_client

from ...runtime.errors import InputError
from .. import Array
from .lazy import Fetching, Lazy, float_type, plain
from .rows import Mapped, R, Rows, Statistic, Sums, added

_FAN_IN = 32  # sums that one task adds
_PIECE = 120_000  # bytes; glibc takes anything under 128 KiB from the heap
_PIECES = 128  # together, room for the temporary values of a chunk


def _with_room(function: Callable[..., R], *arguments: object) -> R:
    """Call `function` while the heap has a free stretch.

    Dask sets up its workers to hand freed memory back to the system at once. Each chunk's temporary
    values would then be paged in anew, which takes as long as the work on them. A stretch below a
    piece that is still in use cannot be handed back, and so serves one chunk after another.
    """
    pieces = [np.empty(_PIECE, np.uint8) for _ in range(_PIECES)]
    pieces = [max(pieces, key=lambda piece: piece.ctypes.data)]
    return function(*arguments)


def _each(function: Callable[..., object], *columns: Iterable[object]) -> list[Delayed]:
    """A task for each block. `function` is part of each: as a task of its own, it would draw
    the others, and their rows, to its worker."""
    call = dask.delayed(partial(_with_room, function), pure=False)
    return [call(*arguments) for arguments in zip(*columns)]


def _computed(tasks: list[Delayed]) -> tuple[Any, ...]:
    return dask.compute(*tasks, optimize_graph=False)


def _kept(tasks: list[Delayed]) -> list[Delayed]:
    """Held on the workers, if there are any; without, that would fill this process."""
    try:
        client = default_client()
    except ValueError:
        return tasks
    with warnings.catch_warnings():
        # Labels travel in the graph on purpose: there they outlive the worker that holds them.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.persist(tasks, optimize_graph=False)


def _total(tasks: list[Delayed]) -> list[Array]:
    """Added on the workers, in a tree of fixed shape."""
    while len(tasks) > 1:
        tasks = [dask.delayed(added)(tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    return _computed(tasks)[0]


@dataclass(frozen=True)
class Blocks:
    """Delayed arrays, and the row at which each starts."""

    tasks: list[Delayed]
    edges: Array

    @cached_property
    def held(self) -> list[Delayed]:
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
    """`X` is `Lazy` steps over `Blocks`. Labels and weights are here, and are sent out once."""

    @classmethod
    def of(
        cls, X: Any, y: Array | None = None, weight: Array | None = None, n_jobs: int | None = None
    ) -> "Scattered":
        if hasattr(X, "columns"):
            single = (X.dtypes == np.float32).all()
            X = X.astype(np.float32 if single else np.float64).to_dask_array(lengths=True)
        if not isinstance(X._meta, np.ndarray) or X.dtype.kind not in "biuf":
            found = f"{type(X._meta).__name__} blocks of {X.dtype}"
            raise InputError(f"A Dask array must have dense blocks of real numbers, not {found}.")
        if X.ndim != 2:
            raise InputError(f"Expected a 2D array of rows, not {X.ndim} dimensions.")
        X = (X.compute_chunk_sizes() if np.isnan(X.shape).any() else X).rechunk({1: -1})
        if not X.size:
            raise InputError("The array has no rows, or no columns.")
        sizes = np.array(X.chunks[0])
        blocks = Blocks(
            list(X.to_delayed().ravel()[sizes > 0]), np.r_[0, sizes[sizes > 0].cumsum()]
        )
        rows = Rows.of(Lazy(blocks, X.shape, float_type(X.dtype)), y, weight)
        return cls(rows.X, rows.y, rows.weight, n_jobs)

    @cached_property
    def _blocks(self) -> Blocks:
        base = self.X
        while isinstance(base, Lazy):
            base = base.base
        return base

    @cached_property
    def _companions(self) -> list[Delayed]:
        """Each block's labels and weights, made beside that block from as few bytes as will do."""
        y = self.y
        if y.strides[0] and y.dtype.kind != "f":
            y = y.astype(np.min_scalar_type(y.max()))
        parts = [slice(a, b) for a, b in pairwise(self._blocks.edges)]
        columns = ([a[p] if a.strides[0] else a[0] for p in parts] for a in (y, self.weight))
        return _kept(_each(_widened, self._blocks.held, *columns))

    def _tasks(self, function: Callable[..., object], *more: list[Delayed]) -> list[Delayed]:
        """`function(rows, …)` for each block. It depends on the array itself, so that Dask sees its
        size and brings the task to the rows."""
        steps = _rebased(self.X, np.empty(0))

        def task(X: Array, companions: tuple[Array, Array], *rest: object) -> object:
            y, weight = (np.broadcast_to(column, len(X)) for column in companions)
            return function(Rows(_rebased(steps, X), y, weight, 1), *rest)

        return _each(task, self._blocks.held, self._companions, *more)

    def each(
        self, function: Callable[..., R], *args: object, width: int | None = None, work: int = 0
    ) -> Iterator[R]:
        tasks = self._tasks(lambda rows: list(rows.each(function, *args, width=width, work=work)))
        return chain.from_iterable(_computed(tasks))

    def sum(
        self, statistic: Statistic, *args: object, width: int | None = None, work: int = 0
    ) -> list[Array]:
        return _total(self._tasks(lambda rows: rows.sum(statistic, *args, width=width, work=work)))

    def tracker(
        self, make: Callable[..., Callable[..., Sums]], *args: object
    ) -> Callable[..., Sums]:
        # The notes only save time, so a worker that takes over a block just starts them anew.
        trackers = _kept(self._tasks(lambda rows: make(rows, *args)))
        return lambda *later: _total(self._tasks(lambda _, tracker: tracker(*later), trackers))

    def map(
        self,
        function: Callable[..., Mapped],
        *args: object,
        width: int | None = None,
        work: int = 0,
    ) -> Mapped:
        found = _computed(
            self._tasks(lambda rows: rows.map(function, *args, width=width, work=work))
        )
        if isinstance(found[0], tuple):
            return cast(Mapped, tuple(map(np.concatenate, zip(*found))))
        return cast(Mapped, np.concatenate(found))

    def transformed(self, function: Callable[[Array], Array], overwrite: bool = False) -> Rows:
        """Each pass repeats `function`, unless `overwrite` says that the result is there to
        stay."""
        lazy = super().transformed(function).X
        if overwrite:
            steps = _rebased(lazy, np.empty(0))
            tasks = _each(
                lambda X: Rows.of(_rebased(steps, X), n_jobs=1).map(plain), self._blocks.held
            )
            lazy = Lazy(Blocks(tasks, self._blocks.edges), lazy.shape, lazy.dtype)
        return replace(self, X=lazy)


def _widened(_: Array, y: Array, weight: Array) -> tuple[Array, Array]:
    return y if y.dtype.kind == "f" else y.astype(np.intp), weight


def _rebased(steps: Fetching, X: Array) -> Lazy | Array:
    """The same `Lazy` steps, over the rows `X`."""
    if not isinstance(steps, Lazy):
        return X
    return replace(steps, base=_rebased(steps.base, X), shape=(len(X), steps.shape[1]))
