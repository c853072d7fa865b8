"""The penalty that takes the relevance from idle columns: a group lasso on the columns of Ω.

Column j of Ω is a gate g_j times a direction h_j. The least of (g_j² + |h_j|²) / 2 is the length of
that column, so a smooth penalty drives it to 0 (Poon and Peyré, 2021). A column in which the
classes differ by more than chance is drawn toward that difference instead, as in nearest shrunken
centroids (Tibshirani and others, 2002). So columns that say the same share their relevance.

The constants were chosen by the log loss on the corpus, the accuracy on the clean sets, and the
relevance of added noise.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array

LEAST_GATE = 0.02  # so that Ω keeps a direction where no column tells anything
_RATE = 0.07  # of the penalty, for a `regularization` of 1
_OWN_PRICE = 30.0  # what local matrices pay for differing, beside the part that they share
_LEAST_COST = 0.05  # under the root, lest rows that can be parted leave no penalty at all


@dataclass(frozen=True)
class Focus:
    """The parameters are the directions and then the gates; Ω = directions · gates · `unit`.

    Local matrices have directions that they share, and after those each has its own.
    """

    unit: Array  # (columns,), or for local matrices (matrices, 1, columns)
    price: Array  # (columns,)
    gate_centres: Array  # (columns,)
    direction_centres: Array  # (columns,), (rank, columns) or (1 + matrices, rank, columns)

    def _parts(self, x: Array) -> tuple[Array, Array]:
        columns = len(self.price)
        return x[:-columns].reshape(self.direction_centres.shape), x[-columns:]

    def omega(self, x: Array) -> Array:
        directions, gates = self._parts(x)
        return _combined(directions) * (gates * self.unit)

    def parameters(self, omega: Array, evenly: bool = False) -> Array:
        """Those of `omega`, with each gate as large as its direction, or `evenly` all alike."""
        omega = np.divide(omega, self.unit, out=np.zeros(omega.shape), where=self.unit > 0)
        if omega.ndim == 3:
            omega = np.concatenate([[omega.mean(axis=0)], omega - omega.mean(axis=0)])
        lengths = np.linalg.norm(omega.reshape(-1, len(self.price)), axis=0)
        if evenly:
            lengths[:] = self.price @ lengths / (self.price.sum() or 1)
        gates = np.sqrt(lengths).clip(LEAST_GATE)
        return np.r_[(omega / gates).ravel(), gates]

    def centred_on(self, omega: Array) -> "Focus":
        """Drawing Ω toward this one."""
        focus = replace(self, direction_centres=omega)
        directions, gates = focus._parts(focus.parameters(omega))
        return replace(self, direction_centres=directions, gate_centres=gates)

    def for_matrices(self, emphasis: Array) -> "Focus":
        """For local matrices, each with its `emphasis` (matrices, columns) on what they share."""
        centres = np.pad(self.direction_centres[None], ((0, len(emphasis)), (0, 0), (0, 0)))
        return replace(self, unit=self.unit * emphasis[:, None], direction_centres=centres)

    @staticmethod
    def rooted(cost: float) -> tuple[float, float]:
        """2 √cost, and its slope. By chance, an idle column's gradient is as large as the rows'
        errors are; against this root, the penalty is too (Belloni and others, 2011)."""
        root = np.sqrt(cost + _LEAST_COST)
        return 2 * root, 1 / root

    def chain(
        self, x: Array, by_omega: Array, regularization: float, rows: float
    ) -> tuple[float, Array]:
        """The penalty, and the gradient by `x` of that and of a cost of Ω. It falls with the root
        of the `rows`, as an idle column's gradient does."""
        directions, gates = self._parts(x)
        by_product = by_omega * self.unit
        by_gates = (by_product * _combined(directions)).reshape(-1, len(gates)).sum(axis=0)
        price = gate_price = self.price * (_RATE * regularization / np.sqrt(rows))
        if directions.ndim == 3:
            by_product = np.concatenate([by_product.sum(axis=0, keepdims=True), by_product])
            own = np.full(len(by_omega), _OWN_PRICE / len(by_omega))
            price = np.r_[1, own][:, None, None] * price
        turned = directions - self.direction_centres
        opened = gates - self.gate_centres
        by_turning = price * turned
        by_opening = gate_price * opened
        penalty = (np.vdot(by_turning, turned) + by_opening @ opened) / 2
        by_directions = by_product * gates + by_turning
        return float(penalty), np.concatenate([by_directions.ravel(), by_gates + by_opening])


def _combined(directions: Array) -> Array:
    return directions[0] + directions[1:] if directions.ndim == 3 else directions
