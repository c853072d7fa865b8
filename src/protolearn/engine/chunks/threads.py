"""One pool of threads, with BLAS held to a single thread inside it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the controller looks for it
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_here = threading.local()
_guard = threading.Lock()
_holders: list[Any] = []
_controller = cache(ThreadpoolController)
_cores = cache(cpu_count)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread, so that its sums have one order. Nests, across threads too."""
    with _guard:
        _holders.append(None if _holders else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _guard:
            if limit := _holders.pop():
                limit.restore_original_limits()


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None is `OMP_NUM_THREADS` or every core, and −1 is every core."""
    if n_jobs is None:
        setting = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, int(setting)) if setting.isdigit() else _cores()
    return max(1, n_jobs if n_jobs > 0 else _cores() + 1 + n_jobs)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, hence a pool for each `process`."""
    return ThreadPoolExecutor(threads, "protolearn", lambda: setattr(_here, "pooled", True))


def in_order(function: Callable[[T], R], items: Sequence[T], n_jobs: int | None) -> Iterator[R]:
    """`map(function, items)` on threads. Work that is already on the pool stays on its thread."""
    threads = thread_count(n_jobs)
    with single_threaded_blas():
        if threads == 1 or len(items) == 1 or getattr(_here, "pooled", False):
            yield from map(function, items)
            return
        pool = _pool(threads, os.getpid())
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 4 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()
