"""The equations for the order parameters, and their solution."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.integrate import ODEintWarning, odeint, solve_ivp

from ..engine import Array
from ..engine.loops.drift import drift, step_drift
from ..fitting.checks import check_count, check_number
from ..runtime.errors import InputError
from .model import Gaussians, State, normal_points, root_of
from .modulations import Rule, rule_of

Rate = float | Callable[[float], float]
LAST_SIZE = 1e100  # a curve ends before Q passes this
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


@dataclass(frozen=True)
class Curve:
    """The error, R and Q at each time `alpha`. If the prototypes run off, `diverged` is set, and
    the curve may end early."""

    alpha: Array
    error: Array
    R: Array
    Q: Array
    diverged: bool


def starting_state(rule: Rule, model: Gaussians, start: State | None) -> State:
    return (start or State.near_origin(model, nudge=not rule.supervised)).checked(model)


def rate_at(rate: Rate, alpha: float) -> float:
    value = rate(alpha) if callable(rate) else rate
    check_number("rate", value, 0, 1e3)
    return float(value)


def times(until: float, points: int) -> Array:
    check_number("until", until, 0, 1e7, strict=True)
    check_count("points", points, 2)
    return np.linspace(0, until, points)


def has_diverged(Q: Array, model: Gaussians) -> bool:
    """Whether a prototype is over thirty times as far out as the clusters reach."""
    return bool(Q.max() > 1e3 * (model.clusters[1] ** 2 + model.clusters[2]).max())


class Equations:
    """d state / dα, with averages in closed form, by quadrature over u, or on a fixed sample."""

    def __init__(self, rule: Rule, model: Gaussians, start: State) -> None:
        self.rule, self.model, self.start = rule, model, start
        self.exact = len(start.labels) == 2
        self.edges, self.levels = np.sort(np.array(rule.breaks, float)), None
        if self.exact and rule.steps:
            around = np.r_[
                min(rule.breaks, default=0) - 2, self.edges, max(rule.breaks, default=0) + 2
            ]
            self.levels = np.array(
                [self._at((around[1:] + around[:-1]) / 2, y) for y in model.labels.tolist()]
            )

    def _at(self, u: Array, y: int) -> Array:
        return self.rule(np.column_stack([0 * u, u]), self.start.labels, y)

    def __call__(self, state: Array, eta: float, noise: float) -> Array:
        clusters = self.model.clusters
        if self.levels is not None:
            return step_drift(state, 0.0, clusters, self.edges, self.levels, eta, noise)
        average = self._by_quadrature if self.exact else self._by_sample
        R, Q = self.start.parts(state)
        each = [
            average(ell * r, v * Q, Q.diagonal(), y)
            for (_, ell, v), r, y in zip(clusters.T, R.T, self.model.labels.tolist())
        ]
        F, G, FF = (np.array(part) for part in zip(*each))
        if not np.isfinite(FF).all():
            raise InputError(f"The modulation of {self.rule.name} is not finite.")
        return drift(state, clusters, F, G, FF, eta, noise)

    def _by_quadrature(
        self, h: Array, covariance: Array, lengths: Array, y: int
    ) -> tuple[Array, ...]:
        mean = 2 * (h[0] - h[1]) - lengths[0] + lengths[1]
        deviation = 2 * np.sqrt(abs(covariance.trace() - 2 * covariance[0, 1]) + 1e-30)
        ends = np.sort(
            np.r_[-8.5, -5, -2.5, 0, 2.5, 5, 8.5, ((self.edges - mean) / deviation).clip(-8.5, 8.5)]
        )
        half = np.diff(ends)[:, None] / 2
        z = (ends[:-1, None] + half * (1 + _NODES)).ravel()
        weight = (half * _WEIGHTS).ravel() * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        f = self._at(mean + deviation * z, y)
        return (
            weight @ f,
            np.outer((weight * z) @ f / deviation, [2, -2]),
            f.T @ (weight[:, None] * f),
        )

    def _by_sample(self, h: Array, covariance: Array, lengths: Array, y: int) -> tuple[Array, ...]:
        z, (root, inverse) = normal_points(len(h)), root_of(covariance)
        f = self.rule(lengths - 2 * (h + z @ root), self.start.labels, y)
        return f.mean(axis=0), f.T @ z @ inverse / len(z), f.T @ f / len(z)

    def integrate(self, state: Array, alpha: Array, rate: Rate | None) -> Array:
        """The states at `alpha`. A `rate` of None is the limit of small rates, in the time η α."""
        steady = not callable(rate)
        eta, noise = (1.0, 0.0) if rate is None else (rate_at(rate, 0), rate_at(rate, 0) ** 2)

        def slope(state: Array, time: float) -> Array:
            if steady:
                return self(state, eta, noise)
            now = rate_at(rate, min(time, alpha[-1]))  # type: ignore[arg-type]
            return self(state, now, now**2)

        if not self.exact:  # the sample makes the slope a little rough
            found = solve_ivp(
                lambda t, y: slope(y, t), alpha[[0, -1]], state, "RK23", alpha, rtol=3e-4, atol=1e-5
            )
            return found.y.T
        function: Callable[..., Array] = slope
        arguments: tuple[object, ...] = ()
        if steady and self.levels is not None:  # no Python between the solver and the kernel
            function, arguments = (
                step_drift,
                (self.model.clusters, self.edges, self.levels, eta, noise),
            )
        longest = 0.0 if steady else alpha[-1] / 50
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            try:
                return odeint(
                    function,
                    state,
                    alpha,
                    arguments,
                    rtol=1e-8,
                    atol=1e-11,
                    mxstep=50_000,
                    hmax=longest,
                )
            except ODEintWarning:
                raise InputError(
                    f"The equations of {self.rule.name} cannot be followed that far: the "
                    "prototypes fall together. Try an earlier end, or a larger rate."
                ) from None


def _curve(
    rule: Rule, model: Gaussians, rate: Rate | None, alpha: Array, start: State | None
) -> Curve:
    start = starting_state(rule, model, start)
    states = Equations(rule, model, start).integrate(start.flat, alpha, rate)
    R, Q = start.parts(states[np.logical_and.accumulate(np.abs(states).max(axis=1) < LAST_SIZE)])
    return Curve(
        alpha[: len(R)],
        model.error(R, Q, start.labels),
        R,
        Q,
        len(R) < len(alpha) or has_diverged(Q[-1], model),
    )


def solve(
    rule: str | Rule,
    model: Gaussians,
    rate: Rate = 1.0,
    until: float = 50.0,
    *,
    start: State | None = None,
    points: int = 201,
) -> Curve:
    """The learning curve as N → ∞, up to α = steps / N = `until`. `rate` is η, or a function of
    α.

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
    points : int, default=201
        How many times are reported.

    Returns
    -------
    Curve
        The order parameters and the error over time.
    """
    return _curve(rule_of(rule), model, rate, times(until, points), start)


def small_rate_limit(
    rule: str | Rule,
    model: Gaussians,
    until: float = 50.0,
    *,
    start: State | None = None,
    points: int = 201,
) -> Curve:
    """The learning curve as η → 0, in the rescaled time η α.

    Parameters
    ----------
    rule : str or Rule
        A learning rule, or its name, such as "lvq1".
    model : Gaussians
        The clusters that the rows are drawn from.
    until : float, default=50.0
        The last rescaled time.
    start : State, optional
        The order parameters at the start.
    points : int, default=201
        How many times are reported.

    Returns
    -------
    Curve
        The order parameters and the error over time.
    """
    return _curve(rule_of(rule), model, None, times(until, points), start)
