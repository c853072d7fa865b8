"""What a model answers for many rows on the whole, by which new rows are told from its own."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sklearn.base import BaseEstimator

from ..engine import Array
from .contracts import Probabilities, ServedShares, offers
from .inputs import Tabular


@dataclass(frozen=True)
class Census:
    """`answers` has the mean probability of each of `classes_`, or the mean answer. `prototypes`
    has the share of the rows that each serves, if the model keeps those."""

    answers: Array
    prototypes: Array

    @classmethod
    def of(cls, model: BaseEstimator, X: Tabular, weight: Array | None = None) -> "Census":
        if offers(model, Probabilities):
            answers = model.predict_proba(X)
        else:
            answers = model.predict(X)[:, None]
        served: Array = np.empty(0)
        if offers(model, ServedShares):
            served = np.bincount(model.nearest_prototype(X), weight, len(model.prototype_shares_))
        return cls(np.average(answers, axis=0, weights=weight), served / (served.sum() or 1))


class KeepsCensus(Protocol):
    """Can keep what it answered for its own rows, once it is finished."""

    census_: Census | None


def note_recalibration(model: BaseEstimator, X: Tabular, weight: Array) -> None:
    """From now on, these are the rows with which new ones are compared."""
    model.recalibrated_on_ = len(weight)
    model.census_ = Census.of(model, X, weight)
