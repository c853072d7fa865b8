"""From rows to scores.

Every default model has one shape. Each input adds a term to each of a number of *sums*, and the
scores are a function of those sums alone. So the effect of exchanging one column's cells, on which
relevances and reasons rest, is found by exchanging its terms.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ...engine import Array
from .landmarks import Landmarks
from .terms import Design, Scales, Terms

TIED = 1e-9


def softmax(scores: Array, axis: int = -1) -> Array:
    terms = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return terms / terms.sum(axis=axis, keepdims=True)


def first_best(nearness: Array, axis: int) -> Array:
    """The first of the highest. Rows often lie exactly between two prototypes, and rounding must
    not decide there."""
    return (nearness >= nearness.max(axis=axis, keepdims=True) - TIED).argmax(axis=axis)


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
class Predictor:
    """A soft nearest prototype: prototype k takes the share softmax(nearness)_k of a row.

    A class's score is the log of its prototypes' summed shares, up to a term for the row. The score
    for a number is the mean of the prototypes' `values` under their shares. The outputs are
    `gain` times that score, plus `offset`, plus what the `landmarks` add. In the `nearest` form,
    the scores are simply those of the nearest prototype.
    """

    scales: Scales
    nearness: Terms  # b − d of each prototype, up to a term that all share, and to the `matrices`
    labels: Array  # the class of each, ascending; all 0 for a number
    values: Terms | None = None
    landmarks: Landmarks | None = None
    gain: float = 1.0
    offset: Array | float = 0.0
    matrices: Matrices | None = None
    nearest: Nearest | None = None

    @cached_property
    def starts(self) -> Array:
        """The first prototype of each class."""
        return np.flatnonzero(np.concatenate([[True], self.labels[1:] != self.labels[:-1]]))

    @property
    def mixes_columns(self) -> bool:
        """Whether the distance has a matrix."""
        return self.matrices is not None

    @property
    def acting_matrices(self) -> Matrices | None:
        """A matrix that all prototypes share changes none of their shares."""
        return self.matrices if self.matrices and self.matrices.omegas.shape[1] > 1 else None

    @property
    def is_additive(self) -> bool:
        """Whether the outputs are themselves sums of a term for each input."""
        if self.landmarks or self.acting_matrices or self.nearest:
            return False
        if self.values is None:
            return len(self.starts) == len(self.labels)
        parts = (
            self.values.constant[None],
            self.values.linear,
            self.values.square,
            self.values.table,
        )
        return all((part == part[:, :1]).all() for part in parts)

    @property
    def sizes(self) -> list[int]:
        """How many sums are nearnesses, values, projections, and distances to landmarks."""
        count, matrices = len(self.labels), self.acting_matrices
        projections = matrices.omegas[0].size if matrices else 0
        return [count, count if self.values else 0, projections, len(self.landmarks or ())]

    def sums(self, design: Design) -> Array:
        """(sums, rows)."""
        parts = [self.nearness(design).T]
        if self.values:
            parts.append(self.values(design).T)
        if self.acting_matrices:
            parts.append(self.acting_matrices.projected(design.z))
        if self.landmarks:
            parts.append(self.landmarks.distances(self.landmarks.embedded(design.places)).T)
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def terms(self, design: Design) -> Array:
        """(scales + factors, sums, rows): what each adds to `sums`."""
        parts = [self.nearness.each(design)]
        if self.values:
            parts.append(self.values.each(design))
        if self.acting_matrices:
            omegas = self.acting_matrices.omegas.reshape(design.z.shape[1], -1)
            parts.append(np.zeros((len(parts[0]), omegas.shape[1], len(design.z))))
            parts[-1][: len(omegas)] = omegas[:, :, None] * design.z.T[:, None, :]
        if self.landmarks:
            parts.append(self.landmarks.terms(design.places))
        return np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]

    def finished(self, sums: Array) -> Array:
        """(outputs, rows), from (sums, rows)."""
        ends = accumulate(self.sizes, initial=0)
        nearness, values, projected, distances = (sums[a:b] for a, b in pairwise(ends))
        if self.acting_matrices:
            nearness = nearness - self.acting_matrices.squares(projected)
        if self.nearest:
            scores = self.nearest.outputs.T[:, first_best(nearness, axis=0)]
        elif self.values and len(values) == 1:
            scores = values
        elif self.values:
            scores = (softmax(nearness, axis=0) * values).sum(axis=0, keepdims=True)
        elif len(self.starts) == len(self.labels):
            scores = nearness
        else:
            scores = np.array(
                [log_sum(of_class) for of_class in np.split(nearness, self.starts[1:])]
            )
        scores = self.gain * scores + np.reshape(self.offset, (-1, 1))
        if self.landmarks:
            heights = np.negative(distances)
            scores += self.landmarks.values.T.astype(sums.dtype) @ np.exp(heights, out=heights)
        return scores

    def outputs(self, design: Design) -> Array:
        """(rows, classes) scores whose softmax is the probabilities, or (rows, 1) for a number."""
        return np.ascontiguousarray(self.finished(self.sums(design)).T)

    def near(self, design: Design) -> Array:
        """(rows, prototypes): b − d, up to a term for each row."""
        nearness = self.nearness(design)
        if self.acting_matrices:
            nearness -= self.acting_matrices.squares(self.acting_matrices.projected(design.z)).T
        return nearness

    def serving(self, design: Design, classes: Array | None) -> Array:
        """Each row's nearest prototype, among those of its class if there are classes."""
        nearness = self.near(design)
        if self.nearest:
            return first_best(nearness, axis=1)
        if self.values is None and classes is not None:
            nearness[self.labels != classes[:, None]] = -np.inf
        return nearness.argmax(axis=1)

    def given(self, design: Design) -> Array:
        """Each row's nearest prototype, among those of its likeliest class."""
        is_plain = self.values or self.nearest
        return self.serving(design, None if is_plain else self.outputs(design).argmax(axis=1))

    def keeping(self, prototypes: Array) -> "Predictor":
        """With these prototypes, in this order; one may be named twice."""
        matrices = self.matrices
        return replace(
            self,
            nearness=self.nearness.take(prototypes),
            labels=self.labels[prototypes],
            values=self.values and self.values.take(prototypes),
            matrices=matrices and replace(matrices, owners=matrices.owners[prototypes]),
            nearest=self.nearest and self.nearest.take(prototypes),
        )

    def levels_of(self, source: int) -> slice | None:
        """Where those of one input are among all levels; None if the model does not read it."""
        grid = self.scales.grid
        found = np.flatnonzero(grid.factors == source)
        return slice(grid.edges[found[0]], grid.edges[found[0] + 1]) if found.size else None

    def with_offsets(self, source: int, offsets: Array) -> "Predictor":
        """With these (levels, outputs) added to the outputs, for the levels of a category."""
        if (levels := self.levels_of(source)) is None:
            return self
        terms = self.values or self.nearness
        table = terms.table.copy()
        table[levels] += offsets[:, self.labels] / self.gain
        terms = replace(terms, table=table)
        return replace(self, values=terms) if self.values else replace(self, nearness=terms)

    def blind_to_gaps(self, source: int) -> "Predictor":
        """With a gap in this category as a level that training never saw."""
        if (levels := self.levels_of(source)) is None or self.nearest:
            return self

        def blind(terms: Terms) -> Terms:
            table = terms.table.copy()
            table[levels.stop - 1] = 0
            return replace(terms, table=table)

        return replace(
            self, nearness=blind(self.nearness), values=self.values and blind(self.values)
        )

    def rescaled(self, gain: float, offset: Array | float) -> "Predictor":
        """With its outputs times `gain`, plus `offset`."""
        marks = self.landmarks
        return replace(
            self,
            gain=gain * self.gain,
            offset=gain * self.offset + offset,
            landmarks=marks and replace(marks, values=gain * marks.values),
        )


def log_sum(nearness: Array) -> Array:
    """The log of the sum of the exponentials, along the first axis."""
    if len(nearness) == 1:
        return nearness[0]
    top = nearness.max(axis=0)
    return top + np.log(np.exp(nearness - top).sum(axis=0))
