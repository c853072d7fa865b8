"""What all studies have in common."""

from collections.abc import Iterator
from html import escape

import polars as pl


class Study:
    """A finished piece of work, of which `protolearn.report` makes a page and files."""

    def summary(self) -> dict[str, object]:
        """What `--json` prints."""
        raise NotImplementedError

    def rows(self) -> Iterator[pl.DataFrame]:
        """What `rows.csv` holds, a block at a time."""
        raise NotImplementedError

    def texts(self) -> dict[str, str]:
        """Further files, by name."""
        return {}

    def _repr_html_(self) -> str:
        """In a notebook, a study shows as its report; a frame keeps the page's style apart."""
        from ..report import html_of

        page = escape(html_of(self))
        return (
            f'<iframe title="Report" srcdoc="{page}" '
            f'style="width:100%;height:50rem;border:0"></iframe>'
        )
