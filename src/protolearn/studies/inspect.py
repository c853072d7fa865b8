"""The study behind `protolearn inspect`: what was understood of a table."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from ..columns.cells.column import Column
from ..columns.kinds.registry import NO_WORDS, feature_of
from ..columns.kinds.shared.distribution import Distribution
from ..columns.load.target_column import choose_target, holds_classes
from ..columns.table import Table
from ..runtime.errors import InputError
from ..wording import inspection as wording
from .data.sampling import Reading
from .data.source import Source

if TYPE_CHECKING:  # it imports scikit-learn, which reading a table does without
    from .fit_options import FitOptions

_MOST_APART = 5  # values outside a range that are named, so that a column keeps to one line
_MOST_REMARKS = 30  # as a wide table may have one for each column


def inspection(source: Source) -> dict[str, Any]:
    """What `protolearn inspect` prints. What would stop `fit` is among the remarks."""
    reading = source.read()
    table = reading.table
    remarks = list(table.notes)
    if len(table) < reading.total:
        remarks.append(wording.on_counted_sample(len(table)))
    if reading.matrix is not None:
        remarks.append(wording.on_svmlight(reading.matrix.shape[1], reading.matrix.nnz))
    target = None
    try:
        column, why = choose_target(table, None)
        target = column.name
        remarks.append(wording.on_guessed_target(target, why, holds_classes(table, column)))
    except InputError as error:
        remarks.append(str(error))
    columns = [
        _described(reading, column, column.name == target, remarks) for column in table.columns
    ]
    taken = {target, *table.of_samples}
    features = [name for name, kind in table.kinds.items() if not (kind.reason or name in taken)]
    return {
        "rows": reading.total,
        "features": features,
        "target": target,
        "columns": columns,
        "remarks": remarks[:_MOST_REMARKS],
    }


def _described(
    reading: Reading, column: Column, is_target: bool, remarks: list[str]
) -> dict[str, Any]:
    table = reading.table
    kind = table.kinds[column.name]
    are_classes = is_target and holds_classes(table, column)
    if are_classes or kind.name == "category" or column is table.files:
        cells = column.labels if is_target else column.categories
        counts = cells.drop_nulls().rename("value").value_counts()
        commonest_first = counts.sort("count", "value", descending=[True, False])
        values = wording.counted_values(commonest_first.rows())
    elif kind.reason:
        values = wording.left_out(kind.reason)
    else:
        try:
            values = _range_of(table, column)
        except InputError as error:
            values = wording.UNREADABLE
            remarks.append(str(error))
    described = {
        "name": column.name,
        "kind": kind.name,
        "missing": reading.missing(column.name),
        "values": values,
    }
    if column.description:
        described["description"] = column.description
    return described


def _range_of(table: Table, column: Column) -> str:
    feature = feature_of(table, column)
    if not feature.is_ordered:
        return wording.some_values(feature.expansion.share_names) or wording.left_out(NO_WORDS)
    cells = feature.read(table, column).cells
    seen = Distribution.of(cells)
    if np.isnan(seen.low):
        return ""
    low, high = feature.shown(seen.low), feature.shown(seen.high)
    apart = np.unique(cells[seen.is_outside(cells)])[:_MOST_APART]
    return wording.range_of_values(low, high, column.parsed.unit, list(map(feature.shown, apart)))


def roles_in(source: Source, options: "FitOptions", remarks: list[str]) -> dict[str, object]:
    """What `inspect --target` adds. Its guess at the target is dropped from the `remarks`."""
    from .fit.plan import Plan  # slow to import, and only this needs it

    plan = Plan.read(source, options)
    roles = plan.roles
    kept = [said for said in remarks if not wording.is_on_the_guess(said)]
    return {
        **roles.target.summary(),
        "features": plan.data.features,
        "group": roles.group,
        "time": roles.time,
        "decisions": [asdict(decision) for decision in roles.decisions],
        "remarks": [*kept, *plan.remarks()],
    }
