"""How a study shows itself in a notebook.

Reports are built on studies, so a study cannot import its report. The package sets `renderer`.
"""

from collections.abc import Callable
from html import escape

renderer: Callable[[object], str] = repr


def framed(study: object) -> str:
    """The study's page in a frame, which keeps the page's style apart from the notebook's."""
    return (
        f'<iframe title="Report" srcdoc="{escape(renderer(study))}" '
        f'style="width:100%;height:50rem;border:0"></iframe>'
    )
