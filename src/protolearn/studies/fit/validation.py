"""Fitting a model, as a whole recipe, on all rows and on each fold's training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ...cluster.splitting import Split
from ...engine import Array
from ...engine.chunks.journal import LEAST_ROWS
from ...engine.chunks.threads import in_order
from ...fitting.contracts import Sets, offers
from ...fitting.table_model import Features
from ...runtime.progress import track
from ..common.answers import Answers
from ..common.targets import Target


@dataclass(frozen=True)
class Labelled:
    """Rows to learn from. `subjects` numbers each row's, if there are any."""

    X: Features
    y: Array
    subjects: Array | None = None
    weights: Array | None = None

    def take(self, rows: Array) -> "Labelled":
        more = (None if part is None else part[rows] for part in (self.subjects, self.weights))
        return Labelled(self.X[rows], self.y[rows], *more)


@dataclass(frozen=True)
class Recipe:
    """An estimator, and all that is done to it after its `fit`."""

    estimator: BaseEstimator
    target: Target
    positive: str | None = None
    sensitivity: float | None = None
    costs: tuple[float, float] | None = None  # of a missed positive, and of a false alarm
    needs_sets: bool = False

    def having(self, **settings: object) -> "Recipe":
        return replace(self, estimator=clone(self.estimator).set_params(**settings))

    def fit(self, rows: Labelled) -> BaseEstimator:
        model, labels = clone(self.estimator), self.target.labels(rows.y)
        given = {"groups": rows.subjects, "sample_weight": rows.weights}
        taken = {k: v for k, v in given.items() if v is not None and has_fit_parameter(model, k)}
        model.fit(rows.X, labels, **taken)
        needs_unseen = self.needs_sets or self.sensitivity
        if needs_unseen and offers(model, Sets) and not model.has_held_out:
            model.hold_out(rows.X, labels, rows.subjects)
        if self.sensitivity or self.costs:
            model.set_threshold(
                sensitivity=self.sensitivity, costs=self.costs, positive=self.positive
            )
        return model


@dataclass(frozen=True)
class Validation:
    """What the folds' `models` say of the rows held out from them, in the order of the splits."""

    answers: Answers
    models: list[BaseEstimator]
    final: BaseEstimator | None


def validate(
    recipe: Recipe,
    rows: Labelled,
    splits: Sequence[Split],
    coverage: float | None = None,
    task: str = "Validating",
    with_final: bool = False,
) -> Validation:
    """Predict each split's held rows; and `with_final`, fit on all rows as one more job."""
    classes = recipe.target.classes

    def job(split: Split | None) -> tuple[BaseEstimator | None, Answers | None]:
        if split is None:
            return recipe.fit(rows), None
        training = rows.take(split.training)
        if (training.y == training.y[0]).all():
            return None, Answers.constant(training.y[0], len(split.held), len(classes))
        model = recipe.fit(training)
        return model, Answers.of(model, rows.X[split.held], classes, coverage)

    jobs = [None, *splits] if with_final else list(splits)
    # Large fits use every core by themselves, and keep checkpoints only on this thread.
    results = in_order(job, jobs, None) if len(rows.y) < LEAST_ROWS else map(job, jobs)
    done = [result for _, result in zip(track(jobs, task), results, strict=True)]
    final = done.pop(0)[0] if with_final else None
    answers = Answers.joined([own for _, own in done if own is not None])
    return Validation(answers, [model for model, _ in done if model is not None], final)


def held_rows(splits: Sequence[Split]) -> tuple[Array, Array]:
    """The rows that `splits` hold out, in their order, and the number of each one's split."""
    sizes = [len(split.held) for split in splits]
    return np.concatenate([split.held for split in splits]), np.arange(len(splits)).repeat(sizes)
