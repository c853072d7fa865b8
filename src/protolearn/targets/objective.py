"""What a default model is to minimise. Training and search know a target through this alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.losses import Loss
from ..engine.ranks import ranks_of
from .links import Link, exposure_of

_HEADROOM = 1.25  # times the highest answer in training; a new row may pass that, but not far
_NEWTON_STEPS = 25  # at most; five or so are usual
_SETTLED = 1e-4  # a Newton step that moves no output by more is the last
_LONGEST_STEP = 2.0  # by which it may move one; a longer step may overshoot under a log link


class Quoted(NamedTuple):
    """A held-out loss in the terms of a report; and for classes, which rows were right."""

    loss: float
    slope: float  # of that by the mean loss, for its standard error
    is_right: Array | None = None


@dataclass(frozen=True)
class Objective:
    """A loss, with the link from a model's *outputs* to its *answers*, and their calibration.

    Outputs are (rows, `n_outputs`). Prototypes either each have a class, or each have a value.
    """

    pace: ClassVar[float] = 1.0  # a factor on the rate at which the outputs are learned
    has_dispersion: ClassVar[bool] = False  # whether the noise has a size that must be estimated
    is_quadratic: ClassVar[bool] = False  # whether straight scales have a closed form
    penalties: ClassVar[tuple[float, ...]]  # that are tried on straight scales

    @property
    def n_classes(self) -> int:
        """0 where the prototypes have values."""
        return 0

    @property
    def name(self) -> str:
        """Of its link, where that is not the plain one."""
        return ""

    @property
    def loss(self) -> Loss:
        """What the engine descends on, where the prototypes have values."""
        return Loss()

    def targets(self, rows: Rows) -> tuple[Array, Array]:
        """The target that the engine is given, and a factor on each row's loss."""
        raise NotImplementedError

    def working(self, rows: Rows) -> Array:
        """(rows, outputs): what a column should go with, if it tells anything."""
        raise NotImplementedError

    def start(self, rows: Rows) -> Array:
        """The outputs of a model that knows no column."""
        return np.zeros(1)

    def dispersion(self, rows: Rows, outputs: Callable[[Rows], Array], cost: float | None) -> float:
        """By which the loss is divided, to be a log likelihood. `cost` is the engine's mean loss,
        or None before any training."""
        return 1.0

    def training_losses(self, outputs: Array, rows: Rows) -> Array:
        """Each row's loss, on the scale on which the model learns."""
        return self.losses(self.answers(outputs), rows)

    def slopes(self, outputs: Array, rows: Rows) -> tuple[Array, Array]:
        """The first and the expected second derivative of each row's loss by its one output."""
        raise NotImplementedError

    def most_slope(self, dispersion: float) -> float:
        """A row pulls a landmark no harder, so that its target cannot be read back."""
        return np.inf

    def shortfall(self, outputs: Callable[[Rows], Array], rows: Rows) -> float:
        """By how much all `outputs` lie too low, after a descent under `most_slope`."""
        return 0.0

    def calibrated(self, outputs: Array, held: Rows, training: Rows) -> Self:
        """With the calibration that the `outputs` for the `held` rows ask for."""
        return self

    @property
    def rescaling(self) -> tuple[float, Array | float]:
        """The gain and the offset by which the calibration changes the outputs themselves."""
        return 1.0, 0.0

    def answers(self, outputs: Array) -> Array:
        """Calibrated class scores, or numbers in the user's units."""
        raise NotImplementedError

    def losses(self, answers: Array, rows: Rows) -> Array:
        """Each row's loss in the user's units, by which candidates are compared."""
        raise NotImplementedError

    def residuals(self, answers: Array, rows: Rows) -> Array:
        """(rows, outputs) of about equal spread, which would be noise if the model were right."""
        errors = rows.y - answers * exposure_of(rows)
        return ranks_of(errors)[:, None] / len(rows) - 0.5

    def embedded(self, outputs: Array) -> Array:
        """The answers as points whose squared distances follow the loss."""
        return self.answers(outputs)[:, None]

    def pooled(self, outputs: Array, shares: Array) -> Array:
        """The outputs that give the mean answer under each row of `shares`, (groups, rows)."""
        raise NotImplementedError

    def quoted(self, loss: float, answers: Array, rows: Rows) -> Quoted:
        """By default the root of the mean loss, which is in the target's units."""
        root = loss**0.5
        return Quoted(root, slope=1 / (2 * root) if root else 1.0)

    def regressed(self, basis: Array, rows: Rows, penalties: Sequence[float]) -> list[Array]:
        """The coefficients of the `basis`, whose first column is 1, under each of these ridge
        `penalties` for each row. Each fit starts from that of the next firmer penalty."""
        coefficients = np.zeros(basis.shape[1])
        coefficients[0] = self.start(rows)[0]
        _, curvature = self.slopes(basis @ coefficients, rows)
        information = rows.weight @ curvature
        by_penalty = {}
        for penalty in sorted(penalties, reverse=True):
            ridge = np.full(len(coefficients), penalty * information)
            ridge[0] = 1e-9 * information  # the intercept is all but free
            coefficients = self._by_newton(basis, rows, ridge, coefficients)
            by_penalty[penalty] = coefficients
        return [by_penalty[penalty] for penalty in penalties]

    def _by_newton(self, basis: Array, rows: Rows, ridge: Array, coefficients: Array) -> Array:
        for _ in range(_NEWTON_STEPS):
            slope, curvature = self.slopes(basis @ coefficients, rows)
            scaled = basis * np.sqrt(rows.weight * curvature)[:, None]
            gradient = (rows.weight * slope) @ basis + ridge * coefficients
            step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), -gradient)
            length = np.abs(basis @ step).max()
            coefficients = coefficients + step * _LONGEST_STEP / max(length, _LONGEST_STEP)
            if length < _SETTLED:
                break
        return coefficients


@dataclass(frozen=True)
class NumberObjective(Objective):
    """Of a model whose one output leads through a `link` to a number."""

    has_dispersion: ClassVar = True

    link: Link

    @property
    def name(self) -> str:
        return "log" if self.link.is_log else ""

    def calibrated(self, outputs: Array, held: Rows, training: Rows) -> Self:
        return replace(self, link=self.link.unbiased(outputs[:, 0], held))

    def settled(self, outputs: Array, rows: Rows) -> Link:
        """The link of the final model, which has these `outputs` for its own training `rows`.
        Held-out rows that come later err by the drift, which must not stay in the model."""
        link = self.calibrated(outputs, rows, rows).link
        if not link.is_log:
            return link
        # Effects that multiply would carry an unusual row far beyond any that was seen.
        highest = float(f"{_HEADROOM * link.backward(outputs).max():.3g}")
        return replace(link, high=min(link.high, highest))

    def pooled(self, outputs: Array, shares: Array) -> Array:
        link = replace(self.link, factor=1.0, low=-np.inf, high=np.inf)
        return link.forward(shares @ link.backward(outputs).clip(self.link.low, self.link.high))

    def answers(self, outputs: Array) -> Array:
        return self.link.backward(outputs[:, 0])
