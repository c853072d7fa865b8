"""The angle between a row and a prototype, after a learned linear map."""

from dataclasses import replace
from typing import Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.nearest import all_distances
from ..engine.vectors.products import product
from ..engine.vectors.tiles import pack
from ..program.formulas import total
from ..program.operations import Node, apply, node_of
from .base import MEASURED, Distance
from .dilution import Dilution
from .learned import Matrix
from .placement import Search
from .scaler import Scaler

_ALTERNATIONS = 20  # one is enough without zeros and gaps
_SHORTEST = 1e-15  # a projection that is shorter has no direction


def _typical_amounts(X: Array, weight: Array) -> Array:
    """Each column's factor, where ln |x| is fitted as that of its row plus that of its column.
    Zeros and gaps say nothing of either; a column of those alone gets 0."""
    is_seen = np.abs(X) > 0
    seen = is_seen.astype(float)
    logs = np.log(np.abs(X), out=np.zeros(X.shape), where=is_seen)
    row_totals = logs.sum(axis=1)
    row_counts = np.maximum(seen.sum(axis=1), 1)
    totals = weight @ logs
    counts = np.maximum(weight @ seen, 1e-300)
    of_columns = totals / counts
    for _ in range(_ALTERNATIONS):
        of_rows = (row_totals - seen @ of_columns) / row_counts
        of_columns = (totals - (weight * of_rows) @ seen) / counts
    return np.where(is_seen.any(axis=0), np.exp(of_columns), 0)


def undiluted_scaler(rows: Rows, is_amount: Array) -> tuple[Scaler, Dilution]:
    """Under these, each column has a deviation of 1 among rows of one size. Amounts are not
    centred, so that diluting a row only shortens it."""
    plain = Scaler.of(rows)
    sample = rows.sample(MEASURED)
    X = np.asarray(sample.X, float)
    is_measured = (plain.gain > 0) & is_amount
    typical = _typical_amounts(np.where(is_measured, X, 0), sample.weight)
    undiluted = Scaler.of(replace(sample, X=Dilution(typical).undone(X)))
    # Where there is only one amount, nothing is left of it but rounding errors.
    varies = (plain.gain > 0) & (typical * undiluted.gain < 1e9)
    shift = np.where(is_amount, 0, plain.mean)
    scaler = Scaler(
        mean=plain.mean,
        shift=shift,
        gain=undiluted.gain,
        variance=undiluted.variance,
        gaps=plain.gaps,
    )
    scaler = scaler.keeping(varies)
    return scaler, Dilution(typical * scaler.gain)


class Angle(Matrix):
    """r² (2 − 2 cos), for the angle between Ωx and Ωw (Bunte and others, 2016).

    The radius r is the usual length of Ωx, so between similar rows this is about |Ω (x − w)|².
    Rows and prototypes are first brought to one size, which matters only beside categories.
    """

    mean_is_centre = False
    dilution_: Dilution

    def fit(self, rows: Rows) -> Self:
        sample = rows.sample(MEASURED)
        self.mean_ = np.average(self.embed(sample.X), axis=0, weights=sample.weight)
        return super().fit(rows)

    def embed(self, X: Array) -> Array:
        return self.dilution_.undone(X)

    @property
    def radius(self) -> float:
        omega = self.weights_
        return float(np.sqrt(((omega @ self.mean_) ** 2).sum() + (omega**2).sum()))

    def directions(self, Z: Array) -> tuple[Array, Array]:
        """Ωz / |Ωz| for embedded rows, and |Ωz| as a column."""
        projected = product(Z, self.weights_.T)
        lengths = np.sqrt(np.einsum("nr,nr->n", projected, projected)).clip(_SHORTEST)[:, None]
        return projected / lengths, lengths

    def pairwise(self, X: Array, W: Array) -> Array:
        U, _ = self.directions(X)
        V, _ = self.directions(self.embed(W))
        return all_distances(U, pack(V, X.dtype)) * X.dtype.type(self.radius**2)

    def gradients(self, X: Array, W: Array, pull: Array) -> tuple[Array, Array]:
        omega = self.weights_
        square = self.radius**2
        undiluted = self.embed(W)
        U, row_lengths = self.directions(X)
        V, lengths = self.directions(undiluted)
        # Half of the gradients of Σ pull |u − v|² by each u and each v.
        by_u = pull.sum(axis=1)[:, None] * U - pull @ V.astype(X.dtype)
        by_v = pull.sum(axis=0)[:, None] * V - pull.T @ U
        along_u = np.einsum("nr,nr->n", by_u, U)
        along_v = (by_v * V).sum(axis=1)
        by_rows = (by_u - U * along_u[:, None]) / row_lengths
        by_prototypes = (by_v - V * along_v[:, None]) / lengths
        by_square = along_u.sum(dtype=np.float64) + along_v.sum()
        by_omega = square * (by_rows.T @ X + by_prototypes.T @ undiluted)
        by_omega += by_square * (np.outer(omega @ self.mean_, self.mean_) + omega)
        return self.dilution_.chain(W, 2 * square * by_prototypes @ omega), 2 * by_omega

    @property
    def search(self) -> Search[Distance]:
        return Search(self)

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        rows, prototypes = (Z / self.directions(Z)[1] for Z in map(self.embed, (X, W)))
        return self.radius**2 * super().terms(rows, prototypes, index)

    def lowered_view(self, z: Node, W: Array) -> tuple[Node, Array]:
        """A scaled row and the prototypes, where the distance is the squared Euclidean one."""
        everywhere = node_of(np.ones(z.width))
        projected = (z / self.dilution_.lowered(z, everywhere)) @ self.weights_.T
        length = apply("maximum", apply("sqrt", total(apply("square", projected))), _SHORTEST)
        return projected / length * self.radius, self.directions(self.embed(W))[0] * self.radius
