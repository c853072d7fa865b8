"""The self-organizing map (Kohonen, 1982)."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.metaestimators import available_if

from ..cluster.gas import running_mean_rates
from ..distances import DistanceLike
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.formulas import GIVEN, SQUARED, Formula
from ..engine.loops.lattice import organise, organise_euclidean
from ..engine.thinning import thinned
from ..fitting.batch_steps import hard_sums, membership, moved, ranked
from ..fitting.checks import (
    Seed,
    check_choice,
    check_count,
    check_number,
    generator,
)
from ..fitting.inputs import Tabular
from ..fitting.online_steps import Schedule, rate_shares, shuffled
from ..runtime.errors import InputError
from ..runtime.progress import track
from .base import PLANE_ROWS, Map, principal_plane, shape_for
from .lattice import Lattice

# A batch step moves each unit to a mean of the rows within the radius. More rows than these, for
# a radius of 1, hardly change that mean.
_ROWS_FOR_A_UNIT = 25
_FEWEST_DRAWN = 2**15  # rows; a pass over fewer is quick anyway
_MOST_CELLS_DRAWN = 2**24  # a sample is a copy, so it must stay small in memory
_WHOLE_PASSES = 2  # the last ones, in which every row has its say
_LAST_RADIUS = 0.7  # a neighbour is still pulled a third as much, which keeps the map in order
_LAST_BUBBLE = 1.0  # the least that holds a unit's neighbours
_WIDER_BUBBLE = 1.5  # times a Gaussian's first radius, since a bubble has no tails
_HASTE = 1.2  # the radius falls so much faster than training goes on, and then rests
_STEPS_FOR_A_UNIT = 20  # in an online pass; a small table is repeated, or units would hardly move
_FAINTEST = 1e-3  # of a unit's strongest pull; fainter rows are left out of its costly centre
_CELLS_IN_A_CALL = 2**29  # of work in the compiled loop, which cannot be interrupted
_MOST_LANDMARKS = 1000  # rows of a matrix, since their eigenvectors take cubic time


class SOM(Map):
    """A self-organizing map (Kohonen, 1982).

    Each row pulls its nearest unit and, less strongly, that unit's neighbours on a lattice.

    Parameters
    ----------
    shape : int or tuple or None, default=None
        (rows, columns), or a chain's length. By default about 5 √rows units.
    topology : str, default='hexagonal'
        "hexagonal" or "rectangular".
    toroidal : bool, default=False
        Whether opposite edges join.
    neighborhood : str, default='gaussian'
        "gaussian", or "bubble", which pulls alike within the radius.
    radius : float or tuple or None, default=None
        Its first and last value, in units. By default from a quarter of the longer side, or half
        after a random start, to 0.7; a bubble ends at 1.
    solver : str, default='batch'
        "batch" or "online"; `learning_rate` and `schedule` are for that.
    learning_rate : float, default=0.3
        The first step's rate.
    schedule : str or Callable, default='linear'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    distance : str or Distance or TransformerMixin, default='euclidean'
        Any. "auto" takes the one that `AutoVQ` learns, if the rows have groups. With "precomputed",
        the matrix plays the part of squared distances, and prototypes are mixtures of rows or,
        with `median`, single rows.
    median : bool, default=False
        Whether prototypes on a precomputed matrix are single rows.
    scale : bool or str, default=False
        Whether to standardise the columns first; clusterers and maps also take "even".
    init : str or array-like, default='pca'
        "pca", "random", or prototypes in the user's units (row numbers, if precomputed).
    max_iter : int, default=30
        Passes over the rows. On a large table, the batch solver draws as many rows as the radius
        needs, and takes all of them in the last two passes.
    n_regions : int, optional
        Into how many the map is cut, up to 128; by default that is chosen.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    shape_, lattice_
        The map's rows and columns, and its units' places.
    hits_, u_matrix_, component_planes_
        Each unit's rows, distance to its neighbours and prototype, in the map's shape.
    regions_, verdict_, relevances_, findings_
        Each unit's region; and of the regions, as for `AutoVQ`.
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
    >>> groups = SOM().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    shape: int | tuple[int, ...] | None
    topology: str
    toroidal: bool
    neighborhood: str
    radius: float | tuple[float, float] | None
    solver: str
    learning_rate: float
    schedule: str | Schedule
    init: str | ArrayLike
    max_iter: int
    random_state: Seed

    def __init__(
        self,
        shape: int | tuple[int, ...] | None = None,
        *,
        topology: str = "hexagonal",
        toroidal: bool = False,
        neighborhood: str = "gaussian",
        radius: float | tuple[float, float] | None = None,
        solver: str = "batch",
        learning_rate: float = 0.3,
        schedule: str | Schedule = "linear",
        distance: DistanceLike = "euclidean",
        median: bool = False,
        scale: bool | str = False,
        init: str | ArrayLike = "pca",
        max_iter: int = 30,
        n_regions: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.toroidal = toroidal
        self.neighborhood = neighborhood
        self.radius = radius
        self.solver = solver
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.distance = distance
        self.median = median
        self.scale = scale
        self.init = init
        self.max_iter = max_iter
        self.n_regions = n_regions
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _bubble(self) -> bool:
        return self.neighborhood == "bubble"

    def _default_radii(self) -> tuple[float, float]:
        """The first and the last. A map that starts in order needs less reach."""
        side: float = max(self.shape_)
        last = _LAST_RADIUS
        if self._bubble:
            side *= _WIDER_BUBBLE
            last = _LAST_BUBBLE
        is_ordered = not isinstance(self.init, str) or (self.init == "pca" and not self.toroidal)
        first = side / 4 if is_ordered else side / 2
        return max(first, last), last

    def _radii(self, done: Array) -> Array:
        """The radius falls geometrically, and rests at its last value for the last sixth."""
        ends = self._default_radii() if self.radius is None else self.radius
        if np.shape(ends) not in ((), (2,)):
            raise InputError(f"radius must be a number or a pair of them, not {self.radius!r}.")
        first, last = np.broadcast_to(ends, 2)
        for value in (first, last):
            check_number("radius", value, strict=True)
        return first * (last / first) ** np.minimum(_HASTE * done, 1)

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        check_choice("solver", self.solver, ("batch", "online"))
        check_choice("neighborhood", self.neighborhood, ("gaussian", "bubble"))
        check_count("max_iter", self.max_iter)
        check_number("learning_rate", self.learning_rate, 0, 1)
        if self._precomputed and self.solver == "online":
            raise InputError("Online learning needs vectors; use solver='batch' for a matrix.")
        if self.median and not self._precomputed:
            raise InputError(
                "median=True needs a matrix of dissimilarities: distance='precomputed'."
            )
        space, rows = self._space(rows)
        rng = generator(self.random_state)
        sample = rows if self._precomputed else rows.sample(PLANE_ROWS, rng)
        W = self._start(rows, sample, space, rng)
        if self.solver == "batch":
            W, history = self._train_batch(rows, space, W, rng)
        else:
            history = self._train_online(rows, sample, space, W, rng)
        if self._precomputed:
            self._edge_lengths = _between_mixtures(rows.X, W, *self.lattice_.edges())
        return space, W, history

    def _train_batch(
        self, rows: Rows, space: Space, W: Array, rng: np.random.Generator
    ) -> tuple[Array, list[float]]:
        history = []
        for epoch in track(range(self.max_iter), "Training"):
            done = epoch / (self.max_iter - 1) if self.max_iter > 1 else 1.0
            radius = self._radii(np.array(done))
            is_early = epoch < self.max_iter - _WHOLE_PASSES
            drawn = _enough_of(rows, len(W), radius, rng) if is_early else rows
            W, error = self._batch_step(drawn, space, W, float(radius))
            history.append(float(error))
        return W, history

    def _train_online(
        self, rows: Rows, sample: Rows, space: Space, W: Array, rng: np.random.Generator
    ) -> list[float]:
        """Moves `W` in place, and returns the error on the `sample` after each pass."""
        steps = max(len(rows), _STEPS_FOR_A_UNIT * len(W))
        history = []
        for epoch in track(range(self.max_iter), "Training"):
            done = (epoch + np.arange(steps) / steps) / self.max_iter
            rates = self.learning_rate * rate_shares(self.schedule, done)
            self._present(rows, shuffled(rows, steps, rng), space, W, rates, self._radii(done))
            _, distances = ranked(sample, space.distance, W, 1)
            history.append(float(sample.weight @ distances[:, 0]))
        return history

    def _start(self, rows: Rows, sample: Rows, space: Space, rng: np.random.Generator) -> Array:
        """Lays out `lattice_`, and returns its first prototypes."""
        by_pca = isinstance(self.init, str) and self.init == "pca"
        if by_pca or self.shape is None:
            plane = _scaling_plane(sample.X) if self._precomputed else principal_plane(sample.X)[0]
        shape = shape_for(rows, plane) if self.shape is None else self.shape
        self.lattice_ = Lattice.of(shape, self.topology, self.toroidal)
        count = len(self.lattice_)
        if not isinstance(self.init, str):
            return self._given_start(space, self.init, count)
        check_choice("init", self.init, ("pca", "random"))
        chosen = rng.choice(len(sample), count, replace=count > len(sample))
        W = space.distance.search.prototypes_at(sample.X, chosen)
        if not by_pca:
            return W
        # Units start as centres of the rows beneath them, so they are valid under any distance.
        members = membership(self.lattice_.place(plane), sample.weight, count)
        radius = max(max(self.shape_) / 8, _LAST_RADIUS)  # half of training's first
        if not space.distance.mean_is_centre:
            return self._centres(sample.X, members, space, W, radius, bubble=False)
        sums = members.T @ np.nan_to_num(sample.X)
        mass = members.T @ (~np.isnan(sample.X)).astype(float)
        return self._means(sums - mass * W, mass, space, W, radius, bubble=False)

    def _batch_step(self, rows: Rows, space: Space, W: Array, radius: float) -> tuple[Array, float]:
        """The next prototypes, and the error at `W`."""
        if space.distance.mean_is_centre:
            offsets, mass, errors = hard_sums(rows, space, W)
            return self._means(offsets, mass, space, W, radius, bubble=self._bubble), errors.sum()
        winners, distances = ranked(rows, space.distance, W, 1)
        members = membership(winners[:, 0], rows.weight, len(W))
        error = float(rows.weight @ distances[:, 0])
        return self._centres(rows.X, members, space, W, radius, bubble=self._bubble), error

    def _means(
        self, offsets: Array, mass: Array, space: Space, W: Array, radius: float, *, bubble: bool
    ) -> Array:
        """Kohonen's batch map, w_j = Σ_i h_ij n_i m_i / Σ_i h_ij n_i, for the n_i rows of mean m_i
        that unit i wins. Their `mass` is n_i, and their `offsets` are n_i (m_i − w_i)."""
        centred = W - W.mean(axis=0)  # so that little cancels
        smooth = self.lattice_.smooth(np.hstack([offsets + mass * centred, mass]), radius, bubble)
        felt_sums, felt_mass = np.hsplit(smooth, [W.shape[1]])
        return moved(W, felt_sums - felt_mass * centred, felt_mass, space.distance)

    def _centres(
        self,
        X: Array,
        members: sparse.csr_array,
        space: Space,
        W: Array,
        radius: float,
        *,
        bubble: bool,
    ) -> Array:
        """The same under any distance: each unit's centre of the rows, weighted by their h."""
        search = space.distance.search
        pulls = ((units, members @ block.T) for units, block in self.lattice_.pulls(radius, bubble))
        if self._precomputed:  # median units choose their rows together
            return search.centres(X, sparse.csc_array(np.hstack([pull for _, pull in pulls])), W)
        parts = []
        for units, pull in pulls:
            felt = np.where(pull > _FAINTEST * pull.max(axis=0), pull, 0)
            parts.append(search.centres(X, sparse.csc_array(felt), W[units]))
        return np.vstack(parts)

    def _present(
        self, rows: Rows, order: Array, space: Space, W: Array, rates: Array, radii: Array
    ) -> None:
        """For each row x in this `order`, move every w of `W` in place by rate · h · (x − w)."""
        X = rows.chunk().X
        formula = space.distance.formula
        grid = self.lattice_.grid(bubble=self._bubble)
        distances = np.empty(len(W))
        # A distance that the engine does not know is given to it, row by row.
        stride = 1 if formula.kind == GIVEN else max(_CELLS_IN_A_CALL // W.size, 1)
        for start in range(0, len(order), stride):
            part = slice(start, start + stride)
            if formula == Formula(SQUARED):
                organise_euclidean(X, order[part], W, grid, rates[part], radii[part])
                continue
            if formula.kind == GIVEN:
                distances[:] = space.distance.pairwise(X[order[part]], W)[0]
            organise(X, order[part], W, formula, grid, rates[part], radii[part], distances)

    @available_if(lambda self: not self._precomputed)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn online from one more batch, at the last radius and a rate that falls with the rows
        seen. The first batch is fitted as by `fit`, and so orders the map."""
        if not hasattr(self, "codebook_"):
            return self.fit(X, sample_weight=sample_weight)
        rows = self._rows(X, sample_weight, reset=False)
        book = self.codebook_
        seen = self.counts_
        W = book.W.copy()
        order = np.arange(len(rows))
        rates = running_mean_rates(rows.weight, seen, most=self.learning_rate)
        radii = self._radii(np.ones(len(rows)))
        self._present(rows.transformed(book.space.forward), order, book.space, W, rates, radii)
        self.codebook_ = replace(book, W=W)
        self._summarise(rows)
        self.counts_ += seen
        self._note_usual(rows, is_batch=True)
        return self

    def _edge_distances(self, a: Array, b: Array) -> Array:
        return self._edge_lengths if self._precomputed else super()._edge_distances(a, b)


def _enough_of(rows: Rows, n_units: int, radius: Array, rng: np.random.Generator) -> Rows:
    """A sample that places the units as well as all `rows` would, where drawing it pays."""
    count = max(int(_ROWS_FOR_A_UNIT * n_units / radius**2), _FEWEST_DRAWN)
    pays = 2 * count <= len(rows) and count * rows.n_features <= _MOST_CELLS_DRAWN
    return rows.sample(count, rng) if pays else rows


def _scaling_plane(D: Array) -> Array:
    """Classical scaling on up to 1,000 of the rows, which for vectors is `principal_plane`."""
    landmarks = thinned(np.arange(len(D)), _MOST_LANDMARKS)
    inner = D[:, landmarks] - D[:, landmarks].mean(axis=1, keepdims=True)
    inner = (inner[landmarks].mean(axis=0) - inner) / 2
    values, vectors = np.linalg.eigh(inner[landmarks])
    leading = slice(None, -3, -1)  # the last two, the largest first
    plane = inner @ vectors[:, leading] / np.sqrt(np.abs(values[leading]) + 1e-300)
    return principal_plane(plane)[0]


def _between_mixtures(D: Array, W: Array, a: Array, b: Array) -> Array:
    """The distances between the prototypes `a` and `b`; see `distances.irregular.Relational`."""
    alpha = W[:, :-1]
    reached = alpha @ D
    return np.array([max(reached[i] @ alpha[j] + W[i, -1] + W[j, -1], 0) for i, j in zip(a, b)])
