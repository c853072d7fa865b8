"""Making a prototype's case typical of its rows' outcome too.

The commonest level and the median of every column need not be a common combination. Such a case
may be answered unlike its rows, fall to another prototype, or happen to be one real row. Then a
few of its cells are moved, each within what is usual among its rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...engine.thinning import thinned
from ...fitting.copies import row_keys
from ...runtime.privacy import FEWEST_ROWS
from ..model.predictor import Predictor, ValuePredictor
from .typical_cases import Cases

_MOST_MOVES = 6
_MOST_COLUMNS = 40
_MEASURED = 1000  # rows of a prototype
_QUANTILES = np.array([0.42, 0.58, 0.34, 0.66, 0.26, 0.74])  # the smaller moves first
_USUAL = 0.15  # of the rows must have a level

Answers = Callable[[Array], Array]  # from outputs


def _moves(cases: Cases, X: Array, columns: Array) -> tuple[Array, Array]:
    """The columns and the values of all moves, for a prototype of the rows `X`."""
    found: list[tuple[int, float]] = []
    for j in columns.tolist():
        cells, feature = X[~np.isnan(X[:, j]), j], cases.columns.features[j]
        if feature.levels:
            values, counts = np.unique(cells, return_counts=True)
            found += [(j, value) for value in values[counts >= _USUAL * len(X)]]
        elif feature.is_ordered and len(cells):
            found += [(j, value) for value in np.quantile(cells, _QUANTILES, method="nearest")]
    return np.array([j for j, _ in found], int), np.array([value for _, value in found])


def _usual_range(answers: Array, outcomes: Array | None) -> Array:
    """The middle half of the rows' answers, as far as that lies in the middle half of their
    outcomes."""
    ends = np.quantile(answers, [0.25, 0.75])
    if outcomes is None:
        return ends
    low, high = np.quantile(outcomes, [0.3, 0.7])
    return np.clip(ends, low, high).clip(*np.quantile(answers, [0.05, 0.95]))


@dataclass(frozen=True)
class _Wish:
    """What the case of the prototype `k` should be like."""

    predictor: Predictor
    cases: Cases
    k: int
    is_given: bool  # whether the model gives it any rows, and so could give it its case
    answer: Answers
    ends: Array | None  # of a usual answer
    private: set[int]  # the keys of the rows that few others equal

    def faults(self, tried: Array) -> Array:
        """0 for a coded row that is fit to be the case. Falling to another prototype is worst."""
        predictor, design = self.predictor, self.cases.design_of(tried)
        nearness, scores = predictor.near(design), predictor.outputs(design)
        label = predictor.labels[self.k]
        is_rival = predictor.rivals_of(self.k)
        behind = nearness[:, is_rival].max(axis=1) - nearness[:, self.k]
        is_own = predictor.given(design) == self.k if self.is_given else behind <= 0
        behind += (scores.max(axis=1) - scores[:, label]) * self.is_given
        is_private = np.array([key in self.private for key in row_keys(tried).tolist()])
        found = np.where(is_own, 0, 2 + behind) + is_private / 100
        if self.ends is None:
            return found
        answers, (low, high) = self.answer(scores), self.ends
        off = np.abs(answers - answers.clip(low, high))
        return found + off / (off + high - low + 1e-12)

    def granted(self, case: Array, members: Array, free: Array) -> Array:
        """Make the move that helps most, until none is needed or helps."""
        if not (fault := self.faults(case[None])[0]):
            return case
        columns, values = _moves(self.cases, self.cases.rows.X[members], free)
        for _ in range(_MOST_MOVES if len(values) else 0):
            tried = np.tile(case, (len(values), 1))
            tried[np.arange(len(values)), columns] = values
            if (found := self.faults(tried)).min() >= fault:
                break
            case, fault = tried[found.argmin()], found.min()
        return case


def nudged(
    predictor: Predictor, cases: Cases, coded: Array, answer: Answers, fixed: Array
) -> Array:
    """The prototypes' `coded` cases, nudged where they need it, but not in `fixed` columns."""
    rows, coded = cases.rows, coded.copy()
    keys, copies = np.unique(row_keys(rows.X), return_counts=True)
    private = set(keys[copies < FEWEST_ROWS].tolist())
    used = cases.inputs.columns_of(len(cases.columns))[predictor.scales.grid.sources]
    free = np.array(list(dict.fromkeys([*used, *range(len(cases.columns))])), int)
    free = free[~np.isin(free, fixed)][:_MOST_COLUMNS]
    outputs, given = predictor.outputs(cases.design), predictor.given(cases.design)
    for k, members in enumerate(cases.members(predictor)):
        members, ends = thinned(members, _MEASURED), None
        if not len(members):
            continue
        if isinstance(predictor, ValuePredictor):
            outcomes = rows.y[members] if rows.exposure is None else None
            ends = _usual_range(answer(outputs[members]), outcomes)
        is_given = np.count_nonzero(given == k) >= FEWEST_ROWS
        wish = _Wish(predictor, cases, k, bool(is_given), answer, ends, private)
        coded[k] = wish.granted(coded[k], members, free)
    return coded
