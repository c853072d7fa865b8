"""How a model's answer moves with one column (partial dependence; Friedman, 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.coded import Coded
from ..columns.extremes import tame_part
from ..columns.feature import Feature
from ..engine import Array
from ..fitting.contracts import classes_of
from ..fitting.inputs import Tabular, coded_rows, column_index

_BACKGROUND = 100  # rows, over which the other columns are averaged
_QUANTILES = np.r_[0.01, 0.03, np.linspace(0.06, 0.94, 13), 0.97, 0.99]
_MOST_LEVELS = 12  # the commonest
_SPREAD = 2000  # values that are kept, to show where the rows lie


@dataclass(frozen=True)
class Effect:
    """The mean answer, if all rows had the same value in one column.

    Attributes
    ----------
    feature : Feature
        The column.
    values : ndarray
        Numbers in the column's unit, or indices of its `categories`.
    answers : ndarray of shape (values, classes), or (values, 1) for a number
        The mean probability of each class, or the mean prediction.
    low, high : ndarray
        The least and the greatest of those among the other models that were given.
    sample : ndarray
        Some of the column's own values.
    """

    feature: Feature
    values: Array
    answers: Array
    low: Array
    high: Array
    sample: Array


def _values(feature: Feature, cells: Array) -> Array:
    if feature.levels:
        counts = np.bincount(cells.astype(int))
        return np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, (counts > 0).sum())])
    distinct = np.unique(cells)
    if len(distinct) <= len(_QUANTILES):
        return distinct
    return np.unique(np.quantile(cells, _QUANTILES, method="nearest"))


def _mean_answers(model: BaseEstimator, like: BaseEstimator, tried: Coded, count: int) -> Array:
    """A fold's model may lack some of the classes of the model that it is `like`."""
    if not classes_of(like):
        return model.predict(tried).reshape(count, -1, 1).mean(axis=1)
    probabilities = model.predict_proba(tried).reshape(count, -1, len(model.classes_))
    return probabilities.mean(axis=1) @ (model.classes_[:, None] == like.classes_)


def column_effect(
    model: BaseEstimator, X: Tabular, column: str | int, others: Sequence[BaseEstimator] = ()
) -> Effect:
    """How the answer of a fitted classifier or regressor moves with one column.

    Parameters
    ----------
    model : estimator
    X : data frame or array
        Rows, whose other columns stay as they are.
    column : str or int
    others : sequence of estimators
        Such as the models of the folds; they give the range.

    Returns
    -------
    effect : Effect
    """
    table = coded_rows(model, X)
    j = column_index(table.columns, column)
    feature, rng = table.columns.features[j], np.random.default_rng(0)
    cells = table.array[:, j]
    cells = tame_part(np.sort(cells[~np.isnan(cells)]))
    values = _values(feature, cells)
    rows = table.array[rng.choice(len(table), min(len(table), _BACKGROUND), replace=False)]
    tried = np.tile(rows, (len(values), 1))
    tried[:, j] = values.repeat(len(rows))
    answers = [
        _mean_answers(each, model, Coded(tried, table.columns), len(values))
        for each in (model, *others)
    ]
    band = answers[1:] or answers
    sample = cells[:: len(cells) // _SPREAD + 1]
    return Effect(feature, values, answers[0], np.min(band, axis=0), np.max(band, axis=0), sample)
