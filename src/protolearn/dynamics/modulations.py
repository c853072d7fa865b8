"""Learning rules, each declared by its modulation f: w_s moves by (η / N) f_s (ξ − w_s)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine import Array
from ..engine.loops import modulation
from ..fitting.checks import check_number
from ..runtime.errors import InputError

# In units of the softness. RSLVQ's sigmoid turns between these, so quadrature takes them apart.
_SIGMOID_BREAKS = np.array([-48.0, -16, -5, 0, 5, 16, 48])
_SPELLINGS = {"lvqplus": "lvq+", "lvq21": "lvq2.1"}  # as in the estimators' names


@dataclass(frozen=True)
class Rule:
    """`function(d, labels, y)` gives f (rows, prototypes) for rows of class `y`, at squared
    distances `d` from prototypes of classes `labels`. Only differences within a row may matter.

    For two prototypes, `breaks` are the values of u = d_− − d_+ at which f jumps or turns sharply.
    If f is constant between them (`steps`), the averages have a closed form.
    """

    function: Callable[[Array, Array, int], Array] | modulation.Modulation
    name: str = "own rule"
    breaks: tuple[float, ...] = (0.0,)
    steps: bool = False
    supervised: bool = True

    @classmethod
    def of_u(cls, function: Callable[[Array, Array, int], Array], **settings: Any) -> "Rule":
        """A rule for two prototypes in the paper's terms: `function(u, s, σ)`, with s and σ ±1."""

        def general(d: Array, labels: Array, y: int) -> Array:
            if len(labels) != 2:
                raise InputError("A rule in terms of u is for two prototypes.")
            u = d[:, 1:] - d[:, :1]
            return function(u, 1 - 2 * labels, 1 - 2 * y)  # class 0 is +1, and class 1 is −1

        return cls(general, **settings)

    def __call__(self, d: Array, labels: Array, y: int) -> Array:
        f = np.empty(d.shape)
        if isinstance(self.function, modulation.Modulation):
            modulation.modulations(self.function, np.ascontiguousarray(d), labels, int(y), f)
        else:
            f[:] = self.function(d, labels, int(y))
        return f


def lvq21(window: float = np.inf) -> Rule:
    """LVQ2.1, which acts only while |u| ≤ `window`. u is the difference of a row's two squared
    distances."""
    breaks: tuple[float, ...] = ()
    if window != np.inf:
        check_number("window", window, strict=True)
        breaks = -float(window), float(window)
    band = modulation.Modulation(modulation.LVQ21_BAND, float(window))
    return Rule(band, "lvq2.1", breaks, steps=True)


def rslvq(softness: float = 1.0) -> Rule:
    """Robust soft LVQ, in which each prototype is a Gaussian of the variance `softness`."""
    check_number("softness", softness, strict=True)
    breaks = tuple(softness * _SIGMOID_BREAKS)
    return Rule(modulation.Modulation(modulation.RSLVQ, width=float(softness)), "rslvq", breaks)


RULES = {
    "lvq1": Rule(modulation.Modulation(modulation.LVQ1), "lvq1", steps=True),
    "lvq+": Rule(modulation.Modulation(modulation.LVQ_PLUS), "lvq+", steps=True),
    "lvq2.1": lvq21(),
    "lfm": Rule(modulation.Modulation(modulation.LFM), "lfm", steps=True),
    "rslvq": rslvq(),
    "vq": Rule(modulation.Modulation(modulation.VQ), "vq", steps=True, supervised=False),
}


def rule_of(rule: str | Rule) -> Rule:
    if isinstance(rule, Rule):
        return rule
    name = str(rule).lower()
    name = _SPELLINGS.get(name, name)
    if name not in RULES:
        raise InputError(f"Unknown rule {rule!r}. Choose from: {', '.join(RULES)}.")
    return RULES[name]
