"""What all studies have in common."""

from collections.abc import Iterator
from typing import ClassVar

import polars as pl

from ...runtime.notebook import framed


class Study:
    """A finished piece of work, of which `protolearn.report` makes a page and files."""

    rows_file: ClassVar[str] = "rows.csv"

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
        return framed(self)
