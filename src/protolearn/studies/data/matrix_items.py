"""Items that are known only by their dissimilarities."""

from dataclasses import replace

import numpy as np
import polars as pl

from ...columns.coded import Coded
from ...columns.kinds.number import Number
from ...columns.schema import Schema, identifier_of
from ...columns.table import Table
from ...engine import Array
from ...fitting.input_kinds import MatrixInputs
from ...io.matrices import read_matrix
from ...io.options import Options
from ...io.reading import Readable
from ...io.typed_columns import from_series
from ...runtime.errors import InputError
from ...runtime.wording import listed
from ...wording.remarks import on_matrix, on_unmatched_items
from .dataset import Dataset
from .source import Source


def is_matrix(table: Table) -> bool:
    """Whether a table has the same names down its first column as across its top."""
    items = len(table.columns) - 1
    is_square = table.headed and items > 2 and len(table) == items
    return is_square and set(table.columns[0].text) == set(table.names[1:])


def _numbered(count: int) -> list[str]:
    return [f"column {j + 1}" for j in range(count)]


def _dataset(
    source: Source, table: Table, name: str, items: list[str], D: Array, notes: list[str]
) -> Dataset:
    schema = Schema(tuple(map(Number, items)), {}, name, (name, *items))
    said = [on_matrix(len(items)), *notes]
    inputs = MatrixInputs(Coded(D, schema.columns), items=np.arange(len(table)))
    return Dataset(source, table, schema, inputs, len(table), said)


def of_matrix(source: Source) -> Dataset:
    """Where the matrix is all that there is."""
    if source.table is None:
        raise InputError("The distance precomputed needs a file with a matrix.")
    names, D, notes, corner = read_matrix(source.table, source.options)
    items = names or _numbered(len(D))
    table = Table.of(from_series([pl.Series(corner, items)], source.options))
    return _dataset(replace(source, stream=False), table, corner, items, D, notes)


def with_matrix(source: Source, table: Table, matrix: Readable) -> Dataset:
    """For the rows of `table`, which are matched with the matrix's by name, or else by order."""
    names, D, notes, _ = read_matrix(matrix, Options(encoding=source.options.encoding))
    if names is None:
        if len(D) != len(table):
            raise InputError(
                f"The matrix has no names, and {len(D):,} rows for the table's {len(table):,}."
            )
        return _dataset(source, table, identifier_of(table) or "", _numbered(len(D)), D, notes)
    column = max(table.columns, key=lambda column: len(set(column.text) & set(names)))
    place = {name: j for j, name in enumerate(names)}
    items = column.text.to_list()
    if lacking := [str(name) for name in items if name not in place]:
        raise InputError(
            f'The matrix lacks some names of column "{column.name}": {listed(lacking)}.'
        )
    if len(set(items)) < len(items):
        raise InputError(f'Column "{column.name}" names an item of the matrix twice.')
    if len(items) < len(names):
        notes.append(on_unmatched_items(len(names) - len(items)))
    order = [place[name] for name in items]
    return _dataset(source, table, column.name, items, D[np.ix_(order, order)], notes)
