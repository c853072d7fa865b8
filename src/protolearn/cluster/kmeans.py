"""k-means, with the right centre for each distance."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from ..distances import DistanceLike
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..fitting.batch_steps import hard_sums, moved, ranked
from ..fitting.checks import Seed, check_count, check_number, generator
from ..fitting.inputs import Tabular
from ..runtime.errors import InputError
from ..runtime.progress import track
from .base import Clusterer
from .lloyd import Lloyd

_LOOSER = 10  # times the tolerance while swapping, since the last run settles the centres
_MOST_OUTLYING = 64  # rows of a chunk; enough for a swap to find them, and the sample stays small


class KMeans(Clusterer):
    """k-means: exact iterations of Lloyd (1982), from a greedy k-means++ start.

    The centre is the mean, the median under "manhattan", the normalised mean under "cosine" and
    "correlation", and a medoid under "precomputed". Under the Euclidean distance, a row with
    gaps is compared on the entries that it has. Rows may be sparse.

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
    n_init : int, default=1
        Restarts; the one with the least error is kept.
    swaps : bool or str, default='auto'
        Whether to move idle centres into crowded clusters. "auto" does unless `init` is given.
    max_iter : int, default=300
        The most iterations, or passes over the rows.
    tol : float, default=0.0001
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
    >>> groups = KMeans().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    median = True
    n_init: int
    swaps: bool | str

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        distance: DistanceLike = "euclidean",
        scale: bool | str = False,
        init: str | ArrayLike = "k-means++",
        n_init: int = 1,
        swaps: bool | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.scale = scale
        self.init = init
        self.n_init = n_init
        self.swaps = swaps
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._precomputed
        return tags

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        check_count("n_init", self.n_init)
        check_number("tol", self.tol)
        space, rows = self._space(rows)
        rng = generator(self.random_state)
        swaps = isinstance(self.init, str) if self.swaps == "auto" else self.swaps
        runs = []
        for _ in track(range(self.n_init), "Restarts"):
            sample = self._sample(rows, rng)
            W = self._start(space, sample, rng)
            settled = self._settled(space, sample)
            if swaps and len(W) > 1:
                sample = _with_outlying(sample, rows, space, W)
                W = Lloyd(sample, sample, space).swapped(W, _LOOSER * settled, rng)
            runs.append(Lloyd(rows, sample, space).run(W, self.max_iter, settled))
        last_errors = [history[-1] for _, history in runs]
        return space, *runs[last_errors.index(min(last_errors))]

    @available_if(lambda self: not self._precomputed)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more batch: each centre stays the mean of all rows that it has won.

        The first batch is fitted as by `fit`, so it should hold rows of every cluster.
        """
        if not hasattr(self, "codebook_"):
            return self.fit(X, sample_weight=sample_weight)
        rows = self._rows(X, sample_weight, reset=False)
        book = self.codebook_
        space = book.space
        seen = self.counts_
        if not space.distance.mean_is_centre:
            raise InputError(
                f"partial_fit needs a distance whose centre is a mean, not {self.distance}."
            )
        gaps = not issparse(rows.X) and bool(np.isnan(rows.X).any())
        space = replace(space, scaler=replace(space.scaler, gaps=gaps))
        offsets, mass, _ = hard_sums(replace(rows, X=space.forward(rows.chunk().X)), space, book.W)
        self.codebook_ = replace(
            book, W=moved(book.W, offsets, mass + seen[:, None], space.distance)
        )
        self._summarise(rows)
        self.counts_ = seen + mass.max(axis=1)
        self._note_usual(rows, is_batch=True)
        return self


def _with_outlying(sample: Rows, rows: Rows, space: Space, W: Array) -> Rows:
    """`sample`, plus rows farther from `W` than any in it: small clusters that it has missed."""
    if len(sample) == len(rows) or issparse(rows.X):
        return sample
    search = space.distance.search
    limit = ranked(sample, space.distance, W, 1)[1].max()
    find = search.finder(W, rows.X.dtype)

    def outlying(chunk: Chunk) -> Chunk:
        distances = search.paired(chunk.X, W, find(chunk.X))
        beyond = np.flatnonzero(distances > limit)
        farthest = beyond[np.argsort(-distances[beyond])[:_MOST_OUTLYING]]
        return Chunk(*(array[farthest] for array in chunk))

    added = rows.each(outlying, width=search.finding_cells(W), work=W.size)
    X, y, weight = map(np.concatenate, zip(sample.chunk(), *added))
    return Rows(X, y, weight, rows.n_jobs)
