"""Ways down an `Objective`. Each yields its start, then every iterate, with the cost there."""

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
        if len(history) > 5 and np.ptp(history[-6:]) <= tol * scale:
            break
    return best, history


def waypoint(objective: Objective, x: Array, waypoints: int = 5) -> Path:
    """Normalised batch steps with waypoint averaging (Papari, Bunte and Biehl, 2011).

    Prototypes and weights have their own step size. When the mean of a block's last positions
    costs less than its next step, it jumps to that mean and its size shrinks; else it grows.
    """
    blocks = [b for b in (slice(objective.split), slice(objective.split, None)) if x[b].size]
    sizes = [0.05 * (np.linalg.norm(x[block]) or 1.0) for block in blocks]
    recent = deque([x], maxlen=waypoints)
    cost, gradient = objective(x)
    while True:
        yield x, cost
        stepped = x.copy()
        for block, size in zip(blocks, sizes):
            stepped[block] -= size * gradient[block] / (np.linalg.norm(gradient[block]) or 1.0)
        x, (cost, gradient) = stepped, objective(stepped)
        for b, block in enumerate(blocks if len(recent) == waypoints else []):
            averaged = x.copy()
            averaged[block] = np.mean([past[block] for past in recent], axis=0)
            other_cost, other_gradient = objective(averaged)
            if other_cost < cost:
                x, cost, gradient = averaged, other_cost, other_gradient
                sizes[b] /= 1.5
            else:
                sizes[b] *= 1.1
        recent.append(x)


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
        rows, total = objective.rows, 0.0
        for index in np.array_split(rng.permutation(len(rows)), -(-len(rows) // batch)):
            some = Rows(*rows.chunk(index), 1)
            cost, gradient = replace(objective, rows=some)(x)
            share = some.total_weight / rows.total_weight
            gradient *= share * len(rows) / len(index)
            total += share * cost
            self.steps += 1
            self.mean = 0.9 * self.mean + 0.1 * gradient
            self.square = 0.999 * self.square + 0.001 * gradient**2
            root = np.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
            step = rate / np.sqrt(1 + self.steps / 200) / (1 - 0.9**self.steps)
            x = x - step * self.size * self.mean / root
        return x, total

    def path(
        self, objective: Objective, x: Array, rate: float, batch: int, rng: np.random.Generator
    ) -> Path:
        while True:
            yield x, objective(x)[0]
            x, _ = self.epoch(objective, x, rate, batch, rng)
