"""Parquet and Feather, the files of Arrow; and folders of Parquet parts."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from ..runtime.errors import InputError
from ..runtime.extras import needing
from .options import BLOCK_CELLS, Options
from .raw_table import RawTable
from .typed_columns import from_series

PARQUET = (".parquet", ".pq")
FEATHER = (".feather", ".arrow", ".ipc")
_FEWEST_BLOCK_ROWS = 1000  # of a very wide table, since each column of a block has its price


def natural_order(path: Path) -> list[str | int]:
    """Puts part.2 before part.10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def parquet_files(path: Path) -> list[Path]:
    """A file, or those in a folder; as in Hive, names that start with . or _ are not data."""
    if not path.is_dir():
        return [path]

    def is_data(file: Path) -> bool:
        parts = file.relative_to(path).parts
        is_hidden = any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in parts)
        return file.suffix.lower() in PARQUET and file.is_file() and not is_hidden

    return sorted(filter(is_data, path.rglob("*")), key=natural_order)


def from_feather(path: Path, options: Options) -> RawTable:
    frame = _with_orders(pl.scan_ipc(path, glob=False), path, "feather").collect()
    return from_series(frame.get_columns(), options)


def parquet_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    """A file, or a folder of them; folders named column=value add that column."""
    if not (files := parquet_files(path)):
        raise InputError(
            f"{path} is a folder without Parquet files or pictures, and no FCS or CSV file lies "
            "directly in it."
        )
    start = 1
    for file in files:
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        scan = _with_partitions(scan, folders=file.relative_to(path).parts[:-1])
        scan = _with_orders(scan.drop("__null_dask_index__", strict=False), file, "parquet")
        step = max(BLOCK_CELLS // len(scan.collect_schema()), _FEWEST_BLOCK_ROWS)
        for offset in range(0, scan.select(pl.len()).collect().item(), step):
            frame = scan.slice(offset, step).collect()
            yield from_series(frame.get_columns(), options, start=start)
            start += len(frame)


def _with_partitions(scan: pl.LazyFrame, folders: tuple[str, ...]) -> pl.LazyFrame:
    """Polars would guess the values' types, and also take the folders above the user's."""
    for folder in folders:
        name, sign, value = folder.partition("=")
        if sign:
            cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            scan = scan.with_columns(pl.lit(cell, pl.String).alias(unquote(name)))
    return scan


def _says_ordered(file: Path, form: str) -> bool:
    """Whether pandas has noted an ordered column in the file."""
    if form != "parquet":
        return False
    return '"ordered": true' in pl.read_parquet_metadata(file).get("pandas", "")


def _with_orders(scan: pl.LazyFrame, file: Path, form: str) -> pl.LazyFrame:
    """Polars reads an ordered dictionary of Arrow as unordered; the file itself knows better."""
    names = [name for name, kind in scan.collect_schema().items() if kind == pl.Categorical]
    if not names:
        return scan
    if find_spec("pyarrow") is None and not _says_ordered(file, form):
        return scan
    with needing("arrow", "The order of a categorical column"):
        from pyarrow import dataset

    stored = dataset.dataset(file, format=form)
    ordered = [name for name in names if stored.schema.field(name).type.ordered]
    for name in ordered:
        cells = stored.to_table([name]).unify_dictionaries()[name]
        levels = cells.chunk(0).dictionary.to_pylist() if cells.num_chunks else []
        scan = scan.with_columns(pl.col(name).cast(pl.String).cast(pl.Enum(map(str, levels))))
    return scan
