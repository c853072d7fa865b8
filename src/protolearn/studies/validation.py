"""Predicting each fold from the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ..engine import Array
from ..progress import track
from .scores import Scores


@dataclass(frozen=True)
class Validation:
    """What the folds' models say of the rows held out from them."""

    probabilities: Array
    predicted: Array
    histories: list[Array]
    relevances: list[Array]


def _fold_models(
    estimator: Any, X: Any, y: Array, fold: Array, task: str
) -> Iterator[tuple[Array, Any]]:
    """Each fold's rows, and a model fitted on the others, or their label if they have only one."""
    for f in track(range(fold.max() + 1), task):
        held, rest = np.flatnonzero(fold == f), np.flatnonzero(fold != f)
        yield (
            held,
            y[rest[0]] if (y[rest] == y[rest[0]]).all() else clone(estimator).fit(X[rest], y[rest]),
        )


def validate(estimator: Any, X: Any, y: Array, classes: Array, fold: Array) -> Validation:
    found = Validation(np.zeros((len(y), len(classes))), y.copy(), [], [])
    for held, model in _fold_models(estimator, X, y, fold, "Validating"):
        if isinstance(model, str):
            found.probabilities[held], found.predicted[held] = classes == model, model
            continue
        found.probabilities[np.ix_(held, np.searchsorted(classes, model.classes_))] = (
            model.predict_proba(X[held])
        )
        found.predicted[held] = model.predict(X[held])
        for name, kept in (("history_", found.histories), ("relevances_", found.relevances)):
            if (value := getattr(model, name, None)) is not None:
                kept.append(value)
    return found


def compared(
    ours: Any, X: Array, y: Array, fold: Array, groups: Array, seed: int
) -> dict[str, Scores]:
    from .rivals import rivals

    scores = {}
    for name, rival in track(list(rivals(X.shape[1], seed).items()), "Comparing"):
        if name != type(ours).__name__:
            predicted = y.copy()
            for held, model in _fold_models(rival, X, y, fold, name):
                predicted[held] = model if isinstance(model, str) else model.predict(X[held])
            scores[name] = Scores.of(y, predicted, groups)
    return scores
