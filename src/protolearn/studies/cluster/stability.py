"""How real groups are: whether they are found again in other draws of the rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from ...columns.coded import Coded
from ...engine import Array
from ...engine.chunks.threads import in_order
from ...fitting.usual_rows import unmeasured

DRAWS = 10  # each costs a fit; with ten, a row's certainty comes in tenths
_SHARE = 0.6  # of the rows are in a draw, so that draws differ and small groups are still there
_MOST_ROWS = 2000  # of a draw, so that all draws of a large table take little time
_MOST_CELLS = 2**19  # the same for a wide one
_ROWS_IF_WIDE = 500  # that a draw may have, however many its cells
_ROWS_FOR_A_GROUP = 20  # a draw has at least these, if the table does

# Hennig's (2007) reading of the mean Jaccard index.
STABLE = 0.75
DOUBTFUL = 0.6


def _towards(X: Coded, rows: Array, model: BaseEstimator) -> Coded | Array:
    """Of dissimilarities, only those to the `rows` that a model has learned from."""
    return X.array[:, rows] if get_tags(model).input_tags.pairwise else X


@dataclass(frozen=True)
class Stability:
    """Models of other draws, and for each of their groups the one of ours that it overlaps most."""

    models: list[BaseEstimator]
    matches: list[Array]
    overlaps: Array  # of each group: its mean Jaccard index with the likest one (Hennig, 2007)
    draws: list[Array]  # the rows of each model

    @classmethod
    def of(
        cls, model: BaseEstimator, X: Coded, groups: Array, count: int, seed: int
    ) -> "Stability | None":
        most = np.clip(_MOST_CELLS // X.shape[1], _ROWS_IF_WIDE, _MOST_ROWS)
        size = int(min(_SHARE * len(X), max(most, _ROWS_FOR_A_GROUP * count)))
        if count < 2 or size < max(count, 4):
            return None
        rng = np.random.default_rng(seed)
        judged = rng.permutation(len(X))[: 2 * size]

        def drawn(rows: Array) -> tuple[BaseEstimator, Array, Array]:
            """A model of these rows, its matches, and our groups' overlaps."""
            other = clone(model)
            with unmeasured(other):
                other.fit(_towards(X[rows], rows, model))
            theirs = other.predict(_towards(X[judged], rows, model))
            both = np.zeros((count, len(other.prototypes_)))  # no cluster is without a prototype
            np.add.at(both, (groups[judged], theirs), 1)
            either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
            jaccard = both / np.maximum(either, 1)
            return other, both.argmax(axis=0), jaccard.max(axis=1)

        draws = [np.sort(rng.permutation(len(X))[:size]) for _ in range(DRAWS)]
        models, matches, overlaps = zip(*in_order(drawn, draws, None))
        return cls(list(models), list(matches), np.mean(overlaps, axis=0), draws)

    def certainty(self, X: Coded, groups: Array) -> Array:
        """For each row, the share of the draws that put it with its group."""
        votes = [
            match[model.predict(_towards(X, rows, model))] == groups
            for model, match, rows in zip(self.models, self.matches, self.draws)
        ]
        return np.mean(votes, axis=0)
