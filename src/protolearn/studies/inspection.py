"""What was understood of a table."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..tables import Table
from ..tables.column import Column
from ..tables.roles import choose_target
from ..tables.table import listed
from .dataset import Source


def inspection(source: Source) -> dict[str, Any]:
    """What `protolearn inspect` prints. What would stop `fit` is among the remarks."""
    table, matrix, total = source.read()
    remarks, target = list(table.notes), None
    if len(table) < total:
        remarks.append(f"The columns are judged by a random {len(table):,} rows.")
    if matrix is not None:
        remarks.append(
            f"This is svmlight: {matrix.shape[1]:,} sparse columns with {matrix.nnz:,} values."
        )
    try:
        column, why = choose_target(table, None)
        target = column.name
        remarks.append(f'fit would take "{target}" as the target, {why}.')
    except InputError as error:
        remarks.append(str(error))
    columns = [
        _described(table, column, column.name == target, remarks) for column in table.columns
    ]
    features = [name for name, kind in table.kinds.items() if not kind.reason and name != target]
    return {
        "rows": total,
        "features": features,
        "target": target,
        "columns": columns,
        "remarks": remarks[:30],
    }


def _described(table: Table, column: Column, is_target: bool, remarks: list[str]) -> dict[str, Any]:
    kind = table.kinds[column.name]
    name, missing = kind.name, kind.missing
    if is_target or name == "category":
        cells = column.labels if is_target else column.categories
        counts = (
            cells.drop_nulls()
            .rename("value")
            .value_counts()
            .sort("count", "value", descending=[True, False])
        )
        values, missing = (
            listed([f"{value}: {count:,}" for value, count in counts.rows()]).replace('"', ""),
            cells.null_count(),
        )
    elif kind.reason:
        values = f"left out: {kind.reason}"
    else:
        try:
            numbers = table.numbers(column)
            values = f"{np.nanmin(numbers):.6g} to {np.nanmax(numbers):.6g}"
        except InputError as error:
            values = "not all are numbers"
            remarks.append(str(error))
    return {"name": column.name, "kind": name, "missing": missing, "values": values}
