"""How long work tells whoever is watching, without knowing who that is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Watcher = Callable[[str, int, int], None]

UNKNOWN = 2**62  # a total that no work reaches, and that `len` can still give

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Call `watcher(task, done, total)` as work inside the block advances."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def is_watched() -> bool:
    return _watcher.get() is not None


def counted(steps: Iterable[T], task: str) -> Iterator[T]:
    """`track` for steps whose number is unknown, which the watcher is told as `UNKNOWN`."""
    return (step for step, _ in zip(steps, track(range(UNKNOWN), task)))


def track(steps: Sequence[T], task: str) -> Iterator[T]:
    """Yield `steps`, telling the watcher of each."""
    watcher = _watcher.get() or (lambda *_: None)
    try:
        for done, step in enumerate(steps):
            watcher(task, done, len(steps))
            yield step
    finally:
        watcher(task, len(steps), len(steps))
