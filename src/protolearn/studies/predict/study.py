"""Results for the rows of a table, from any saved model."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import get_tags

from ...auto.default_model import DefaultModel
from ...columns.channels import on_grid
from ...columns.drift import relevant
from ...columns.kinds.shared.distribution import Distribution
from ...columns.kinds.shared.feature import Feature, Sequences
from ...columns.remarks import OfRow, on_new_subjects, on_unread
from ...columns.schema import Schema, Unread
from ...columns.table import Table
from ...engine import Array
from ...fitting.contracts import (
    Reach,
    offers,
)
from ...fitting.input_kinds import Inputs, SparseInputs, inputs_of
from ...fitting.inputs import columns_in
from ...fitting.usual_rows import UsualRows, notes_on_unlike
from ...io.svmlight import read_svmlight
from ...runtime.errors import InputError
from ...store.table_model import TableModel
from ...wording.remarks import on_lacking_exposure, on_shift, on_skipped_lines
from ...wording.target_remarks import on_late_times
from ..data.source import Source
from ..data.streaming import connected
from ..result_columns import Results, answer_columns, group_columns, label_columns, with_names
from .reasons import explained

if TYPE_CHECKING:
    from distributed import Future

    from ...forecast.forecaster import Forecaster


_IN_FLIGHT = 16  # blocks, at most, that wait on a Dask cluster

_FIRST_LINES = 100  # a block that starts within these is the first, after a title and a header


@dataclass(frozen=True)
class Asked:
    """What is wanted beside the predictions."""

    unsure: float | None = None  # the confidence below which a row gets that answer
    explain: bool = False
    coverage: float | None = None
    force: bool = False  # whether to go on with a table that is unlike the training table
    at: Sequence[float] = ()  # the times at which survival is given
    fixed: Sequence[str] = ()  # columns that `would_change` must leave as they are
    labels: Sequence[str] = ()  # columns to copy, as "label" if there is one


def _with_ranges(model: BaseEstimator) -> list[Feature]:
    """The model's columns. A default model that was fitted on a matrix knows their ranges too."""
    features = list(columns_in(model).features)
    grid = getattr(model, "grid_", None)
    for j, knots in zip(grid.numbers, grid.knots) if grid else ():
        if j < len(features) and features[j].seen is None:
            seen = Distribution.of(knots[np.isfinite(knots)])
            gaps = 0.5 if j in model.grid_.factors else 0.0
            features[j] = replace(features[j], seen=replace(seen, gaps=gaps, shares=(), apart=()))
    return features


def _is_forecaster(model: TableModel | BaseEstimator) -> "TypeGuard[Forecaster]":
    if isinstance(model, TableModel):  # which spares most models the import
        return False
    from ...forecast.forecaster import Forecaster

    return isinstance(model, Forecaster)


def as_table_model(model: TableModel | BaseEstimator, source: Source) -> TableModel:
    """An estimator that was saved from Python takes columns by name if it has any, else in
    order."""
    if isinstance(model, TableModel):
        return model
    if (
        _is_forecaster(model)
        or not hasattr(model, "predict")
        or get_tags(model).input_tags.pairwise
    ):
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
    names = everyone = [feature.name for feature in features]
    if not hasattr(model, "feature_names_in_"):
        first = next(source.blocks())
        ignored, everyone = {first[name].name for name in source.ignore}, first.names
        names = [name for name in everyone if name not in ignored]
        if len(names) != len(features):
            raise InputError(
                f"The model has no column names, so the table needs just its {len(features)} "
                f"columns in their order, not {len(names)}. Drop the others with --ignore."
            )
    named = tuple(replace(feature, name=name) for feature, name in zip(features, names))
    spare = tuple(feature.name for feature in named if not feature.is_read)
    schema = Schema(named, {}, None, tuple(everyone), spare=spare)
    found = TableModel.around(schema, model)
    return found.holding(model) if hasattr(model, "feature_names_in_") else found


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
    unread, notes, total, of_new = Unread(), list[str](), 0, 0
    for block in replace(source, options=options).blocks():
        if block.headed and (found := on_grid(block, schema.columns.names)):
            block = found[0]
            remarks += [found[1]] * (not total)
        inputs, new = inputs_of(schema, block)
        unread, notes, total = unread + new, notes + block.notes, total + len(block)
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
    model: TableModel, table: Table, inputs: Inputs, force: bool, remarks: list[str]
) -> None:
    """Refuse rows whose relevant columns cannot be what the model was trained on."""
    troubles = inputs.troubles(model.schema, table, model.column_weights)
    if troubles and not force:
        is_later = table.lines[0] > _FIRST_LINES or table.files is not None
        where = f"From {table.place(0)} on: " if is_later else ""
        raise InputError(
            f"{where}{' '.join(troubles[:5])} Mend the table, or pass --force to go on."
        )
    remarks += [OfRow(trouble) for trouble in troubles[:5] if trouble not in remarks]


def _on_shifts(model: TableModel, inputs: Inputs) -> list[str]:
    shifts = inputs.shifts(model.schema)
    if not shifts:
        return []
    names = {model.schema.columns.names[j] for j in relevant(model.column_weights)}
    shifts = [shift for shift in shifts if shift.column in names]
    return [on_shift(shift.column, shift.words) for shift in shifts[:5]]


def _on_exposure(model: TableModel, table: Table) -> list[str]:
    if not model.exposure or model.exposures_in(table) is not None:
        return []
    return [on_lacking_exposure(model.exposure.name)]


def results(
    model: TableModel,
    inputs: Inputs,
    asked: Asked,
    spans: Array | None = None,
    unread: Array | None = None,
) -> Results:
    """The columns that describe the model's answer for each row. The `unread` cells are gaps
    only because training had not their values."""
    estimator = model.estimator
    X = inputs.X
    coverage = asked.coverage or model.coverage
    notes = inputs.notes(model.schema, estimator, model.column_weights)
    if model.target:
        target = model.target.given_at(asked.at)
        answers = target.modeller.answers(estimator, X, spans, coverage)
        if coverage and answers.sets is None and answers.ends is None:
            raise InputError("This model has no sets or intervals; fit it again with --coverage.")
        found = answer_columns(estimator, X, answers, target)
        if isinstance(estimator, DefaultModel):
            notes = estimator.notes(X) | notes
    elif asked.unsure is not None or asked.explain or coverage:
        raise InputError("--unsure, --explain and --coverage need a model of a class or a number.")
    else:
        found = group_columns(model, X)
        if isinstance(estimator, UsualRows):
            notes = notes_on_unlike(estimator, X, unread) | notes
    if asked.unsure is not None:
        is_unsure = np.isin(np.arange(X.shape[0]), list(notes))
        if is_classifier(estimator):
            is_unsure |= estimator.is_unsure(X, asked.unsure)
        elif offers(estimator, Reach):
            is_unsure |= estimator.is_far(X)
        found["prediction"] = np.where(is_unsure, "unsure", np.asarray(found["prediction"], str))
    if asked.explain:
        found |= explained(
            estimator, inputs, asked.fixed, model.exposure.name if model.exposure else None
        )
    if inputs.has_columns or isinstance(estimator, UsualRows):
        found["note"] = pl.Series(list(map(notes.get, range(X.shape[0]))), dtype=pl.String)
    return found


def predictions(
    model: TableModel | BaseEstimator, source: Source, remarks: list[str], asked: Asked
) -> Iterator[pl.DataFrame]:
    """What `protolearn predict` prints, a block at a time.

    The first block stands for the table: a later one may well lie at one end of a sorted column.
    """
    if _is_forecaster(model):
        from ..forecast import history

        if asked.unsure or asked.explain or asked.coverage:
            raise InputError("--unsure, --explain and --coverage are not for forecasts.")
        yield pl.DataFrame(model.columns(history(source, model.arrangement_.keys)))
        return
    known = as_table_model(model, source)

    target = known.target
    if target:
        remarks += on_late_times(target.given_at(asked.at))

    def blocks() -> Iterator[tuple[Table, Inputs]]:
        for number, (table, inputs) in enumerate(encoded(known, source, remarks)):
            check_alike(known, table, inputs, asked.force, remarks)
            if not number:
                remarks.extend([*_on_shifts(known, inputs), *_on_exposure(known, table)])
            yield table, inputs

    def frame(table: Table, found: Results) -> pl.DataFrame:
        return with_names(table, known.schema, label_columns(table, asked.labels) | found)

    def beside(table: Table, inputs: Inputs) -> tuple[Array | None, Array | None]:
        return known.exposures_in(table), None if target else inputs.unread(known.schema, table)

    if not source.scheduler:
        for table, inputs in blocks():
            yield frame(table, results(known, inputs, asked, *beside(table, inputs)))
        return
    pending: deque[tuple[Table, Future[Results]]] = deque()
    with connected(source.scheduler) as client:
        (shared,) = client.scatter([known], broadcast=True, hash=False)
        for table, inputs in blocks():
            (rows,) = client.scatter([inputs], hash=False)
            pending.append(
                (table, client.submit(results, shared, rows, asked, *beside(table, inputs)))
            )
            while len(pending) > min(2 * len(client.nthreads()), _IN_FLIGHT):
                table, future = pending.popleft()
                yield frame(table, future.result())
        for table, future in pending:
            yield frame(table, future.result())
