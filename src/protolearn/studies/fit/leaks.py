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
_FEWEST_ROWS = 30  # among fewer, a column may fit the target by chance
_SCREENED_ROWS = 2000  # enough to find the suspects, and more only cost time
_MOST_NAMED = 10  # each suspect costs a tree in every fold
_LEAVES_FOR_A_NUMBER = 200  # steps that follow any smooth curve closely
_MOST_VALUES = 100  # a column with no more may be a code for the class, so each gets a leaf


@dataclass(frozen=True)
class Leak:
    columns: list[str]
    without: Scores | None  # None if no other column is left
    times: list[str]  # those of the columns that behave like a follow-up time

    def summary(self) -> dict[str, object]:
        without = self.without.summary() if self.without else None
        return {"columns": self.columns, "without": without}


def _alone(cells: Array, y: Array, splits: list[Split]) -> float:
    """The held-out score of a small tree on one column."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # seldom needed

    is_number = y.dtype.kind == "f"
    values, ranks = np.unique(cells, return_inverse=True)  # the gaps come last
    if is_number:
        tree = DecisionTreeRegressor(max_leaf_nodes=_LEAVES_FOR_A_NUMBER)
    else:
        leaves = 2 * len(np.unique(y))
        if len(values) <= _MOST_VALUES:
            leaves = max(leaves, len(values))
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves)
    X = ranks[:, None]
    predicted = np.concatenate(
        [tree.fit(X[training], y[training]).predict(X[held]) for training, held in splits]
    )
    truth = np.concatenate([y[held] for _, held in splits])
    if is_number:
        return float(sklearn.metrics.r2_score(truth, predicted))
    recalls = [(predicted[truth == label] == label).mean() for label in np.unique(truth)]
    return float(np.mean(recalls))


def giveaways(table: Coded, y: Array, splits: list[Split]) -> list[int]:
    """The columns from which alone the target can be told almost without fail."""
    if len(y) < _FEWEST_ROWS:
        return []
    sample = np.random.default_rng(0).permutation(len(y))[:_SCREENED_ROWS]
    by_column = np.ascontiguousarray(table.array[sample, : len(table.columns)].T)
    orders = np.argsort(by_column, axis=1, kind="stable")
    are_classes = y.dtype.kind != "f"
    roughness = np.array([unlikeness(ordered, are_classes).mean() for ordered in y[sample][orders]])
    suspects = [j for j in np.argsort(roughness)[:_MOST_NAMED].tolist() if roughness[j] < _SUSPECT]
    return [j for j in suspects if _alone(table.array[:, j], y, splits) >= _NEARLY_PERFECT]


def leaking_columns(plan: Plan) -> list[str]:
    """Those that behave like a follow-up time, and the `giveaways`."""
    if not plan.data.has_variables:
        return []
    X = plan.rows.inputs.variables
    names = X.columns.names
    times = [name for name in plan.roles.suspect_times if name in names]
    telling = [names[j] for j in giveaways(X, plan.rows.truth.y, plan.splits)]
    return list(dict.fromkeys(times + telling))
