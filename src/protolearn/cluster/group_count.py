"""How many groups are there, if any?"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from ..distances import Distance, DistanceLike, Euclidean
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.chunks.threads import single_threaded_blas
from ..fitting.batch_steps import membership, ranked, spread_out
from ..fitting.checks import Seed, check_count, generator
from ..fitting.inputs import Tabular
from ..runtime.errors import InputError
from ..runtime.progress import track
from .kmeans import KMeans
from .lloyd import Lloyd
from .mixed import MixedRows

SAMPLE = 5000  # rows; each K takes nine runs of k-means, so their size is bounded
_LIMITS = 20, 40, 60  # of K, in turn, so that few groups are found quickly
_NEAR_THE_LIMIT = 0.75  # a best K from this share of the limit on may hide a better one beyond it
_ROWS_FOR_A_GROUP = 4  # at least, so that half of the rows still have two for each
_REFERENCES = 5  # structureless tables; each costs a run of k-means for every K
_RESAMPLES = 3  # halves for the stability, at the same cost
_AXES = 32  # of a wide table, since groups lie along the leading ones
_PROBES = 1000  # rows whose silhouette is taken, since each needs its distance from all rows
_STEPS = 30  # of Lloyd's iteration; the measures need no exact optimum
_SETTLED = 1e-3  # of a column's variance, for the same reason
_CLEAR_ERRORS = 3  # standard errors of a clear gap, since some one of many K passes 1 by chance
_CLEAR_GAP = 0.05  # at least, since many rows make the standard error tiny
_AS_GOOD = 0.05  # of the best silhouette; so small a difference is left to BIC
_WEAK_SILHOUETTE = 0.25  # below this, groups overlap so much that the user is told


class _Measures(NamedTuple):
    """Of one K, in the order of `Choice`."""

    error: float
    silhouette: float
    gap: float
    gap_error: float
    bic: float
    stability: float


@dataclass(frozen=True)
class Choice:
    """The chosen `k`, why, and each measure at each of `ks`."""

    k: int
    reason: str
    ks: Array
    error: Array  # mean distance from a row to its centre
    silhouette: Array  # Rousseeuw (1987); NaN at 1
    gap: Array  # ln(error on structureless rows) − ln(error); Tibshirani, Walther and Hastie (2001)
    gap_error: Array
    bic: Array  # of round Gaussians on the clusters, or of `MixedRows`; lower is better
    stability: Array  # adjusted Rand index with the clusters of resampled halves; NaN at 1


def choose_k(
    X: Tabular,
    max_k: int | None = None,
    *,
    distance: DistanceLike = "euclidean",
    scale: bool | str = False,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Choice:
    """Judge k-means partitions of up to 5,000 of the rows.

    K is 1 unless some K's gap statistic clearly exceeds that of a single group. Otherwise the best
    silhouette wins, among the K whose gap exceeds it by a standard error; BIC settles any
    within 5% of that silhouette. With categories, the least BIC wins; see `MixedRows`. Without
    `max_k`, the search goes to 20, and on to 60 while the best is near its end.

    Parameters
    ----------
    X : array-like or data frame of shape (rows, columns)
        The rows.
    max_k : int, optional
        The largest K that is tried.
    distance : str or Distance, default="euclidean"
        As for `KMeans`.
    scale : bool or str, default=False
        As for `KMeans`.
    random_state : int, Generator or None, default=0
        The seed.
    n_jobs : int, optional
        The threads; by default one for each core.

    Returns
    -------
    Choice
        The chosen `k`, and each measure for each K that was tried.
    """
    if max_k is not None:
        check_count("max_k", max_k)
    reader = KMeans(distance=distance, scale=scale, n_jobs=n_jobs)
    if reader._precomputed:
        raise InputError("choose_k needs vectors, to draw structureless rows of the same extent.")
    rng = generator(random_state)
    with (
        single_threaded_blas(),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        given = Rows.of(reader._rows(X).sample(SAMPLE, rng).X)
        space, rows = reader._space(given, keep_gaps=False)
        mixed = MixedRows.among(
            given.X,
            reader._levels,
            space.scaler,
            order=np.arange(given.n_features),
            is_used=np.ones(given.n_features, bool),
        )
        judge = _Judge(np.asarray(rows.X, np.float64), space.distance, rng, n_jobs, mixed)
        distinct = len(np.unique(judge.rows.X, axis=0))
        most = max(min(distinct, len(rows) // _ROWS_FOR_A_GROUP), 1)
        decide = _decide_mixed if mixed else _decide
        measured: list[_Measures] = []
        for limit in _LIMITS if max_k is None else (max_k,):
            ks = range(len(measured) + 1, min(limit, most) + 1)
            measured += [judge.measure(k) for k in track(ks, "Choosing K")]
            undecided = Choice(1, "", np.arange(1, len(measured) + 1), *np.array(measured).T)
            k, reason = decide(undecided)
            if k < _NEAR_THE_LIMIT * limit:
                break
    return replace(undecided, k=k, reason=reason)


def _decide_mixed(measures: Choice) -> tuple[int, str]:
    """K and the reason for it, for a table with categories."""
    last = measures.ks[-1]
    k = int(measures.bic.argmin()) + 1
    if k == 1:
        return 1, f"No number of groups up to {last} explains these columns better than one does."
    return k, (
        f"Of 1 to {last} groups, {k} explain the columns best for their cost: several columns "
        "agree on them, or a number falls apart along them."
    )


def _decide(measures: Choice) -> tuple[int, str]:
    """K and the reason for it, for a table of numbers."""
    ks = measures.ks
    if len(ks) == 1:
        return 1, "There are too few distinct rows to look for groups."
    lead = measures.gap - measures.gap[0]
    if not (lead > np.maximum(_CLEAR_ERRORS * measures.gap_error, _CLEAR_GAP)).any():
        return 1, (
            f"No number of groups from 2 to {ks[-1]} fits these rows clearly better than it fits "
            "rows without any groups."
        )
    is_in = lead > measures.gap_error
    # The silhouette hardly notices small clusters, or groups within groups; BIC does.
    silhouette = measures.silhouette
    best = silhouette[is_in].max()
    is_in &= silhouette >= best - _AS_GOOD * abs(best)
    k = int(ks[is_in][measures.bic[is_in].argmin()])
    reason = (
        "These rows are clearly more clustered than rows without any groups. By separation and "
        f"fit, {k} is the best number up to {ks[-1]} (silhouette {silhouette[k - 1]:.2f})."
    )
    if silhouette[k - 1] < _WEAK_SILHOUETTE:
        reason += " That is low: the groups overlap much, and other numbers are nearly as good."
    return k, reason


def _shortened(X: Array) -> Array:
    """Centred rows; wide ones on their leading principal axes."""
    X = X - X.mean(axis=0)
    if X.shape[1] <= min(len(X), 2 * _AXES):
        return X
    scores, roots, _ = randomized_svd(X, min(len(X), _AXES), n_iter=2, random_state=0)
    return np.ascontiguousarray(scores * roots)


def _structureless(X: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Tables of uniform rows, with the mean and covariance of `X`."""
    mean = X.mean(axis=0)
    axes = np.linalg.svd(X - mean, full_matrices=False)[2]
    deviation = ((X - mean) @ axes.T).std(axis=0)
    for _ in range(_REFERENCES):
        draw = rng.uniform(-(3**0.5), 3**0.5, (len(X), len(axes)))  # of variance 1
        yield mean + draw * deviation @ axes


class _Judge:
    """Measures partitions of one sample, beside uniform rows in its principal box."""

    def __init__(
        self,
        X: Array,
        distance: Distance,
        rng: np.random.Generator,
        n_jobs: int | None,
        mixed: MixedRows | None,
    ) -> None:
        if distance.search.on_tiles:
            X = _shortened(X)
            distance = Euclidean()
        self.mixed = mixed
        self.rng = rng
        self.rows = Rows.of(X, n_jobs=n_jobs)
        self.space = Space(Scaler.identity(X.shape[1]), distance)
        self.references = [
            Rows.of(distance.domain.project(table), n_jobs=n_jobs)
            for table in _structureless(X, rng)
        ]
        self.settled = _SETTLED * X.var(axis=0).mean()
        self.probes = rng.permutation(len(X))[:_PROBES]
        self.apart = distance.reported(distance.pairwise(X, X[self.probes]))

    def measure(self, k: int) -> _Measures:
        W, error = self._partition(self.rows, k)
        labels = self._labels(W)
        sizes = np.bincount(labels, minlength=k)
        gap, gap_error = self._gap(error, k)
        return _Measures(
            error=error,
            silhouette=self._silhouette(labels, sizes) if k > 1 else np.nan,
            gap=gap,
            gap_error=gap_error,
            bic=self.mixed.cost(labels, k) if self.mixed else self._bic(error, sizes),
            stability=self._stability(labels, k) if k > 1 else np.nan,
        )

    def _partition(self, rows: Rows, k: int, *, swaps: bool = True) -> tuple[Array, float]:
        """The centres of k-means, and a row's mean error."""
        lloyd = Lloyd(rows, rows, self.space)
        W = spread_out(rows, self.space.distance, k, self.rng)
        if swaps and k > 1:
            W = lloyd.swapped(W, self.settled, self.rng)
        W, history = lloyd.run(W, _STEPS, self.settled)
        return W, history[-1] / len(rows)

    def _labels(self, W: Array) -> Array:
        winners, _ = ranked(self.rows, self.space.distance, W, 1)
        return winners[:, 0]

    def _gap(self, error: float, k: int) -> tuple[float, float]:
        """E[ln error of a reference] − ln `error`, and its standard error."""
        errors = [self._partition(rows, k, swaps=False)[1] for rows in self.references]
        logs = np.log(np.array(errors) + 1e-300)
        rounding = 1e-9 * np.exp(logs.mean())
        gap = logs.mean() - np.log(max(error, rounding, 1e-300))
        return gap, logs.std(ddof=1) * np.sqrt(1 + 1 / len(logs))

    def _bic(self, error: float, sizes: Array) -> float:
        """Of round Gaussians with one variance, on clusters of these `sizes`."""
        n, d = self.rows.X.shape
        misfit = n * d * (np.log(2 * np.pi * error / d + 1e-300) + 1)
        mixing = sizes @ np.log(np.maximum(sizes, 1) / n)
        return misfit - 2 * mixing + len(sizes) * (d + 1) * np.log(n)

    def _stability(self, labels: Array, k: int) -> float:
        """The mean adjusted Rand index of `labels` with the clusters of random halves."""
        agreements = []
        for _ in range(_RESAMPLES):
            half = self.rows.take(self.rng.permutation(len(labels))[: len(labels) // 2])
            W, _ = self._partition(half, k)
            agreements.append(sklearn.metrics.adjusted_rand_score(labels, self._labels(W)))
        return float(np.mean(agreements))

    def _silhouette(self, labels: Array, sizes: Array) -> float:
        """The mean of (b − a) / max(a, b), where a is a row's mean distance `inside` its cluster,
        and b that to the nearest cluster `outside`."""
        sums = (membership(labels, np.ones(len(labels)), len(sizes)).T @ self.apart).T
        own = labels[self.probes]
        home = np.arange(len(sums)), own
        inside = sums[home] / np.maximum(sizes[own] - 1, 1)
        means = np.where(sizes > 0, sums / np.maximum(sizes, 1), np.inf)
        means[home] = np.inf
        outside = means.min(axis=1)
        widths = (outside - inside) / np.maximum(np.maximum(outside, inside), 1e-300)
        return float(np.where(sizes[own] > 1, widths, 0).mean())
