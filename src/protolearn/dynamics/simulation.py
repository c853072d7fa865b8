"""The same learning in a finite dimension, by the loop that the estimators use."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..engine.chunks.threads import in_order
from ..engine.loops import modulation
from ..engine.loops.formulas import SQUARED, Formula
from ..engine.loops.normal import standard_normal
from ..engine.loops.online import Rates, present
from ..fitting.checks import Seed, check_count, generator
from ..runtime.errors import InputError
from ..runtime.progress import track
from .model import Gaussians, State, root_of
from .modulations import Rule, rule_of
from .theory import LAST_SIZE, Curve, Rate, has_diverged, rate_at, starting_state, times

MOST_WORK = 1e13  # runs x steps x dimension
MOST_DIMENSIONS = 1_000_000


@dataclass(frozen=True)
class Runs(Curve):
    """Means over the runs, their standard errors, and each run's own `errors`, `Rs` and `Qs`."""

    error_se: Array
    R_se: Array
    Q_se: Array
    errors: Array
    Rs: Array
    Qs: Array


def simulate(
    rule: str | Rule,
    model: Gaussians,
    rate: Rate = 1.0,
    until: float = 50.0,
    dimension: int = 200,
    runs: int = 100,
    *,
    start: State | None = None,
    points: int = 41,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Runs:
    """Train `runs` times on fresh rows. The error is each run's exact one, from its R and Q.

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
    dimension : int, default=200
        The number of columns, N.
    runs : int, default=100
        How often training is repeated.
    start : State, optional
        The order parameters at the start.
    points : int, default=41
        How many times are reported.
    random_state : int, Generator or None, default=0
        The seed.
    n_jobs : int, optional
        The threads; by default one for each core.

    Returns
    -------
    Runs
        The order parameters and the error over time.
    """
    rule = rule_of(rule)
    start = starting_state(rule, model, start)
    check_count("runs", runs, 2)
    check_count("dimension", dimension, sum(start.R.shape))
    marks = np.unique(np.rint(times(until, points) * dimension).astype(int))
    if dimension > MOST_DIMENSIONS or runs * until * dimension**2 > MOST_WORK:
        raise InputError(
            f"runs x until x dimension² is past the limit, {MOST_WORK:.0e}; lower one of them."
        )
    grid = np.linspace(0, until, 4001 if callable(rate) else 1)
    rates = grid * dimension, np.array([rate_at(rate, alpha) for alpha in grid]) / dimension

    def one(rng: np.random.Generator) -> Array:
        return _run(rule, model, start, dimension, marks, rates, rng)

    found = in_order(one, generator(random_state).spawn(runs), n_jobs)
    states = np.array([state for state, _ in zip(found, track(range(runs), "Simulating"))])
    kept = np.logical_and.accumulate(np.abs(states).max(axis=(0, 2)) < LAST_SIZE)
    R, Q = start.parts(states[:, kept])
    each = model.error(R, Q, start.labels), R, Q
    diverged = not kept.all() or has_diverged(Q[:, -1].mean(axis=0), model)
    error, R, Q = (a.mean(axis=0) for a in each)
    error_se, R_se, Q_se = (a.std(axis=0, ddof=1) / runs**0.5 for a in each)
    return Runs(marks[kept] / dimension, error, R, Q, diverged, error_se, R_se, Q_se, *each)


def _run(
    rule: Rule,
    model: Gaussians,
    start: State,
    N: int,
    marks: Array,
    rates: tuple[Array, Array],
    rng: np.random.Generator,
) -> Array:
    """The flat state after each of `marks` steps. The B are the first axes."""
    (K, M), (priors, lengths, variances) = start.R.shape, model.clusters
    W, states = np.zeros((K, N)), np.full((len(marks), start.flat.size), np.inf)
    W[:, :M], W[:, M : M + K] = start.R, root_of(start.Q - start.R @ start.R.T)[0]
    d, f, ones, done = np.empty(K), np.empty(K), np.ones(K), 0
    for at, mark in enumerate(marks):
        while done < mark:
            order = np.arange(min(mark - done, 2**18 // N + 1))
            cluster = np.searchsorted(priors[:-1].cumsum(), rng.random(len(order)))
            X, y = standard_normal(rng, len(order), N), model.labels[cluster]
            if (variances != 1).any():
                X *= np.sqrt(variances, dtype=np.float32)[cluster, None]
            X[order, cluster] += lengths[cluster]
            steps, done = (
                np.interp(done + order, *rates)
                if len(rates[0]) > 1
                else rates[1].repeat(len(order)),
                done + len(order),
            )
            if isinstance(rule.function, modulation.Modulation):
                present(
                    X,
                    y,
                    order,
                    W,
                    start.labels,
                    rule.function,
                    Formula(SQUARED),
                    Rates(steps, ones),
                    d,
                    f,
                )
                continue
            for x, label, step in zip(X, y, steps):
                W += step * rule(((x - W) ** 2).sum(axis=1)[None], start.labels, label).T * (x - W)
        if not np.abs(W).max() < LAST_SIZE:
            break
        states[at, : K * M], states[at, K * M :] = W[:, :M].ravel(), (W @ W.T).ravel()
    return states
