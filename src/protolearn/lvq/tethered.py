"""The cost of prototypes on a tether, with an offset for each class."""

from dataclasses import dataclass, replace

import numpy as np

from ..distances import Distance
from ..distances.learnable import Learnable, weights_of
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.codebook import Codebook
from .focus import Focus
from .mean_cost import pulled_sums, weight_penalty, weight_sizes
from .rules import Cost, NearestLikelihood
from .tether import Tether

_LIFT = 0.25  # is added to all offsets at the start, since the root of a 0 would never move


@dataclass(frozen=True)
class Learning:
    """How the weights of a distance are learned: under a `focus`; or else near their start, by
    `regularization` |Ω − Ω₀|²; or not at all. `unit` is a usual difference between two distances.
    """

    unit: float
    focus: Focus | None = None
    is_fixed: bool = False

    def parameters(self, distance: Distance, evenly: bool = False) -> Array:
        if self.focus:
            return self.focus.parameters(weights_of(distance), evenly)
        return np.empty(0) if self.is_fixed else weights_of(distance).ravel()

    def applied(self, x: Array, distance: Distance) -> Distance:
        if not (len(x) and isinstance(distance, Learnable)):
            return distance
        shape = distance.weights_.shape
        return distance.with_weights(self.focus.omega(x) if self.focus else x.reshape(shape))


@dataclass(frozen=True)
class Tethered:
    """Mean cost + the price of the tether + the penalties on the distance's weights.

    The parameters are the tether's, those of the weights, and one for each class's offset. `rows`
    are in the distance's coordinates, and the model has `seen` this much weight of such rows.
    """

    rows: Rows
    distance: Distance
    labels: Array
    rule: Cost
    tether: Tether
    learning: Learning
    seen: float
    regularization: float = 0.0
    rank_penalty: float = 0.0

    @property
    def split(self) -> int:
        """Where the tether's parameters end."""
        return self.tether.mass.size

    def join(self, weights: Array, book: Codebook) -> Array:
        """With no row tilted, these parameters of the `weights`, and the offsets of `book`."""
        assert book.offsets is not None
        of_classes = np.zeros(self.labels[-1] + 1)
        of_classes[self.labels] = np.sqrt(book.offsets / self.learning.unit + _LIFT)
        return np.r_[np.zeros(self.split), weights, of_classes]

    def parts(self, x: Array) -> tuple[Array, Array, Array]:
        classes = self.labels[-1] + 1
        return x[: self.split], x[self.split : -classes], x[-classes:]

    def _offsets(self, of_classes: Array) -> Array:
        """Squares, so that no distance is negative."""
        return of_classes[self.labels] ** 2 * self.learning.unit

    def codebook(self, x: Array, space: Space) -> Codebook:
        tilts, weights, of_classes = self.parts(x)
        distance = self.learning.applied(weights, self.distance)
        W = distance.domain.project(self.tether.means(tilts))
        offsets = self._offsets(of_classes)
        return Codebook(space.using(distance), W, self.labels, offsets - offsets.min())

    def rule_at(self, x: Array) -> Cost:
        """The rule for the `codebook`, whose offsets lack the part that they share."""
        if not isinstance(self.rule, NearestLikelihood):
            return self.rule
        shared = float(self._offsets(self.parts(x)[2]).min())
        return replace(self.rule, floor=self.rule.floor + shared)

    def sizes(self, x: Array) -> Array:
        """The scale of each parameter."""
        _, weights, of_classes = self.parts(x)
        steps = self.tether.steps.ravel()
        of_tilts = np.divide(1, steps, out=np.zeros(len(steps)), where=steps > 0)
        is_plain = len(weights) and not self.learning.focus
        of_weights = weight_sizes(self.distance) if is_plain else np.full(len(weights), 0.5)
        return np.r_[of_tilts, of_weights, np.ones(len(of_classes))]

    def __call__(self, x: Array) -> tuple[float, Array]:
        tilts, weights, of_classes = self.parts(x)
        distance = self.learning.applied(weights, self.distance)
        means = self.tether.means(tilts)
        offsets = self._offsets(of_classes)
        W = distance.domain.project(means)
        total, *sums = pulled_sums(self.rows, distance, W, self.labels, self.rule, offsets)
        cost = float(total) / self.rows.total_weight
        slope = 1.0
        if self.learning.focus:
            cost, slope = Focus.rooted(cost)
        factor = slope / self.rows.total_weight
        by_prototype, by_weight, by_offset = (part * factor for part in sums)

        by_means = distance.domain.chain_projection(means, by_prototype)
        price, by_tilts = self.tether.chain(tilts, means, by_means)
        penalty, by_weights = self._chain_weights(weights, distance, by_weight)
        by_classes = np.bincount(self.labels, by_offset) * (2 * self.learning.unit * of_classes)
        return cost + price + penalty, np.concatenate([by_tilts, by_weights, by_classes])

    def _chain_weights(self, x: Array, distance: Distance, by_weight: Array) -> tuple[float, Array]:
        """The penalties on the weights, and the gradient of those and of the cost by `x`."""
        if self.learning.is_fixed:
            return 0.0, x
        focus = self.learning.focus
        anchoring = 0.0 if focus else self.regularization / self.seen
        penalty, slope = weight_penalty(distance, anchoring, self.rank_penalty)
        if focus is None:
            return penalty, (by_weight + slope).ravel()
        on_columns, gradient = focus.chain(x, by_weight + slope, self.regularization, self.seen)
        return penalty + on_columns, gradient
