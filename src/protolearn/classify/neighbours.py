"""The k nearest neighbours, where every training row is a prototype until some are dropped."""

import numpy as np

from ..distances import Distance, DistanceLike, resolve
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.base_classifier import Classifier
from ..fitting.batch_steps import ranked
from ..fitting.calibration import reach_of
from ..fitting.checks import Seed, check_choice, check_count, generator
from ..fitting.codebook import Codebook
from ..fitting.copies import row_keys
from ..fitting.inputs import Tabular, new_rows
from ..runtime.errors import InputError

_PROBES = 300  # rows by which the reach is measured; each is a search among all rows
_TIE_BREAK = 1e-9  # of a vote, and half as much at each further place, so that the nearest decides


class KNeighborsClassifier(Classifier):
    """An exact vote of the nearest training rows; a tie goes to the class of the nearest.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many vote (Cover and Hart, 1967).
    weights : str, default='uniform'
        "uniform", or "distance" for votes of 1 / distance.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    scale : bool or "even", default=False
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    reduce : str or None, default=None
        "edit" drops rows that their neighbours outvote (Wilson, 1972); "condense" keeps rows enough
        for one neighbour to classify all others right (Hart, 1968), and then decides by that one;
        "both" edits and then condenses. `indices_` are the rows kept.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    indices_
        The training rows that are kept.
    classes_, class_shares_
        The labels, and each one's share of the training rows.
    prototypes_, prototype_labels_
        Each prototype in the user's units, and its class.
    reach_
        The distance from a prototype beyond which a row `is_far`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KNeighborsClassifier().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _merges_rows = False
    shared_votes_: Array | None = None
    n_neighbors: int
    weights = "uniform"
    reduce: str | None = None
    distance: DistanceLike
    random_state: Seed

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        distance: DistanceLike = "euclidean",
        scale: bool | str = False,
        reduce: str | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.distance = distance
        self.scale = scale
        self.reduce = reduce
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _is_condensed(self) -> bool:
        return self.reduce in ("condense", "both")

    def _space(self, rows: Rows) -> tuple[Space, Rows]:
        return self._space_of(rows, resolve(self.distance, type(self).__name__))

    def _fit(self, rows: Rows) -> None:
        check_count("n_neighbors", self.n_neighbors)
        check_choice("weights", self.weights, ("uniform", "distance"))
        check_choice("reduce", self.reduce, (None, "edit", "condense", "both"))
        kept = np.flatnonzero(rows.weight)
        kept = kept[np.argsort(rows.y[kept], kind="stable")]
        space, rows = self._space(rows.take(kept))
        distance = space.distance
        # A training row's nearest is itself, so the second counts.
        _, to_nearest = ranked(rows.sample(_PROBES), distance, rows.X, min(2, len(rows)))
        self.reach_ = reach_of(to_nearest[:, -1])
        if self.reduce in ("edit", "both"):
            left = edited(rows, distance, self.n_neighbors)
            rows, kept = rows.take(left), kept[left]
        if self._is_condensed:
            left = condensed(rows, distance, generator(self.random_state))
            _, to_nearest = ranked(rows, distance, rows.X[left], 1)
            self.reach_ = max(self.reach_, reach_of(to_nearest))
            rows, kept = rows.take(left), kept[left]
        self.codebook_ = Codebook(space, rows.X, rows.y)
        self.indices_ = kept
        self.row_weights_ = rows.weight
        self.shared_votes_ = _shared_votes(rows, len(self.classes_))

    def _count_served(self, rows: Rows) -> Array:
        return self.row_weights_ if self.reduce is None else super()._count_served(rows)

    def kneighbors(self, X: Tabular, n_neighbors: int | None = None) -> tuple[Array, Array]:
        """The distances to each row's neighbours, nearest first, and their training rows."""
        rows = new_rows(self, X)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        check_count("n_neighbors", count)
        if count > len(self.indices_):
            raise InputError(f"There are only {len(self.indices_)} rows for {count} neighbours.")
        index, distances = self.codebook_.neighbours(rows, count)
        return self.codebook_.space.distance.reported(distances), self.indices_[index]

    def _probabilities(self, rows: Rows) -> Array:
        book = self.codebook_
        k = 1 if self._is_condensed else self.n_neighbors
        index, distances = book.neighbours(rows, min(k, len(book.W)))
        # A row of weight 2 fills two of the k places.
        votes = np.diff(np.minimum(self.row_weights_[index].cumsum(axis=1), k), prepend=0)
        if self.weights == "distance":
            lengths = book.space.distance.reported(distances) + 1e-300
            votes *= lengths[:, :1] / lengths
        if (shared := self.shared_votes_) is None:
            tally = _tally(book.labels[index], votes, len(self.classes_))
        else:
            tally = np.einsum("nk,nkc->nc", votes, shared[index])
        return tally / tally.sum(axis=1, keepdims=True)


def _shared_votes(rows: Rows, n_classes: int) -> Array | None:
    """For each row, the classes' shares among the rows equal to it; None if those always agree.

    Which of many equal rows count as the nearest is arbitrary, so they all vote alike.
    """
    record = np.unique(row_keys(rows.X), return_inverse=True)[1]
    if len(np.unique(record * n_classes + rows.y)) == record.max() + 1:
        return None
    votes = np.zeros((record.max() + 1, n_classes))
    np.add.at(votes, (record, rows.y), rows.weight)
    return (votes / votes.sum(axis=1, keepdims=True))[record]


def _tally(labels: Array, votes: Array, n_classes: int) -> Array:
    tally = np.zeros((len(labels), n_classes))
    everyone = np.arange(len(labels))
    for place in range(labels.shape[1]):
        tally[everyone, labels[:, place]] += votes[:, place] * (1 + _TIE_BREAK * 0.5**place)
    return tally


def edited(rows: Rows, distance: Distance, k: int) -> Array:
    """The rows whose other neighbours agree with them; a class that would vanish stays whole."""
    index, _ = ranked(rows, distance, rows.X, min(k + 1, len(rows)))
    is_itself = index == np.arange(len(rows))[:, None]
    votes = np.where(is_itself, 0.0, rows.weight[index])
    n_classes = len(rows.class_weights)
    agreed = _tally(rows.y[index], votes, n_classes).argmax(axis=1) == rows.y
    would_vanish = np.bincount(rows.y, agreed, n_classes) == 0
    return np.flatnonzero(agreed | would_vanish[rows.y])


def condensed(rows: Rows, distance: Distance, rng: np.random.Generator) -> Array:
    """Rows are added where the kept ones err, a few at a time while few are kept."""
    kept = np.zeros(len(rows), bool)
    _, first_of_classes = np.unique(rows.y, return_index=True)
    kept[first_of_classes] = True
    while True:
        before = kept.sum()
        waiting = rng.permutation(np.flatnonzero(~kept))
        while waiting.size:
            held = np.flatnonzero(kept)
            tried, waiting = np.split(waiting, [len(held)])
            index, _ = ranked(rows.take(tried), distance, rows.X[held], 1)
            is_wrong = rows.y[held[index[:, 0]]] != rows.y[tried]
            kept[tried[is_wrong]] = True
        if kept.sum() == before:
            return np.flatnonzero(kept)
