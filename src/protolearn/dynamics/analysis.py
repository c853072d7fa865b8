"""Where learning ends, and how best to steer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, root

from ..engine import Array
from ..fitting.checks import check_count
from ..runtime.errors import InputError
from .model import Gaussians, State, TwoGaussians
from .modulations import Rule, rule_of
from .theory import Curve, Equations, Rate, has_diverged, rate_at, solve, starting_state


class _Precision(NamedTuple):
    """How closely a stationary state is sought."""

    spans: int  # of time, each twice as long as the last
    settled: float  # the change over a span, as a share of the state, at which it has arrived
    step: float  # of the differences that give the Jacobian


_EXACT = _Precision(spans=14, settled=1e-7, step=1e-6)
_SAMPLED = _Precision(spans=5, settled=1e-2, step=3e-2)  # such averages are rough, and slow
_FIRST_SPAN = 25  # in the time η α; short, since many rules settle early
_RUN_OFF = 1e12  # a state so large has plainly diverged, and is not followed further
_ZERO = 1e-7  # a slope or an eigenvalue below this is within the error of the numerics
_POLISH = 1e-3  # of the state; a root that is further from the curve's end is another state
_STOPS = 2001  # times that `best_stop` compares; a best one in their first tenth is sought again
_RATE_BOUNDS = 1e-3, 4  # of a schedule, so that the search tries no rate that stalls or explodes
_CONSTANT_RATES = np.geomspace(0.003, 3, 13)  # within those; the best one is the search's start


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
    rule = rule_of(rule)
    rate = rate_at(rate, 0)
    start = starting_state(rule, model, start)
    equations = Equations(rule, model, start)
    precision = _EXACT if equations.exact else _SAMPLED
    state = _followed(equations, rate, precision) if follow else start.flat
    diverged = has_diverged(start.parts(state)[1], model)
    eigenvalues = np.empty(0)
    if not diverged:
        state, eigenvalues = _fixed_point(equations, state, rate, precision, is_followed=follow)
    R, Q = start.parts(state)
    return Stationary(
        error=float(model.error(R, Q, start.labels)),
        R=R,
        Q=Q,
        eigenvalues=eigenvalues,
        stable=not diverged and bool((eigenvalues.real < _ZERO).all()),
        diverged=diverged,
    )


def _followed(equations: Equations, rate: float, precision: _Precision) -> Array:
    """The flat state at which the learning curve settles, or runs off."""
    state = equations.start.flat
    for span in _FIRST_SPAN * 2.0 ** np.arange(precision.spans):
        before = state
        if rate == 0:
            state = equations.integrate(state, np.array([0, span]), None)[-1]
        else:
            state = equations.integrate(state, np.array([0, span / rate]), rate)[-1]
        size = np.abs(state).max()
        if size > _RUN_OFF or np.abs(state - before).max() < precision.settled * size:
            break
    return state


def _fixed_point(
    equations: Equations, state: Array, rate: float, precision: _Precision, *, is_followed: bool
) -> tuple[Array, Array]:
    """The stationary state near this one, and the eigenvalues about it, the largest first."""
    free, expand = _free_entries(equations.start)

    def slope(x: Array) -> Array:
        """In the time η α, which also has a limit at a rate of 0."""
        return equations(x[expand], eta=1.0, noise=rate)[free]

    x = state[free]
    if equations.exact:
        solution = root(slope, x, tol=1e-12)
        if not is_followed and np.abs(solution.fun).max() > _ZERO:
            raise InputError("There is no stationary state near this start.")
        if not is_followed or np.abs(solution.x - x).max() < _POLISH * np.abs(x).max():
            x = solution.x
    step = precision.step * (min(np.abs(x).max(), 1) or 1)
    differences = [slope(x + h) - slope(x - h) for h in step * np.eye(len(x))]
    jacobian = np.column_stack(differences) / (2 * step)
    if rate > 0:
        jacobian *= rate  # back in the time α
    return x[expand], np.sort_complex(np.linalg.eigvals(jacobian))[::-1]


def _free_entries(state: State) -> tuple[Array, Array]:
    """Where R and Q's upper triangle lie in a flat state, and which of them each entry equals.

    Only those are free; the rest of Q would add modes that no prototypes can have.
    """
    index = np.arange(state.Q.size).reshape(state.Q.shape)
    of_Q = state.R.size + np.minimum(index, index.T).ravel()
    return np.unique(np.r_[np.arange(state.R.size), of_Q], return_inverse=True)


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
    models = (TwoGaussians(prior, separation, variances) for prior in priors)
    return np.array([stationary(rule, model, rate).error for model in models])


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
    curve = solve(rule, model, rate, until, start=start, points=_STOPS)
    best = int(curve.error.argmin())
    if best < _STOPS // 10:
        sooner = until * (best + 1) / (_STOPS - 1)
        curve = solve(rule, model, rate, sooner, start=start, points=_STOPS)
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
    knot_times = until * np.linspace(0, 1, knots) ** 2  # closer early, where most is learned

    def schedule(logs: Array) -> Callable[[float], float]:
        return lambda alpha: float(np.exp(np.interp(alpha, knot_times, logs)))

    def final_error(rate: Rate) -> float:
        curve = solve(rule, model, rate, until, start=start, points=2)
        return float(curve.error[-1]) if curve.alpha[-1] == until else 1.0

    best_constant = min(_CONSTANT_RATES, key=final_error)
    solution = minimize(
        lambda logs: 100 * final_error(schedule(logs)),  # in per cent
        np.full(knots, np.log(best_constant)),
        bounds=[np.log(_RATE_BOUNDS)] * knots,
        options={"maxiter": 25, "eps": 1e-3, "ftol": 1e-7},
    )
    best = schedule(solution.x)
    return best, solve(rule, model, best, until, start=start)
