"""What the default models of a number, a count and a risk share: prototypes with values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..columns.coded import Coded
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import as_counts, check_weights
from ..fitting.counterfactuals import counterfactuals
from ..fitting.explanation import Explanation
from ..fitting.inputs import Tabular, coded_rows, new_rows
from ..fitting.named import Named
from ..fitting.per_row import group_numbers, time_ranks
from ..fitting.showing import Shown
from ..runtime.errors import InputError
from ..targets.objective import NumberObjective
from .default_model import DefaultModel
from .inputs.directions import directions_of
from .model.predictor import NearestPredictor
from .model.terms import Design
from .search.briefs import Detail, wanted_detail
from .search.job import Found

_MEASURED = 100_000  # rows whose total the answers are to have; more only cost time


def labelled(
    rows: Rows,
    y: Array,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
) -> Rows:
    """The `rows` with their targets, and with the other arguments of `fit`, checked."""
    return replace(
        rows,
        y=y,
        weight=as_counts(check_weights(sample_weight, len(rows))),
        groups=group_numbers(groups, len(rows)),
        times=time_ranks(time, len(rows)),
    )


class ValuedModel(DefaultModel, Shown):
    """A default model whose answer is a number: the mean of its prototypes' values."""

    def _fit_values(self, rows: Rows, objectives: Sequence[NumberObjective]) -> Found:
        """Search under these `objectives`, and keep the winner's link."""
        found = self._search(rows, directions_of(self.monotone, self.columns_), objectives)
        objective = found.best.objective
        assert isinstance(objective, NumberObjective)
        sample = rows.sample(_MEASURED)
        self.link_ = objective.settled(self._model.outputs(sample), sample)
        self._value_prototypes()
        return found

    def _value_prototypes(self) -> None:
        if wanted_detail() < Detail.ALL:
            return
        if isinstance(self.predictor_, NearestPredictor):
            outputs = self.predictor_.nearest.outputs
        else:
            outputs = self.predictor_.outputs(self._case_design)
        self.prototype_values_ = self.link_.backward(outputs[:, 0])

    @property
    def _is_linear(self) -> bool:
        return not self.link_.is_log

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
        aims = np.broadcast_to(np.asarray(to, float), len(table))
        directions = np.sign(aims - self.predict(table))

        def goal(number: float, direction: float, rows: Array) -> tuple[Array, Array]:
            beyond = direction * (self.predict(Coded(rows, table.columns)) - number)
            return beyond, beyond >= 0

        goals = [partial(goal, aim, direction) for aim, direction in zip(aims, directions)]
        return counterfactuals(X, table, self.moves(fixed, table), goals)

    def explain(self, X: Tabular, against: str = "average") -> Explanation:
        """Split each prediction exactly over the row's columns.

        Parameters
        ----------
        X : data frame or array
        against : {"average", "prototype"}, default="average"
            What the answer starts from: typical rows, or the case of the row's prototype.

        Returns
        -------
        explanation : Explanation
            `base` plus the sum of a row's `shares` is its prediction.
        """
        rows = new_rows(self, X)
        link = self.link_
        split = self._splitting(against, self.shapley_)

        def explained(design: Design) -> tuple[Array, ...]:
            base, shares = split(design, lambda outputs, _: link.backward(outputs[0]))
            return self._predicted(design), self._nearest(design), base, shares

        prediction, nearest, base, shares = self._model.map(rows, explained)
        names = Named.of(self.columns_.names, X)
        return Explanation(prediction, nearest, base, shares, names)
