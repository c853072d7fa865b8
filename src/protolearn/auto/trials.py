"""The record of what a search has tried."""

from dataclasses import dataclass

import numpy as np

from ..runtime.privacy import FEWEST_ROWS
from .candidates import MOST_IN_ALL
from .search import Result, standard_error


@dataclass(frozen=True)
class Trial:
    """One model that was tried, and how it did on rows held out from it."""

    scales: str  # "learned" or "straight"; "log " in front if the target is on a log scale
    prototypes_per_class: int  # for a number, all of them
    n_prototypes: int
    n_landmarks: int
    loss: float  # the log loss, or the root of the mean squared error
    loss_error: float  # its standard error
    accuracy: float | None  # None for a number
    error: float | None  # its standard error
    matrices: str | None = None  # "global" or "local", if the distance mixes columns

    @classmethod
    def of(cls, result: Result, n_classes: int, rows: int) -> "Trial":
        candidate, held = result.candidate, result.held
        scales = "learned" if candidate.penalty is None else "straight"
        sizes = (
            candidate.size,
            candidate.size * (n_classes or 1),
            min(candidate.landmarks, MOST_IN_ALL, rows // FEWEST_ROWS),
        )
        quoted = result.objective.quoted(result.loss, result.outputs, held)
        error, right = quoted.slope * standard_error(result.losses, held), quoted.is_right
        return cls(
            f"{result.objective.name} {scales}".strip(),
            *sizes,
            quoted.loss,
            error,
            None if right is None else float(np.average(right, weights=held.weight)),
            None if right is None else standard_error(right, held),
            candidate.matrices,
        )

    @property
    def kind(self) -> str:
        """What sort of model it is, whatever its size."""
        more = ["landmarks"] * bool(self.n_landmarks) + ["a matrix"] * bool(self.matrices)
        return f"{self.scales} scales" + (f" with {' and '.join(more)}" if more else "")
