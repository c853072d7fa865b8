"""What a reader works out by hand: a points table, with its rounding; or the nearest case."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import softmax

from ...auto.classifier import AutoLVQ
from ...auto.default_model import DefaultModel
from ...auto.explain.points_table import Line, as_cells
from ...auto.explain.positions import prototype_outputs
from ...columns.coded import Coded
from ...engine import Array
from ...engine.thinning import thinned
from ...runtime.errors import InputError
from ...store.points_file import model_lines, model_of_lines
from ...store.table_model import TableModel
from ...targets.answers import Answers
from ...targets.target import Target

_COMPARED = 5000  # rows; enough to measure the rounding, and more only cost time


def _numbers(answers: Answers) -> Array:
    if answers.survival is not None:
        return np.nan_to_num(answers.survival[:, :-1])
    return answers.predicted[:, None] if answers.probabilities is None else answers.probabilities


@dataclass(frozen=True)
class Points:
    """The `typical` and the `largest` difference are those of the training rows' answers."""

    lines: list[Line]
    of_model: list[Line]
    typical: float
    largest: float

    @classmethod
    def of(cls, model: TableModel, target: Target, X: Coded) -> "Points":
        if model.schema.filters:
            raise InputError("A points table cannot hold a prepared curve.")
        at = target.answer_times
        lines = model.estimator.points_lines(at)
        X = thinned(X, _COMPARED)
        card = model_of_lines([*lines, *model_lines(model)])
        cells = np.empty((len(X), len(card.schema.features)))
        for j, feature in enumerate(card.schema.features):
            cells[:, j] = X.array[:, X.columns.names.index(feature.name)]
        ours = target.modeller.answers(model.estimator, X, None, None)
        theirs = target.modeller.answers(
            card.estimator, Coded(cells, card.schema.columns), None, None
        )
        differences = np.abs(_numbers(ours) - _numbers(theirs))
        if at:  # the table lists the survival at these times only
            differences = differences[:, -len(at) :]
        apart = differences.max(axis=1)
        return cls(lines, model_lines(model), float(np.median(apart)), float(apart.max()))

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(as_cells([*self.lines, *self.of_model]), strict=False)


def nearest_answers(model: DefaultModel) -> Answers:
    """What a model of the nearest form answers for the rows of each prototype. Classes are indices
    among its `numbered_classes_`."""
    if not isinstance(model, AutoLVQ):
        return Answers(model.prototype_values_)
    chances = softmax(prototype_outputs(model.predictor_), axis=1)
    return Answers(model._decisions(chances), chances)
