"""Prototypes that are possible cases: each is a weighted mean of the rows that it serves.

So it lies within the range of every column, and keeps whatever holds for all rows, such as shares
that sum to 1. Training moves a prototype by tilting the weights of its rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.batch_steps import membership
from ..fitting.codebook import Codebook

_PRICE = 0.01  # of a tilt of 1 in all rows, beside the mean cost
_MOST_TILT = 0.9  # a row counts from a tenth as much as it would, to nearly twice
_ALL_ROWS = 4096  # that the prototypes are means of, within these bounds for each:
_FEWEST_ROWS, _MOST_ROWS = 64, 512
_STEP = 1.4  # at which a parameter moves the cost about as much as one of the distance does


@dataclass(frozen=True)
class Tether:
    """The `rows` (prototypes, rows, columns) of each prototype, and their shares of all weight.

    Prototypes with fewer rows than others are padded with rows of no `mass`.
    """

    rows: Array
    mass: Array
    strength: float

    @classmethod
    def around(cls, book: Codebook, sample: Rows, strength: float) -> "Tether":
        """For the rows of their own class that the prototypes of `book` are nearest to. The
        `sample` is in their space, and in a random order."""
        own, count = book.nearest_own(sample), len(book.W)
        most = _rows_for_each(count)
        ends = np.cumsum(np.bincount(own, minlength=count))
        members = np.split(np.argsort(own, kind="stable"), ends[:-1])
        width = min(max(map(len, members)), most)
        index, mass = np.zeros((count, width), np.intp), np.zeros((count, width))
        for k, served in enumerate(members):
            served = served if len(served) else _nearest_row(book, sample, k)
            weight, kept = sample.weight[served], served[:most]
            index[k, : len(kept)] = kept
            mass[k, : len(kept)] = weight[:most] * (weight.sum() / weight[:most].sum())
        return cls(sample.X[index], mass / mass.sum(), strength)

    @classmethod
    def following(cls, book: Codebook, batch: Rows, served: Array) -> "Tether":
        """For a stream, whose rows are not kept: each prototype is held at the running mean of the
        rows that it serves. `served` is the weight of those, with this `batch`."""
        members = membership(book.nearest_own(batch), batch.weight, len(book.W)).T
        pulls = members @ batch.X - members.sum(axis=1)[:, None] * book.W
        W = book.W + pulls / np.maximum(served, 1e-300)[:, None]
        return cls(W[:, None], np.full((len(W), 1), 1 / len(W)), 0.0)

    @cached_property
    def steps(self) -> Array:
        """The tilt of each row for a parameter of 1."""
        return _STEP * (self.mass > 0) / np.sqrt(len(self.mass) * self.mass + 1e-300)

    def _tilted(self, x: Array) -> tuple[Array, Array]:
        """Each row's tilt, from −1 to 1, and its weight in its prototype."""
        tilts = np.tanh(x.reshape(self.mass.shape) * self.steps)
        return tilts, self.mass * (1 + _MOST_TILT * tilts)

    def means(self, x: Array) -> Array:
        weights = self._tilted(x)[1]
        return (weights[:, None] @ self.rows)[:, 0] / weights.sum(axis=1, keepdims=True)

    def chain(self, x: Array, means: Array, by_means: Array) -> tuple[float, Array]:
        """The price of the tilts; and the gradient by `x` of that and of a cost of the `means`."""
        tilts, weights = self._tilted(x)
        along = (self.rows @ by_means[:, :, None])[:, :, 0]
        along -= (means * by_means).sum(axis=1, keepdims=True)
        by_tilt = along * self.mass * (_MOST_TILT / weights.sum(axis=1, keepdims=True))
        price = _PRICE * self.strength * _STEP**2 / len(self.mass)
        return price * (x @ x), (by_tilt * (1 - tilts**2) * self.steps).ravel() + 2 * price * x


def rows_to_tether(rows: Rows, counts: Array, rng: np.random.Generator) -> Rows:
    """Enough rows of each class for its `counts` of prototypes, in a random order."""
    wanted = np.where(counts > 1, 2, 1) * counts * _rows_for_each(int(counts.sum()))
    of_classes = (rng.permutation(np.flatnonzero(rows.y == c)) for c in range(len(counts)))
    sample = rows.take(np.sort(np.concatenate([of[:most] for of, most in zip(of_classes, wanted)])))
    gains = rows.class_weights[sample.y] / sample.class_weights[sample.y]
    return replace(sample, weight=sample.weight * gains).take(rng.permutation(len(sample)))


def _rows_for_each(prototypes: int) -> int:
    return int(np.clip(_ALL_ROWS // prototypes, _FEWEST_ROWS, _MOST_ROWS))


def _nearest_row(book: Codebook, sample: Rows, k: int) -> Array:
    """Of the prototype's own class, for one that serves none."""
    of_class = np.flatnonzero(sample.y == book.labels[k])
    return of_class[book.space.distance.pairwise(sample.X[of_class], book.W)[:, k].argmin(), None]
