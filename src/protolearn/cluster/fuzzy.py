"""Fuzzy c-means (Bezdek, 1981)."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..distances import DistanceLike
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.journal import journaled_sum
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.soft import fuzzy_shares, fuzzy_sums
from ..engine.vectors.tiles import Packed, pack
from ..fitting.batch_steps import moved, soft_step
from ..fitting.checks import Seed, check_number, generator
from ..fitting.inputs import Tabular, new_rows
from ..runtime.errors import InputError
from ..runtime.progress import track
from .base import Clusterer
from .lloyd import Lloyd

_FUZZIFIERS = 1 + 0.5 ** np.arange(10)  # from the usual 2 down to what is all but k-means
_CRISP_STEPS = 10  # of k-means, which need only show roughly how far centres lie apart


class FuzzyCMeans(Clusterer):
    """Fuzzy c-means (Bezdek, 1981) minimises Σ u^m d, where each row's memberships u sum to 1.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres.
    fuzzifier : float or str, default='auto'
        m, above 1. With many columns or clusters, the usual 2 draws centres together. "auto" takes
        the first of 2, 1.5, 1.25, … at which none loses half of the length to its nearest neighbour
        in the k-means solution. `fuzzifier_` is the value used.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    scale : bool or str, default=False
        Whether to standardise the columns first. With "even", or with categories, a skewed amount
        goes on a log scale, and a category weighs about as much as a number. Centres are in the
        user's units either way.
    init : str or array-like, default='k-means++'
        "k-means++", "random", or centres in the user's units.
    max_iter : int, default=300
        The most iterations, or passes over the rows.
    tol : float, default=1e-06
        Training stops when the centres' summed squared move is below this share of a column's
        mean variance.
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
    >>> groups = FuzzyCMeans().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    fuzzifier: float | str

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzzifier: float | str = "auto",
        distance: DistanceLike = "euclidean",
        scale: bool | str = False,
        init: str | ArrayLike = "k-means++",
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.distance = distance
        self.scale = scale
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        check_number("tol", self.tol)
        if self._precomputed:
            raise InputError("FuzzyCMeans needs vectors; for a matrix, use NeuralGas or KMeans.")
        space, rows = self._space(rows)
        rng = generator(self.random_state)
        sample = self._sample(rows, rng)
        W = self._start(space, sample, rng)
        settled = self._settled(space, sample)
        if isinstance(self.init, str) and len(W) > 1:
            W = Lloyd(sample, sample, space).swapped(W, settled, rng)
        if self.fuzzifier == "auto":
            return space, *self._run_softest(rows, sample, space, W, settled)
        check_number("fuzzifier", self.fuzzifier, 1, strict=True)
        self.fuzzifier_ = float(self.fuzzifier)
        return space, *self._run(rows, space, W, settled)

    def _run_softest(
        self, rows: Rows, sample: Rows, space: Space, start: Array, settled: float
    ) -> tuple[Array, list[float]]:
        """`_run` with the largest fuzzifier at which the centres stay apart."""
        crisp, _ = Lloyd(sample, sample, space).run(start, _CRISP_STEPS, settled)
        least = _spacings(space, crisp) / 2**space.distance.power
        for fuzzifier in _FUZZIFIERS:
            self.fuzzifier_ = fuzzifier
            W, history = self._run(sample, space, start, settled, least)
            if (_spacings(space, W) >= least).all() and len(sample) < len(rows):
                W, history = self._run(rows, space, W, settled, least)
            if (_spacings(space, W) >= least).all():
                break
        return W, history

    def _run(
        self, rows: Rows, space: Space, W: Array, settled: float, least: Array | None = None
    ) -> tuple[Array, list[float]]:
        """Iterate until the centres settle, or one comes nearer to another than its `least`."""
        history = []
        for _ in track(range(self.max_iter), "Training"):
            before = W
            W, cost = _step(rows, space, W, self.fuzzifier_)
            history.append(float(cost))
            collapsing = least is not None and (_spacings(space, W) < least).any()
            if collapsing or ((W - before) ** 2).sum() <= settled:
                break
        return W, history

    def predict_proba(self, X: Tabular) -> Array:
        """Each row's membership of each cluster."""
        rows = new_rows(self, X)
        distances = self.codebook_.distances(rows)
        return np.ascontiguousarray(fuzzy_shares(distances, self.fuzzifier_, raised=False)[0])


def _step(rows: Rows, space: Space, W: Array, m: float) -> tuple[Array, float]:
    """The next centres, and the cost at `W`.

    The memberships are u_j = 1 / Σ_l (d_j / d_l)^(1 / (m − 1)), and a centre is Σ u^m x / Σ u^m.
    """
    if not space.is_tiled:
        return soft_step(rows, space, W, partial(fuzzy_shares, m=m, raised=True))
    packed = pack(W, rows.X.dtype)
    pulled, mass, cost = journaled_sum(rows, _sums, packed, m, width=1, work=4 * W.size)
    return moved(W, pulled - mass * (W - packed.centre), mass, space.distance), float(cost)


def _sums(chunk: Chunk, packed: Packed, m: float) -> tuple[Array, Array, float]:
    return fuzzy_sums(chunk.X, chunk.weight, packed, m)


def _spacings(space: Space, W: Array) -> Array:
    """The distance from each centre to the nearest other one."""
    rank = space.distance.search.ranker(W, W.dtype, min(2, len(W)))  # the first is itself
    _, distances = rank(W)
    return distances[:, -1]
