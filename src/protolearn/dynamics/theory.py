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
LAST_SIZE = 1e100  # a curve ends before Q passes this, while its square is still finite
_DIVERGED = 1e3  # times the clusters' squared reach; a prototype so far out serves none of them
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)  # for each smooth piece of an integral
_REACH = 8.5  # standard deviations; the normal's mass beyond is below rounding
_PIECES = np.array([-_REACH, -5, -2.5, 0, 2.5, 5, _REACH])  # short enough for those nodes
_FEWEST_STEPS = 50  # under a schedule, so that the solver does not step over a change of the rate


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
    if start is None:
        start = State.near_origin(model, nudge=not rule.supervised)
    return start.checked(model)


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
    _, lengths, variances = model.clusters
    return bool(Q.max() > _DIVERGED * (lengths**2 + variances).max())


def before_overflow(sizes: Array) -> Array:
    """A mask of the times before the first whose size has passed `LAST_SIZE`, or is NaN."""
    return np.logical_and.accumulate(sizes < LAST_SIZE)


class Equations:
    """d state / dα (Biehl, Ghosh and Hammer, 2007). For h_s = w_s · ξ and b_c = B_c · ξ,

        dR_sc / dα = η <f_s (b_c − R_sc)>
        dQ_st / dα = η <f_s (h_t − Q_st) + f_t (h_s − Q_st)> + η² <v f_s f_t>

    The engine's `drift` sums these from three averages over each cluster: F = <f_s>,
    G = <∂f_s / ∂h_t> and FF = <f_s f_t>. For two prototypes those are `exact`: in closed form if f
    has steps, and else by quadrature over u. For more, they are taken on a fixed sample.
    """

    def __init__(self, rule: Rule, model: Gaussians, start: State) -> None:
        self.rule = rule
        self.model = model
        self.start = start
        self.exact = len(start.labels) == 2
        self.edges = np.sort(np.array(rule.breaks, float))
        self.levels = self._levels() if self.exact and rule.steps else None

    def _levels(self) -> Array:
        """For each cluster, f on each stretch of u that the `edges` leave."""
        low, high = min(self.rule.breaks, default=0), max(self.rule.breaks, default=0)
        ends = np.r_[low - 2, self.edges, high + 2]
        middles = (ends[1:] + ends[:-1]) / 2
        return np.array([self._at(middles, y) for y in self.model.labels.tolist()])

    def _at(self, u: Array, y: int) -> Array:
        """The modulation f for rows of class `y` with these u = d_− − d_+."""
        return self.rule(np.column_stack([np.zeros_like(u), u]), self.start.labels, y)

    def __call__(self, state: Array, eta: float, noise: float) -> Array:
        """`noise` is η², or 0 in the limit of small rates."""
        clusters = self.model.clusters
        if self.levels is not None:
            return step_drift(state, 0.0, clusters, self.edges, self.levels, eta, noise)
        average = self._by_quadrature if self.exact else self._by_sample
        R, Q = self.start.parts(state)
        _, lengths, variances = clusters
        of_clusters = [
            average(length * r, variance * Q, Q.diagonal(), y)
            for length, variance, r, y in zip(lengths, variances, R.T, self.model.labels.tolist())
        ]
        F, G, FF = (np.array(part) for part in zip(*of_clusters))
        if not np.isfinite(FF).all():
            raise InputError(f"The modulation of {self.rule.name} is not finite.")
        return drift(state, clusters, F, G, FF, eta, noise)

    def _by_quadrature(
        self, h: Array, covariance: Array, squares: Array, y: int
    ) -> tuple[Array, Array, Array]:
        """F, G and FF in a cluster of class `y`, where the projections have the mean `h` and this
        `covariance`. `squares` are the prototypes' squared lengths."""
        mean = 2 * (h[0] - h[1]) - squares[0] + squares[1]
        deviation = 2 * np.sqrt(abs(covariance.trace() - 2 * covariance[0, 1]) + 1e-30)
        breaks = ((self.edges - mean) / deviation).clip(-_REACH, _REACH)
        ends = np.sort(np.r_[_PIECES, breaks])
        half = np.diff(ends)[:, None] / 2
        z = (ends[:-1, None] + half * (1 + _NODES)).ravel()
        weight = (half * _WEIGHTS).ravel() * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        f = self._at(mean + deviation * z, y)
        by_u = (weight * z) @ f / deviation  # <∂f / ∂u>, by Stein's lemma
        return weight @ f, np.outer(by_u, [2, -2]), f.T @ (weight[:, None] * f)

    def _by_sample(
        self, h: Array, covariance: Array, squares: Array, y: int
    ) -> tuple[Array, Array, Array]:
        """The same for any number of prototypes."""
        z = normal_points(len(h))
        root, inverse = root_of(covariance)
        f = self.rule(squares - 2 * (h + z @ root), self.start.labels, y)
        return f.mean(axis=0), f.T @ z @ inverse / len(z), f.T @ f / len(z)

    def integrate(self, state: Array, alpha: Array, rate: Rate | None) -> Array:
        """The states at `alpha`. A `rate` of None is the limit of small rates, in the time η α."""
        if rate is None:
            eta = 1.0
            noise = 0.0
        else:
            eta = rate_at(rate, 0)
            noise = eta**2

        def slope(state: Array, time: float) -> Array:
            if callable(rate):
                now = rate_at(rate, min(time, alpha[-1]))
                return self(state, now, now**2)
            return self(state, eta, noise)

        if not self.exact:  # the sample makes the slope a little rough
            solution = solve_ivp(
                lambda time, state: slope(state, time),
                alpha[[0, -1]],
                state,
                method="RK23",
                t_eval=alpha,
                rtol=3e-4,
                atol=1e-5,
            )
            return solution.y.T
        if callable(rate):
            return self._follow(slope, state, alpha, hmax=alpha[-1] / _FEWEST_STEPS)
        if self.levels is None:
            return self._follow(slope, state, alpha)
        # No Python stands between the solver and the kernel.
        constants = self.model.clusters, self.edges, self.levels, eta, noise
        return self._follow(step_drift, state, alpha, args=constants)

    def _follow(
        self,
        slope: Callable[..., Array],
        state: Array,
        alpha: Array,
        args: tuple[object, ...] = (),
        hmax: float = 0.0,
    ) -> Array:
        """`odeint`, to the precision that exact averages allow."""
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            try:
                return odeint(
                    slope, state, alpha, args, rtol=1e-8, atol=1e-11, mxstep=50_000, hmax=hmax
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
    R, Q = start.parts(states[before_overflow(np.abs(states).max(axis=1))])
    diverged = len(R) < len(alpha) or has_diverged(Q[-1], model)
    return Curve(alpha[: len(R)], model.error(R, Q, start.labels), R, Q, diverged)


def solve(
    rule: str | Rule,
    model: Gaussians,
    rate: Rate = 1.0,
    until: float = 50.0,
    *,
    start: State | None = None,
    points: int = 201,
) -> Curve:
    """The learning curve as N → ∞, up to α = steps / N = `until`.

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
