"""Columns that give the target away all by themselves."""

from dataclasses import dataclass

import numpy as np
import sklearn

from ...columns.coded import Coded
from ...engine import Array
from ...fitting.splits import Split
from ...targets.scores import Scores
from ..roles.replicates import unlikeness
from .plan import Plan

_NEARLY_PERFECT = 0.975  # the balanced accuracy, or R², of one column alone on held-out rows
_SUSPECT = 0.35  # neighbours in such a column differ by less than this share of what any two do
_FEWEST_ROWS = 30
_SCREENED_ROWS = 2000
_MOST_NAMED = 10


@dataclass(frozen=True)
class Leak:
    columns: list[str]
    without: Scores | None  # None if no other column is left
    times: list[str]  # those of the columns that behave like a follow-up time


def _alone(cells: Array, y: Array, splits: list[Split]) -> float:
    """The held-out score of a small tree on one column."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # seldom needed

    is_number = y.dtype.kind == "f"
    distinct = len(np.unique(cells))
    leaves = 200 if is_number else max(2 * len(np.unique(y)), distinct if distinct <= 100 else 0)
    tree = (DecisionTreeRegressor if is_number else DecisionTreeClassifier)(max_leaf_nodes=leaves)
    X = np.unique(cells, return_inverse=True)[1][:, None]  # ranks, with the gaps last
    predicted = np.concatenate([tree.fit(X[a], y[a]).predict(X[b]) for a, b in splits])
    truth = np.concatenate([y[held] for _, held in splits])
    if is_number:
        return float(sklearn.metrics.r2_score(truth, predicted))
    return float(np.mean([(predicted[truth == c] == c).mean() for c in np.unique(truth)]))


def giveaways(table: Coded, y: Array, splits: list[Split]) -> list[int]:
    """The columns from which alone the target can be told almost without fail."""
    if len(y) < _FEWEST_ROWS:
        return []
    some = np.random.default_rng(0).permutation(len(y))[:_SCREENED_ROWS]
    orders = np.argsort(
        np.ascontiguousarray(table.array[some, : len(table.columns)].T), axis=1, kind="stable"
    )
    roughness = np.array(
        [unlikeness(shuffled, y.dtype.kind != "f").mean() for shuffled in y[some][orders]]
    )
    suspects = [j for j in np.argsort(roughness)[:_MOST_NAMED].tolist() if roughness[j] < _SUSPECT]
    return [j for j in suspects if _alone(table.array[:, j], y, splits) >= _NEARLY_PERFECT]


def leaking_columns(plan: Plan) -> list[str]:
    """Those that behave like a follow-up time, and the `giveaways`."""
    if not plan.data.has_variables:
        return []
    X = plan.rows.inputs.variables
    names = X.columns.names
    times = [name for name in plan.roles.suspect_times if name in names]
    found = giveaways(X, plan.rows.truth.y, plan.splits)
    return list(dict.fromkeys([*times, *(names[j] for j in found)]))
