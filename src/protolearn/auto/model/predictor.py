"""From rows to scores.

Every default model has one shape. Each input adds a term to each of a number of *sums*, and the
scores are a function of those sums alone. So the effect of exchanging one column's cells, on which
relevances and reasons rest, is found by exchanging its terms.

`Predictor` has that shape. Each family below it says which sums it has, and what they score.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from .landmarks import Landmarks
from .terms import Design, Scales, Terms

# Nearnesses that differ by less are equal. Rows often lie exactly between two prototypes, and
# rounding must not decide there.
TIED = 1e-9


def softmax(scores: Array, axis: int = -1) -> Array:
    terms = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return terms / terms.sum(axis=axis, keepdims=True)


def log_sum(nearness: Array) -> Array:
    """The log of the sum of the exponentials, along the first axis."""
    if len(nearness) == 1:
        return nearness[0]
    top = nearness.max(axis=0)
    return top + np.log(np.exp(nearness - top).sum(axis=0))


def _first_best(nearness: Array, axis: int) -> Array:
    """The first of those that are tied for the highest."""
    return (nearness >= nearness.max(axis=axis, keepdims=True) - TIED).argmax(axis=axis)


@dataclass(frozen=True)
class Predictor:
    """Prototypes, each with a nearness to a row. Prototype k takes the share softmax(nearness)_k.

    The outputs are `gain` times the family's scores, plus `offset`, plus what any `landmarks` add.
    """

    scales: Scales
    nearness: Terms  # b − d of each prototype, up to a term that all share, and to any matrices
    labels: Array  # the class of each, ascending; all 0 for a number
    _: KW_ONLY
    gain: float = 1.0
    offset: Array | float = 0.0
    landmarks: Landmarks | None = None

    # What a family supplies.

    def _scores(self, sums: Array) -> Array:
        """(outputs, rows), from the family's own (sums, rows)."""
        raise NotImplementedError

    @property
    def _has_additive_scores(self) -> bool:
        return False

    @property
    def _n_own_sums(self) -> int:
        return len(self.labels)

    def _own_sums(self, design: Design) -> list[Array]:
        """Blocks of (sums, rows), the nearnesses first."""
        return [self.nearness(design).T]

    def _own_terms(self, design: Design) -> list[Array]:
        """The same blocks as (scales + factors, sums, rows)."""
        return [self.nearness.each(design)]

    @property
    def effects(self) -> Terms:
        """The terms through which an input acts on the scores directly."""
        return self.nearness

    def with_effects(self, effects: Terms) -> Self:
        return replace(self, nearness=effects)

    def with_terms(self, changed: Callable[[Terms], Terms]) -> Self:
        """With each of its `Terms` changed in the same way."""
        return replace(self, nearness=changed(self.nearness))

    @property
    def mixes_columns(self) -> bool:
        """Whether the distance has a matrix."""
        return False

    # The outputs.

    @property
    def is_additive(self) -> bool:
        """Whether the outputs are themselves sums of a term for each input."""
        return self.landmarks is None and self._has_additive_scores

    @property
    def n_landmarks(self) -> int:
        return 0 if self.landmarks is None else len(self.landmarks)

    @property
    def n_sums(self) -> int:
        return self._n_own_sums + self.n_landmarks

    def sums(self, design: Design) -> Array:
        """(sums, rows): the family's own, and then the distance to each landmark."""
        blocks = self._own_sums(design)
        if self.landmarks:
            blocks.append(self.landmarks.distances(self.landmarks.embedded(design.places)).T)
        return np.concatenate(blocks) if len(blocks) > 1 else blocks[0]

    def terms(self, design: Design) -> Array:
        """(scales + factors, sums, rows): what each adds to `sums`."""
        blocks = self._own_terms(design)
        if self.landmarks:
            blocks.append(self.landmarks.terms(design.places))
        return np.concatenate(blocks, axis=1) if len(blocks) > 1 else blocks[0]

    def finished(self, sums: Array) -> Array:
        """(outputs, rows), from (sums, rows)."""
        n_own = self._n_own_sums
        outputs = self.gain * self._scores(sums[:n_own]) + np.reshape(self.offset, (-1, 1))
        if self.landmarks:
            outputs += self.landmarks.corrections(sums[n_own:])
        return outputs

    def outputs(self, design: Design) -> Array:
        """(rows, classes) scores whose softmax is the probabilities, or (rows, 1) for a number."""
        return np.ascontiguousarray(self.finished(self.sums(design)).T)

    # The prototypes.

    @cached_property
    def starts(self) -> Array:
        """The first prototype of each class."""
        return np.flatnonzero(np.concatenate([[True], self.labels[1:] != self.labels[:-1]]))

    @property
    def has_one_of_each_class(self) -> bool:
        """For a number, whether it has one prototype in all."""
        return len(self.starts) == len(self.labels)

    def near(self, design: Design) -> Array:
        """(rows, prototypes): b − d, up to a term for each row."""
        return self.nearness(design)

    def near_within(self, design: Design, classes: Array | None) -> Array:
        """The same, with −∞ for a prototype that cannot serve rows of these `classes`."""
        return self.near(design)

    def shares(self, design: Design) -> Array:
        """(rows, prototypes): each one's share of each row."""
        return softmax(self.near(design))

    def serving(self, design: Design, classes: Array | None) -> Array:
        """Each row's nearest prototype, among those that can serve its class."""
        return self.near_within(design, classes).argmax(axis=1)

    def given(self, design: Design) -> Array:
        """The prototype that serves each row, under the model's own answer for it."""
        return self.serving(design, None)

    def rivals_of(self, prototype: int) -> Array:
        """Whether each prototype competes with this one for rows; it does so itself."""
        return self.labels == self.labels[prototype]

    def keeping(self, prototypes: Array) -> Self:
        """With these prototypes, in this order; one may be named twice."""
        kept = self.with_terms(lambda terms: terms.take(prototypes))
        return replace(kept, labels=self.labels[prototypes])

    # Changes to a fitted model.

    def levels_of(self, source: int) -> slice | None:
        """Where those of one input are among all levels; None if the model does not read it."""
        grid = self.scales.grid
        factors = np.flatnonzero(grid.factors == source)
        if not factors.size:
            return None
        return slice(grid.edges[factors[0]], grid.edges[factors[0] + 1])

    def with_offsets(self, source: int, offsets: Array) -> Self:
        """With these (levels, outputs) added to the outputs, for the levels of a category."""
        if (levels := self.levels_of(source)) is None:
            return self
        table = self.effects.table.copy()
        table[levels] += offsets[:, self.labels] / self.gain
        return self.with_effects(replace(self.effects, table=table))

    def blind_to_gaps(self, source: int) -> Self:
        """With a gap in this category as a level that training never saw."""
        if (levels := self.levels_of(source)) is None:
            return self

        def blind(terms: Terms) -> Terms:
            table = terms.table.copy()
            table[levels.stop - 1] = 0
            return replace(terms, table=table)

        return self.with_terms(blind)

    def rescaled(self, gain: float, offset: Array | float) -> Self:
        """With its outputs times `gain`, plus `offset`."""
        marks = self.landmarks
        if marks:
            marks = replace(marks, values=gain * marks.values)
        return replace(
            self, gain=gain * self.gain, offset=gain * self.offset + offset, landmarks=marks
        )


def outputs_of(predictor: Predictor, rows: Rows) -> Array:
    """`Predictor.outputs` for any number of rows of inputs."""
    width = 2 * (predictor.n_sums + len(predictor.scales.grid.sources))
    return rows.map(lambda X: predictor.outputs(predictor.scales.design(X)), width=width)


@dataclass(frozen=True)
class ValuePredictor(Predictor):
    """The score is the mean of the prototypes' `values` under their shares."""

    values: Terms

    def _scores(self, sums: Array) -> Array:
        count = len(self.labels)
        nearness, values = sums[:count], sums[count:]
        if count == 1:
            return values
        return (softmax(nearness, axis=0) * values).sum(axis=0, keepdims=True)

    @property
    def _has_additive_scores(self) -> bool:
        """If all prototypes have the same value."""
        values = self.values
        parts = values.constant[None], values.linear, values.square, values.table
        return all((part == part[:, :1]).all() for part in parts)

    @property
    def _n_own_sums(self) -> int:
        return 2 * len(self.labels)

    def _own_sums(self, design: Design) -> list[Array]:
        return [self.nearness(design).T, self.values(design).T]

    def _own_terms(self, design: Design) -> list[Array]:
        return [self.nearness.each(design), self.values.each(design)]

    @property
    def effects(self) -> Terms:
        return self.values

    def with_effects(self, effects: Terms) -> Self:
        return replace(self, values=effects)

    def with_terms(self, changed: Callable[[Terms], Terms]) -> Self:
        return replace(self, nearness=changed(self.nearness), values=changed(self.values))


@dataclass(frozen=True)
class ClassPredictor(Predictor):
    """A class's score is the log of its prototypes' summed shares, up to a term for the row."""

    def _scores(self, sums: Array) -> Array:
        if self.has_one_of_each_class:
            return sums
        return np.array([log_sum(of_class) for of_class in np.split(sums, self.starts[1:])])

    @property
    def _has_additive_scores(self) -> bool:
        return self.has_one_of_each_class

    def near_within(self, design: Design, classes: Array | None) -> Array:
        nearness = self.near(design)
        if classes is not None:
            nearness[self.labels != classes[:, None]] = -np.inf
        return nearness

    def given(self, design: Design) -> Array:
        return self.serving(design, self.outputs(design).argmax(axis=1))


@dataclass(frozen=True)
class Matrices:
    """Matrix relevances: prototype k loses |Ω z|² of its nearness, where Ω is that of its owner.
    The rest of |Ω (z − w)|² is linear in z, and so among its terms."""

    omegas: Array  # (scales, owners, rank)
    owners: Array  # of each prototype

    @property
    def rank(self) -> int:
        return self.omegas.shape[2]

    def projected(self, z: Array) -> Array:
        """(owners x rank, rows)."""
        return self.omegas.reshape(len(self.omegas), -1).T @ z.T

    def squares(self, projected: Array) -> Array:
        """(prototypes, ...)."""
        return (projected**2).reshape(*self.omegas.shape[1:], -1).sum(axis=1)[self.owners]


@dataclass(frozen=True)
class MatrixPredictor(ClassPredictor):
    """Classes under a distance with a matrix. One that all prototypes share changes none of their
    shares, so the scores do without it."""

    matrices: Matrices

    @property
    def mixes_columns(self) -> bool:
        return True

    def keeping(self, prototypes: Array) -> Self:
        matrices = replace(self.matrices, owners=self.matrices.owners[prototypes])
        return replace(super().keeping(prototypes), matrices=matrices)


@dataclass(frozen=True)
class LocalMatrixPredictor(MatrixPredictor):
    """Each class has a matrix of its own. A row's projections by them are sums too."""

    def _scores(self, sums: Array) -> Array:
        count = len(self.labels)
        nearness, projected = sums[:count], sums[count:]
        return super()._scores(nearness - self.matrices.squares(projected))

    @property
    def _has_additive_scores(self) -> bool:
        return False

    @property
    def _n_own_sums(self) -> int:
        return len(self.labels) + self.matrices.omegas[0].size

    def _own_sums(self, design: Design) -> list[Array]:
        return [self.nearness(design).T, self.matrices.projected(design.z)]

    def _own_terms(self, design: Design) -> list[Array]:
        of_nearness = self.nearness.each(design)
        omegas = self.matrices.omegas.reshape(design.z.shape[1], -1)
        of_projections = np.zeros((len(of_nearness), omegas.shape[1], len(design.z)))
        of_projections[: len(omegas)] = omegas[:, :, None] * design.z.T[:, None, :]
        return [of_nearness, of_projections]

    def near(self, design: Design) -> Array:
        nearness = self.nearness(design)
        nearness -= self.matrices.squares(self.matrices.projected(design.z)).T
        return nearness


@dataclass(frozen=True)
class Nearest:
    """Prototypes that each have an answer. The distance of a row from one is the sum, over the
    scales and factors, of the squared difference of their positions."""

    positions: Array  # (prototypes, scales + factors)
    level_positions: Array  # of all levels; those of numbers are the values of the scales
    outputs: Array  # (prototypes, outputs)

    def take(self, prototypes: Array) -> "Nearest":
        return Nearest(self.positions[prototypes], self.level_positions, self.outputs[prototypes])

    def terms(self, scales: Scales) -> Terms:
        """Minus the distances."""
        numbers, levels = np.split(self.positions.T, [len(scales.values)])
        table = (self.level_positions[:, None] - levels.repeat(scales.grid.sizes, axis=0)) ** 2
        return Terms(-(numbers**2 + 1).sum(axis=0), 2 * numbers, -np.ones_like(numbers), -table)


@dataclass(frozen=True)
class NearestPredictor(Predictor):
    """The nearest form: one prototype takes the whole row, and the scores are its own.

    The `nearness` only restates the positions in `nearest`, so there is no room for offsets.
    """

    nearest: Nearest

    def _scores(self, sums: Array) -> Array:
        return self.nearest.outputs.T[:, _first_best(sums, axis=0)]

    def shares(self, design: Design) -> Array:
        return np.eye(len(self.labels))[self.serving(design, None)]

    def serving(self, design: Design, classes: Array | None) -> Array:
        return _first_best(self.near(design), axis=1)

    def rivals_of(self, prototype: int) -> Array:
        return np.ones(len(self.labels), bool)

    def keeping(self, prototypes: Array) -> Self:
        return replace(super().keeping(prototypes), nearest=self.nearest.take(prototypes))
