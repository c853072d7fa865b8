"""What a model of a target learns from, and how it is asked for its answers."""

from dataclasses import dataclass

from sklearn.base import BaseEstimator

from ..engine import Array
from ..fitting.input_kinds import Features
from .answers import Answers
from .truth import Truth

DECIMALS = 9  # of a probability in a table of results; more would show only rounding noise

# The last known level is that of the latest fiftieth of the rows: recent, but no single row's luck.
_LATEST_PART = 50
_FEWEST_LATEST = 3


@dataclass(frozen=True)
class Modeller:
    """Stands between one kind of target and any estimator that predicts it."""

    def strata(self, truth: Truth) -> Array:
        """What random folds are balanced by: integers, or numbers to be banded."""
        return truth.y

    def association(self, truth: Truth) -> Array:
        """(rows, outputs) that a column should go with, if it tells anything."""
        raise NotImplementedError

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        """What an estimator's `fit` is given, besides the rows."""
        return {"y": truth.y}

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        """A fitted model's; with a `coverage`, also its sets or intervals, if it has any."""
        raise NotImplementedError

    def constant(self, value: float, rows: int) -> Answers:
        """The answers of a fold whose training rows all have one value."""
        raise NotImplementedError

    def last_level(self, earlier: Truth, later: Truth) -> Array | None:
        """A guess for `later` rows from the latest of the `earlier` ones, which come in order."""
        return None

    def columns(self, answers: Answers) -> dict[str, Array]:
        """The answers, as columns of a table of results."""
        raise NotImplementedError


def latest_of(rows: int) -> int:
    """How many of so many earlier rows make their last known level."""
    return max(rows // _LATEST_PART, _FEWEST_LATEST)
