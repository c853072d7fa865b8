"""A model of a class or a number, validated on rows that no step of its training has seen."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import polars as pl
from sklearn.base import BaseEstimator

from ...auto.default_model import DefaultModel
from ...auto.search.candidates import ADDITIVE
from ...columns.kinds.shared.feature import Feature
from ...engine import Array
from ...fitting.contracts import Relevances, offers, threshold_of
from ...runtime.errors import InputError
from ...runtime.notebook import showing_progress
from ...store import save
from ...store.table_model import NewRows, TableModel
from ...targets.scores import Score, Scores
from ...wording import remarks
from ..csv_output import csv_text
from ..data.dataset import Dataset
from ..data.source import Data
from ..evaluate.study import Evaluation, Outside
from ..fit_options import FitOptions
from ..roles.assignment import Roles
from ..study import Study
from ..validation.assessment import Assessment
from ..validation.course import Course
from ..validation.cross_validation import held_rows
from .average import Average
from .execution import carry_out
from .hand_answers import Points
from .leaks import Leak, leaking_columns
from .likelier_targets import likelier_targets
from .paper import StudySize, participants_of, tables_of_a_paper
from .plan import Plan
from .relevance_spread import ColumnRelevance, relevances_of
from .review import Checks, difference
from .row_results import row_results
from .second_question import KINDS, Second
from .variants import Outcome, Purpose, Variant, scored, scored_once

_SUMMARISED = 30  # relevances; a wide table's would swamp the summary


@dataclass(frozen=True, kw_only=True)
class FitStudy(Study):
    """What `fit_study` found.

    Attributes
    ----------
    data : Dataset
    model : TableModel
        The final model, from all `trained_on` labelled rows.
    held : Assessment
        The folds' answers for the rows held out from them; `folds` has each row's fold.
    test : Evaluation or None
        The final model on the test table.
    variants : list of Variant
        Other models on the same folds. Each is validated when its score is first read.
    second : Second or None
        The answer to another question than the leading one, where the way to split matters.
    """

    data: Dataset
    outcome: Outcome
    model: TableModel
    trained_on: int
    held: Assessment
    test: Evaluation | None

    @property
    def roles(self) -> Roles:
        return self.outcome.plan.roles

    @property
    def options(self) -> FitOptions:
        return self.outcome.plan.options

    @property
    def scores(self) -> Scores:
        return self.held.scores

    @cached_property
    def folds(self) -> Array:
        return held_rows(self.outcome.plan.splits)[1]

    @property
    def n_folds(self) -> int:
        """In one repeat."""
        return int(self.folds.max()) + 1

    @property
    def fold_models(self) -> list[BaseEstimator]:
        """Those of all repeats. A default model among them answers, but has no cases."""
        return [fit.model for fit in self.outcome.fits]

    @cached_property
    def course(self) -> Course | None:
        return Course.of([fit.course for fit in self.outcome.fits if fit.course is not None])

    @property
    def form(self) -> str | None:
        """That of a default model."""
        model = self.model.estimator
        return model.form_ if isinstance(model, DefaultModel) else None

    @cached_property
    def _leaking(self) -> list[str]:
        return leaking_columns(self.outcome.plan)

    @cached_property
    def variants(self) -> list[Variant]:
        return self.outcome.variants(self._leaking)

    def scores_of(self, purpose: Purpose) -> dict[str, Scores]:
        """Those of the variants that have this purpose, by their names."""
        return {name: held.scores for name, held in scored(self.variants, purpose).items()}

    @cached_property
    def evidence(self) -> Checks:
        return Checks(self.outcome, self.held, self.variants)

    @cached_property
    def second(self) -> Second | None:
        questions = self.roles.questions
        held = scored_once(self.variants, Purpose.OTHER_QUESTION)
        if held is None:
            return None
        assert questions.second
        second = Second(questions.second, held, questions.first)
        return second if second.differs_from(self.held) else None

    @property
    def is_of_use(self) -> bool:
        """Whether the model is clearly better than guessing, on either question."""
        return self.held.has_skill or bool(self.second and self.second.held.has_skill)

    @cached_property
    def likelier_targets(self) -> list[str]:
        return [] if self.is_of_use else likelier_targets(self.outcome.plan)

    @property
    def leak(self) -> Leak | None:
        if not (columns := self._leaking):
            return None
        without = scored_once(self.variants, Purpose.WITHOUT_LEAK)
        times = [name for name in self.roles.suspect_times if name in columns]
        return Leak(columns, without.scores if without else None, times)

    @property
    def columns_chosen(self) -> dict[str, int] | None:
        """Where only a few are allowed: in how many folds each column was."""
        if not self.model.estimator.get_params().get("max_columns"):
            return None
        chosen = Counter(name for model in self.fold_models for name in model.used_columns_)
        return dict(chosen.most_common())

    @cached_property
    def points(self) -> Points | str | None:
        """The points table of an additive model; or the error message that says why it has none."""
        if self.form != ADDITIVE:
            return None
        try:
            return Points.of(self.model, self.roles.target, self.data.public)
        except InputError as error:
            return str(error)

    @property
    def offsets(self) -> Feature | None:
        """The column of subjects for whose levels the model keeps offsets."""
        return self.model.schema.subject

    @property
    def comparison(self) -> dict[str, Scores]:
        """The scores of this model, and then of its rivals."""
        rivals = self.scores_of(Purpose.RIVAL)
        if not rivals:
            return {}
        return {type(self.model.estimator).__name__: self.scores} | rivals

    @cached_property
    def differences(self) -> dict[str, Score]:
        """By how much this model is ahead of each rival."""
        rivals = scored(self.variants, Purpose.RIVAL)
        return {name: difference(self.held, rival) for name, rival in rivals.items()}

    @cached_property
    def relevances(self) -> list[ColumnRelevance]:
        """Each column's relevance with its interval; none, if the model has no relevances."""
        model = self.model.estimator
        if not offers(model, Relevances):
            return []
        return relevances_of(model, self.fold_models, self.data.coded, self.n_folds)

    def summary(self) -> dict[str, object]:
        spare = self.model.schema.spare
        return {
            "rows": self.trained_on,
            "features": [name for name in self.data.features if name not in spare],
            **self.roles.target.summary(),
            "group": self.roles.group,
            "time": self.roles.time,
            "site": self.roles.site,
            "model": type(self.model.estimator).__name__.lower(),
            "form": self.form,
            "forms": {form: own.summary() for form, own in self.scores_of(Purpose.FORM).items()},
            "events_per_column": self.size.events / self.size.parameters,
            "folds": self.n_folds,
            "repeats": len(self.held.repeats),
            **self.evidence.summary(),
            **self._summary_of_second(),
            "offsets": self.offsets.name if self.offsets else None,
            "has_skill": self.held.has_skill,
            "likelier_targets": self.likelier_targets,
            "decisions": [asdict(decision) for decision in self.roles.decisions],
            "differences": {name: lead.summary() for name, lead in self.differences.items()},
            "relevances": [relevance.summary() for relevance in self.relevances[:_SUMMARISED]],
            **self._summary_of_threshold(),
            **self.held.summary(self.options.by),
            "test": self.test.summary() if self.test else None,
            "comparison": {name: scores.summary() for name, scores in self.comparison.items()},
            "leak": self.leak.summary() if self.leak else None,
            "columns_chosen": self.columns_chosen,
            "left_out": self.data.schema.left_out,
            "remarks": self.data.remarks,
        }

    def _summary_of_second(self) -> dict[str, object]:
        by_kind: dict[str, object] = dict.fromkeys(KINDS)
        if second := self.second:
            for kind, column in second.kinds.items():
                by_kind[kind] = {"column": column, **second.scores.summary()}
        return by_kind

    def _summary_of_threshold(self) -> dict[str, object]:
        classes = self.roles.target.classes
        if not len(classes):
            return {}
        positive = self.held.positive
        return {
            "positive": None if positive is None else str(classes[positive]),
            "threshold": threshold_of(self.model.estimator),
        }

    @property
    def is_anonymous(self) -> bool:
        return self.data.source.anonymous

    def anonymised(self) -> "FitStudy":
        return study_of(replace(self.data.source, anonymous=True), self.options)

    def predict(self, X: NewRows) -> Array:
        """The final model's answer for each row of a file or a data frame."""
        return self.model.predict(X)

    def predict_proba(self, X: NewRows) -> Array:
        """The final model's probabilities, (rows, classes), for a file or a data frame."""
        return self.model.predict_proba(X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the final model to `path`, as `model.npz` holds it."""
        save(self.model, path)

    @cached_property
    def average(self) -> Average:
        """The mean prototypes and relevance matrix of a classical model's validation runs."""
        return Average.of(self.model.estimator, self.fold_models)

    @property
    def roc_runs(self) -> list[tuple[Array, Array]]:
        """For each repeat's held-out rows: which are positive, and the probability of that. Of
        more than two classes, each class counts as positive in turn."""
        held = self.held
        n_classes = len(self.roles.target.classes)
        labels = range(n_classes) if held.positive is None else [held.positive]
        return [
            (held.y == label, answers.probabilities[:, label])
            for answers in held.repeats
            for label in labels
            if answers.probabilities is not None and 0 < (held.y == label).mean() < 1
        ]

    @cached_property
    def size(self) -> StudySize:
        truth = self.outcome.plan.rows.truth
        features = [feature for feature in self.data.schema.features if not feature.may_be_new]
        return StudySize.of(self.roles.target, truth, features or self.data.schema.features)

    @cached_property
    def participants(self) -> pl.DataFrame:
        """The rows in all, by their outcome, and beside those of the test table."""
        return participants_of(self.data, self.roles.target, self.test, self.fewest)

    def texts(self) -> dict[str, str]:
        tables = {}
        if self.options.paper:
            tables = tables_of_a_paper(self.participants, self.held, self.test, self.fewest)
        if isinstance(self.points, Points):
            tables["points.csv"] = self.points.frame
        texts = {name: csv_text([table]) for name, table in tables.items() if len(table)}
        if self.test:
            texts["test-rows.csv"] = csv_text(self.test.rows())
        return texts

    def rows(self) -> Iterator[pl.DataFrame]:
        """A result for each input row; one with a `fold` is from the model that had not seen it."""
        return row_results(self.data, self.model, self.held, self.folds)


@showing_progress()
def study_of(source: Data, options: FitOptions) -> FitStudy:
    """`fit_study`, with its options as one object."""
    plan = Plan.read(source, options)
    options = plan.options
    target = plan.roles.target
    said = [*plan.data.remarks, *plan.remarks()]
    outside = None
    if options.test is not None:  # read first, as it may be refused
        test = plan.data.source.for_another(options.test)
        outside = Outside.read(plan.unfitted, test, target.name, options.by)
    outcome, trained_on = carry_out(plan, said)
    model = plan.unfitted.holding(outcome.final.model)
    tested = None
    if outside:
        tested = outside.evaluated(
            model, target, plan.positive, force=options.force, training=plan.rows.inputs
        )
        said += map(remarks.of_test_table, tested.remarks)
    return FitStudy(
        data=replace(plan.data, remarks=said),
        outcome=outcome,
        model=model,
        trained_on=trained_on,
        held=plan.assessed([validation.answers for validation in outcome.validations]),
        test=tested,
    )
