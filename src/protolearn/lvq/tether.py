"""Prototypes that are possible cases: each is a weighted mean of the rows that it serves.

So it lies within the range of every column, and keeps whatever holds for all rows, such as shares
that sum to 1. Only the entries present count. Training moves a prototype by tilting the weights of
its rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..distances.learned_angle import Angle
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.batch_steps import membership
from ..fitting.codebook import Codebook

_PRICE = 0.01  # of a tilt of 1 in all rows, beside the mean cost
_MOST_TILT = 0.9  # a row counts from a tenth as much as it would, to nearly twice
_ALL_ROWS = 4096  # that the prototypes are means of; each is a parameter for the solver
_FEWEST_ROWS = 64  # for each prototype, however many there are, so that its mean is steady
_MOST_ROWS = 512  # for each; more would hardly move its mean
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
        `sample` is in the user's units, and in a random order."""
        space = book.space
        count = len(book.W)
        embedded = sample.transformed(space.forward)
        Z = _with_gaps(space, sample.X)
        own = book.nearest_own(embedded)
        most = _rows_for_each(count)
        ends = np.cumsum(np.bincount(own, minlength=count))
        members = np.split(np.argsort(own, kind="stable"), ends[:-1])
        width = min(max(map(len, members)), most)
        index = np.zeros((count, width), np.intp)
        mass = np.zeros((count, width))
        for k, served in enumerate(members):
            if not len(served):
                served = _nearest_row(book, embedded, k)
            weight = sample.weight[served]
            kept = served[:most]
            index[k, : len(kept)] = kept
            mass[k, : len(kept)] = weight[:most] * (weight.sum() / weight[:most].sum())
        rows = embedded.X[index]
        if np.isnan(Z).any():
            # A donor may be of another class, and would draw the prototype toward that.
            of_classes = _means_present(Z, sample.y, sample.weight, space.scaled(sample.X).mean(0))
            stand_ins = _means_present(Z, own, sample.weight, of_classes[book.labels])
            completed = np.where(np.isnan(Z[index]), stand_ins[:, None], Z[index])
            rows = space.distance.embed(completed.reshape(index.size, -1)).reshape(rows.shape)
        return cls(rows, mass / mass.sum(), strength)

    @classmethod
    def holding(cls, W: Array) -> "Tether":
        """Prototypes that cannot move."""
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


def _with_gaps(space: Space, X: Array) -> Array:
    """Scaled rows with their gaps, and at one size if they are diluted."""
    Z = space.scaler.forward(X, np.float64, keep_gaps=True)
    return space.distance.embed(Z) if isinstance(space.distance, Angle) else Z


def _means_present(Z: Array, owners: Array, weight: Array, otherwise: Array) -> Array:
    """Of each owner's entries; `otherwise` has those for a column in which it has none."""
    count = len(otherwise) if otherwise.ndim == 2 else owners.max() + 1
    members = membership(owners, weight, count).T
    mass = members @ ~np.isnan(Z)
    return np.where(mass > 0, members @ np.nan_to_num(Z) / np.maximum(mass, 1e-300), otherwise)


def followed(book: Codebook, batch: Rows, own: Array, served: Array) -> Array:
    """For a stream, whose rows are not kept: each prototype at the running mean of the entries that
    it serves. `own` has the prototypes of this `batch`, and `served` the weight of all rows."""
    distance = book.space.distance
    Z = _with_gaps(book.space, batch.X)
    completed = np.where(np.isnan(Z), distance.restore(book.W)[own], Z)
    members = membership(own, batch.weight, len(book.W)).T
    pulls = members @ distance.embed(completed) - members.sum(axis=1)[:, None] * book.W
    return distance.domain.project(book.W + pulls / np.maximum(served, 1e-300)[:, None])


def rows_to_tether(rows: Rows, counts: Array, rng: np.random.Generator) -> Rows:
    """Enough rows of each class for its `counts` of prototypes, in a random order."""
    # Several prototypes share a class's rows unevenly, so such a class gets twice as many.
    wanted = np.where(counts > 1, 2, 1) * counts * _rows_for_each(int(counts.sum()))
    drawn = [rng.permutation(np.flatnonzero(rows.y == c))[:most] for c, most in enumerate(wanted)]
    sample = rows.take(np.sort(np.concatenate(drawn)))
    gains = rows.class_weights[sample.y] / sample.class_weights[sample.y]
    sample = replace(sample, X=sample.X.astype(np.float64), weight=sample.weight * gains)
    return sample.take(rng.permutation(len(sample)))


def _rows_for_each(prototypes: int) -> int:
    return int(np.clip(_ALL_ROWS // prototypes, _FEWEST_ROWS, _MOST_ROWS))


def _nearest_row(book: Codebook, sample: Rows, k: int) -> Array:
    """Of the prototype's own class, for one that serves none."""
    of_class = np.flatnonzero(sample.y == book.labels[k])
    distances = book.space.distance.pairwise(sample.X[of_class], book.W)[:, k]
    return of_class[[distances.argmin()]]
