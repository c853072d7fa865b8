"""One pool of threads, with BLAS held to a single thread inside it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import TypeVar, cast

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the controller looks for it
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 4  # tasks for each thread, so that none runs dry; more would only hold results in memory


class _Here(threading.local):
    is_pooled = False


_here = _Here()
_guard = threading.Lock()
_restorers: list[Callable[[], None] | None] = []  # only the first holder has one
_controller = cache(ThreadpoolController)
_cores = cache(cpu_count)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread, so that its sums have one order. Nests, across threads too."""
    with _guard:
        limit = None if _restorers else _controller().limit(limits=1, user_api="blas")
        _restorers.append(limit and limit.restore_original_limits)
    try:
        yield
    finally:
        with _guard:
            if restore := _restorers.pop():
                restore()


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None is `OMP_NUM_THREADS` or every core, and −1 is every core."""
    if n_jobs is None:
        setting = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, int(setting)) if setting.isdigit() else _cores()
    return max(1, n_jobs if n_jobs > 0 else _cores() + 1 + n_jobs)


class _Pool:
    """Threads that count the tasks that they have, running or waiting."""

    def __init__(self, threads: int) -> None:
        self._threads, self._tasks = threads, set[Future[object]]()
        self._executor = ThreadPoolExecutor(threads, "protolearn", _enter_pool)

    @property
    def has_idle_thread(self) -> bool:
        return len(self._tasks) < self._threads

    def submit(self, work: Callable[[], R]) -> Future[R]:
        future = self._executor.submit(work)
        self._tasks.add(cast(Future[object], future))
        future.add_done_callback(self._tasks.discard)
        return future


def _enter_pool() -> None:
    _here.is_pooled = True


@cache
def _pool(threads: int, process: int) -> _Pool:
    """A forked child has none of its parent's threads, hence a pool for each `process`."""
    return _Pool(threads)


def _from_outside(pool: _Pool, tasks: Iterable[Callable[[], R]], ahead: int) -> Iterator[R]:
    """The pool does all tasks, at most `ahead` before the one whose result is due."""
    pending: deque[Future[R]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(task))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _from_inside(pool: _Pool, tasks: Iterable[Callable[[], R]]) -> Iterator[R]:
    """A thread of the pool does its next task, and hands those after it to idle threads.

    It takes back any that has not started by its turn, and so never waits for a task in a queue.
    """
    waiting = deque(tasks)
    while waiting:
        next_task, handed = waiting.popleft(), []
        while waiting and pool.has_idle_thread:
            task = waiting.popleft()
            handed.append((task, pool.submit(task)))
        yield next_task()
        for task, future in handed:
            yield task() if future.cancel() else future.result()


def in_order(function: Callable[[T], R], items: Sequence[T], n_jobs: int | None) -> Iterator[R]:
    """`map(function, items)` on the one pool, which folds, inner folds and chunks all share."""
    threads, tasks = thread_count(n_jobs), (partial(function, item) for item in items)
    with single_threaded_blas():
        if threads == 1 or len(items) == 1:
            yield from map(function, items)
        elif _here.is_pooled:
            yield from _from_inside(_pool(threads, os.getpid()), tasks)
        else:
            yield from _from_outside(_pool(threads, os.getpid()), tasks, _AHEAD * threads)
