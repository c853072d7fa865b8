"""The objectives of classes, of numbers, and of counts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.losses import DEVIANCE, FLOORED, Loss
from .links import Link, deviances, exposure_of
from .objective import NumberObjective, Objective, Quoted
from .tempering import Tempering, log_losses

_FIRST_NOISE = 0.3  # the variance that a standardised target is first taken to keep
_MOST_ERROR = 1.2  # deviations; a row that erred more could be read back from a landmark
_MEASURED = 3000  # rows are enough for the dispersion of counts; more only cost time
_LEAST_CURVATURE = 1e-3  # keeps a Newton step finite where all rows rest on the floor


@dataclass(frozen=True)
class LogLoss(Objective):
    """−ln of the probability of a row's class, where the outputs are the classes' scores."""

    is_quadratic: ClassVar = True  # as discriminant analysis
    penalties: ClassVar[tuple[float, ...]] = (1e-3, 0.02, 0.3, 3.0)

    classes: int
    tempering: Tempering | None = field(default=None, compare=False)

    @property
    def n_classes(self) -> int:
        return self.classes

    def targets(self, rows: Rows) -> tuple[Array, Array]:
        return rows.y, np.broadcast_to(1.0, len(rows))

    def working(self, rows: Rows) -> Array:
        classes = np.unique(rows.y)
        if len(classes) == 2:  # one tells as much as both
            classes = classes[1:]
        return (rows.y[:, None] == classes).astype(float)

    def start(self, rows: Rows) -> Array:
        logs = np.log(np.bincount(rows.y, rows.weight, self.classes) + 0.5)
        return logs - logs.mean()

    def calibrated(self, outputs: Array, held: Rows, training: Rows) -> Self:
        weights = np.bincount(training.y, training.weight, self.classes)
        return replace(self, tempering=Tempering.of(outputs, held, weights))

    @property
    def rescaling(self) -> tuple[float, Array | float]:
        if self.tempering is None:
            return 1.0, 0.0
        return self.tempering.gain, self.tempering(np.zeros(self.classes))

    def answers(self, outputs: Array) -> Array:
        return self.tempering(outputs) if self.tempering else outputs

    def losses(self, answers: Array, rows: Rows) -> Array:
        return log_losses(answers, rows.y)

    def residuals(self, answers: Array, rows: Rows) -> Array:
        return (rows.y[:, None] == np.arange(self.classes)) - softmax(answers, axis=1)

    def embedded(self, outputs: Array) -> Array:
        return np.sqrt(softmax(outputs, axis=1))

    def pooled(self, outputs: Array, shares: Array) -> Array:
        return np.log(shares @ softmax(outputs, axis=1) + 1e-6)

    def quoted(self, loss: float, answers: Array, rows: Rows) -> Quoted:
        return Quoted(loss, slope=1.0, is_right=answers.argmax(axis=1) == rows.y)


@dataclass(frozen=True)
class SquaredError(NumberObjective):
    """Least squares, on the target under the inverse of the link."""

    pace: ClassVar = 0.3  # a standardised number spans less than log odds do
    is_quadratic: ClassVar = True
    penalties: ClassVar[tuple[float, ...]] = (1e-7, 1e-5, 1e-3, 0.03, 0.5)

    def targets(self, rows: Rows) -> tuple[Array, Array]:
        return self.link.forward(rows.y), np.broadcast_to(1.0, len(rows))

    def working(self, rows: Rows) -> Array:
        return self.link.forward(rows.y)[:, None]

    def dispersion(self, rows: Rows, outputs: Callable[[Rows], Array], cost: float | None) -> float:
        return _FIRST_NOISE if cost is None else 2 * cost

    def training_losses(self, outputs: Array, rows: Rows) -> Array:
        return (outputs[:, 0] - self.link.forward(rows.y)) ** 2

    def slopes(self, outputs: Array, rows: Rows) -> tuple[Array, Array]:
        return outputs - self.link.forward(rows.y), np.ones(len(rows))

    def most_slope(self, dispersion: float) -> float:
        return _MOST_ERROR * dispersion**0.5

    def shortfall(self, outputs: Callable[[Rows], Array], rows: Rows) -> float:
        """Where errors are skewed, a limit on their pull draws the answers toward the median."""
        if self.link.is_log:  # its factor sets the level
            return 0.0
        slope, curvature = self.slopes(outputs(rows)[:, 0], rows)
        return float(-(rows.weight @ slope) / (rows.weight @ curvature))

    def losses(self, answers: Array, rows: Rows) -> Array:
        return (answers - rows.y) ** 2


@dataclass(frozen=True)
class FlooredError(SquaredError):
    """Least squares for a target that cannot fall below the link's `low`, where many rows lie."""

    is_quadratic: ClassVar = False
    penalties: ClassVar[tuple[float, ...]] = (1e-5, 1e-3, 0.03)

    @property
    def name(self) -> str:
        return "floored"

    @property
    def loss(self) -> Loss:
        return Loss(FLOORED, float(self.link.forward(np.array(self.link.low))))

    def slopes(self, outputs: Array, rows: Rows) -> tuple[Array, Array]:
        errors = outputs - self.link.forward(rows.y)
        # An output below the floor is right for a row that lies on it.
        curvature = ((rows.y > self.link.low) | (errors > 0)).astype(float)
        return errors * curvature, curvature + _LEAST_CURVATURE

    def training_losses(self, outputs: Array, rows: Rows) -> Array:
        return self.slopes(outputs[:, 0], rows)[0] ** 2


@dataclass(frozen=True)
class Deviance(NumberObjective):
    """The answer is a rate. A row's target has the mean m = rate · exposure, and a variance in
    proportion to m to the link's power: Poisson's likelihood for 1, and Tweedie's up to 2."""

    pace: ClassVar = 0.5
    penalties: ClassVar[tuple[float, ...]] = (1e-4, 0.01, 0.1, 0.5)

    judged: float = 0.0  # the power of the deviance that is quoted; 0 is the squared error

    @classmethod
    def of(cls, rows: Rows, power: float, judged: float) -> Self:
        least = 0.5 * (rows.y.max() or 1)  # half an event, so that the rate has a logarithm
        total = max(float(rows.weight @ rows.y), least)
        rate = total / (rows.weight @ exposure_of(rows))
        centre = float(np.log(rate))
        link = Link(
            is_log=True, shift=0.0, centre=centre, spread=1.0, low=0.0, high=np.inf, power=power
        )
        return cls(link, judged)

    @property
    def loss(self) -> Loss:
        return Loss(DEVIANCE, float(self.link.power))

    def targets(self, rows: Rows) -> tuple[Array, Array]:
        expected = np.exp(self.link.centre) * exposure_of(rows)
        return rows.y / expected, expected ** (2 - self.link.power)

    def working(self, rows: Rows) -> Array:
        target, factor = self.targets(rows)
        residuals = (target - 1) * factor
        return residuals[:, None] / (residuals.std() or 1)

    def dispersion(self, rows: Rows, outputs: Callable[[Rows], Array], cost: float | None) -> float:
        """Pearson's. Counts have at least 1."""
        power = self.link.power
        if cost is None:
            mean = np.ones(len(rows))
        else:
            rows = rows.sample(_MEASURED)
            mean = np.exp(outputs(rows)[:, 0])
        target, factor = self.targets(rows)
        pearson = rows.weight @ (factor * (target - mean) ** 2) / (rows.weight @ mean**power)
        return max(float(pearson), 1.0 if power == 1 else 1e-12)

    def slopes(self, outputs: Array, rows: Rows) -> tuple[Array, Array]:
        target, factor = self.targets(rows)
        mean = np.exp(outputs)
        power = self.link.power
        return factor * (mean - target) * mean ** (1 - power), factor * mean ** (2 - power)

    def losses(self, answers: Array, rows: Rows) -> Array:
        return deviances(rows.y, answers * exposure_of(rows), self.judged)

    def training_losses(self, outputs: Array, rows: Rows) -> Array:
        return deviances(rows.y, self.answers(outputs) * exposure_of(rows), self.link.power)

    def embedded(self, outputs: Array) -> Array:
        return self.answers(outputs)[:, None] ** (1 - self.judged / 2)
