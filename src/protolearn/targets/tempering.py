"""The loss of class scores, and their calibration."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..engine import Array
from ..engine.chunks.rows import Rows

_LOG_GAINS = -12.0, 2.0  # calibration may flatten the scores entirely, or sharpen them sevenfold
_MOST_SCORES = 2**20  # one gain needs no more; of 1,000 classes, they are still 1,000 rows
_MANY_SCORES = 2**16  # beyond these, single precision is exact enough, and much quicker
_FAINT = -60.0  # a lower exponent adds nothing, and would be slow
_FIRMNESS = 2.0  # the weight of (ln gain)² against the summed log loss, as of a few rows


def log_losses(outputs: Array, y: Array) -> Array:
    """Each row's −ln softmax(`outputs`), at its class `y`."""
    below = outputs - outputs.max(axis=1, keepdims=True)
    of_true_class = below[np.arange(len(y)), y]
    np.maximum(below, _FAINT, out=below)
    return np.log(np.exp(below, out=below).sum(axis=1)) - of_true_class


@dataclass(frozen=True)
class Tempering:
    """Class scores s, moved toward or away from the classes' shares.

    They become gain · s + (1 − gain) · ln share.
    """

    gain: float
    log_shares: Array

    @classmethod
    def of(cls, outputs: Array, held: Rows, class_weights: Array) -> "Tempering":
        """The one under which the `outputs` for rows that were `held` out are likeliest."""
        log_shares = np.log((class_weights + 0.5) / (class_weights + 0.5).sum())
        step = outputs.size // _MOST_SCORES + 1
        evidence = np.ascontiguousarray((outputs[::step] - log_shares).T)
        evidence -= evidence.max(axis=0)
        y = held.y[::step]
        weight = np.asarray(held.weight[::step])
        # Platt's (1999) targets: n right answers show an error rate of 1 / (n + 2), not of 0.
        doubt = 1 / (weight.sum() + 2)
        everyone = np.arange(len(y))
        rivals = evidence.copy()
        rivals[y, everyone] = -np.inf
        observed = weight @ ((1 - doubt) * evidence[y, everyone] + doubt * rivals.max(axis=0))
        shares = np.exp(log_shares)
        if evidence.size > _MANY_SCORES:
            evidence = evidence.astype(np.float32)
            shares = shares.astype(np.float32)

        def cost(log_gain: float) -> float:
            gain = float(np.exp(log_gain))
            totals = shares @ np.exp(np.maximum(gain * evidence, _FAINT))
            loss = weight @ np.log(totals) - gain * observed
            return float(loss + _FIRMNESS * min(log_gain**2, 1))

        best = scipy.optimize.minimize_scalar(cost, bounds=_LOG_GAINS, options={"xatol": 0.01})
        return cls(float(np.exp(best.x)), log_shares)

    def __call__(self, outputs: Array) -> Array:
        return self.gain * outputs + (1 - self.gain) * self.log_shares
