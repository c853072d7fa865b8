"""Online rules. Each is a modulation f: a row x moves prototype j by rate · f[j] · (x − w_j).

The estimators and the simulator of `protolearn.dynamics` both take their rules from here.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import helper, kernel

LVQ1, LVQ_PLUS, LVQ21, LVQ3, LFM, VQ, RSLVQ, NEURAL_GAS, LVQ21_BAND, SUPPLIED = range(10)


class Modulation(NamedTuple):
    """A rule and its settings."""

    kind: int
    window: float = 0.0  # LVQ21, LVQ3: least ratio of the distances. LVQ21_BAND: most difference
    share: float = 0.0  # LVQ3: share of the rate where both nearest are of the row's class
    width: float = 1.0  # RSLVQ: the Gaussians' variance. NEURAL_GAS: the range, in ranks


@helper
def _nearest(d: Array, but: int) -> int:
    winner, best = 0, np.inf
    for j in range(len(d)):
        if d[j] < best and j != but:
            winner, best = j, d[j]
    return winner


@helper
def _correct_and_wrong(d: Array, labels: Array, y: int) -> tuple[int, int]:
    J = K = -1
    for j in range(len(d)):
        if labels[j] == y:
            J = j if J < 0 or d[j] < d[J] else J
        else:
            K = j if K < 0 or d[j] < d[K] else K
    return J, K


@helper
def _window(rule: Modulation, d: Array, labels: Array, y: int, f: Array) -> None:
    """Kohonen's LVQ2.1 and LVQ3, on the two nearest prototypes."""
    first = _nearest(d, -1)
    second = _nearest(d, first)
    if labels[first] == y and labels[second] == y:
        f[first] = f[second] = rule.share
    elif (labels[first] == y or labels[second] == y) and d[first] > rule.window * d[second]:
        f[first] = 1.0 if labels[first] == y else -1.0
        f[second] = -f[first]


@helper
def _robust_soft(variance: float, d: Array, labels: Array, y: int, f: Array) -> None:
    """Seo and Obermayer: the posterior among the row's class, less the posterior among all."""
    low, own_low = d[_nearest(d, -1)], d[_correct_and_wrong(d, labels, y)[0]]
    total = correct_mass = 0.0
    for j in range(len(d)):
        f[j] = math.exp((low - d[j]) / (2 * variance))
        total += f[j]
        if labels[j] == y:
            correct_mass += math.exp((own_low - d[j]) / (2 * variance))
    for j in range(len(d)):
        inside = (
            math.exp((own_low - d[j]) / (2 * variance)) / correct_mass if labels[j] == y else 0.0
        )
        f[j] = (inside - f[j] / total) / variance


@helper
def _by_rank(reach: float, d: Array, f: Array) -> None:
    """Martinetz and Schulten: exp(−rank / range), until that is negligible."""
    share, decay = 1.0, math.exp(-1 / reach)
    while share > 1e-4:
        winner, best = -1, np.inf
        for j in range(len(d)):
            if d[j] < best and f[j] == 0:
                winner, best = j, d[j]
        if winner < 0:
            break
        f[winner] = share
        share *= decay


@helper
def modulate(rule: Modulation, d: Array, labels: Array, y: int, f: Array) -> None:
    """Fill `f` for a row of class `y` at distances `d` from prototypes of classes `labels`."""
    if rule.kind == SUPPLIED:  # the caller has filled it
        return
    for j in range(len(f)):
        f[j] = 0.0
    if rule.kind == LVQ1 or rule.kind == LVQ_PLUS or rule.kind == VQ:
        winner = _nearest(d, -1)
        if rule.kind == VQ or labels[winner] == y:
            f[winner] = 1.0
        elif rule.kind == LVQ1:
            f[winner] = -1.0
    elif rule.kind == LVQ21 or rule.kind == LVQ3:
        _window(rule, d, labels, y, f)
    elif rule.kind == RSLVQ:
        _robust_soft(rule.width, d, labels, y, f)
    elif rule.kind == NEURAL_GAS:
        _by_rank(rule.width, d, f)
    else:
        J, K = _correct_and_wrong(d, labels, y)
        if J >= 0 and K >= 0:  # noqa: SIM102
            if d[K] < d[J] if rule.kind == LFM else abs(d[J] - d[K]) <= rule.window:
                f[J], f[K] = 1.0, -1.0


@kernel
def modulations(rule: Modulation, D: Array, labels: Array, y: int, F: Array) -> None:
    """`modulate` for each row of distances in `D`."""
    for i in range(len(D)):
        modulate(rule, D[i], labels, y, F[i])
