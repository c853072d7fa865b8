"""How new rows, and a model's answers for them, differ from those of its training. It needs no
labels."""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.cells.date_spellings import as_moments
from ...columns.drift import Shift
from ...columns.kinds.dates import Date
from ...columns.table import Table
from ...engine import Array
from ...fitting.census import Census, KeepsCensus
from ...fitting.contracts import (
    ClassShares,
    Explains,
    Population,
    Reach,
    ServedShares,
    classes_of,
    offers,
)
from ...fitting.input_kinds import Features, Inputs
from ...runtime.errors import InputError
from ...runtime.privacy import FEWEST_ROWS
from ...store.table_model import TableModel

_MOST_PERIODS = 24  # two years of months; more lines would not be read
# The lengths of a period, the shortest first, each with the spelling of its name.
_PERIODS = {"1d": "%Y-%m-%d", "1w": "%G-W%V", "1mo": "%Y-%m", "1q": "%Y-%m", "1y": "%Y"}


class Moved(NamedTuple):
    """A mean in training, and now."""

    before: float
    now: float


def _compared(model: BaseEstimator, X: Features, weight: Array | None) -> tuple[Census, Census]:
    """Of the model's own rows and of `X`, counted in the same way. What is not known of its own
    rows is empty."""
    if offers(model, KeepsCensus) and model.census_:
        return model.census_, Census.of(model, X, weight)
    # `fit` has noted some of this, before the model got any threshold or prevalence.
    answers = np.empty(0)
    served = np.empty(0)
    if offers(model, ClassShares):
        if not model.class_weight:
            answers = model.class_shares_
    elif offers(model, Explains):
        answers = model.explain(X[:1]).base
    has_prevalence = offers(model, Population) and model.prevalence_ is not None
    if offers(model, ServedShares) and not has_prevalence:
        served = model.prototype_shares_
    as_fitted = copy(model)
    vars(as_fitted).pop("threshold_", None)
    return Census(answers, served), Census.of(as_fitted, X, weight)


@dataclass(frozen=True)
class Monitoring:
    """`answers` has the mean probability of each class, or the mean answer; `prototypes` the share
    that each serves; and `unlike` counts the rows that are far from every one."""

    rows: int
    shifts: list[Shift]
    answers: dict[str, Moved]
    prototypes: list[Moved]
    unlike: int | None

    @classmethod
    def of(cls, model: TableModel, inputs: Inputs, weight: Array) -> "Monitoring":
        estimator = model.estimator
        X = inputs.X
        before, now = _compared(estimator, X, weight if weight.any() else None)
        moved = list(map(Moved, before.answers.tolist(), now.answers.tolist()))
        if classes := classes_of(estimator):
            by_class = dict(zip(estimator.classes_.tolist(), moved))
            answers = {
                f"probability of {label}": by_class[label] for label in classes if label in by_class
            }
        else:
            answers = {"answer": moved[0]} if moved else {}
        served = list(map(Moved, before.prototypes.tolist(), now.prototypes.tolist()))
        shifts = inputs.shifts(model.schema)
        unlike = int(estimator.is_far(X).sum()) if offers(estimator, Reach) else None
        return cls(len(inputs), shifts, answers, served, unlike)

    def summary(self) -> dict[str, object]:
        return {
            "shifted": [shift.column for shift in self.shifts],
            "mean_answers": {name: moved._asdict() for name, moved in self.answers.items()},
            "prototype_shares": [moved._asdict() for moved in self.prototypes],
            "unlike_any_case": self.unlike,
        }


def periods_in(table: Table) -> tuple[str, dict[str, Array]]:
    """The table's first column of dates, and the rows of each of its periods that has enough."""
    dates = [name for name, kind in table.kinds.items() if kind.name == Date.kind]
    for name in dates:
        try:
            days = Date.of(table, table[name]).read(table, table[name]).cells
        except InputError:  # day and month could be in either order
            continue
        moments = pl.Series(as_moments(days))
        for every, spelling in _PERIODS.items():
            labels = moments.dt.truncate(every).dt.strftime(spelling)
            if labels.n_unique() <= _MOST_PERIODS:
                break
        periods = {
            label: (labels == label).arg_true().to_numpy()
            for label in labels.drop_nulls().unique().sort()
        }
        return name, {label: rows for label, rows in periods.items() if len(rows) >= FEWEST_ROWS}
    return "", {}
