"""What the default models of a number, a count and a risk share: prototypes with values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..columns.coded import Coded
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.counterfactuals import counterfactuals
from ..fitting.inputs import Tabular, coded_rows, new_rows
from ..runtime.errors import InputError
from ..targets.objective import NumberObjective
from .base import DefaultModel
from .search import Result
from .terms import Design
from .training import Problem

_MEASURED = 100_000  # rows, whose total the answers are to have


@dataclass(frozen=True)
class NumberExplanation:
    """Why each row got its number, in the target's unit."""

    prediction: Array
    nearest: Array  # index of the prototype that serves the row
    base: Array  # the prediction for an average row
    shares: Array  # (rows, columns), summing to `prediction` − `base`


class ValuedModel(DefaultModel):
    """A default model whose answer is a number: the mean of its prototypes' values."""

    def _fit_values(
        self, rows: Rows, objectives: Sequence[NumberObjective]
    ) -> tuple[Result, Problem]:
        best, problem = self._search(rows, self._directions(), objectives)
        assert isinstance(best.objective, NumberObjective)
        some = rows.sample(_MEASURED)
        outputs = self._map(some, self.predictor_.outputs)
        self.link_ = best.objective.settled(outputs, some)
        self.prototype_values_ = self._predicted(self._design(self.typical_cases_.array))
        return best, problem

    def predict(self, X: Tabular) -> Array:
        raise NotImplementedError

    def _outcomes(self) -> dict[str, Array]:
        return {"value": self.prototype_values_}

    def _predicted(self, design: Design) -> Array:
        return self.link_.backward(self.predictor_.outputs(design)[:, 0])

    def counterfactual(
        self, X: Tabular, to: ArrayLike | None = None, fixed: Sequence[str | int] = ()
    ) -> Tabular:
        """A small change of each row that brings its prediction up, or down, to a given number.

        Parameters
        ----------
        X : data frame or array
        to : float or array-like
            The number to reach, or one for each row.
        fixed : sequence of str or int
            Columns that must not change.

        Returns
        -------
        changed : like `X`
            A row for which no change is found stays as it is, with a warning.
        """
        table = coded_rows(self, X)
        if to is None:
            raise InputError("Say which number the prediction should reach, with `to`.")
        wanted = np.broadcast_to(np.asarray(to, float), len(table))
        directions = np.sign(wanted - self.predict(table))

        def goal(number: float, direction: float, rows: Array) -> tuple[Array, Array]:
            beyond = direction * (self.predict(Coded(rows, table.columns)) - number)
            return beyond, beyond >= 0

        goals = [partial(goal, *pair) for pair in zip(wanted, directions)]
        return counterfactuals(X, table, self.moves(fixed, table), goals)

    def explain(self, X: Tabular) -> NumberExplanation:
        """Split each prediction exactly over the row's columns.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        explanation : NumberExplanation
            `base` plus the sum of a row's `shares` is its prediction.
        """
        rows, link = new_rows(self, X), self.link_
        shapley = self.shapley_

        def explained(design: Design) -> tuple[Array, ...]:
            base, shares = shapley(design, lambda outputs, _: link.backward(outputs[0]))
            return self._predicted(design), self._nearest(design), base, shares

        return NumberExplanation(*self._map(rows, explained))
