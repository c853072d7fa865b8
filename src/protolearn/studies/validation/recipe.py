"""An estimator, and how labelled rows are fitted with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from ...auto.search.briefs import Brief, Detail, Finish, briefed
from ...columns.kinds.shared.anonymity import support
from ...engine import Array
from ...fitting.contracts import Prevalence, Sets, offers
from ...fitting.decisions import Deciding
from ...fitting.input_kinds import TableInputs
from ...fitting.labels import class_index
from ...lvq.gradient import GradientLVQ
from ...runtime.errors import InputError
from ...runtime.privacy import FEWEST_ROWS
from ...targets.target import Target
from ..data.labelled import Labelled
from .course import Recorder

WHOLE = Brief()
FOR_A_FOLD = Brief(Detail.RELEVANCES)
FOR_A_SCORE = Brief(Detail.ANSWERS)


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

    def fitted(self, rows: Labelled, brief: Brief = WHOLE, held: Labelled | None = None) -> Fitted:
        """A model of the GLVQ family records its course, on these rows and on `held` ones."""
        model = clone(self.estimator)
        if held is None or not isinstance(model, GradientLVQ):
            with briefed(brief) as finishes:
                return Fitted(self._fit(model, rows), finishes)
        parts = [(part.inputs.coded, self.target.classes[part.truth.y]) for part in (rows, held)]
        recorder = Recorder(model, parts)
        with model.watched_by(recorder):
            return Fitted(self._fit(model, rows), course=recorder.run())

    def _fit(self, model: BaseEstimator, rows: Labelled) -> BaseEstimator:
        """The one place where labelled rows become the arguments of an estimator's `fit`."""
        rows = self._public(rows)
        X = rows.inputs.to_learn_from()
        arguments = self.target.modeller.fit_arguments(rows.truth)
        y = cast("Array", arguments.pop("y"))
        # Such a model learns from the rows as they were sampled, and is shifted afterwards.
        is_shifted = bool(self.prevalence) and offers(model, Prevalence)
        optional = {
            "groups": rows.subjects,
            "sample_weight": rows.weights if is_shifted else rows.truth.weights,
            "time": rows.times,
        }
        for name, values in optional.items():
            if values is not None and has_fit_parameter(model, name):
                arguments[name] = values
        model.fit(X, y, **arguments)
        needs_unseen = self.needs_sets or self.sensitivity
        if needs_unseen and offers(model, Sets) and not model.has_held_out:
            model.hold_out(X, y, rows.subjects, rows.truth.weights)
        rows.inputs.finish(model)
        if is_shifted:
            model = model.with_prevalence(self.prevalence)
        return self._with_settings(model)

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
        truth = self.target.reader.public(rows.truth, rows.subjects)
        inputs = TableInputs(rows.inputs.coded.aggregated(rows.subjects))
        return replace(rows, inputs=inputs, truth=truth)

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
