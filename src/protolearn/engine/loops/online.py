"""The loop that moves prototypes after each row."""

from typing import NamedTuple

from .. import Array
from ..compiler import kernel
from .formulas import Formula, distances_from, keep_in_domain
from .modulation import Modulation, modulate


class Rates(NamedTuple):
    """Step t moves prototype j at the rate `by_step[t] * by_prototype[j]`."""

    by_step: Array
    by_prototype: Array
    optimised: bool = False  # OLVQ1: `by_prototype` falls when right and rises when wrong
    ceiling: float = 1.0


@kernel
def present(
    X: Array,
    y: Array,
    order: Array,
    W: Array,
    labels: Array,
    rule: Modulation,
    formula: Formula,
    rates: Rates,
    d: Array,
    f: Array,
) -> None:
    """Present the rows `order`, one by one, moving `W` in place. `d` and `f` are work space."""
    prototype_rates = rates.by_prototype
    for t in range(len(order)):
        x = X[order[t]]
        distances_from(x, W, formula, d)
        modulate(rule, d, labels, y[order[t]], f)
        for j in range(len(W)):
            if f[j] != 0:
                step = rates.by_step[t] * prototype_rates[j] * f[j]
                for c in range(len(x)):
                    W[j, c] += step * (x[c] - W[j, c])
                keep_in_domain(W, j, formula.domain)
                if rates.optimised:
                    prototype_rates[j] /= 1 + f[j] * prototype_rates[j]
                    prototype_rates[j] = (
                        prototype_rates[j] if prototype_rates[j] < rates.ceiling else rates.ceiling
                    )
