"""What the terminal shows: messages and progress on standard error, and a page's summary."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from ..runtime.progress import UNKNOWN, watched_by

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..report.html.page import Page

_BETWEEN_LINES = 10  # seconds


def printable(text: str) -> str:
    """A table's text must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


class Summary:
    """Prints a page in instalments: its remarks as messages, and `with_lines` its text."""

    def __init__(self, with_lines: bool) -> None:
        self.with_lines, self.said, self.printed = with_lines, set[str](), 0

    def show(self, page: "Page") -> None:
        """What the `page` has beyond the last one, which is its start."""
        for remark in (*page.roles, *page.remarks, *page.withheld):
            if remark not in self.said:
                self.said.add(remark)
                say(remark)
        lines = ["", *page.lines] if page.lines else []
        if self.with_lines and (new := lines[self.printed :]):
            print(printable("\n".join(new)), flush=True)
            self.printed = len(lines)


@cache
def announce_compiling() -> None:
    """Once."""
    say("Compiling for this processor; later runs start at once.")


class _Bar:
    """One bar, for the outermost task, with the time left; without a terminal, a line now and
    then."""

    def __init__(self) -> None:
        self.task: str | None = None
        self.started = self.said = time.monotonic()
        self.display: Progress | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if self.task is None and done < total:
            self.task, self.started = task, now
        if task != self.task:
            return
        if done >= total:
            self.close()
        elif sys.stderr.isatty():
            self._show(task, done, None if total == UNKNOWN else total)
        elif now - max(self.said, self.started) > _BETWEEN_LINES and done:
            left = (now - self.started) * (total - done) / done
            say(f"{task}: {done}" + (f" of {total}, {left:.0f} s left" if total != UNKNOWN else ""))
            self.said = now

    def _show(self, task: str, done: int, total: int | None) -> None:
        if self.display is None:
            from rich.console import Console
            from rich.progress import Progress

            options = {"transient": True, "redirect_stdout": False, "speed_estimate_period": 3600}
            self.display = Progress(console=Console(stderr=True), **options)  # type: ignore[arg-type]
            self.display.add_task(task, total=total)
            self.display.start()
        self.display.update(self.display.task_ids[0], completed=done)

    def close(self) -> None:
        if self.display:
            self.display.stop()
        self.task = self.display = None


@contextmanager
def showing_progress() -> Iterator[None]:
    from numba.core import event

    class Compiling(event.Listener):
        def on_start(self, _: object) -> None:
            announce_compiling()

        def on_end(self, _: object) -> None:
            pass

    with (
        closing(_Bar()) as bar,
        watched_by(bar),
        event.install_listener("numba:compile", Compiling()),
    ):
        yield
