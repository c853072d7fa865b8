"""The same learning in a finite dimension, by the loop that the estimators use."""

from dataclasses import dataclass
from functools import partial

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
from .theory import (
    LAST_SIZE,
    Curve,
    Rate,
    before_overflow,
    has_diverged,
    rate_at,
    starting_state,
    times,
)

MOST_WORK = 1e13  # runs x steps x dimension; more is refused at once, and not after hours
MOST_DIMENSIONS = 1_000_000  # a single unit of time then takes 1e12 of that work in each run
_KNOTS = 4001  # at which a schedule is asked, since a call for each step would be slow
_BLOCK_CELLS = 2**18  # of rows that are drawn at once, so that they stay in cache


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
    grid = np.linspace(0, until, _KNOTS if callable(rate) else 1)
    rates = np.array([rate_at(rate, alpha) for alpha in grid])
    training = _Training(
        rule, model, start, dimension, knots=grid * dimension, rates=rates / dimension
    )
    results = in_order(partial(training.run, marks), generator(random_state).spawn(runs), n_jobs)
    states = np.array([state for state, _ in zip(results, track(range(runs), "Simulating"))])
    kept = before_overflow(np.abs(states).max(axis=(0, 2)))
    Rs, Qs = start.parts(states[:, kept])
    errors = model.error(Rs, Qs, start.labels)
    return Runs(
        alpha=marks[kept] / dimension,
        error=errors.mean(axis=0),
        R=Rs.mean(axis=0),
        Q=Qs.mean(axis=0),
        diverged=not kept.all() or has_diverged(Qs[:, -1].mean(axis=0), model),
        error_se=_standard_error(errors),
        R_se=_standard_error(Rs),
        Q_se=_standard_error(Qs),
        errors=errors,
        Rs=Rs,
        Qs=Qs,
    )


def _standard_error(of_runs: Array) -> Array:
    return of_runs.std(axis=0, ddof=1) / len(of_runs) ** 0.5


@dataclass(frozen=True)
class _Training:
    """What all runs share. The clusters' directions B are the first axes."""

    rule: Rule
    model: Gaussians
    start: State
    dimension: int
    knots: Array  # in steps; only one if the rate is constant
    rates: Array  # η / N at each

    def run(self, marks: Array, rng: np.random.Generator) -> Array:
        """The flat state after each of `marks` steps; infinite once the prototypes have run off."""
        W = self._first_prototypes()
        n_clusters = len(self.model.labels)
        states = np.full((len(marks), self.start.flat.size), np.inf)
        done = 0
        for state, mark in zip(states, marks):
            while done < mark:
                count = min(mark - done, _BLOCK_CELLS // self.dimension + 1)
                X, y = self._draw(count, rng)
                self._learn(W, X, y, self._rates_from(done, count))
                done += count
            if not np.abs(W).max() < LAST_SIZE:
                break
            state[:] = State(W[:, :n_clusters], W @ W.T, self.start.labels).flat
        return states

    def _first_prototypes(self) -> Array:
        """They have R along the B, and the rest of Q along the next axes."""
        R = self.start.R
        n_prototypes, n_clusters = R.shape
        W = np.zeros((n_prototypes, self.dimension))
        W[:, :n_clusters] = R
        W[:, n_clusters : n_clusters + n_prototypes] = root_of(self.start.Q - R @ R.T)[0]
        return W

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Fresh rows, and their classes."""
        priors, lengths, variances = self.model.clusters
        cluster = np.searchsorted(priors[:-1].cumsum(), rng.random(count))
        X = standard_normal(rng, count, self.dimension)
        if (variances != 1).any():
            X *= np.sqrt(variances, dtype=np.float32)[cluster, None]
        X[np.arange(count), cluster] += lengths[cluster]
        return X, self.model.labels[cluster]

    def _rates_from(self, done: int, count: int) -> Array:
        if len(self.knots) == 1:
            return self.rates.repeat(count)
        return np.interp(done + np.arange(count), self.knots, self.rates)

    def _learn(self, W: Array, X: Array, y: Array, rates: Array) -> None:
        """For each row x in turn, move every w of `W` in place by rate · f · (x − w)."""
        labels = self.start.labels
        function = self.rule.function
        if isinstance(function, modulation.Modulation):
            order = np.arange(len(X))
            steps = Rates(rates, np.ones(len(W)))
            d, f = np.empty((2, len(W)))  # room for a row's distances and modulations
            present(X, y, order, W, labels, function, Formula(SQUARED), steps, d, f)
            return
        for x, label, rate in zip(X, y, rates):
            d = ((x - W) ** 2).sum(axis=1)
            W += rate * self.rule(d[None], labels, label).T * (x - W)
