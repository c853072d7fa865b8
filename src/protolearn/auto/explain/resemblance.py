"""How rows are like their prototypes."""

from dataclasses import dataclass

import numpy as np

from ...engine import Array

_ALIKE, _UNLIKE = 0.5, 1.0  # deviations
_WORTH_NAMING = 0.02  # a relevance


@dataclass(frozen=True)
class Resemblance:
    """How each row compares with the prototype that serves it."""

    nearest: Array  # index of that prototype
    differences: Array  # (rows, columns), in deviations on the learned scale; another level is 1
    relevances: Array

    def alike(self, row: int, most: int = 3) -> Array:
        """The most relevant columns in which the row is like its prototype."""
        return self._leading(self.relevances * (self.differences[row] <= _ALIKE), most)

    def unlike(self, row: int, most: int = 3) -> Array:
        """The columns in which it differs most, by their relevance."""
        apart = self.differences[row]
        return self._leading(np.sqrt(self.relevances) * apart * (apart >= _UNLIKE), most)

    def _leading(self, performance: Array, most: int) -> Array:
        performance = performance * (
            self.relevances >= min(_WORTH_NAMING, self.relevances.max() / 2)
        )
        return np.argsort(-performance, kind="stable")[: min(most, np.count_nonzero(performance))]
