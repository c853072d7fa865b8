"""From cumulative hazards to all answers about the time to an event.

A fitted model and its points table differ only in how they come by a row's hazards.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...engine import Array
from ...fitting.inputs import Tabular
from ...fitting.lowering import Lowered, Request
from ...program.operations import Node, Output, node_of
from .baseline_hazard import incidences, lowered_curves, medians


class SurvivalAnswers:
    """Curves and medians, for any model that gives `_hazards` which run straight between its
    `_knots`."""

    @property
    def _knots(self) -> Array:
        """The last is the end of the follow-up."""
        raise NotImplementedError

    def _hazards(self, X: Tabular, times: Array) -> Array:
        """(rows, causes, times), cumulative."""
        raise NotImplementedError

    @property
    def follow_up_end_(self) -> float:
        """The longest time in training, past which there is no answer."""
        return float(self._knots[-1])

    def predict_survival(self, X: Tabular, times: ArrayLike) -> Array:
        """The probability that each row is still without an event of any cause.

        Returns
        -------
        survival : ndarray of shape (rows, times)
            NaN past `follow_up_end_`.
        """
        return np.exp(-self._hazards(X, np.ravel(times).astype(float)).sum(axis=1))

    def predict_incidence(self, X: Tabular, times: ArrayLike) -> Array:
        """The probability that each row has had each of `causes_`, as its first event.

        Returns
        -------
        incidence : ndarray of shape (rows, causes, times)
            With the survival, they sum to 1. NaN past `follow_up_end_`.
        """
        times = np.ravel(times).astype(float)
        grid = np.union1d(self._knots, times)
        return incidences(self._hazards(X, grid))[:, :, np.searchsorted(grid, times)]

    def predict_median(self, X: Tabular) -> Array:
        """The time by which half of such rows have had an event.

        Returns
        -------
        time : ndarray of shape (rows,)
            NaN if that is past `follow_up_end_`.
        """
        knots = self._knots
        return medians(knots, self._hazards(X, knots))

    def _lowered_times(self, request: Request) -> tuple[list[float], Array]:
        """The times of the `request` that have an answer; and a grid of those and the knots."""
        at = [time for time in request.at if time <= self.follow_up_end_]
        return at, np.union1d(self._knots, at)


def lowered_answers(
    at: Sequence[float], grid: Array, hazards: Sequence[Node], cause: int
) -> Lowered:
    """The median, and the curves `at` some times, from the `hazards` of each cause on the `grid`.
    Of competing causes, the incidence is that of one `cause`."""
    survival, incidence, median = lowered_curves(grid, hazards, cause)
    curves = {"survival": survival}
    shown = survival
    if len(hazards) > 1:
        curves["incidence"] = incidence
        shown = incidence
    outputs = [Output("median_time", median.number, unless=median.is_gap)]
    for name, curve in curves.items():
        outputs += [Output(f"{name}_{time:g}", curve[np.searchsorted(grid, time)]) for time in at]
    return Lowered(outputs, [Output("times", node_of(grid)), Output("curve", shown)])
