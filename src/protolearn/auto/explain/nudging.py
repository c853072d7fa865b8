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
from ..model.coded_predictor import CodedPredictor
from ..model.predictor import Predictor, ValuePredictor
from .typical_cases import Cases

_MOST_MOVES = 6  # so that most cells of a case stay its rows' medians
_MOST_COLUMNS = 40  # each of their moves is tried at each step, so this bounds the time
_MEASURED = 1000  # rows of a prototype; enough for their quantiles
_QUANTILES = np.array([0.42, 0.58, 0.34, 0.66, 0.26, 0.74])  # the smaller moves first
_USUAL = 0.15  # of the rows; a rarer level would not be typical of them
# The faults of a case. An unusual answer counts for less than 1.
_FALLS_TO_ANOTHER = 2  # worse than any answer
_IS_A_REAL_ROW = 0.01  # it only decides between moves that are about as good otherwise

Answers = Callable[[Array], Array]  # from outputs


def _moves(cases: Cases, X: Array, columns: Array) -> tuple[Array, Array]:
    """The columns and the values of all moves, for a prototype of the rows `X`."""
    moves: list[tuple[int, float]] = []
    for j in columns.tolist():
        cells = X[~np.isnan(X[:, j]), j]
        feature = cases.columns.features[j]
        if feature.levels:
            values, counts = np.unique(cells, return_counts=True)
            moves += [(j, value) for value in values[counts >= _USUAL * len(X)]]
        elif feature.is_ordered and len(cells):
            moves += [(j, value) for value in np.quantile(cells, _QUANTILES, method="nearest")]
    return np.array([j for j, _ in moves], int), np.array([value for _, value in moves])


def _usual_range(answers: Array, outcomes: Array | None) -> Array:
    """The middle half of the rows' answers, as far as that lies well within the middle half of
    their outcomes. It stays among the answers that are not extreme."""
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
        predictor = self.predictor
        design = self.cases.design_of(tried)
        nearness = predictor.near(design)
        outputs = predictor.outputs(design)
        behind = nearness[:, predictor.rivals_of(self.k)].max(axis=1) - nearness[:, self.k]
        if self.is_given:
            is_own = predictor.given(design) == self.k
            behind += outputs.max(axis=1) - outputs[:, predictor.labels[self.k]]
        else:
            is_own = behind <= 0
        is_private = np.array([key in self.private for key in row_keys(tried).tolist()])
        faults = np.where(is_own, 0, _FALLS_TO_ANOTHER + behind)
        faults += np.where(is_private, _IS_A_REAL_ROW, 0)
        if self.ends is None:
            return faults
        low, high = self.ends
        answers = self.answer(outputs)
        off = np.abs(answers - answers.clip(low, high))
        return faults + off / (off + high - low + 1e-12)

    def granted(self, case: Array, members: Array, free: Array) -> Array:
        """Make the move that helps most, until none is needed or helps."""
        fault = self.faults(case[None])[0]
        if not fault:
            return case
        columns, values = _moves(self.cases, self.cases.rows.X[members], free)
        if not len(values):
            return case
        for _ in range(_MOST_MOVES):
            tried = np.tile(case, (len(values), 1))
            tried[np.arange(len(values)), columns] = values
            faults = self.faults(tried)
            if faults.min() >= fault:
                break
            case = tried[faults.argmin()]
            fault = faults.min()
        return case


def _free_columns(predictor: Predictor, cases: Cases, fixed: Array) -> Array:
    """The columns that may be moved; those that the model reads come first."""
    used = CodedPredictor(predictor, cases.inputs, cases.columns).owners
    columns = np.array(list(dict.fromkeys([*used, *range(len(cases.columns))])), int)
    return columns[~np.isin(columns, fixed)][:_MOST_COLUMNS]


def nudged(
    predictor: Predictor, cases: Cases, coded: Array, answer: Answers, fixed: Array
) -> Array:
    """The prototypes' `coded` cases, nudged where they need it, but not in `fixed` columns."""
    rows = cases.rows
    keys, copies = np.unique(row_keys(rows.X), return_counts=True)
    private = set(keys[copies < FEWEST_ROWS].tolist())
    free = _free_columns(predictor, cases, fixed)
    outputs = predictor.outputs(cases.design)
    given = predictor.given(cases.design)
    coded = coded.copy()
    for k, all_members in enumerate(cases.members(predictor)):
        members = thinned(all_members, _MEASURED)
        if not len(members):
            continue
        ends = None
        if isinstance(predictor, ValuePredictor):
            outcomes = rows.y[members] if rows.exposure is None else None
            ends = _usual_range(answer(outputs[members]), outcomes)
        is_given = bool(np.count_nonzero(given == k) >= FEWEST_ROWS)
        wish = _Wish(predictor, cases, k, is_given, answer, ends, private)
        coded[k] = wish.granted(coded[k], members, free)
    return coded
