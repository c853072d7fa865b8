"""How many groups are there, if any?"""

import warnings
from dataclasses import dataclass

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

SAMPLE = 5000
_REFERENCES = 5
_RESAMPLES = 3
_AXES = 32  # of a wide table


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
        space, rows = reader._space(given, False)
        columns = np.arange(given.n_features)
        mixed = MixedRows.among(given.X, reader._levels, space.scaler, columns, columns >= 0)
        judge = _Judge(np.asarray(rows.X, np.float64), space.distance, rng, n_jobs, mixed)
        most = max(min(len(np.unique(judge.rows.X, axis=0)), len(rows) // 4), 1)
        measures: list[tuple[float, ...]] = []
        for limit in (20, 40, 60) if max_k is None else (max_k,):
            ks = range(len(measures) + 1, min(limit, most) + 1)
            measures += [judge.measure(k) for k in track(ks, "Choosing K")]
            choice = (_decide_mixed if mixed else _decide)(*np.array(measures).T)
            if choice.k < 0.75 * limit:
                break
    return choice


def _decide_mixed(*measures: Array) -> Choice:
    bic = measures[4]
    ks, k = np.arange(1, len(bic) + 1), int(bic.argmin()) + 1
    reason = (
        f"Of 1 to {ks[-1]} groups, {k} explain the columns best for their cost: several columns "
        "agree on them, or a number falls apart along them."
        if k > 1
        else f"No number of groups up to {ks[-1]} explains these columns better than one does."
    )
    return Choice(k, reason, ks, *measures)


def _decide(*measures: Array) -> Choice:
    _, silhouette, gap, gap_error, bic, _ = measures
    ks = np.arange(1, len(gap) + 1)
    if len(ks) == 1:
        return Choice(1, "There are too few distinct rows to look for groups.", ks, *measures)
    counts = gap - gap[0] > np.maximum(3 * gap_error, 0.05)
    if not counts.any():
        reason = (
            f"No number of groups from 2 to {ks[-1]} fits these rows clearly better than it fits "
            "rows without any groups."
        )
        return Choice(1, reason, ks, *measures)
    counts = gap - gap[0] > gap_error
    # The silhouette hardly notices small clusters, or groups within groups; BIC does.
    counts &= silhouette >= silhouette[counts].max() - 0.05 * abs(silhouette[counts].max())
    k = int(ks[counts][bic[counts].argmin()])
    reason = (
        "These rows are clearly more clustered than rows without any groups. By separation and "
        f"fit, {k} is the best number up to {ks[-1]} (silhouette {silhouette[k - 1]:.2f})."
    )
    if silhouette[k - 1] < 0.25:
        reason += " That is low: the groups overlap much, and other numbers are nearly as good."
    return Choice(k, reason, ks, *measures)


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
        self.mixed = mixed
        if distance.search.on_tiles:  # groups lie along the leading axes, so wide rows become short
            X, distance = X - X.mean(axis=0), Euclidean()
            if X.shape[1] > min(len(X), 2 * _AXES):
                scores, roots, _ = randomized_svd(X, min(len(X), _AXES), n_iter=2, random_state=0)
                X = np.ascontiguousarray(scores * roots)
        self.rows, self.rng = Rows.of(X, n_jobs=n_jobs), rng
        self.space = Space(Scaler.identity(X.shape[1]), distance)
        mean = X.mean(axis=0)
        axes = np.linalg.svd(X - mean, full_matrices=False)[2]
        deviation = ((X - mean) @ axes.T).std(axis=0)
        draws = (rng.uniform(-(3**0.5), 3**0.5, (len(X), len(axes))) for _ in range(_REFERENCES))
        references = (distance.domain.project(mean + draw * deviation @ axes) for draw in draws)
        self.references = [Rows.of(reference, n_jobs=n_jobs) for reference in references]
        self.settled = 1e-3 * X.var(axis=0).mean()
        self.probes = rng.permutation(len(X))[:1000]
        self.apart = distance.reported(distance.pairwise(X, X[self.probes]))

    def _partition(self, rows: Rows, k: int, swaps: bool = True) -> tuple[Array, float]:
        lloyd, W = Lloyd(rows, rows, self.space), spread_out(rows, self.space.distance, k, self.rng)
        W = lloyd.swapped(W, self.settled, self.rng) if swaps and k > 1 else W
        W, history = lloyd.run(W, 30, self.settled)
        return W, history[-1] / len(rows)

    def _labels(self, W: Array) -> Array:
        return ranked(self.rows, self.space.distance, W, 1)[0][:, 0]

    def measure(self, k: int) -> tuple[float, ...]:
        W, error = self._partition(self.rows, k)
        labels, (n, d) = self._labels(W), self.rows.X.shape
        logs = np.log([self._partition(rows, k, False)[1] + 1e-300 for rows in self.references])
        gap = logs.mean() - np.log(max(error, 1e-9 * np.exp(logs.mean()), 1e-300))
        sizes = np.bincount(labels, minlength=k)
        mixing = sizes @ np.log(np.maximum(sizes, 1) / n)
        bic = (
            n * d * (np.log(2 * np.pi * error / d + 1e-300) + 1)
            - 2 * mixing
            + k * (d + 1) * np.log(n)
        )
        bic = self.mixed.cost(labels, k) if self.mixed else bic
        silhouette = stability = np.nan
        if k > 1:
            silhouette = self._silhouette(labels, sizes)
            halves = (self.rows.take(self.rng.permutation(n)[: n // 2]) for _ in range(_RESAMPLES))
            others = (self._labels(self._partition(half, k)[0]) for half in halves)
            stability = float(
                np.mean([sklearn.metrics.adjusted_rand_score(labels, other) for other in others])
            )
        return error, silhouette, gap, logs.std(ddof=1) * np.sqrt(1 + 1 / len(logs)), bic, stability

    def _silhouette(self, labels: Array, sizes: Array) -> float:
        sums = (membership(labels, np.ones(len(labels)), len(sizes)).T @ self.apart).T
        home = np.arange(len(sums)), labels[self.probes]
        inside = sums[home] / np.maximum(sizes[home[1]] - 1, 1)
        means = np.where(sizes > 0, sums / np.maximum(sizes, 1), np.inf)
        means[home] = np.inf
        outside = means.min(axis=1)
        widths = (outside - inside) / np.maximum(np.maximum(outside, inside), 1e-300)
        return float(np.where(sizes[home[1]] > 1, widths, 0).mean())
