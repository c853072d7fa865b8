"""Fitting a model, as a whole recipe, on all rows and on each fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import call
from typing import NamedTuple, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ...auto.search.briefs import Brief, Detail, Finish, briefed
from ...columns.coded import Coded, Columns
from ...columns.kinds.anonymity import support
from ...engine import Array
from ...engine.chunks.journal import LEAST_ROWS
from ...engine.chunks.threads import in_order
from ...fitting.contracts import Prevalence, Sets, offers
from ...fitting.decisions import Deciding
from ...fitting.labels import class_index
from ...fitting.splits import Split
from ...fitting.table_model import Features
from ...lvq.gradient import GradientLVQ
from ...runtime.errors import InputError
from ...runtime.privacy import FEWEST_ROWS
from ...runtime.progress import track
from ...targets.answers import Answers
from ...targets.target import Target
from ...targets.truth import Truth
from .course import Recorder

R = TypeVar("R")


@dataclass(frozen=True)
class Labelled:
    """Rows to learn from. `subjects` numbers each row's, and `times` rise with their time."""

    X: Features
    truth: Truth
    subjects: Array | None = None
    weights: Array | None = None  # as sampled; those of the `truth` also allow for a prevalence
    times: Array | None = None
    items: Array | None = None  # where `X` is dissimilarities: each row's own column

    def take(self, rows: Array) -> "Labelled":
        parts = self.subjects, self.weights, self.times, self.items
        more = (None if part is None else part[rows] for part in parts)
        return Labelled(self.X[rows], self.truth.take(rows), *more)

    def with_columns(self, kept: Sequence[int]) -> "Labelled":
        """With these columns of a table alone."""
        assert isinstance(self.X, Coded)
        columns = self.X.columns
        cells = np.r_[kept, *(columns.cells_of(j)[1:] for j in kept)].astype(int)
        few = Columns(tuple(columns.features[j] for j in kept))
        return replace(self, X=Coded(self.X.array[:, cells], few))


WHOLE, FOR_A_FOLD, FOR_A_SCORE = Brief(), Brief(Detail.RELEVANCES), Brief(Detail.ANSWERS)


class Fitted(NamedTuple):
    """A model; if it is a default one, how its searches ended; and the course of its training."""

    model: BaseEstimator
    finishes: Sequence[Finish] = ()
    course: Array | None = None


@dataclass(frozen=True)
class Recipe:
    """An estimator, and all that is done to it after its `fit`."""

    estimator: BaseEstimator
    target: Target
    positive: str | None = None
    sensitivity: float | None = None
    costs: tuple[float, float] | None = None  # of a missed positive, and of a false alarm
    needs_sets: bool = False
    prevalence: float | None = None
    is_anonymous: bool = False

    def having(self, **settings: object) -> "Recipe":
        return replace(self, estimator=clone(self.estimator).set_params(**settings))

    def fit(self, rows: Labelled) -> BaseEstimator:
        return self.fitted(rows).model

    def fitted(self, rows: Labelled, brief: Brief = WHOLE, held: Labelled | None = None) -> Fitted:
        """A model of the GLVQ family records its course, on these rows and on `held` ones."""
        model = clone(self.estimator)
        if not (held and isinstance(model, GradientLVQ) and isinstance(rows.X, Coded)):
            with briefed(brief) as finishes:
                return Fitted(self._fit(model, rows), finishes)
        parts = [(cast("Coded", p.X), self.target.classes[p.truth.y]) for p in (rows, held)]
        recorder = Recorder(model, parts)
        with model.watched_by(recorder):
            return Fitted(self._fit(model, rows), course=recorder.run())

    def _fit(self, model: BaseEstimator, rows: Labelled) -> BaseEstimator:
        rows = self._public(rows)
        arguments, is_shifted = (
            self.target.modeller.fit_arguments(rows.truth),
            self.prevalence and offers(model, Prevalence),
        )
        labels = cast("Array", arguments.pop("y"))
        given = {
            "groups": rows.subjects,
            "sample_weight": rows.weights if is_shifted else rows.truth.weights,
            "time": rows.times,
        }
        taken = {k: v for k, v in given.items() if v is not None and has_fit_parameter(model, k)}
        if rows.items is not None:
            return self._fit_to_items(model, rows, labels, taken)
        model.fit(rows.X, labels, **taken, **arguments)
        needs_unseen = self.needs_sets or self.sensitivity
        if needs_unseen and offers(model, Sets) and not model.has_held_out:
            model.hold_out(rows.X, labels, rows.subjects, rows.truth.weights)
        return self._with_settings(model.with_prevalence(self.prevalence) if is_shifted else model)

    def _public(self, rows: Labelled) -> Labelled:
        """What an anonymous model may learn from. A default model sees to its numbers itself."""
        if not self.is_anonymous:
            return rows
        if count := len(self.target.classes):  # a fold may have too few rows of a class
            is_kept = support(rows.truth.y, rows.subjects, count)[rows.truth.y] >= FEWEST_ROWS
            if len(np.unique(rows.truth.y[is_kept])) < 2:
                raise InputError(
                    f"--anonymous needs two classes that keep {FEWEST_ROWS} rows or subjects each "
                    "when a fold is held out. More --folds hold out fewer."
                )
            rows = rows if is_kept.all() else rows.take(np.flatnonzero(is_kept))
        if "anonymous" in self.estimator.get_params():
            return rows
        assert isinstance(rows.X, Coded)
        truth = self.target.reader.public(rows.truth, rows.subjects)
        return replace(rows, X=rows.X.aggregated(rows.subjects), truth=truth)

    def _fit_to_items(
        self, model: BaseEstimator, rows: Labelled, labels: object, given: dict[str, Array]
    ) -> BaseEstimator:
        """The model learns from its rows' own columns alone, and then takes those of all items."""
        assert isinstance(rows.X, Coded) and rows.items is not None
        square = rows.X.array[:, rows.items]
        model.fit(square, labels, **given)
        if (self.needs_sets or self.sensitivity) and not model.has_held_out:
            model.hold_out(square, labels, rows.subjects, rows.truth.weights)
        model.anchors_ = replace(model.anchors_, index=rows.items[model.anchors_.index])
        model.n_features_in_, model.columns_ = len(rows.X.columns), rows.X.columns
        return self._with_settings(model)

    def _with_settings(self, model: BaseEstimator) -> BaseEstimator:
        """Any classifier is told the class that it looks for, and where it will be used."""
        if self.positive is not None and isinstance(model, Deciding):
            model.positive_ = model.classes_[class_index(model.classes_, self.positive)]
            model.prevalence_ = self.prevalence
        if self.sensitivity or self.costs:
            model.set_threshold(
                sensitivity=self.sensitivity, costs=self.costs, positive=self.positive
            )
        return model


class Run(NamedTuple):
    """One split's answers for its held rows, and its model if more than those is to be read."""

    fitted: Fitted | None
    answers: Answers


@dataclass(frozen=True)
class Validation:
    """The `runs` on some `splits`."""

    splits: Sequence[Split]
    runs: Sequence[Run]

    @cached_property
    def answers(self) -> Answers:
        """For the held rows, in their own order."""
        held = np.concatenate([split.held for split in self.splits])
        return Answers.joined([run.answers for run in self.runs]).take(np.argsort(held))


def run_on(
    recipe: Recipe,
    rows: Labelled,
    split: Split,
    brief: Brief = FOR_A_SCORE,
    coverage: float | None = None,
) -> Run:
    """Fit on the split's training rows, and answer for its held ones. Rows with one value need no
    model."""
    target, training, held = recipe.target, rows.take(split.training), rows.take(split.held)
    if (y := training.truth.y).min() == y.max() and not (target.span and y[0]):
        fitted, answers = None, target.modeller.constant(y[0], len(split.held))
    else:
        is_read = brief.detail > Detail.ANSWERS
        fitted = recipe.fitted(training, brief, held if is_read else None)
        answers = target.modeller.answers(fitted.model, held.X, held.truth.spans, coverage)
        fitted = fitted if is_read else None
    if training.times is None:
        return Run(fitted, answers)
    earlier = training.truth.take(np.argsort(training.times, kind="stable"))
    return Run(fitted, replace(answers, level=target.modeller.last_level(earlier, held.truth)))


def side_by_side(jobs: Sequence[Callable[[], R]], rows: Labelled, task: str) -> list[R]:
    """The results of `jobs`, each of which is a fit to most of the `rows`."""
    # Large fits use every core by themselves, and keep checkpoints only on this thread.
    is_small = len(rows.truth.y) < LEAST_ROWS
    results = in_order(call, jobs, None) if is_small else map(call, jobs)
    return [result for _, result in zip(track(jobs, task), results, strict=True)]


def held_rows(splits: Sequence[Split]) -> tuple[Array, Array]:
    """The rows that `splits` hold out, ascending, and the number of each one's split."""
    rows = np.concatenate([split.held for split in splits])
    folds = np.arange(len(splits)).repeat([len(split.held) for split in splits])
    return np.sort(rows), folds[np.argsort(rows)]
