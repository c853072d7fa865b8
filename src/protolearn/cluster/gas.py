"""Online vector quantization, and neural gas (Martinetz and Schulten, 1991)."""

from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from ..distances import DistanceLike
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops import modulation
from ..engine.loops.modulation import Modulation
from ..engine.loops.online import Rates
from ..fitting.batch_steps import ranked, soft_step
from ..fitting.checks import Seed, check_choice, check_number, generator
from ..fitting.inputs import Tabular
from ..fitting.online_steps import Schedule, rate_shares, shuffled, step_through
from ..runtime.errors import InputError
from ..runtime.progress import track
from .base import Clusterer

_LAST_REACH = 0.05  # the runner-up's pull is then exp(−20)
_FELT = 30  # reaches; the pull on a later rank is below exp(−30), and is left out
_STEPS_FOR_A_CENTRE = 20  # in a pass; a small table is repeated, or centres would hardly move
_FEWEST_STEPS = 200  # the same, for few centres
_STAGES = 8  # of a pass; the compiled loop takes one reach, so that shrinks between them


class VectorQuantizer(Clusterer):
    """After each row, the nearest prototype moves toward it.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    scale : bool or str, default=False
        Whether to standardise the columns first. With "even", or with categories, a skewed amount
        goes on a log scale, and a category weighs about as much as a number. Centres are in the
        user's units either way.
    init : str or array-like, default='k-means++'
        "k-means++", "random", or centres in the user's units.
    learning_rate : float, default=0.3
        The first step's rate.
    schedule : str or Callable, default='exponential'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=20
        Passes over the rows. Gaps are filled with the column's mean.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    prototypes_
        In the user's units.
    labels_, counts_, inertia_
        Each training row's prototype, each prototype's rows, and their summed distance.
    history_, n_iter_
        The cost at each iteration, and their count.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> groups = VectorQuantizer().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    learning_rate: float
    schedule: str | Schedule

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        distance: DistanceLike = "euclidean",
        scale: bool | str = False,
        init: str | ArrayLike = "k-means++",
        learning_rate: float = 0.3,
        schedule: str | Schedule = "exponential",
        max_iter: int = 20,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.scale = scale
        self.init = init
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _rule(self, done: float) -> Modulation:
        return Modulation(modulation.VQ)

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        check_number("learning_rate", self.learning_rate, 0, 1, strict=True)
        if self._precomputed:
            raise InputError(
                "Online learning needs vectors; use NeuralGas(solver='batch') or KMeans."
            )
        space, rows = self._space(rows, keep_gaps=False)
        rng = generator(self.random_state)
        sample = self._sample(rows, rng)
        W = self._start(space, sample, rng)
        steps = max(len(rows), _STEPS_FOR_A_CENTRE * self.n_clusters, _FEWEST_STEPS)
        history = []
        for epoch in track(range(self.max_iter), "Training"):
            done = (epoch + np.arange(steps) / steps) / self.max_iter
            rates = self.learning_rate * rate_shares(self.schedule, done)
            order = shuffled(rows, steps, rng)
            for part in np.array_split(np.arange(steps), _STAGES):
                self._present(rows, order[part], W, space, done=done[part[0]], rates=rates[part])
            _, distances = ranked(sample, space.distance, W, 1)
            history.append(float(sample.weight @ distances[:, 0]))
        return space, W, history

    def _present(
        self, rows: Rows, order: Array, W: Array, space: Space, done: float, rates: Array
    ) -> None:
        """Move `W` in place by the rows in this `order`, when a share of training is `done`."""
        labels = np.zeros(len(W), np.intp)
        rule = self._rule(done)
        step_through(rows, order, W, labels, rule, space.distance, Rates(rates, np.ones(len(W))))

    @available_if(lambda self: not self._precomputed)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more batch, at a rate that falls with the rows seen. The first batch is
        fitted as by `fit`."""
        if not hasattr(self, "codebook_"):
            return self.fit(X, sample_weight=sample_weight)
        rows = self._rows(X, sample_weight, reset=False)
        seen = self.counts_
        W = self.codebook_.W.copy()
        space = self.codebook_.space
        filled = rows.transformed(lambda X: space.distance.embed(space.scaler.forward(X)))
        rates = running_mean_rates(rows.weight, seen, most=self.learning_rate)
        self._present(filled, np.arange(len(rows)), W, space, done=1.0, rates=rates)
        self.codebook_ = replace(self.codebook_, W=W)
        self._summarise(rows)
        self.counts_ += seen
        self._note_usual(rows, is_batch=True)
        return self


class NeuralGas(VectorQuantizer):
    """Neural gas (Martinetz and Schulten, 1991).

    Every prototype is pulled, by exp(−rank / range), while the range shrinks to nothing.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres.
    solver : str, default='batch'
        "batch" (Cottrell and others, 2006) or "online".
    reach : float or None, default=None
        The first range; by default half of `n_clusters`.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    median : bool, default=False
        With `distance="precomputed"`, whether prototypes are rows, or mixtures of rows. For
        mixtures, the matrix plays the part of squared distances.
    scale : bool or str, default=False
        Whether to standardise the columns first. With "even", or with categories, a skewed amount
        goes on a log scale, and a category weighs about as much as a number. Centres are in the
        user's units either way.
    init : str or array-like, default='k-means++'
        "k-means++", "random", or centres in the user's units.
    learning_rate : float, default=0.3
        The first step's rate.
    schedule : str or Callable, default='exponential'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=50
        Passes over the rows. Gaps are filled with the column's mean.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    prototypes_
        In the user's units.
    labels_, counts_, inertia_
        Each training row's prototype, each prototype's rows, and their summed distance.
    history_, n_iter_
        The cost at each iteration, and their count.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> groups = NeuralGas().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    solver: str
    reach: float | None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        solver: str = "batch",
        reach: float | None = None,
        distance: DistanceLike = "euclidean",
        median: bool = False,
        scale: bool | str = False,
        init: str | ArrayLike = "k-means++",
        learning_rate: float = 0.3,
        schedule: str | Schedule = "exponential",
        max_iter: int = 50,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.solver = solver
        self.reach = reach
        self.distance = distance
        self.median = median
        self.scale = scale
        self.init = init
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _reach(self, done: float) -> float:
        first = self.n_clusters / 2 if self.reach is None else self.reach
        check_number("reach", first, strict=True)
        return float(first * (min(_LAST_REACH, first) / first) ** done)

    def _rule(self, done: float) -> Modulation:
        return Modulation(modulation.NEURAL_GAS, width=self._reach(done))

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        check_choice("solver", self.solver, ("batch", "online"))
        if self.median and not self._precomputed:
            raise InputError(
                "median=True needs a matrix of dissimilarities: distance='precomputed'."
            )
        if self.solver == "online":
            return super()._learn(rows)
        space, rows = self._space(rows)
        rng = generator(self.random_state)
        W = self._start(space, self._sample(rows, rng), rng)
        history = []
        for done in track(list(np.linspace(0, 1, self.max_iter)), "Training"):
            W, cost = soft_step(rows, space, W, partial(by_rank, reach=self._reach(done)))
            history.append(float(cost))
        return space, W, history


def running_mean_rates(weight: Array, counts: Array, most: float) -> Array:
    """For further rows of this `weight`, the rates that keep a prototype the mean of its rows, if
    all prototypes win equally many. They have won `counts` so far."""
    return (weight * len(counts) / (counts.sum() + np.cumsum(weight))).clip(max=most)


def by_rank(D: Array, reach: float) -> tuple[Array, Array]:
    """The pull exp(−rank / reach), and each row's pulled distance."""
    D = np.ascontiguousarray(D)
    ranks = np.arange(min(D.shape[1], int(_FELT * reach) + 1))
    shares = np.exp(-ranks / reach).astype(D.dtype)
    pull = np.zeros_like(D)
    np.put_along_axis(pull, np.argsort(D, axis=1)[:, : len(shares)], shares[None], axis=1)
    return pull, np.einsum("nk,nk->n", pull, D)
