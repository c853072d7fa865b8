"""A finished model on a labelled table that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator

from ...columns.coded import Coded
from ...columns.column import Column, value_numbers
from ...columns.roles import choose_target
from ...columns.shifts import Shift, shifts_of
from ...columns.table import Table
from ...engine import Array
from ...fitting.contracts import positive_label
from ...fitting.splits import copies, linked, row_keys
from ...fitting.table_model import Features, TableModel
from ...runtime.errors import InputError
from ...targets.answers import Answers
from ...targets.base import Target
from ...targets.choice import target_of
from ...targets.classes import positive_of
from ..common.assessment import USUAL_COVERAGE, Assessment
from ..common.remarks import on_new_classes, on_overlap
from ..common.results import answer_columns, with_names
from ..common.source import Data, Source
from ..common.study import Study
from ..predict.prediction import as_table_model, check_alike, encoded


@dataclass(frozen=True)
class Evaluation(Study):
    """`assessment` scores the labelled rows, and `answers` are for all."""

    name: str
    model: TableModel
    X: Features
    answers: Answers
    assessment: Assessment
    by: Sequence[str]
    shifts: list[Shift]
    remarks: list[str]

    def summary(self) -> dict[str, object]:
        target = self.assessment.target
        return {
            "rows": len(self.assessment.y),
            "features": self.model.schema.columns.names,
            **target.summary(),
            **self.assessment.summary(self.by),
            "shifted": [shift.column for shift in self.shifts],
            "remarks": self.remarks,
        }

    def rows(self) -> Iterator[pl.DataFrame]:
        table, target = self.assessment.table, self.assessment.target
        answers = (
            self.answers if self.model.coverage else replace(self.answers, sets=None, ends=None)
        )
        columns = answer_columns(self.model.estimator, self.X, answers, target)
        yield with_names(table, self.model.schema, {"label": table[target.name].text, **columns})


def _matrix(X: Features) -> Array | sparse.csr_array:
    return X.array if isinstance(X, Coded) else X


@dataclass(frozen=True)
class Outside:
    """A labelled table, read as a model's own was. That comes first, as it may fail."""

    name: str
    table: Table
    X: Features
    column: Column
    by: list[str]
    remarks: list[str]

    @classmethod
    def read(
        cls, model: TableModel, source: Source, target: str | None, by: Sequence[str]
    ) -> "Outside":
        remarks: list[str] = []
        tables, parts = zip(*encoded(model, source.keeping_text(target, model.group), remarks))
        table, schema, X = Table.joined(list(tables)), model.schema, parts[0]
        if len(parts) > 1:
            matrix = np.concatenate([_matrix(part) for part in parts])
            X = Coded(matrix, X.columns) if isinstance(X, Coded) else matrix
        if not table.headed and len(table.columns) == len(schema.source):
            named = [
                replace(column, name=name) for column, name in zip(table.columns, schema.source)
            ]
            table = replace(table, columns=named, headed=True)
        features = [name for name in schema.columns.names if table.get(name)]
        column = choose_target(table, target, features)[0]
        return cls(source.name, table, X, column, [table[name].name for name in by], remarks)

    def _target(self, model: TableModel) -> Target:
        """The model's, with any classes that only this table has."""
        known = target_of(model, self.column.name)
        assert known is not None
        target = known.within(self.table)
        if new := target.classes[len(known.classes) :].tolist():
            self.remarks.append(on_new_classes(new))
        return target

    def evaluated(
        self,
        model: TableModel,
        positive: int | None,
        force: bool,
        training: "Features | None" = None,
    ) -> Evaluation:
        check_alike(model, self.table, self.X, force, self.remarks)
        target = self._target(model)
        rows, truth = target.known(self.table)
        if not len(rows):
            raise InputError(f'No row of {self.name} has a label in "{self.column.name}".')
        level = model.coverage or USUAL_COVERAGE
        answers = target.answers(model.estimator, self.X, target.read(self.table).spans, level)
        subjects = self.table.get(model.group) if model.group else None
        matrix = _matrix(self.X)[rows]
        groups = linked(
            copies(matrix, truth.y), value_numbers(subjects)[rows] if subjects else None
        )
        if training is not None:
            self._note_overlap(_matrix(training), matrix)
        positive = positive if len(target.classes) == 2 else None
        assessment = Assessment(
            target, self.table, rows, truth, answers.take(rows), groups, positive, level
        )
        shifts = shifts_of(model.schema, self.X.array) if isinstance(self.X, Coded) else []
        return Evaluation(
            self.name, model, self.X, answers, assessment, self.by, shifts, self.remarks
        )

    def _note_overlap(
        self, training: Array | sparse.csr_array, own: Array | sparse.csr_array
    ) -> None:
        keys = row_keys(training)
        is_chance = 2 * len(np.unique(keys)) < len(keys)
        if not is_chance and (seen := int(np.isin(row_keys(own), keys).sum())):
            self.remarks.append(on_overlap(seen))


def evaluate_study(
    model: TableModel | BaseEstimator,
    source: Data,
    target: str | None = None,
    *,
    positive: str | None = None,
    coverage: float | None = None,
    by: Sequence[str] = (),
    force: bool = False,
) -> Evaluation:
    """What `protolearn evaluate` does: score a fitted model on a labelled table.

    Parameters
    ----------
    model : TableModel or estimator
    source : path, data frame or Source
    target : str, optional
        The column of true values; by default the one that the model was trained on.
    positive, coverage, by, force
        As in `fit_study`.

    Returns
    -------
    evaluation : Evaluation
    """
    source = Source.of(source)
    model = as_table_model(model, replace(source, ignore=[*source.ignore, *filter(None, [target])]))
    estimator = model.estimator
    if target_of(model) is None:
        raise InputError(
            f"A {type(estimator).__name__} predicts no class or number, so it has no score."
        )
    model = replace(model, coverage=model.coverage if coverage is None else coverage)
    outside = Outside.read(
        model, source, target or (model.target.name if model.target else None), by
    )
    own = target_of(model, outside.column.name)
    assert own is not None
    named = positive_label(estimator) if positive is None else positive
    sought = positive_of(own, own.known(outside.table)[1].y, named) if not own.span else None
    return outside.evaluated(model, sought, force)
