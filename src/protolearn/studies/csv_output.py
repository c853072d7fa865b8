"""Results as CSV."""

import io
from collections.abc import Iterable
from typing import IO

import polars as pl

# A spreadsheet would run these as formulas. Numbers, and a bare + or −, it would not.
_FORMULA = r"^[=+\-@\t\r]"
_HARMLESS = r"^([+-]+|[+-]?\d*[.,]?\d+([eE][+-]?\d+)?)$"


def _as_text(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(risky.fill_null(False), cells).alias(cells.name)


def write_csv(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Text that would be taken for a formula gets an apostrophe in front."""
    for number, frame in enumerate(frames):
        frame = frame.with_columns(_as_text(cells) for cells in frame if cells.dtype == pl.String)
        frame.columns = _as_text(pl.Series(frame.columns)).to_list()
        file.write(frame.write_csv(include_header=number == 0).encode())


def csv_text(frames: Iterable[pl.DataFrame]) -> str:
    file = io.BytesIO()
    write_csv(frames, file)
    return file.getvalue().decode()
