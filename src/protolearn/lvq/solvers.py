"""Ways down an `Objective`. Each yields its start, then every iterate, with the cost there."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..runtime.errors import DivergenceError
from ..runtime.progress import track
from .mean_cost import Objective as Free
from .tethered import Tethered

Objective = Free | Tethered
Path = Iterator[tuple[Array, float]]

# A cost under this share of the first, as on separable rows, would be chased into rounding errors.
_VANISHED = 1e-3
_PATIENCE = 5  # steps; a single one may gain little just before a long one

_FIRST_STEP = 0.05  # of a block's length, in `waypoint`; any will do, as the size adapts
_SHRINKING = 1.5  # faster than it grows, so that steps which overshoot soon stop doing so
_GROWTH = 1.1  # so that a size which was cut too far recovers

# Adam's usual constants (Kingma and Ba, 2015): how much of each running mean a step keeps, how much
# it adds, and what keeps the divisor from 0.
_MEAN_KEPT = 0.9
_MEAN_ADDED = 0.1
_SQUARE_KEPT = 0.999
_SQUARE_ADDED = 0.001
_EPSILON = 1e-8
_STEADY_STEPS = 200  # after about as many, the rate falls with the root of the steps, to settle


def descend(path: Path, max_iter: int, tol: float) -> tuple[Array, list[float]]:
    """The best point of `path` and the costs on it. Stops once five steps gain less than `tol`."""
    best, cost = next(path)
    history = [cost]
    for _, (x, cost) in zip(track(range(max_iter), "Training"), path):
        if not np.isfinite(cost):
            raise DivergenceError("The cost is no longer finite; lower learning_rate.")
        if cost <= min(history):
            best = x
        history.append(cost)
        scale = max(abs(cost), _VANISHED * abs(history[0]))
        if len(history) > _PATIENCE and np.ptp(history[-_PATIENCE - 1 :]) <= tol * scale:
            break
    return best, history


def waypoint(objective: Objective, x: Array, waypoints: int = 5) -> Path:
    """Normalised batch steps with waypoint averaging (Papari, Bunte and Biehl, 2011).

    Prototypes and weights have their own step size. When the mean of a block's last positions
    costs less than its next step, it jumps to that mean and its size shrinks; else it grows.
    """
    of_prototypes, of_weights = slice(objective.split), slice(objective.split, None)
    blocks = [block for block in (of_prototypes, of_weights) if x[block].size]
    sizes = [_FIRST_STEP * _length(x[block]) for block in blocks]
    recent = deque([x], maxlen=waypoints)
    cost, gradient = objective(x)
    while True:
        yield x, cost
        stepped = x.copy()
        for block, size in zip(blocks, sizes):
            stepped[block] -= size * gradient[block] / _length(gradient[block])
        x = stepped
        cost, gradient = objective(x)
        if len(recent) == waypoints:
            for number, block in enumerate(blocks):
                averaged = x.copy()
                averaged[block] = np.mean([past[block] for past in recent], axis=0)
                other_cost, other_gradient = objective(averaged)
                if other_cost < cost:
                    x = averaged
                    cost, gradient = other_cost, other_gradient
                    sizes[number] /= _SHRINKING
                else:
                    sizes[number] *= _GROWTH
        recent.append(x)


def _length(vector: Array) -> float:
    """Or 1 for a vector of zeros, so that it can be divided by."""
    return float(np.linalg.norm(vector)) or 1.0


@dataclass
class Adam:
    """The state of Adam, kept between `partial_fit` calls."""

    mean: Array
    square: Array
    size: Array  # the scale of each parameter
    steps: int = 0

    @classmethod
    def at(cls, objective: Objective, x: Array) -> "Adam":
        return cls(np.zeros(len(x)), np.zeros(len(x)), objective.sizes(x))

    def epoch(
        self, objective: Objective, x: Array, rate: float, batch: int, rng: np.random.Generator
    ) -> tuple[Array, float]:
        """One pass over shuffled batches; returns the new point and the mean cost on the way."""
        rows = objective.rows
        total = 0.0
        for index in np.array_split(rng.permutation(len(rows)), math.ceil(len(rows) / batch)):
            taken = Rows(*rows.chunk(index), n_jobs=1)
            cost, gradient = replace(objective, rows=taken)(x)
            share = taken.total_weight / rows.total_weight
            gradient *= share * len(rows) / len(index)
            total += share * cost
            x = x - self._step(gradient, rate)
        return x, total

    def _step(self, gradient: Array, rate: float) -> Array:
        self.steps += 1
        self.mean = _MEAN_KEPT * self.mean + _MEAN_ADDED * gradient
        self.square = _SQUARE_KEPT * self.square + _SQUARE_ADDED * gradient**2
        root = np.sqrt(self.square / (1 - _SQUARE_KEPT**self.steps)) + _EPSILON
        length = rate / np.sqrt(1 + self.steps / _STEADY_STEPS) / (1 - _MEAN_KEPT**self.steps)
        return length * self.size * self.mean / root

    def path(
        self, objective: Objective, x: Array, rate: float, batch: int, rng: np.random.Generator
    ) -> Path:
        while True:
            yield x, objective(x)[0]
            x, _ = self.epoch(objective, x, rate, batch, rng)
