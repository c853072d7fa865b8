"""Results for the rows of a table, from any saved model."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, is_classifier

from ...auto.default_model import DefaultModel
from ...columns.drift import relevant
from ...columns.table import Table
from ...engine import Array
from ...fitting.contracts import Reach, offers
from ...fitting.input_kinds import Features, Inputs
from ...fitting.usual_rows import UsualRows, notes_on_unlike
from ...runtime.errors import InputError
from ...store.table_model import TableModel
from ...wording.remarks import on_lacking_exposure, on_shift
from ...wording.target_remarks import on_late_times
from ..data.source import Source
from ..data.streaming import connected
from ..result_columns import Results, answer_columns, group_columns, label_columns, with_names
from .new_table import as_table_model, check_alike, encoded, is_forecaster
from .reasons import explained

if TYPE_CHECKING:
    from distributed import Future

_IN_FLIGHT = 16  # blocks, at most, that wait on a Dask cluster; each is held in memory
_MOST_SHIFTS = 5  # that are told; more would bury the predictions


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


def _on_shifts(model: TableModel, inputs: Inputs) -> list[str]:
    shifts = inputs.shifts(model.schema)
    if not shifts:
        return []
    names = {model.schema.columns.names[j] for j in relevant(model.column_weights)}
    shifts = [shift for shift in shifts if shift.column in names]
    return [on_shift(shift.column, shift.words) for shift in shifts[:_MOST_SHIFTS]]


def _on_exposure(model: TableModel, table: Table) -> list[str]:
    if not model.exposure or model.exposures_in(table) is not None:
        return []
    return [on_lacking_exposure(model.exposure.name)]


def _is_unsure(model: BaseEstimator, X: Features, confidence: float, noted: list[int]) -> Array:
    """Whether each row has a note, or an answer that the model itself doubts."""
    is_unsure = np.isin(np.arange(X.shape[0]), noted)
    if is_classifier(model):
        is_unsure |= model.is_unsure(X, confidence)
    elif offers(model, Reach):
        is_unsure |= model.is_far(X)
    return is_unsure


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
        columns = answer_columns(estimator, X, answers, target)
        if isinstance(estimator, DefaultModel):
            notes = estimator.notes(X) | notes
    elif asked.unsure is not None or asked.explain or coverage:
        raise InputError("--unsure, --explain and --coverage need a model of a class or a number.")
    else:
        columns = group_columns(model, X)
        if isinstance(estimator, UsualRows):
            notes = notes_on_unlike(estimator, X, unread) | notes
    if asked.unsure is not None:
        is_unsure = _is_unsure(estimator, X, asked.unsure, noted=list(notes))
        columns["prediction"] = np.where(
            is_unsure, "unsure", np.asarray(columns["prediction"], str)
        )
    if asked.explain:
        exposure = model.exposure.name if model.exposure else None
        columns |= explained(estimator, inputs, asked.fixed, exposure)
    if inputs.has_columns or isinstance(estimator, UsualRows):
        columns["note"] = pl.Series([notes.get(row) for row in range(X.shape[0])], dtype=pl.String)
    return columns


def _checked_blocks(
    model: TableModel, source: Source, remarks: list[str], *, force: bool
) -> Iterator[tuple[Table, Inputs]]:
    """In the remarks on shifts, the first block stands for the table: a later one may well lie at
    one end of a sorted column."""
    for number, (table, inputs) in enumerate(encoded(model, source, remarks)):
        check_alike(model, table, inputs, remarks, force=force)
        if number == 0:
            remarks += _on_shifts(model, inputs) + _on_exposure(model, table)
        yield table, inputs


def _spans_and_unread(
    model: TableModel, table: Table, inputs: Inputs
) -> tuple[Array | None, Array | None]:
    """What `results` needs of a block beside its inputs."""
    spans = model.exposures_in(table)
    unread = None if model.target else inputs.unread(model.schema, table)
    return spans, unread


def _on_a_cluster(
    scheduler: str, model: TableModel, blocks: Iterator[tuple[Table, Inputs]], asked: Asked
) -> Generator[tuple[Table, Results], None, None]:
    """Each block with its `results` from Dask's workers, in their order."""
    pending: deque[tuple[Table, Future[Results]]] = deque()
    with connected(scheduler) as client:
        (shared,) = client.scatter([model], broadcast=True, hash=False)
        for table, inputs in blocks:
            (rows,) = client.scatter([inputs], hash=False)
            spans, unread = _spans_and_unread(model, table, inputs)
            pending.append((table, client.submit(results, shared, rows, asked, spans, unread)))
            while len(pending) > min(2 * len(client.nthreads()), _IN_FLIGHT):
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for table, future in pending:
            yield table, future.result()


def predictions(
    model: TableModel | BaseEstimator, source: Source, remarks: list[str], asked: Asked
) -> Iterator[pl.DataFrame]:
    """What `protolearn predict` prints, a block at a time."""
    if is_forecaster(model):
        from ..forecast import history

        if asked.unsure or asked.explain or asked.coverage:
            raise InputError("--unsure, --explain and --coverage are not for forecasts.")
        yield pl.DataFrame(model.columns(history(source, model.arrangement_.keys)))
        return
    known = as_table_model(model, source)
    if known.target:
        remarks += on_late_times(known.target.given_at(asked.at))
    blocks = _checked_blocks(known, source, remarks, force=asked.force)
    if source.scheduler:
        answered = _on_a_cluster(source.scheduler, known, blocks, asked)
    else:
        answered = (
            (table, results(known, inputs, asked, *_spans_and_unread(known, table, inputs)))
            for table, inputs in blocks
        )
    with closing(answered):  # a reader that stops early leaves no client connected
        for table, columns in answered:
            yield with_names(table, known.schema, label_columns(table, asked.labels) | columns)
