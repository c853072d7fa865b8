"""The losses under which a number is learned, for a vector of rows."""

from typing import NamedTuple

from .. import Array
from ..compiler import part
from ..vectors.elementary import exp
from ..vectors.vector import Vector, constant, fma, if_less, maximum, minimum

SQUARED, FLOORED, DEVIANCE, PINBALL = range(4)
_LARGEST_LOG = 20.0  # of a rate over the mean rate, or its inverse, so that nothing overflows


class Loss(NamedTuple):
    """One of the kinds above, and the one number that shapes it.

    `SQUARED` is ½ (η − y)², and `FLOORED` the same, but that a target at the floor `shape` may have
    any lower η. Under `DEVIANCE`, η is the log of the mean μ, the variance grows as
    μ^`shape`, and the derivative is μ^(1 − `shape`) (μ − y). `PINBALL` is least at the
    quantile `shape`.
    """

    kind: int = SQUARED
    shape: float = 0.0


@part
def loss_and_slope(
    loss: Loss, output: Vector, target: Vector, like: Array
) -> tuple[Vector, Vector]:
    """The loss of each `output` η, and its derivative by η. `like` has the vectors' type."""
    if loss.kind == DEVIANCE:
        power, held = loss.shape, minimum(output, constant(like, _LARGEST_LOG))
        held = maximum(held, constant(like, -_LARGEST_LOG))
        mean, tilt = exp(held), exp(held * constant(like, 1 - power))
        if power == 1:
            return mean - target * held, tilt * (mean - target)
        of_mean = fma(
            target, constant(like, 1 / (power - 1)), mean * constant(like, 1 / (2 - power))
        )
        return tilt * of_mean, tilt * (mean - target)
    error = output - target
    if loss.kind == FLOORED:
        floor, zero = constant(like, loss.shape + 1e-5), constant(like, 0)
        error = if_less(floor, target, error, maximum(error, zero))
    if loss.kind == PINBALL:
        below, above = constant(like, -loss.shape), constant(like, 1 - loss.shape)
        slope = if_less(output, target, below, above)
        return slope * error, slope
    return error * error * constant(like, 0.5), error
