"""Where a distance in focus starts, and what its penalty draws it toward."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..distances.learned import Learned, LocalMatrix, Matrix
from ..distances.learned_angle import Angle
from ..distances.scaler import Scaler
from ..engine import Array
from .differences import Differences
from .focus import LEAST_GATE, Focus

_APART = 4.0  # the prototypes' mean distance from their centre, at the start and as expected
# A diagonal weight must be large to make use of a small difference, and would then look relevant.
# So its price stays high for those, and falls with the evidence.
_DIAGONAL_DISCOUNT = 8.0
_DIAGONAL_GATE = 2.0  # times the evidence, is where a diagonal weight's gate is drawn to
_FLEXIBILITY = 0.25  # a power; more prototypes a class, and local matrices, can fit more noise
_LEAST_LOCAL_RANK = 8  # every direction can bend a local border, however few the prototypes
_MOST_RANK = 64  # unless more is asked for; each pass over the rows takes longer with the rank
_ROWS_FOR_AXES = 128  # few will do, as the axes are only a start
_ROWS_WEIGHT = 0.01  # beside the prototypes': the rows supply only the directions that those lack
_REFERENCE = 12.0  # the mean row's length along the reference, at which angles are still small


@dataclass(frozen=True)
class FirstFocus:
    """For scaled rows, and prototypes `W` of the classes `labels`. `is_level` marks the 0/1
    columns of categories, and `is_full` asks for a matrix of full rank."""

    differences: Differences
    scaler: Scaler
    distance: Learned
    W: Array
    labels: Array
    is_level: Array
    is_full: bool

    @cached_property
    def _shares(self) -> Array:
        """Each of c copies of a column counts as 1 / c of one, and a constant column as none."""
        variance = self.scaler.variance
        return (variance > 0).astype(float) if self.scaler.is_identity else variance

    @cached_property
    def _size(self) -> float:
        """The deviation of a usual column. Unscaled ones share their unit."""
        return float(np.sqrt((self.scaler.deviations**2).mean())) or 1.0

    @cached_property
    def _apart(self) -> Array:
        return self.W - self.W.mean(axis=0)

    @property
    def _prototypes_a_class(self) -> float:
        return len(self.W) / len(np.unique(self.labels))

    @cached_property
    def _evidence(self) -> Array:
        """From 0 to 1. A difference in spread counts only where the borders can bend."""
        explained = self.differences.in_mean(self.scaler.variance)
        if isinstance(self.distance, LocalMatrix) or self._prototypes_a_class > 1:
            explained = np.maximum(explained, self.differences.in_spread())
        return np.sqrt(explained)

    @cached_property
    def _gates(self) -> Array:
        return np.maximum(self._evidence, LEAST_GATE)

    def _price(self) -> Array:
        """The fewer of the columns show any evidence, the likelier it is that one which seems to
        help does so by chance."""
        shares = self._shares
        doubt = np.log1p(shares.sum() / (1 + shares @ (self._evidence > 0)))
        freedom = self._prototypes_a_class
        if isinstance(self.distance, LocalMatrix):
            freedom *= 2
        price = shares * doubt * freedom**_FLEXIBILITY
        if not self.scaler.is_identity:
            # Standardising magnifies a rare level, which then pays as a plain 0/1 column would.
            price *= np.where(self.is_level, np.maximum(self.scaler.gain / 2, 1), 1)
        return price / np.sqrt(self.differences.effective_share)

    def start(self, given: Array | None) -> tuple[Learned, Focus]:
        """The distance with its first weights, and the penalty. Both follow any `given` Ω."""
        omega, focus = self._matrix() if isinstance(self.distance, Matrix) else self._diagonal()
        if given is not None:
            omega = given * (np.linalg.norm(omega) / np.linalg.norm(given))
            focus = focus.centred_on(omega)
        self.distance.weights_ = self.distance.anchor_ = omega
        distance = self.distance.for_prototypes(self.labels)
        if not isinstance(distance, LocalMatrix):
            return distance, focus
        classes = self.labels if distance.per == "prototype" else np.arange(self.labels[-1] + 1)
        emphasis = self.differences.emphasis(self.scaler.variance)[classes]
        return distance.with_weights(omega * emphasis[:, None]), focus.for_matrices(emphasis)

    def _diagonal(self) -> tuple[Array, Focus]:
        unit = np.where(self._shares > 0, 1 / self._size, 0.0)
        centres = _DIAGONAL_GATE * self._gates
        omega = unit / np.sqrt(max(float((self._apart**2 @ unit**2).mean()), 1))
        price = self._price() / (1 + _DIAGONAL_DISCOUNT * self._evidence)
        return omega, Focus(unit, price, centres, centres)

    def _matrix(self) -> tuple[Array, Focus]:
        shares = self._shares
        gates = self._gates
        unit = np.sqrt(shares) / self._size
        axes = self._leading_axes() * (shares > 0) / self._size
        omega = axes / np.sqrt(max(self._spread(axes) / _APART, 2))
        centres = np.divide(axes, unit, out=np.zeros(axes.shape), where=unit > 0) * gates
        # As far apart as expected, unless the directions would then be longer than the gates.
        wanted = _APART / (self._spread(centres * gates * unit) + 1e-300)
        allowed = shares @ gates**2 / (shares @ (centres**2).sum(axis=0) + 1e-300)
        centres *= np.sqrt(min(wanted, allowed))
        if isinstance(self.distance, Angle):
            omega = _with_reference(omega, self.distance.mean_)
            centres = np.pad(centres, ((0, 1), (0, 0)))
        return omega, Focus(unit, self._price(), gates, centres)

    def _spread(self, omega: Array) -> float:
        """The prototypes' mean distance from their centre."""
        return float(((self._apart @ omega.T) ** 2).sum(axis=1).mean())

    def _rank(self) -> int:
        """With k prototypes and one matrix, no more than k − 1 directions can decide anything.
        One more says how far a row is from all of them."""
        distance = self.distance
        shape = self.differences.rows.X.shape
        assert isinstance(distance, Matrix)
        if distance.rank is not None:
            rank = distance.rank - 1 if isinstance(distance, Angle) else distance.rank
        elif self.is_full:
            rank = min(shape)
        else:
            least = _LEAST_LOCAL_RANK if isinstance(distance, LocalMatrix) else 1
            rank = int(np.clip(len(self.W), least, _MOST_RANK))
        return min(rank, *shape)

    def _leading_axes(self) -> Array:
        """(rank, columns), orthonormal: where the prototypes differ most, and then the rows."""
        rank = self._rank()
        X = self.differences.rows.sample(max(_ROWS_FOR_AXES, 2 * rank)).X.astype(np.float64)
        others = (X - X.mean(axis=0)) * np.sqrt(_ROWS_WEIGHT * len(self.W) / len(X))
        both = np.vstack([self._apart, others])
        if both.shape[1] <= len(both):
            return _leading_eigenvectors(both.T @ both, rank)
        axes = _leading_eigenvectors(both @ both.T, rank) @ both
        lengths = np.linalg.norm(axes, axis=1, keepdims=True)
        return axes / np.maximum(lengths, 1e-6 * lengths.max() + 1e-300)


def _leading_eigenvectors(gram: Array, count: int) -> Array:
    """As rows, that of the largest eigenvalue first."""
    return np.linalg.eigh(gram).eigenvectors[:, ::-1][:, :count].T


def _with_reference(omega: Array, mean: Array) -> Array:
    """With a last row along the `mean` row, against which the others measure their angle."""
    length = float(np.linalg.norm(mean)) or 1.0
    along = mean / length
    return np.vstack([omega - np.outer(omega @ along, along), along * min(_REFERENCE / length, 1)])
