"""How a study shows itself in a notebook.

Reports are built on studies, so a study cannot import its report. The package sets `renderer`.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from threading import current_thread, main_thread

from .progress import is_watched, watched_by

_PATIENCE = 1.0  # seconds; a bar for shorter work would only flicker

renderer: Callable[[object], str] = repr


def framed(study: object) -> str:
    """The study's page in a frame, which keeps the page's style apart from the notebook's."""
    return (
        f'<iframe title="Report" srcdoc="{escape(renderer(study))}" '
        f'style="width:100%;height:50rem;border:0"></iframe>'
    )


@contextmanager
def showing_progress() -> Iterator[None]:
    """In a notebook, a bar for the outermost task, once the work has taken a while."""
    if "ipykernel" not in sys.modules or is_watched() or current_thread() is not main_thread():
        yield
        return
    from IPython.display import HTML, DisplayHandle

    handle = DisplayHandle()
    started = time.monotonic()
    outermost: str | None = None
    is_shown = False

    def watch(task: str, done: int, total: int) -> None:
        nonlocal outermost, is_shown
        if outermost is None:
            outermost = task
        if task != outermost:
            return
        if time.monotonic() - started > _PATIENCE:
            bar = HTML(f'<progress value="{done}" max="{total}"></progress> {escape(task)}')
            if is_shown:
                handle.update(bar)
            else:
                handle.display(bar)
            is_shown = True
        if done >= total:
            outermost = None

    try:
        with watched_by(watch):
            yield
    finally:
        if is_shown:
            handle.update(HTML(""))
