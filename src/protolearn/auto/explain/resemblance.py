"""In which columns a row is like the case of its prototype, and in which it differs."""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ..model.coded_predictor import CodedPredictor
from ..model.terms import Design

_ALIKE = 0.5  # deviations; a cell that is no farther from the case's is like it
_UNLIKE = 1.0  # deviations; another level counts as this, and so is always unlike
_WORTH_NAMING = 0.02  # a column with less relevance hardly changes an answer


def differences_between(model: CodedPredictor, design: Design, cases: Design) -> Array:
    """(rows, columns): how far each row lies from the same row of `cases`, in the input of each
    column in which it lies farthest."""
    on_scales = np.abs(design.z - cases.z)
    has_other_level = design.levels != cases.levels
    differences = np.zeros((len(model.columns), len(design.z)))
    np.maximum.at(differences, model.owners, np.hstack([on_scales, has_other_level]).T)
    return differences.T


@dataclass(frozen=True)
class Resemblance:
    """How each row compares with the prototype that serves it."""

    nearest: Array  # index of that prototype
    differences: Array  # (rows, columns), in deviations on the learned scale; another level is 1
    relevances: Array

    def alike(self, row: int, most: int = 3) -> Array:
        """The most relevant columns in which the row is like its prototype."""
        return self._leading(np.where(self.differences[row] <= _ALIKE, self.relevances, 0), most)

    def unlike(self, row: int, most: int = 3) -> Array:
        """The columns in which it differs most, by their relevance."""
        apart = self.differences[row]
        return self._leading(np.where(apart >= _UNLIKE, np.sqrt(self.relevances) * apart, 0), most)

    def _leading(self, scores: Array, most: int) -> Array:
        """The columns with the highest `scores` above 0, of those that are worth naming."""
        is_worth_naming = self.relevances >= min(_WORTH_NAMING, self.relevances.max() / 2)
        scores = np.where(is_worth_naming, scores, 0)
        return np.argsort(-scores, kind="stable")[: min(most, np.count_nonzero(scores))]
