"""How a model's mean answer changes with one column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator

from ..columns.coded import Coded
from ..columns.kinds.shared.aspects import Aspect
from ..columns.kinds.shared.feature import Feature
from ..engine import Array
from ..engine.thinning import thinned
from ..fitting.contracts import classes_of
from ..fitting.holders import Fitted, estimator_of, rows_for
from ..fitting.inputs import Tabular, coded_rows, column_index
from ..runtime.errors import InputError

# Rows over which the other columns are averaged. They are spread evenly over the model's answers,
# which keeps a curve within about one point of that over all rows.
_BACKGROUND = 600
_FEW = 100  # of those rows are enough for the other models' distance from this one, and for levels
_MOST_ROWS = 20_000  # are predicted, to choose those among; more only cost time
_MOST_LEVELS = 12  # those that move the answer most, for the rows that have them
_SUREST = 1e-12  # a probability, whose log odds are still finite
_FEWEST_ROWS = 3  # of a level that is shown, unless no level has more


@dataclass(frozen=True)
class Effect:
    """The mean answer if all rows had each of some values in one column (partial dependence).

    Attributes
    ----------
    feature : Feature
        The column.
    aspect : Aspect
        What was varied: the column's own value, or a part of it such as the weekday.
    values : ndarray
        Numbers, or the indices of levels or words.
    answers, low, high : ndarray of shape (values, outputs)
        The probability of each class, or the number; and the range over the other models.
    average : ndarray of shape (outputs,)
        The mean answer for the rows as they are.
    left_out : int
        How many further levels or words there are.
    """

    feature: Feature
    aspect: Aspect
    values: Array
    answers: Array
    low: Array
    high: Array
    average: Array
    left_out: int

    @property
    def sample(self) -> Array:
        """The rows' own values; for levels and words, the share of each of `values`."""
        aspect = self.aspect
        if aspect.is_scale:
            return aspect.sample
        return aspect.sample[np.isin(aspect.values, self.values)]

    @property
    def size(self) -> float:
        """How far the answer moves."""
        moved = self.answers if self.aspect.is_scale else np.vstack([self.answers, self.average])
        return float(np.ptp(moved, axis=0).max())


def _answers(model: BaseEstimator, like: BaseEstimator, rows: Coded) -> Array:
    """(rows, the outputs of `like`); a fold's model may know only some of its classes."""
    if not classes_of(like):
        return model.predict(rows)[:, None]
    is_same_class = model.classes_[:, None] == np.array(classes_of(like), object)
    return model.predict_proba(rows) @ is_same_class


def _varied(rows: Coded, aspect: Aspect, values: Array) -> Coded:
    tried = np.tile(rows.array.astype(float), (len(values), 1, 1))
    for changed, value in zip(tried, values):
        aspect.put(changed, value)
    return Coded(tried.reshape(-1, tried.shape[2]), rows.columns)


def pushes(
    model: BaseEstimator, rows: Coded, donors: Coded, columns: Sequence[int], output: int
) -> Array:
    """For each of the `columns`, how far the mean answer for the `rows` rises if they get that
    column from as many `donors`. Of classes, it is the log odds of the one at `output`."""
    tried = np.tile(rows.array.astype(float), (len(columns) + 1, 1, 1))
    for changed, column in zip(tried[1:], columns):
        cells = rows.columns.cells_of(column)
        changed[:, cells] = donors.array[:, cells]
    answers = _answers(model, model, Coded(np.vstack(list(tried)), rows.columns))[:, output]
    if classes_of(model):
        answers = logit(answers.astype(float).clip(_SUREST, 1 - _SUREST))
    means = answers.reshape(len(tried), -1).mean(axis=1)
    return means[1:] - means[0]


class Effects:
    """The effects of the columns of a `model`, over the rows of `table`."""

    def __init__(self, model: BaseEstimator, table: Coded, others: Sequence[BaseEstimator] = ()):
        self.model = model
        self.others = others
        self.table = thinned(table, _MOST_ROWS)
        answers = _answers(model, model, self.table)
        order = np.lexsort([answers.max(axis=1), answers.argmax(axis=1)])
        count = min(len(order), _BACKGROUND)
        chosen = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]
        self.rows = self.table[chosen]
        self.average = answers[chosen].mean(axis=0)
        self.few = self.rows[:: max(count // _FEW, 1)]

    def _means(self, model: BaseEstimator, tried: Coded, count: int) -> Array:
        return _answers(model, self.model, tried).reshape(count, -1, len(self.average)).mean(axis=1)

    def _moves(self, model: BaseEstimator, tried: Coded, count: int) -> Array:
        """How far each of `count` values moves a model's mean answer for the `few` rows."""
        level = _answers(model, self.model, self.few).mean(axis=0)
        return self._means(model, tried, count) - level

    def _telling(self, aspect: Aspect) -> Array:
        """The values that are worth showing."""
        if aspect.is_scale or len(aspect.values) <= _MOST_LEVELS:
            return aspect.values
        tried = _varied(self.few, aspect, aspect.values)
        moved = np.abs(self._moves(self.model, tried, len(aspect.values))).max(axis=1)
        is_common = aspect.sample * len(self.table) >= _FEWEST_ROWS
        order = np.lexsort([-moved * np.sqrt(aspect.sample), ~is_common])
        return aspect.values[np.sort(order[:_MOST_LEVELS])]

    def _along(self, feature: Feature, aspect: Aspect) -> Effect:
        values = self._telling(aspect)
        answers = self._means(self.model, _varied(self.rows, aspect, values), len(values))
        band = [answers]
        if self.others:
            tried = _varied(self.few, aspect, values)
            # A fold's own level, which moves where rows drift, is no doubt about the effect.
            ours = self._moves(self.model, tried, len(values))
            theirs = [self._moves(other, tried, len(values)) for other in self.others]
            band = [answers + of_fold - ours for of_fold in theirs]
        left_out = aspect.others + len(aspect.values) - len(values)
        low, high = np.min(band, axis=0), np.max(band, axis=0)
        return Effect(feature, aspect, values, answers, low, high, self.average, left_out)

    def of(self, column: int) -> list[Effect]:
        """For the column's own value, and for each of its parts."""
        features = self.table.columns.features
        aspects = features[column].summary.aspects(column, self.table.array, features)
        return [self._along(features[column], aspect) for aspect in aspects]


def column_effect(
    model: Fitted,
    X: Tabular,
    column: str | int,
    others: Sequence[BaseEstimator] = (),
    part: str | None = None,
) -> Effect:
    """How the mean answer changes with one column, while the others keep their values.

    Parameters
    ----------
    model : estimator, study or loaded model
        A fitted model.
    X : frame or array
        The rows over which the other columns are averaged.
    column : str or int
        Its name or index.
    others : sequence of fitted estimators
        Such as those of the folds; they give the band.
    part : {"season", "weekday", "hour"}, optional
        Of a date.

    Returns
    -------
    Effect
        The values that were tried, and the mean answer for each.
    """
    estimator = estimator_of(model)
    table = coded_rows(estimator, rows_for(model, X))
    effects = Effects(estimator, table, others)
    for effect in effects.of(column_index(table.columns, column)):
        if part in (None, effect.aspect.name):
            return effect
    raise InputError(f'Column "{column}" has no {part or "values"}, so it shows no effect.')
