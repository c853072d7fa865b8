"""What the terminal shows: messages and progress on standard error, and summaries of results."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from ..runtime.progress import UNKNOWN, watched_by

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..report.html.page import Page

_SECONDS_BETWEEN_LINES = 10  # a log shows that the run is alive, and is not flooded
_SECONDS_FOR_SPEED = 3600  # a step may take minutes, so the time left is judged over a long span
_WIDEST_NAME = 40  # letters; one long name of a column must not push all lines apart


def printable(text: str) -> str:
    """A table's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _print_on_one_line(text: str) -> None:
    print(printable(text).replace("\n", " "))


def print_inspection(facts: Mapping[str, Any]) -> None:
    """What `inspect` has found: a line for each column, and then one for each role."""
    columns = facts["columns"]
    longest = max(len(column["name"]) for column in columns)
    width = max(min(longest, _WIDEST_NAME), len("column")) + 2
    print(f"{facts['rows']:,} rows, {len(columns):,} columns")
    print(f"{'column':<{width}}{'kind':<12}{'missing':>7}  values")
    for column in columns:
        name_and_kind = f"{column['name']:<{width}}{column['kind']:<12}"
        _print_on_one_line(f"{name_and_kind}{column['missing']:>7,}  {column['values']}")
        if "description" in column:
            _print_on_one_line(f"  {column['description']}")
    for decision in facts.get("decisions", ()):
        print(printable("{role}: {value}, {evidence} ({option})".format(**decision)))


class Summary:
    """Prints a page in instalments: its remarks as messages, and `with_lines` its text."""

    def __init__(self, with_lines: bool) -> None:
        self.with_lines = with_lines
        self.said: set[str] = set()
        self.n_printed = 0

    def show(self, page: "Page") -> None:
        """What the `page` has beyond the last one, which is its start."""
        for remark in (*page.roles, *page.remarks, *page.withheld):
            if remark not in self.said:
                self.said.add(remark)
                say(remark)
        lines = ["", *page.lines] if page.lines else []
        new_lines = lines[self.n_printed :]
        if self.with_lines and new_lines:
            print(printable("\n".join(new_lines)), flush=True)
            self.n_printed = len(lines)


@cache
def announce_compiling() -> None:
    """Only the first call prints."""
    say("Compiling for this processor; later runs start at once.")


class _Bar:
    """One bar, for the outermost task, with the time left; without a terminal, a line now and
    then."""

    def __init__(self) -> None:
        self.task: str | None = None
        self.started_at = time.monotonic()
        self.said_at = self.started_at
        self.display: Progress | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if self.task is None and done < total:
            self.task = task
            self.started_at = now
        if task != self.task:
            return
        if done >= total:
            self.close()
        elif sys.stderr.isatty():
            self._show(task, done, None if total == UNKNOWN else total)
        elif done and now - max(self.said_at, self.started_at) > _SECONDS_BETWEEN_LINES:
            self._say(task, done, total, now)

    def _say(self, task: str, done: int, total: int, now: float) -> None:
        if total == UNKNOWN:
            say(f"{task}: {done}")
        else:
            seconds_left = (now - self.started_at) * (total - done) / done
            say(f"{task}: {done} of {total}, {seconds_left:.0f} s left")
        self.said_at = now

    def _show(self, task: str, done: int, total: int | None) -> None:
        if self.display is None:
            from rich.console import Console
            from rich.progress import Progress

            self.display = Progress(
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                speed_estimate_period=_SECONDS_FOR_SPEED,
            )
            self.display.add_task(task, total=total)
            self.display.start()
        self.display.update(self.display.task_ids[0], completed=done)

    def close(self) -> None:
        if self.display:
            self.display.stop()
        self.task = None
        self.display = None


@contextmanager
def showing_progress() -> Iterator[None]:
    """Meanwhile, long tasks and compiling are announced on standard error."""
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
