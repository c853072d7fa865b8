"""The svmlight format: a label, and then index:value pairs."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from ..runtime.errors import InputError
from .encoding import opened
from .options import Options
from .raw_table import RawTable
from .typed_columns import from_series

# A prototype has a number for each column, so one stray index could fill the memory.
MOST_SPARSE_COLUMNS = 20_000_000
_SAMPLE = 2**14  # bytes, enough lines to tell the format
_LINE = re.compile(
    rb"^[-+.\d][-+.\deE]*([ \t]+qid:\d+)?[ \t]+\d+:[-+.\deE]+([ \t]+\d+:|\s*(#|$))", re.M
)


def is_svmlight(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in (".csv", ".tsv"):
        return False
    try:
        with opened(path) as file:
            sample = file.read(_SAMPLE)
    except (OSError, EOFError):
        return False  # reading it as a table will say what is wrong
    lines = [line for line in sample.splitlines() if line.strip() and not line.startswith(b"#")]
    return 2 * sum(bool(_LINE.match(line)) for line in lines) > len(lines)


def read_svmlight(path: Path, width: int | None = None) -> tuple[RawTable, sparse.csr_array]:
    """A table of the labels, and the sparse rows. A column's number is its index in the file."""
    from sklearn.datasets import load_svmlight_file

    try:
        with opened(path) as file:
            X, y = load_svmlight_file(file, zero_based=True)
    except (ValueError, OverflowError, EOFError, OSError) as error:
        raise InputError(f"{path.name} is not valid svmlight: {error}") from None
    if X.shape[1] > MOST_SPARSE_COLUMNS or not np.isfinite(X.data).all():
        raise InputError(
            f"{path.name} must have finite values, and indices below {MOST_SPARSE_COLUMNS:,}."
        )
    X = sparse.csr_array(X)
    X.resize(X.shape[0], width or X.shape[1])
    return from_series([pl.Series("class", y)], Options()), X
