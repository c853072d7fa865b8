"""Where learning ends, and how best to steer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, root

from ..engine import Array
from ..fitting.checks import check_count
from ..runtime.errors import InputError
from .model import Gaussians, State, TwoGaussians
from .modulations import Rule, rule_of
from .theory import Curve, Equations, Rate, has_diverged, rate_at, solve, starting_state


@dataclass(frozen=True)
class Stationary:
    """A state that no longer changes, and the eigenvalues of the equations about it.

    If `diverged`, there is none: `error` is its limit, and R and Q show the way out.
    """

    error: float
    R: Array
    Q: Array
    eigenvalues: Array
    stable: bool
    diverged: bool = False


def stationary(
    rule: str | Rule,
    model: Gaussians,
    rate: float = 1.0,
    *,
    start: State | None = None,
    follow: bool = True,
) -> Stationary:
    """The state that learning leads to; `rate` 0 is the limit of small rates.

    Without `follow`, the stationary state closest to `start` is sought, stable or not.

    Parameters
    ----------
    rule : str or Rule
        A learning rule, or its name, such as "lvq1".
    model : Gaussians
        The clusters that the rows are drawn from.
    rate : float, default=1.0
        The learning rate η.
    start : State, optional
        The order parameters at the start.
    follow : bool, default=True
        Whether to follow the learning curve before solving.

    Returns
    -------
    Stationary
        The state, its error and its stability.
    """
    rule, rate = rule_of(rule), rate_at(rate, 0)
    start = starting_state(rule, model, start)
    equations, state = Equations(rule, model, start), start.flat
    # Only Q's upper triangle is free; the rest would add modes that no prototypes can have.
    index = np.arange(start.Q.size).reshape(start.Q.shape)
    free, expand = np.unique(
        np.r_[np.arange(start.R.size), start.R.size + np.minimum(index, index.T).ravel()],
        return_inverse=True,
    )

    def slope(x: Array) -> Array:
        return equations(x[expand], 1.0, rate)[free]

    def result(state: Array, eigenvalues: Array, diverged: bool) -> Stationary:
        R, Q = start.parts(state)
        stable = not diverged and bool((eigenvalues.real < 1e-7).all())
        return Stationary(
            float(model.error(R, Q, start.labels)), R, Q, eigenvalues, stable, diverged
        )

    for span in 25 * 2.0 ** np.arange((14 if equations.exact else 5) * follow):
        before, state = (
            state,
            equations.integrate(state, np.array([0, span / (rate or 1)]), rate or None)[-1],
        )
        if np.abs(state).max() > 1e12:
            break
        if np.abs(state - before).max() < (1e-7 if equations.exact else 1e-2) * np.abs(state).max():
            break
    if has_diverged(start.parts(state)[1], model):
        return result(state, np.empty(0), True)
    x, step = state[free], 1e-6 if equations.exact else 3e-2
    if equations.exact:
        found = root(slope, x, tol=1e-12)
        if not follow and np.abs(found.fun).max() > 1e-7:
            raise InputError("There is no stationary state near this start.")
        x = found.x if not follow or np.abs(found.x - x).max() < 1e-3 * np.abs(x).max() else x
    step *= min(np.abs(x).max(), 1) or 1
    jacobian = np.column_stack([slope(x + h) - slope(x - h) for h in step * np.eye(len(x))]) / (
        2 * step
    )
    return result(
        x[expand], np.sort_complex(np.linalg.eigvals(jacobian * (rate or 1)))[::-1], False
    )


def error_against_prior(
    rule: str | Rule,
    priors: Sequence[float],
    separation: float = 1.0,
    variances: tuple[float, float] = (1.0, 1.0),
    rate: float = 0.05,
) -> Array:
    """The final error at each of `priors`.

    Parameters
    ----------
    rule : str or Rule
        A learning rule, or its name, such as "lvq1".
    priors : sequence of float
        The first cluster's shares of the rows.
    separation : float, default=1.0
        The distance of each cluster's centre from the origin.
    variances : tuple of float, default=(1.0, 1.0)
        Of the two clusters.
    rate : float, default=0.05
        The learning rate η.

    Returns
    -------
    ndarray of shape (priors,)
        The generalisation errors.
    """
    return np.array(
        [stationary(rule, TwoGaussians(p, separation, variances), rate).error for p in priors]
    )


def best_stop(
    rule: str | Rule,
    model: Gaussians,
    rate: Rate = 1.0,
    until: float = 50.0,
    *,
    start: State | None = None,
) -> tuple[float, float]:
    """The time up to `until` with the least error, and that error: when to stop LVQ2.1.

    Parameters
    ----------
    rule : str or Rule
        A learning rule, or its name, such as "lvq1".
    model : Gaussians
        The clusters that the rows are drawn from.
    rate : float or callable, default=1.0
        The learning rate η, or a function of α that gives it.
    until : float, default=50.0
        The last time α, in steps for each dimension.
    start : State, optional
        The order parameters at the start.

    Returns
    -------
    tuple of float
        The time, and the error then.
    """
    curve = solve(rule, model, rate, until, start=start, points=2001)
    best = int(curve.error.argmin())
    if best < 200:  # look closer
        curve = solve(rule, model, rate, until * (best + 1) / 2000, start=start, points=2001)
        best = int(curve.error.argmin())
    return float(curve.alpha[best]), float(curve.error[best])


def optimal_schedule(
    rule: str | Rule,
    model: Gaussians,
    until: float = 50.0,
    *,
    start: State | None = None,
    knots: int = 6,
) -> tuple[Callable[[float], float], Curve]:
    """The rate, as a function of α, with the least error at `until`; and its curve.

    Its logarithm is linear between `knots` times, and it stays between 0.001 and 4.

    Parameters
    ----------
    rule : str or Rule
        A learning rule, or its name, such as "lvq1".
    model : Gaussians
        The clusters that the rows are drawn from.
    until : float, default=50.0
        The last time α, in steps for each dimension.
    start : State, optional
        The order parameters at the start.
    knots : int, default=6
        How many times have a rate of their own.

    Returns
    -------
    tuple of callable and Curve
        The schedule, and the learning curve under it.
    """
    check_count("knots", knots, 2)
    at = until * np.linspace(0, 1, knots) ** 2

    def schedule(logs: Array) -> Callable[[float], float]:
        return lambda alpha: float(np.exp(np.interp(alpha, at, logs)))

    def final_error(rate: Rate) -> float:
        curve = solve(rule, model, rate, until, start=start, points=2)
        return float(curve.error[-1]) if curve.alpha[-1] == until else 1.0

    first = np.full(knots, np.log(min(np.geomspace(0.003, 3, 13), key=final_error)))
    options = {"maxiter": 25, "eps": 1e-3, "ftol": 1e-7}
    found = minimize(
        lambda logs: 100 * final_error(schedule(logs)),
        first,
        bounds=[np.log([1e-3, 4])] * knots,
        options=options,
    )
    return schedule(found.x), solve(rule, model, schedule(found.x), until, start=start)
