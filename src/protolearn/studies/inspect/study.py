"""What was understood of a table."""

from typing import Any

import numpy as np

from ...columns.cells.column import Column
from ...columns.kinds.distribution import Distribution
from ...columns.kinds.registry import NO_WORDS, feature_of
from ...columns.load.target_column import choose_target, holds_classes
from ...columns.table import Table
from ...runtime.errors import InputError
from ...runtime.wording import listed
from ..data.sampling import Reading
from ..data.source import Source


def inspection(source: Source) -> dict[str, Any]:
    """What `protolearn inspect` prints. What would stop `fit` is among the remarks."""
    reading = source.read()
    table, matrix, total = reading.table, reading.matrix, reading.total
    remarks, target = list(table.notes), None
    if len(table) < total:
        remarks.append(f"Each category is counted in a sample of {len(table):,} rows.")
    if matrix is not None:
        remarks.append(
            f"This is svmlight: {matrix.shape[1]:,} sparse columns with {matrix.nnz:,} values."
        )
    try:
        column, why = choose_target(table, None)
        target = column.name
        sort = "classes" if holds_classes(table, column) else "a number"
        remarks.append(f'fit would take "{target}" as the target, {why}: {sort}.')
    except InputError as error:
        remarks.append(str(error))
    columns = [
        _described(reading, column, column.name == target, remarks) for column in table.columns
    ]
    taken = {target, *table.of_samples}
    features = [name for name, kind in table.kinds.items() if not (kind.reason or name in taken)]
    return {
        "rows": total,
        "features": features,
        "target": target,
        "columns": columns,
        "remarks": remarks[:30],
    }


def _described(
    reading: Reading, column: Column, is_target: bool, remarks: list[str]
) -> dict[str, Any]:
    table, kind = reading.table, reading.table.kinds[column.name]
    name, missing = kind.name, reading.missing(column.name)
    if (is_target and holds_classes(table, column)) or name == "category" or column is table.files:
        cells = column.labels if is_target else column.categories
        counts = (
            cells.drop_nulls()
            .rename("value")
            .value_counts()
            .sort("count", "value", descending=[True, False])
        )
        values = listed([f"{value}: {count:,}" for value, count in counts.rows()]).replace('"', "")
    elif kind.reason:
        values = f"left out: {kind.reason}"
    else:
        try:
            values = _range_of(table, column)
        except InputError as error:
            values = "not all can be read"
            remarks.append(str(error))
    found = {"name": column.name, "kind": name, "missing": missing, "values": values}
    return found | {"description": column.description} if column.description else found


def _range_of(table: Table, column: Column) -> str:
    feature = feature_of(table, column)
    if not feature.is_ordered:
        return listed(feature.share_names).replace('"', "") or f"left out: {NO_WORDS}"
    cells = feature.read(table, column).cells
    seen = Distribution.of(cells)
    if np.isnan(seen.low):
        return ""
    values = f"{feature.shown(seen.low)} to {feature.shown(seen.high)} {column.parsed.unit or ''}"
    if (odd := np.unique(cells[seen.is_outside(cells)])).size:
        return f"{values.strip()}; apart from those: {', '.join(map(feature.shown, odd[:5]))}"
    return values.strip()
