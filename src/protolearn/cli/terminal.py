"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from ..progress import UNKNOWN, watched_by

_PATIENCE = 1.0  # seconds before a task gets a bar


def printable(text: str) -> str:
    """A table's text must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


class _Compiling(event.Listener):
    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            say("Compiling for this processor; later runs start at once.")

    def on_end(self, _: Any) -> None:
        pass


class _Bars:
    """A bar for each task that has lasted a while; where there is no terminal, a line now and
    then."""

    def __init__(self) -> None:
        self.started: dict[str, float] = {}
        self.bars: dict[str, Any] = {}
        self.display: Any = None
        self.said = time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done >= total:
            self.started.pop(task, None)
            if task in self.bars:
                self.display.remove_task(self.bars.pop(task))
            return
        waited = now - self.started.setdefault(task, now)
        if not sys.stderr.isatty():
            if now - self.said > 10 and (waited > 5 or len(self.started) == 1):
                say(f"{task}: {done}" + (f" of {total}" if total != UNKNOWN else ""))
                self.said = now
        elif waited > _PATIENCE or len(self.started) == 1:
            self._show(task, done, None if total == UNKNOWN else total)

    def _show(self, task: str, done: int, total: int | None) -> None:
        if self.display is None:
            from rich.console import Console
            from rich.progress import Progress

            self.display = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self.display.start()
        if task not in self.bars:
            self.bars[task] = self.display.add_task(task, total=total)
        self.display.update(self.bars[task], completed=done)


@contextmanager
def showing_progress() -> Iterator[None]:
    bars = _Bars()
    try:
        with watched_by(bars), event.install_listener("numba:compile", _Compiling()):
            yield
    finally:
        if bars.display:
            bars.display.stop()
