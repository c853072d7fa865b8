"""Work that holds the GIL, shared with forked copies of this process."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.pool import AsyncResult
from typing import TypeVar

R = TypeVar("R")
_inherited: list[Callable[[], object]] = []  # in a copy, the jobs; they need no pickling


def _become_helper(jobs: Sequence[Callable[[], object]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _inherited[:] = jobs


def _do(job: int) -> object:
    return _inherited[job]()


def with_helpers(jobs: Sequence[Callable[[], R]], helpers: int) -> Iterator[R]:
    """The jobs' results, in order. The jobs must change nothing.

    Helpers start from the last job, and this process from the first. It never waits for them, as
    a forked copy can hang on a lock of a thread that it lacks. Only Linux forks safely at all.
    """
    promised: dict[int, AsyncResult[R]] = {}
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    helpers = min(helpers, len(jobs) - 1)
    with ExitStack() as stack:
        if can_fork and helpers > 0:
            with suppress(OSError):  # no room for another process
                pool = multiprocessing.get_context("fork").Pool(helpers, _become_helper, [jobs])
                stack.enter_context(pool)
                for job in range(len(jobs) - 1, 0, -1):
                    promised[job] = pool.apply_async(_do, [job])  # type: ignore[arg-type]
        for job, work in enumerate(jobs):
            result = promised.get(job)
            if result and result.ready() and result.successful():
                yield result.get()
            else:
                yield work()
