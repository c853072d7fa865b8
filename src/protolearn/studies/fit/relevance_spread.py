"""How sure a model's relevances are, and which columns stand in for one another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit
from sklearn.base import BaseEstimator

from ...columns.coded import Coded
from ...engine import Array
from ...engine.ranks import ranks_of
from ...engine.thinning import thinning
from ...targets.scores import Score

LEADING = 3  # columns; as many as a reader takes for the main ones
_STAND_IN = 0.9  # the rank correlation from which two columns say nearly the same
_COMPARED = 300  # of the most relevant columns; the pairs grow with the square
_MEASURED = 5000  # rows; enough for a correlation, and more only cost time


@dataclass(frozen=True)
class ColumnRelevance:
    """Of one column, or jointly of several that stand in for one another."""

    names: list[str]
    columns: list[int]  # their places
    share: Score
    leads: float  # the share of the folds in which it was among the `LEADING`

    def summary(self) -> dict[str, object]:
        return {"columns": self.names, **self.share.summary(), "leading": self.leads}


def _stand_ins(X: Coded, weights: Array) -> list[Array]:
    """All columns, in groups of those that say nearly the same; the weightiest first in each."""
    ordered = [j for j in np.argsort(-weights, kind="stable") if X.columns.features[j].is_ordered]
    compared = np.array(ordered[:_COMPARED], int)
    label = np.arange(len(weights))
    if len(compared) > 1:
        ranks = ranks_of(X.array[thinning(len(X), _MEASURED), compared], axis=0)
        means = np.nansum(ranks, axis=0) / np.isfinite(ranks).sum(axis=0).clip(1)
        ranks = np.nan_to_num(ranks - means)
        ranks /= np.linalg.norm(ranks, axis=0) + 1e-300  # a constant column stays 0
        _, components = connected_components(np.abs(ranks.T @ ranks) > _STAND_IN)
        label[compared] = len(label) + components
    order = np.lexsort([-weights, label])
    return np.split(order, np.flatnonzero(np.diff(label[order])) + 1)


def relevances_of(
    final: BaseEstimator, folds: Sequence[BaseEstimator], X: Coded, count: int
) -> list[ColumnRelevance]:
    """The most relevant first. The models of `folds` each lack one of `count` parts of the rows, so
    their spread gives the jackknife's interval."""
    each = [model.relevances_ for model in (final, *folds)]
    groups = _stand_ins(X, each[0])
    ours, *theirs = ([weights[group].sum() for group in groups] for weights in each)
    others = np.array(theirs or [ours])
    margins = stdtrit(max(count - 1, 1), 0.975) * np.sqrt(count - 1) * others.std(axis=0)
    leads = ((ranks_of(-others, "max", axis=1) <= LEADING) & (others > 0)).mean(axis=0)
    relevances = [
        ColumnRelevance(
            [X.columns.names[j] for j in members],
            members.tolist(),
            Score(float(share), float(max(share - margin, 0)), float(min(share + margin, 1))),
            float(often),
        )
        for members, share, margin, often in zip(groups, ours, margins, leads)
    ]
    return sorted(relevances, key=lambda relevance: -relevance.share.value)
