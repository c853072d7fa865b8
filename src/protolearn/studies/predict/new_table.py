"""A new table, read as a saved model's own was, and refused if it cannot be of that kind."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from ...columns.channels import on_grid
from ...columns.kinds.shared.distribution import Distribution
from ...columns.kinds.shared.feature import Feature, Sequences
from ...columns.remarks import OfRow, on_new_subjects, on_unread
from ...columns.schema import Schema, Unread
from ...columns.table import Table
from ...fitting.input_kinds import Inputs, SparseInputs, inputs_of
from ...fitting.inputs import columns_in
from ...io.svmlight import read_svmlight
from ...runtime.errors import InputError
from ...store.table_model import TableModel
from ...wording.remarks import on_skipped_lines
from ..data.source import Source

if TYPE_CHECKING:
    from ...forecast.forecaster import Forecaster

_FIRST_LINES = 100  # a block that starts within these is the first, after a title and a header
_MOST_TROUBLES = 5  # that are told; more would bury the message


def _with_ranges(model: BaseEstimator) -> list[Feature]:
    """The model's columns. A default model that was fitted on a matrix knows their ranges too."""
    features = list(columns_in(model).features)
    grid = getattr(model, "grid_", None)
    if not grid:
        return features
    for j, knots in zip(grid.numbers, grid.knots):
        if j < len(features) and features[j].seen is None:
            seen = Distribution.of(knots[np.isfinite(knots)])
            gaps = 0.5 if j in grid.factors else 0.0  # the grid tells only whether it had any
            features[j] = replace(features[j], seen=replace(seen, gaps=gaps, shares=(), apart=()))
    return features


def is_forecaster(model: TableModel | BaseEstimator) -> "TypeGuard[Forecaster]":
    if isinstance(model, TableModel):  # which spares most models the import
        return False
    from ...forecast.forecaster import Forecaster

    return isinstance(model, Forecaster)


def as_table_model(model: TableModel | BaseEstimator, source: Source) -> TableModel:
    """An estimator that was saved from Python takes columns by name if it has any, else in
    order."""
    if isinstance(model, TableModel):
        return model
    if is_forecaster(model) or not hasattr(model, "predict") or get_tags(model).input_tags.pairwise:
        raise InputError(
            f"This {type(model).__name__} does not predict from a table; use it from Python."
        )
    if source.sequence:
        feature = Sequences(source.sequence)
        return TableModel.around(Schema((feature,), {}, None, (source.sequence,)), model)
    if not hasattr(model, "n_features_in_"):
        raise InputError(
            "This model takes sequences; name their column with --sequence, or use Python."
        )
    if source.is_sparse:
        return TableModel.around(Schema((), {}, None, (), model.n_features_in_), model)
    features = _with_ranges(model)
    has_names = hasattr(model, "feature_names_in_")
    if has_names:
        names = [feature.name for feature in features]
        header = names
    else:
        first = next(source.blocks())
        header = first.names
        ignored = {first[name].name for name in source.ignore}
        names = [name for name in header if name not in ignored]
        if len(names) != len(features):
            raise InputError(
                f"The model has no column names, so the table needs just its {len(features)} "
                f"columns in their order, not {len(names)}. Drop the others with --ignore."
            )
    named = tuple(replace(feature, name=name) for feature, name in zip(features, names))
    spare = tuple(feature.name for feature in named if not feature.is_read)
    table_model = TableModel.around(Schema(named, {}, None, tuple(header), spare=spare), model)
    return table_model.holding(model) if has_names else table_model


def encoded(
    model: TableModel, source: Source, remarks: list[str]
) -> Iterator[tuple[Table, Inputs]]:
    """Each block of a new table with its inputs. What was not understood goes to `remarks`."""
    schema = model.schema
    if schema.sparse_width or source.is_sparse:
        if not (schema.sparse_width and source.is_sparse and source.path):
            raise InputError(
                "Either both or neither of the model's data and this file must be svmlight."
            )
        labels, matrix = read_svmlight(source.path, schema.sparse_width)
        yield Table.of(labels), SparseInputs(matrix)
        return
    source = source.keeping_text(*schema.text_columns)
    missing = [*source.options.missing, *model.missing]
    options = replace(source.options, missing=missing, expected=schema.source)
    unread = Unread()
    notes: list[str] = []
    total = 0
    of_new = 0  # the rows of subjects that the model does not know
    for block in replace(source, options=options).blocks():
        if block.headed and (interpolated := on_grid(block, schema.columns.names)):
            block, remark = interpolated
            if not total:
                remarks.append(remark)
        inputs, unread_here = inputs_of(schema, block)
        unread = unread + unread_here
        notes += block.notes
        total += len(block)
        if schema.subject:
            of_new += int(np.isnan(inputs.coded.array[:, schema.columns.subject]).sum())
        if len(block):
            yield block, inputs
    if not total:
        raise InputError("The table has a header but no rows.")
    remarks += on_skipped_lines(notes) + on_unread(unread)
    if schema.subject and of_new:
        remarks.append(on_new_subjects(schema.subject.name, of_new))


def check_alike(
    model: TableModel, table: Table, inputs: Inputs, remarks: list[str], *, force: bool
) -> None:
    """Refuse rows whose relevant columns cannot be what the model was trained on."""
    troubles = inputs.troubles(model.schema, table, model.column_weights)[:_MOST_TROUBLES]
    if troubles and not force:
        is_later = table.lines[0] > _FIRST_LINES or table.files is not None
        where = f"From {table.place(0)} on: " if is_later else ""
        raise InputError(f"{where}{' '.join(troubles)} Mend the table, or pass --force to go on.")
    remarks += [OfRow(trouble) for trouble in troubles if trouble not in remarks]
