"""Kohonen's rules and their kin, which move prototypes after each row."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..distances import Distance, DistanceLike, Euclidean, resolve
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops import modulation
from ..engine.loops.modulation import Modulation
from ..engine.loops.online import Rates
from ..fitting.calibration import Adjustment, Calibration
from ..fitting.checks import Seed, check_count, check_number, generator
from ..fitting.class_weights import ClassWeight
from ..fitting.codebook import Codebook
from ..fitting.online_steps import Schedule, rate_shares, shuffled, step_through
from ..runtime.errors import DivergenceError
from ..runtime.progress import track
from .start import PerClass, prototype_counts, starting_prototypes
from .stream import Streaming

_LEAST_STEPS = 200  # in an epoch, however few the rows
_ESCAPE = 10  # a prototype this many times as far out as the farthest row has diverged
_SCALING_STEPS = 30  # of proportional fitting, which has only one gain a class to find
_WATCHED_ROWS = 10_000  # enough to compare the errors of two epochs; more only cost time
_OPTIMIZED_RATE = 0.3  # OLVQ1 can start high, as each prototype's rate falls by itself
_BACKING_OFF = 4  # the rates are divided by this after a divergence, so that few epochs are lost
_HALVING_ROWS = 100  # for each prototype; after so many, a stream's rate is half of the first


def _scaled(probabilities: Array, gains: Array) -> Array:
    odds = (probabilities + 1e-12) * gains
    return odds / odds.sum(axis=1, keepdims=True)


class OnlineLVQ(Streaming):
    """Parameters of the online rules."""

    _kind = modulation.SUPPLIED
    _auto_rate = 0.05
    optimized = False
    prototypes_per_class: PerClass
    distance: DistanceLike
    learning_rate: float | str
    schedule: str | Schedule
    max_iter: int
    init: str | ArrayLike
    random_state: Seed

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        distance: DistanceLike = "euclidean",
        learning_rate: float | str = "auto",
        schedule: str | Schedule = "linear",
        max_iter: int = 20,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.distance = distance
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.max_iter = max_iter
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def from_prototypes(cls, prototypes: Array, labels: Array) -> Self:
        """A fitted model with these prototypes, under the plain Euclidean distance.

        It has seen no rows, so its probabilities are merely in inverse proportion to d².
        """
        model = cls()
        W = np.array(prototypes, float)
        model.classes_, index = np.unique(labels, return_inverse=True)
        order = np.argsort(index, kind="stable")
        scaler = Scaler.of(Rows.of(W), scale=False)
        model._adopt(Codebook(Space(scaler, Euclidean()), W[order], index[order]), [])
        typical = float(scaler.variance.sum()) or 1.0
        model.calibration_ = Calibration(exponent=2.0, decay=0.0, typical=typical, reach=np.inf)
        model.reach_ = np.inf
        model.n_features_in_ = W.shape[1]
        model.n_samples_seen_ = _HALVING_ROWS * len(W)
        model._watch(W, W)
        return model

    def _watch(self, X: Array, W: Array) -> None:
        """Note where the rows lie, to tell divergence; and reset the rates."""
        self._centre = X.mean(axis=0)
        self._radius = float(np.linalg.norm(np.vstack([X, W]) - self._centre, axis=1).max())
        self._own_rates = np.full(len(W), self._rate())

    def _rule(self, distance: Distance) -> Modulation:
        return Modulation(self._kind)

    def pulls(self, distances: Array, labels: Array, y: int) -> Array:
        """A new rule defines this: f for each prototype, which a row of class `y` then moves by
        rate · f · (x − w). The built-in rules are compiled, and far faster."""
        raise NotImplementedError

    @property
    def _own_rule(self) -> Callable[[Array, Array, int], Array] | None:
        return self.pulls if self._kind == modulation.SUPPLIED else None

    def _rate(self) -> float:
        if self.learning_rate == "auto":
            return _OPTIMIZED_RATE if self.optimized else self._auto_rate
        check_number("learning_rate", self.learning_rate, 0, 1, strict=True)
        return float(self.learning_rate)

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        check_count("max_iter", self.max_iter, 0)
        rng = generator(self.random_state)
        keeps_best = self.learning_rate == "auto"
        space, rows = self._space_of(rows, resolve(self.distance, type(self).__name__))
        counts = prototype_counts(self.prototypes_per_class, self.numbered_classes_)
        W, labels = starting_prototypes(self.init, space, rows, counts, rng)
        distance = space.distance
        steps = max(len(rows), _LEAST_STEPS)
        watched = rows.sample(_WATCHED_ROWS)
        self._watch(watched.X, W)
        best = W.copy()
        history = [_error(watched, distance, W, labels)]
        for epoch in track(range(self.max_iter), "Training"):
            shares = rate_shares(self.schedule, (epoch + np.arange(steps) / steps) / self.max_iter)
            rates = self._rates(np.ones(steps) if self.optimized else np.array(shares))
            rule = self._rule(distance)
            step_through(
                rows, shuffled(rows, steps, rng), W, labels, rule, distance, rates, self._own_rule
            )
            if self._escaped(W, labels):
                W = best.copy()
                self._own_rates /= _BACKING_OFF
                continue
            history.append(_error(watched, distance, W, labels))
            if not keeps_best or history[-1] <= min(history):
                best = W.copy()
        return Codebook(space, best, labels), history

    def _calibrate(self, D: Array, y: Array, weight: Array) -> None:
        """Showing a class more often hardly moves the border under some rules, and under LVQ+ not
        at all. So with class weights, each class's odds are scaled until it gets its share."""
        super()._calibrate(D, y, weight)
        if self.class_weight is None:
            return
        probabilities = self.calibration_.probabilities(D)
        gains = np.ones(D.shape[1])
        class_weights = np.bincount(y, weight, D.shape[1]) + 1e-12 * weight.sum()
        for _ in range(_SCALING_STEPS):
            gains *= class_weights / (weight @ _scaled(probabilities, gains))
        self.adjustment_ = Adjustment(1.0, np.log(gains))
        self._hold(_scaled(probabilities, gains), y, weight)

    def _rates(self, shares: Array) -> Rates:
        return Rates(shares, self._own_rates, bool(self.optimized), self._rate())

    def _escaped(self, W: Array, labels: Array) -> bool:
        """Whether a prototype has diverged; an error, unless the rate is ours to change."""
        with np.errstate(all="ignore"):
            gone = ~(np.linalg.norm(W - self._centre, axis=1) <= _ESCAPE * self._radius + 1e-9)
        if gone.any() and self.learning_rate != "auto":
            raise DivergenceError(
                f"{type(self).__name__} diverged: a prototype of class "
                f'"{self.numbered_classes_[labels[gone][0]]}" '
                "is pushed away by other classes more than its own rows attract it. This happens "
                "when classes overlap or differ in size. Use learning_rate='auto', "
                "sample weights that balance the classes, or GLVQ."
            )
        return bool(gone.any())

    def _advance(self, rows: Rows) -> tuple[Codebook, float]:
        book = self.codebook_
        distance = book.space.distance
        W = book.W.copy()
        n = len(rows)
        # A stream has no known end, so its rate falls with the rows seen for each prototype.
        seen = self.n_samples_seen_ - n + np.arange(n)
        steady = self.optimized or self.schedule == "constant"
        shares = np.ones(n) if steady else 1 / (1 + seen / (_HALVING_ROWS * len(W)))
        shares *= np.minimum(rows.weight, 1 / self._rate())
        rule = self._rule(distance)
        step_through(
            rows, np.arange(n), W, book.labels, rule, distance, self._rates(shares), self._own_rule
        )
        if self._escaped(W, book.labels):
            W = book.W
            self._own_rates /= _BACKING_OFF
        return Codebook(book.space, W, book.labels), _error(rows, distance, book.W, book.labels)


def _error(rows: Rows, distance: Distance, W: Array, labels: Array) -> float:
    find = distance.search.finder(W, rows.X.dtype)

    def wrong(chunk: Chunk) -> tuple[float]:
        return (chunk.weight @ (labels[find(chunk.X)] != chunk.y),)

    return float(rows.sum(wrong, width=distance.search.row_cells(W))[0]) / rows.total_weight


class LVQ1(OnlineLVQ):
    """The nearest prototype moves toward a row of its class, and away from any other.

    This is the first rule of Kohonen (1990).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    optimized : bool, default=False
        Whether each prototype has its own rate, as in OLVQ1, and no schedule.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    learning_rate : float or str, default='auto'
        The first step's rate. With "auto", the epoch with the fewest training errors is kept, so
        the result is never a diverged model. With a number, the last is kept, and divergence raises
        `DivergenceError`.
    schedule : str or Callable, default='linear'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=20
        Passes over the rows. `history_` has the training error after each.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = LVQ1().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _kind = modulation.LVQ1

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        optimized: bool = False,
        distance: DistanceLike = "euclidean",
        learning_rate: float | str = "auto",
        schedule: str | Schedule = "linear",
        max_iter: int = 20,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.optimized = optimized
        self.distance = distance
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.max_iter = max_iter
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs


class LVQPlus(OnlineLVQ):
    """The nearest prototype moves toward a row of its class, and is never pushed away.

    Biehl, Ghosh and Hammer (2007) analyse it.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    learning_rate : float or str, default='auto'
        The first step's rate. With "auto", the epoch with the fewest training errors is kept, so
        the result is never a diverged model. With a number, the last is kept, and divergence raises
        `DivergenceError`.
    schedule : str or Callable, default='linear'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=20
        Passes over the rows. `history_` has the training error after each.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = LVQPlus().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _kind = modulation.LVQ_PLUS


class LFM(OnlineLVQ):
    """Learning from mistakes: a misclassified row attracts its nearest correct prototype and
    repels its nearest wrong one (Biehl, Ghosh and Hammer, 2007).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    learning_rate : float or str, default='auto'
        The first step's rate. With "auto", the epoch with the fewest training errors is kept, so
        the result is never a diverged model. With a number, the last is kept, and divergence raises
        `DivergenceError`.
    schedule : str or Callable, default='linear'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=20
        Passes over the rows. `history_` has the training error after each.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = LFM().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _kind = modulation.LFM
    _auto_rate = 0.02


class LVQ21(OnlineLVQ):
    """LVQ2.1 (Kohonen, 1990).

    Where just one of a row's two nearest prototypes is of its class, that one
    moves toward it and the other away, if the row lies in the window between them.

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=1
        A number, one number for each class, or a dict by label.
    window : float, default=0.3
        The ratio of the two distances must exceed (1 − `window`) / (1 + `window`).
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    learning_rate : float or str, default='auto'
        The first step's rate. With "auto", the epoch with the fewest training errors is kept, so
        the result is never a diverged model. With a number, the last is kept, and divergence raises
        `DivergenceError`.
    schedule : str or Callable, default='linear'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=20
        Passes over the rows. `history_` has the training error after each.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = LVQ21().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _kind = modulation.LVQ21
    _auto_rate = 0.02
    window: float
    epsilon = 0.0

    def __init__(
        self,
        prototypes_per_class: PerClass = 1,
        *,
        window: float = 0.3,
        distance: DistanceLike = "euclidean",
        learning_rate: float | str = "auto",
        schedule: str | Schedule = "linear",
        max_iter: int = 20,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.window = window
        self.distance = distance
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.max_iter = max_iter
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _rule(self, distance: Distance) -> Modulation:
        check_number("window", self.window, 0, 1)
        check_number("epsilon", self.epsilon, 0, 1)
        ratio = ((1 - self.window) / (1 + self.window)) ** distance.power
        return Modulation(self._kind, ratio, float(self.epsilon))


class LVQ3(LVQ21):
    """LVQ2.1; and where both nearest prototypes are right, both move (Kohonen, 1990).

    Parameters
    ----------
    prototypes_per_class : int or str or Sequence, default=2
        A number, one number for each class, or a dict by label.
    window : float, default=0.3
        The ratio of the two distances must exceed (1 − `window`) / (1 + `window`).
    epsilon : float, default=0.2
        The share of the rate at which they then do.
    distance : str or Distance or TransformerMixin, default='euclidean'
        A name, a `Distance` or a linear transformer; see `protolearn.distances`.
    learning_rate : float or str, default='auto'
        The first step's rate. With "auto", the epoch with the fewest training errors is kept, so
        the result is never a diverged model. With a number, the last is kept, and divergence raises
        `DivergenceError`.
    schedule : str or Callable, default='linear'
        How the rate falls: "linear", "inverse", "exponential", "constant", or a function from the
        share of training done to the share of the rate.
    max_iter : int, default=20
        Passes over the rows. `history_` has the training error after each.
    init : str or array-like, default='means'
        "means" (k-means in each class), "random" (rows), or prototypes in the user's units.
    scale : bool or "even", default=True
        Whether to standardise the columns. "even" also puts skewed amounts on a log scale.
    class_weight : Mapping or str or None, default=None
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    history_, n_iter_
        The cost at each iteration, and their count.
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
    >>> model = LVQ3().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    _kind = modulation.LVQ3

    def __init__(
        self,
        prototypes_per_class: PerClass = 2,
        *,
        window: float = 0.3,
        epsilon: float = 0.2,
        distance: DistanceLike = "euclidean",
        learning_rate: float | str = "auto",
        schedule: str | Schedule = "linear",
        max_iter: int = 20,
        init: str | ArrayLike = "means",
        scale: bool | str = True,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.window = window
        self.epsilon = epsilon
        self.distance = distance
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.max_iter = max_iter
        self.init = init
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
