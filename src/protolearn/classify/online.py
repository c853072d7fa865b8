"""Kohonen's rules and their kin, which move prototypes after each row."""

from typing import Any, Self

import numpy as np

from ..codebook import Codebook
from ..distances import Distance, Euclidean, resolve
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array, modulation
from ..engine.modulation import Rule
from ..engine.online import Rates
from ..engine.rows import Chunk, Rows
from ..errors import DivergenceError
from ..progress import track
from ..stepping import rate_shares, shuffled, step_through
from ..validation import check_count, check_number, generator, keep_parameters
from .calibration import Calibration
from .decisions import ClassWeight, HeldOut
from .start import prototype_counts, starting_prototypes
from .stream import Streaming

_LEAST_STEPS = 200  # in an epoch, however few the rows
_ESCAPE = 10  # a prototype this many times as far out as the farthest row has diverged
_SCALING_STEPS = 30


def _scaled(probabilities: Array, gains: Array) -> Array:
    odds = (probabilities + 1e-12) * gains
    return odds / odds.sum(axis=1, keepdims=True)


class OnlineLVQ(Streaming):
    """Parameters of the online rules; the others are as in `GradientLVQ`.

    learning_rate: the first step's rate. With "auto", the epoch with the fewest training errors
        is kept, so the result is never a diverged model. With a number, the last is kept, and
        divergence raises `DivergenceError`.
    schedule: how the rate falls: "linear", "inverse", "exponential", "constant", or a function
        from the share of training done to the share of the rate.
    max_iter: passes over the rows. `history_` has the training error after each.
    """

    _kind: int
    _auto_rate = 0.05
    class_gains_: Array | None = None
    optimized = False
    prototypes_per_class: Any
    distance: Any
    learning_rate: Any
    schedule: Any
    max_iter: int
    init: Any
    random_state: Any

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        distance: Any = "euclidean",
        learning_rate: Any = "auto",
        schedule: Any = "linear",
        max_iter: int = 20,
        init: Any = "means",
        class_weight: ClassWeight = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    @classmethod
    def from_prototypes(cls, prototypes: Array, labels: Array) -> Self:
        """A fitted model with these prototypes, under the plain Euclidean distance.

        It has seen no rows, so its probabilities are merely in inverse proportion to d².
        """
        model, W = cls(), np.array(prototypes, float)
        model.classes_, index = np.unique(labels, return_inverse=True)
        order, scaler = np.argsort(index, kind="stable"), Scaler.of(Rows.of(W), scale=False)
        model._adopt(Codebook(Space(scaler, Euclidean()), W[order], index[order]), [])
        model.calibration_ = Calibration(2.0, 0.0, float(scaler.variance.sum()) or 1.0, np.inf)
        model.reach_, model.n_features_in_, model.n_samples_seen_ = np.inf, W.shape[1], 100 * len(W)
        model._watch(W, W)
        return model

    def _watch(self, X: Array, W: Array) -> None:
        """Note where the rows lie, to tell divergence; and reset the rates."""
        self._centre = X.mean(axis=0)
        self._radius = float(np.linalg.norm(np.vstack([X, W]) - self._centre, axis=1).max())
        self._own_rates = np.full(len(W), self._rate())

    def _rule(self, distance: Distance) -> Rule:
        return Rule(self._kind)

    def _rate(self) -> float:
        if self.learning_rate == "auto":
            return 0.3 if self.optimized else self._auto_rate
        check_number("learning_rate", self.learning_rate, 0, 1, strict=True)
        return float(self.learning_rate)

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        check_count("max_iter", self.max_iter, 0)
        rng, guarded = generator(self.random_state), self.learning_rate == "auto"
        space, rows = Space.of(rows, resolve(self.distance, type(self).__name__))
        counts = prototype_counts(self.prototypes_per_class, self.classes_)
        W, labels = starting_prototypes(self.init, space, rows, counts, rng)
        distance, steps = space.distance, max(len(rows), _LEAST_STEPS)
        watched = rows.sample(10_000)
        self._watch(watched.X, W)
        best, history = W.copy(), [_error(watched, distance, W, labels)]
        for epoch in track(range(self.max_iter), "Training"):
            shares = rate_shares(self.schedule, (epoch + np.arange(steps) / steps) / self.max_iter)
            rates = self._rates(np.ones(steps) if self.optimized else np.array(shares))
            rule = self._rule(distance)
            step_through(rows, shuffled(rows, steps, rng), W, labels, rule, distance, rates)
            if self._escaped(W, labels):
                W = best.copy()
                self._own_rates /= 4
                continue
            history.append(_error(watched, distance, W, labels))
            if not guarded or history[-1] <= min(history):
                best = W.copy()
        return Codebook(space, best, labels), history

    def _calibrate(self, D: Array, y: Array, weight: Array) -> None:
        """Showing a class more often hardly moves the border under some rules, and under LVQ+ not
        at all. So with class weights, each class's odds are scaled until it gets its share."""
        super()._calibrate(D, y, weight)
        self.class_gains_ = None
        if self.class_weight is None:
            return
        probabilities, gains = self.calibration_.probabilities(D), np.ones(D.shape[1])
        wanted = np.bincount(y, weight, D.shape[1]) + 1e-12 * weight.sum()
        for _ in range(_SCALING_STEPS):
            gains *= wanted / (weight @ _scaled(probabilities, gains))
        self.class_gains_, self.held_out_ = gains, HeldOut.of(_scaled(probabilities, gains), y)

    def _probabilities(self, rows: Rows) -> Array:
        plain = super()._probabilities(rows)
        return plain if self.class_gains_ is None else _scaled(plain, self.class_gains_)

    def _decide(self, rows: Rows) -> Array:
        is_weighted = self.class_gains_ is not None
        return self._probabilities(rows).argmax(axis=1) if is_weighted else super()._decide(rows)

    def _rates(self, shares: Array) -> Rates:
        return Rates(shares, self._own_rates, bool(self.optimized), self._rate())

    def _escaped(self, W: Array, labels: Array) -> bool:
        """Whether a prototype has diverged; an error, unless the rate is ours to change."""
        with np.errstate(all="ignore"):
            gone = ~(np.linalg.norm(W - self._centre, axis=1) <= _ESCAPE * self._radius + 1e-9)
        if gone.any() and self.learning_rate != "auto":
            raise DivergenceError(
                f"{type(self).__name__} diverged: a prototype of class "
                f'"{self.classes_[labels[gone][0]]}" '
                "is pushed away by other classes more than its own rows attract it. This happens "
                "when classes overlap or differ in size. Use learning_rate='auto', "
                "sample weights that balance the classes, or GLVQ."
            )
        return bool(gone.any())

    def _advance(self, rows: Rows) -> tuple[Codebook, float]:
        book, n = self.codebook_, len(rows)
        W, distance = book.W.copy(), book.space.distance
        # A stream has no known end, so its rate falls with the rows seen for each prototype.
        seen = self.n_samples_seen_ - n + np.arange(n)
        steady = self.optimized or self.schedule == "constant"
        shares = np.ones(n) if steady else 1 / (1 + seen / (100 * len(W)))
        shares *= np.minimum(rows.weight, 1 / self._rate())
        rule = self._rule(distance)
        step_through(rows, np.arange(n), W, book.labels, rule, distance, self._rates(shares))
        if self._escaped(W, book.labels):
            W = book.W
            self._own_rates /= 4
        return Codebook(book.space, W, book.labels), _error(rows, distance, book.W, book.labels)


def _error(rows: Rows, distance: Distance, W: Array, labels: Array) -> float:
    find = distance.finder(W, rows.X.dtype)

    def wrong(chunk: Chunk) -> tuple[float]:
        return (chunk.weight @ (labels[find(chunk.X)] != chunk.y),)

    return rows.sum(wrong, width=distance.row_cells(W))[0] / rows.total_weight


class LVQ1(OnlineLVQ):
    """The nearest prototype moves toward a row of its class, and away from any other.

    With `optimized`, each prototype has its own rate, as in Kohonen's OLVQ1, and no schedule.
    See `OnlineLVQ`.
    """

    _kind = modulation.LVQ1

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        optimized: bool = False,
        distance: Any = "euclidean",
        learning_rate: Any = "auto",
        schedule: Any = "linear",
        max_iter: int = 20,
        init: Any = "means",
        class_weight: ClassWeight = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())


class LVQPlus(OnlineLVQ):
    """The nearest prototype moves toward a row of its class, and is never pushed away."""

    _kind = modulation.LVQ_PLUS


class LFM(OnlineLVQ):
    """Learning from mistakes: a misclassified row attracts its nearest correct prototype and
    repels its nearest wrong one."""

    _kind = modulation.LFM
    _auto_rate = 0.02


class LVQ21(OnlineLVQ):
    """Kohonen's LVQ2.1. Where just one of a row's two nearest prototypes is of its class, that one
    moves toward it and the other away, if the row lies in the window between them: the ratio of
    their distances exceeds (1 − `window`) / (1 + `window`).
    """

    _kind = modulation.LVQ21
    _auto_rate = 0.02
    window: float
    epsilon = 0.0

    def __init__(
        self,
        prototypes_per_class: Any = 1,
        *,
        window: float = 0.3,
        distance: Any = "euclidean",
        learning_rate: Any = "auto",
        schedule: Any = "linear",
        max_iter: int = 20,
        init: Any = "means",
        class_weight: ClassWeight = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _rule(self, distance: Distance) -> Rule:
        check_number("window", self.window, 0, 1)
        check_number("epsilon", self.epsilon, 0, 1)
        ratio = ((1 - self.window) / (1 + self.window)) ** distance.power
        return Rule(self._kind, ratio, float(self.epsilon))


class LVQ3(LVQ21):
    """LVQ2.1; and where both nearest prototypes are of the row's class, both move toward it at
    `epsilon` times the rate."""

    _kind = modulation.LVQ3

    def __init__(
        self,
        prototypes_per_class: Any = 2,
        *,
        window: float = 0.3,
        epsilon: float = 0.2,
        distance: Any = "euclidean",
        learning_rate: Any = "auto",
        schedule: Any = "linear",
        max_iter: int = 20,
        init: Any = "means",
        class_weight: ClassWeight = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())
