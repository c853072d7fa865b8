"""A finished model on a table that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.cells.column import Column, value_numbers
from ...columns.drift import Shift
from ...columns.load.target_column import choose_target
from ...columns.table import Table
from ...engine import Array
from ...fitting.conformal import USUAL_COVERAGE
from ...fitting.contracts import Population, offers, positive_label
from ...fitting.copies import copies, kept_together, row_keys
from ...fitting.input_kinds import Inputs
from ...fitting.splits import Split
from ...runtime.errors import InputError
from ...store.table_model import TableModel, check_recalibrates
from ...targets.answers import Answers
from ...targets.classes import positive_of
from ...targets.target import Target
from ...wording.remarks import on_new_classes, on_overlap, on_prevalence, on_weights
from ...wording.target_remarks import on_late_times
from ..data.labelled import Labelled
from ..data.source import Data, Source
from ..predict.new_table import as_table_model, check_alike, encoded
from ..result_columns import answer_columns, with_names
from ..study import Study
from ..validation.assessment import Assessment
from ..validation.folds import random_splits
from .monitoring import Monitoring, periods_in

_FOLDS = 5  # in which a recalibration is scored; as many as a fit has by default


@dataclass(frozen=True, kw_only=True)
class Evaluation(Study):
    """What `evaluate_study` found.

    Attributes
    ----------
    answers : Answers
        For all rows.
    scored : Assessment or None
        Of the labelled rows, if there are any.
    monitoring, periods
        How the rows differ from the training rows: in all, and by the periods of a column of dates.
    """

    has_model: ClassVar = False

    outside: "Outside"
    model: TableModel
    target: Target
    answers: Answers
    scored: Assessment | None
    monitoring: Monitoring
    periods: dict[str, Monitoring]
    dated_by: str
    remarks: list[str]
    repeat: Callable[[Source], Study] | None = None  # the same study, of another source

    @property
    def name(self) -> str:
        return self.outside.source.name

    @property
    def inputs(self) -> Inputs:
        return self.outside.inputs

    @property
    def shifts(self) -> list[Shift]:
        return self.monitoring.shifts

    @property
    def assessment(self) -> Assessment:
        if self.scored is None:
            raise InputError(f"No row of {self.name} has a label, so there is no score.")
        return self.scored

    @property
    def is_anonymous(self) -> bool:
        return self.outside.source.anonymous

    def anonymised(self) -> Study:
        source = replace(self.outside.source, anonymous=True)
        return self.repeat(source) if self.repeat else super().anonymised()

    def summary(self) -> dict[str, object]:
        schema = self.model.schema
        return {
            "rows": len(self.scored.y) if self.scored else self.monitoring.rows,
            "features": [name for name in schema.columns.names if name not in schema.spare],
            **self.target.summary(),
            **(self.scored.summary(self.outside.by) if self.scored else {}),
            **self.monitoring.summary(),
            "periods": {
                name: {"rows": part.rows, **part.summary()} for name, part in self.periods.items()
            },
            "remarks": self.remarks,
        }

    def rows(self) -> Iterator[pl.DataFrame]:
        table = self.outside.table
        answers = self.answers
        if not self.model.coverage:
            answers = replace(answers, sets=None, ends=None)
        columns = answer_columns(self.model.estimator, self.inputs.X, answers, self.target)
        labels = {"label": table[self.target.name].text} if self.scored else {}
        yield with_names(table, self.model.schema, labels | columns)


@dataclass(frozen=True, kw_only=True)
class Recalibration(Evaluation):
    """Its `model` has learned its level and slope from the table. It is `scored` on rows that were
    held out from that, beside the model as it was `before`."""

    has_model: ClassVar = True

    before: Assessment

    def summary(self) -> dict[str, object]:
        return super().summary() | {"before": self.before.summary()}


def _weights_of_all(target: Target, table: Table, scored: Assessment | None) -> Array:
    """Labelled rows weigh as they do in the scores, which allow for a prevalence."""
    weight = np.nan_to_num(target.reader.weights_in(table))
    if scored:
        weight[scored.rows] = scored.truth.weight * weight[scored.rows].mean()
    return weight


@dataclass(frozen=True)
class Outside:
    """A table, read as a model's own was. That comes first, as it may fail."""

    source: Source
    table: Table
    inputs: Inputs
    column: Column | None  # of the labels
    by: list[str]
    remarks: list[str]

    @classmethod
    def read(
        cls,
        model: TableModel,
        source: Source,
        target: str | None,
        by: Sequence[str],
        *,
        may_lack_labels: bool = False,
    ) -> "Outside":
        remarks: list[str] = []
        source_of_blocks = source.keeping_text(target).grouped_by(model.group)
        tables, blocks = zip(*encoded(model, source_of_blocks, remarks))
        inputs = blocks[0].followed_by(blocks[1:])
        schema = model.schema
        table = Table.joined(list(tables))
        table = schema.with_header(table)
        features = [name for name in schema.columns.names if table.get(name)]
        has_labels = table.get(target) if target else len(features) < len(table.columns)
        column = None
        if has_labels or not may_lack_labels:
            column, _ = choose_target(table, target, features)
        if may_lack_labels and column and column.categories.is_null().all():
            column = None
        return cls(source, table, inputs, column, [table[name].name for name in by], remarks)

    def _within(self, known: Target) -> Target:
        """With any classes that only this table has."""
        target = known.within(self.table, self.source.anonymous)
        if new := target.classes[len(known.classes) :].tolist():
            self.remarks.append(on_new_classes(new))
        return target

    def evaluated(
        self,
        model: TableModel,
        target: Target,
        positive: int | None,
        *,
        force: bool,
        training: Inputs | None = None,
    ) -> Evaluation:
        """The model's answers for this table, scored if it has labels. With the model's `training`
        rows, a remark tells of any that are here too."""
        goes_on = force or not self.column  # without labels, a shift is what is asked about
        check_alike(model, self.table, self.inputs, self.remarks, force=goes_on)
        if self.column:
            target = self._within(target)
        coverage = model.coverage or USUAL_COVERAGE
        answers = target.modeller.answers(
            model.estimator, self.inputs.X, model.exposures_in(self.table), coverage
        )
        scored = None
        if self.column:
            rows, truth = target.reader.known(self.table)
            if not len(rows):
                raise InputError(
                    f'No row of {self.source.name} has a label in "{self.column.name}".'
                )
            scored = Assessment(
                target=target,
                table=self.table,
                rows=rows,
                truth=truth,
                answers=answers.take(rows),
                groups=self._groups(model, rows, truth.y),
                positive=positive if len(target.classes) == 2 else None,
                coverage=coverage,
            )
            if training is not None:
                self._note_overlap(training, self.inputs.take(rows))
        dated_by, periods = periods_in(self.table)
        if len(periods) == 1:  # it would only repeat the whole
            periods = {}
        weight = _weights_of_all(target, self.table, scored)
        return Evaluation(
            outside=self,
            model=model,
            target=target,
            answers=answers,
            scored=scored,
            monitoring=Monitoring.of(model, self.inputs, weight),
            periods={
                name: Monitoring.of(model, self.inputs.take(rows), weight[rows])
                for name, rows in periods.items()
            },
            dated_by=dated_by,
            remarks=self.remarks + on_late_times(target) + self._on_weights(model, target),
        )

    def _groups(self, model: TableModel, rows: Array, y: Array) -> Array:
        """A number for each of the labelled `rows`, alike for copies and for one subject's."""
        subjects = self.table.get(model.group) if model.group else None
        whole_rows = self.inputs.with_spare_columns(model.schema, self.table)
        records = copies(whole_rows[rows], y)
        return kept_together(records, value_numbers(subjects)[rows] if subjects else None)

    def _on_weights(self, model: TableModel, target: Target) -> list[str]:
        """The scores are of the population that the model is for, and not simply of these rows."""
        if not self.column:
            return []
        remarks = []
        if target.weight:
            is_in_table = self.table.get(target.weight) is not None
            remarks.append(on_weights(target.weight, is_in_table))
        estimator = model.estimator
        if offers(estimator, Population) and estimator.prevalence_:
            remarks.append(on_prevalence(estimator.prevalence_, estimator.positive_))
        return remarks

    def _note_overlap(self, training: Inputs, evaluated: Inputs) -> None:
        keys = row_keys(training.plain)
        if 2 * len(np.unique(keys)) < len(keys):  # such rows are equal by chance
            return
        if seen := int(np.isin(row_keys(evaluated.plain), keys).sum()):
            self.remarks.append(on_overlap(seen))


def _recalibrated(study: Evaluation) -> Recalibration:
    before = study.assessment
    check_recalibrates(study.model.estimator)
    if study.is_anonymous and not study.model.estimator.anonymous:
        raise InputError("The new model would not be anonymous, as this one is not; fit it so.")
    modeller = study.target.modeller
    labelled = Labelled(study.inputs.take(before.rows), before.truth)

    def recalibrated_on(rows: Labelled) -> BaseEstimator:
        return study.model.estimator.recalibrate(
            rows.X, sample_weight=rows.truth.weights, **modeller.fit_arguments(rows.truth)
        )

    def answers_on(split: Split) -> Answers:
        estimator = recalibrated_on(labelled.take(split.training))
        held = labelled.take(split.held)
        return modeller.answers(estimator, held.X, held.truth.spans, before.coverage)

    splits = random_splits(modeller.strata(labelled.truth), before.groups, _FOLDS, seed=0)
    held_rows = np.concatenate([split.held for split in splits])
    answers = Answers.joined([answers_on(split) for split in splits]).take(np.argsort(held_rows))
    model = study.model.with_estimator(recalibrated_on(labelled))
    of_all = modeller.answers(
        model.estimator, study.inputs.X, model.exposures_in(before.table), before.coverage
    )
    after = replace(
        study,
        model=model,
        answers=of_all.overruled(before.rows, answers),
        scored=replace(before, answers=answers),
    )
    parts = {field.name: getattr(after, field.name) for field in fields(after)}
    return Recalibration(**parts, before=before)


def evaluate_study(
    model: TableModel | BaseEstimator,
    source: Data,
    target: str | None = None,
    *,
    positive: str | None = None,
    coverage: float | None = None,
    at: Sequence[float] = (),
    weight: str | None = None,
    by: Sequence[str] = (),
    force: bool = False,
    recalibrate: bool = False,
) -> Evaluation:
    """What `protolearn evaluate` does: score a fitted model on a table, and see what has shifted.

    Parameters
    ----------
    model : TableModel or estimator
    source : path, data frame or Source
    target : str, optional
        The column of true values; by default the one that the model was trained on. A table without
        it is not scored.
    positive, coverage, at, weight, by, force
        As in `fit_study`.
    recalibrate : bool, default=False
        Whether to learn the model's level and slope again from this table.

    Returns
    -------
    evaluation : Evaluation
    """
    repeat = partial(
        evaluate_study,
        model,
        target=target,
        positive=positive,
        coverage=coverage,
        at=at,
        weight=weight,
        by=by,
        force=force,
        recalibrate=recalibrate,
    )
    source = Source.of(source)
    not_inputs = list(source.ignore)
    if target:
        not_inputs.append(target)
    model = as_table_model(model, replace(source, ignore=not_inputs))
    estimator = model.estimator
    if model.target is None:
        raise InputError(
            f"A {type(estimator).__name__} predicts no class or number, so it has no score."
        )
    known = replace(model.target, weight=weight) if weight else model.target
    model = replace(model, target=known, coverage=model.coverage if coverage is None else coverage)
    name = target or known.name or None
    outside = Outside.read(model, source, name, by, may_lack_labels=target is None)
    if outside.column:
        name = outside.column.name
    elif not name:
        name = "the target"
    known = known.named(name).given_at(at)
    if weight:
        known = replace(known, weight=outside.table[weight].name)
    sought = None
    if outside.column and not known.span:
        named = positive_label(estimator) if positive is None else positive
        _, truth = known.reader.known(outside.table)
        sought = positive_of(known, truth.y, named)
    study = outside.evaluated(model, known, sought, force=force or recalibrate)
    study = replace(study, repeat=repeat)
    return _recalibrated(study) if recalibrate else study
