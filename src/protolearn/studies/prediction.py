"""Results for the rows of a table, from any saved model."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

from ..errors import InputError
from ..tables import Schema, Table, TableModel
from ..tables.schema import Feature, Unseen
from ..tables.svmlight import read_svmlight
from ..tables.table import unique_names
from .dataset import Source
from .streaming import connected


def _as_table_model(model: Any, source: Source) -> TableModel:
    """An estimator that was saved from Python takes columns by name if it has any, else in
    order."""
    if isinstance(model, TableModel):
        return model
    if not hasattr(model, "predict") or getattr(model, "_precomputed", False):
        raise InputError(
            f"This {type(model).__name__} does not predict from a table; use it from Python."
        )
    if source.sequence:
        return TableModel(
            Schema((Feature(source.sequence, "sequence"),), {}, None, (source.sequence,)), model
        )
    if not hasattr(model, "n_features_in_"):
        raise InputError(
            "This model takes sequences; name their column with --sequence, or use Python."
        )
    if source.is_sparse:
        return TableModel(Schema((), {}, None, (), model.n_features_in_), model)
    names = list(getattr(model, "feature_names_in_", []))
    if not names:
        first, count = next(source.blocks()), model.n_features_in_
        ignored = {first[name].name for name in source.ignore}
        names = [name for name in first.names if name not in ignored]
        if len(names) != count:
            raise InputError(
                f"The model has no column names, so the table needs just its {count} columns in "
                "their "
                f"order, not {len(names)}. Drop the others with --ignore."
            )
        return TableModel(Schema(tuple(map(Feature, names)), {}, None, tuple(first.names)), model)
    return TableModel(Schema(tuple(map(Feature, names)), {}, None, tuple(names)), model)


def encoded(schema: Schema, source: Source, remarks: list[str]) -> Iterator[tuple[Table, Any]]:
    """Each block of a new table with its matrix. Categories not seen in training go to
    `remarks`."""
    if schema.sparse_width or source.is_sparse:
        if not (schema.sparse_width and source.is_sparse and source.path):
            raise InputError(
                "Either both or neither of the model's data and this file must be svmlight."
            )
        yield read_svmlight(source.path, schema.sparse_width)
        return
    source, unseen, total = source.keeping_text(*schema.reading["as_text"]), Unseen(), 0
    for block in replace(source, options=replace(source.options, expected=schema.source)).blocks():
        remarks += block.notes
        X, new = schema.encode(block)
        unseen, total = unseen + new, total + len(block)
        if len(block):
            yield block, X
    if not total:
        raise InputError("The table has a header but no rows.")
    for (name, category), count in unseen.most_common(10):
        remarks.append(
            f'"{category}" in column "{name}" was not seen in training; it counts as empty in '
            f"{count:,} rows."
        )
    if len(unseen) > 10:
        remarks.append(f"So do {len(unseen) - 10:,} more categories.")


def results(model: TableModel, X: Any, unsure: float | None = None) -> dict[str, Any]:
    """The columns that describe the model's answer for each row of the matrix `X`."""
    estimator = model.estimator
    if hasattr(estimator, "feature_names_in_"):
        X = pl.from_numpy(X, list(estimator.feature_names_in_), orient="row")
    found = {"prediction": estimator.predict(X)}
    if hasattr(estimator, "lattice_"):
        units = found["prediction"]
        found["map_row"], found["map_column"] = np.divmod(units, estimator.lattice_.columns)
        labels = getattr(estimator, "unit_labels_", model.unit_labels)
        if model.unit_regions is not None:
            found["region"] = model.unit_regions[units]
        if labels is not None:
            found["unit_label"] = pl.Series(labels.tolist(), strict=False)[units]
    elif hasattr(estimator, "predict_proba"):
        found["confidence"] = estimator.predict_proba(X).max(axis=1).astype(float).round(4)
    if hasattr(estimator, "nearest_prototype"):
        found["prototype"] = estimator.nearest_prototype(X)
    if unsure is not None:
        if not is_classifier(estimator):
            raise InputError("--unsure needs a classifier.")
        found["prediction"] = np.where(
            estimator.is_unsure(X, unsure), "unsure", found["prediction"].astype(str)
        )
    return found


def with_names(table: Table, schema: Schema, found: Mapping[str, Any]) -> pl.DataFrame:
    """`found`, after each row's place in its file and its identifier."""
    first: dict[str, Any] = {"line" if table.unit == "line" else "row": table.lines}
    name = schema.identifier
    if name and (column := schema.lookup(table)(name)) is not None:
        first[unique_names([*found, *first, name])[-1]] = column.text
    return pl.DataFrame(first | dict(found))


def predictions(
    model: Any, source: Source, remarks: list[str], unsure: float | None = None
) -> Iterator[pl.DataFrame]:
    """What `protolearn predict` prints, a block at a time."""
    model = _as_table_model(model, source)
    missing = [*source.options.missing, *model.missing]
    blocks = encoded(
        model.schema, replace(source, options=replace(source.options, missing=missing)), remarks
    )
    if not source.scheduler:
        for table, X in blocks:
            yield with_names(table, model.schema, results(model, X, unsure))
        return
    with connected(source.scheduler) as client:
        (shared,), pending = client.scatter([model], broadcast=True, hash=False), deque()  # type: ignore[var-annotated]
        for table, X in blocks:
            pending.append(
                (table, client.submit(results, shared, client.scatter(X, hash=False), unsure))
            )
            while len(pending) > min(2 * len(client.nthreads()), 16):
                table, future = pending.popleft()
                yield with_names(table, model.schema, future.result())
        for table, future in pending:
            yield with_names(table, model.schema, future.result())
