"""A target that is a quantile of a number, under the pinball loss (Koenker and Bassett, 1978)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.losses import PINBALL, Loss
from .answers import Answers
from .links import Link
from .objective import NumberObjective, Quoted
from .quantity import NumberScorer, Quantity
from .scorer import Scorer
from .scores import Performance, Score, Scores
from .truth import Truth

_ROUNDED = 0.03  # deviations; Newton's method needs the loss's corner rounded over this width


def pinball(y: Array, predicted: Array | float, level: float) -> Array:
    """Each row's loss: `level` for each unit too low, and 1 − `level` for each too high."""
    return np.maximum(level * (y - predicted), (level - 1) * (y - predicted))


def _quantile(values: Array, weight: Array, level: float) -> float:
    return float(np.quantile(values, level, weights=weight, method="inverted_cdf"))


@dataclass(frozen=True)
class Pinball(NumberObjective):
    """A quantile of the log is the log of the quantile, so a link needs no correction."""

    pace: ClassVar = 0.3
    penalties: ClassVar[tuple[float, ...]] = (1e-4, 0.01, 0.1)

    level: float

    @property
    def loss(self) -> Loss:
        return Loss(PINBALL, float(self.level))

    def targets(self, rows: Rows) -> tuple[Array, Array]:
        return self.link.forward(rows.y), np.broadcast_to(1.0, len(rows))

    def working(self, rows: Rows) -> Array:
        return self.link.forward(rows.y)[:, None]

    def start(self, rows: Rows) -> Array:
        return np.array([_quantile(self.link.forward(rows.y), rows.weight, self.level)])

    def dispersion(self, rows: Rows, outputs: Callable[[Rows], Array], cost: float | None) -> float:
        """The scale of an asymmetric Laplace distribution, which is the mean loss."""
        if cost is None:
            return float(self.training_losses(self.start(rows)[None], rows).mean())
        return cost

    def training_losses(self, outputs: Array, rows: Rows) -> Array:
        return pinball(self.link.forward(rows.y), outputs[:, 0], self.level)

    def slopes(self, outputs: Array, rows: Rows) -> tuple[Array, Array]:
        """Of the parabola that touches the loss from above (Hunter and Lange, 2000)."""
        errors = outputs - self.link.forward(rows.y)
        curvature = 0.5 / (np.abs(errors) + _ROUNDED)
        return curvature * errors + 0.5 - self.level, curvature

    def calibrated(self, outputs: Array, held: Rows, training: Rows) -> Self:
        link = self.link
        shortfall = _quantile(link.forward(held.y) - outputs[:, 0], held.weight, self.level)
        return replace(self, link=replace(link, centre=link.centre + link.spread * shortfall))

    def settled(self, outputs: Array, rows: Rows) -> Link:
        """Training rows lie closer to the answers than new ones, so held-out rows know better."""
        if rows.times is None:
            return self.link
        return super().settled(outputs, rows)

    def losses(self, answers: Array, rows: Rows) -> Array:
        return pinball(rows.y, answers, self.level)

    def quoted(self, loss: float, answers: Array, rows: Rows) -> Quoted:
        return Quoted(loss, slope=1.0)


@dataclass(frozen=True)
class QuantileScores(Scores):
    main_field: ClassVar = "pinball"
    performance_fields: ClassVar = {"loss explained": "pinball_explained"}

    pinball: Score
    pinball_explained: Score
    share_below: Score
    pinball_of_one_value: float


@dataclass(frozen=True)
class QuantileScorer(NumberScorer):
    level: float

    def _losses(self, truth: Truth, answers: Answers) -> tuple[Array, Array]:
        """Each row's under its answer, and under one guess for all rows."""
        guess = _quantile(truth.y, truth.weight, self.level)
        return pinball(truth.y, answers.predicted, self.level), pinball(truth.y, guess, self.level)

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        losses, guessed = self._losses(truth, answers)
        return QuantileScores(
            pinball=Score.of_loss(losses, groups, "amount", truth.weights),
            pinball_explained=Score.of_skill(truth.weight * losses, truth.weight * guessed, groups),
            share_below=Score.of_share(truth.y <= answers.predicted, truth.weight, groups),
            pinball_of_one_value=truth.mean(guessed),
        )

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        losses, guessed = self._losses(truth, answers)
        return Performance.of_skill("loss explained", truth.weight * losses, truth.weight * guessed)

    def has_skill(self, scores: Scores, truth: Truth) -> bool:
        assert isinstance(scores, QuantileScores)
        return scores.pinball_explained.low > 0


@dataclass(frozen=True)
class Quantile(Quantity):
    """The value that the share `level` of such rows stay within."""

    task: ClassVar = "quantile"

    level: float = 0.5

    @property
    def scorer(self) -> Scorer:
        return QuantileScorer(self.name, self.level)

    @property
    def description(self) -> str:
        return f"the {self.level:g} quantile of a number"

    @property
    def settings(self) -> dict[str, object]:
        return {"counts": False, "quantile": self.level}

    def summary(self) -> dict[str, object]:
        return super().summary() | {"quantile": self.level}
