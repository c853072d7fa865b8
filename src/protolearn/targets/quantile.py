"""A target that is a quantile of a number, under the pinball loss (Koenker and Bassett, 1978)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.losses import PINBALL, Loss
from ..runtime.wording import short
from .answers import Answers
from .links import Link
from .objective import NumberObjective, Quoted
from .quantity import Quantity
from .scores import Performance, Score, Scores
from .target import Truth, Verdict

_ROUNDED = 0.03  # deviations, over which Newton's method rounds the loss's corner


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
        return self.link if rows.times is None else super().settled(outputs, rows)

    def losses(self, answers: Array, rows: Rows) -> Array:
        return pinball(rows.y, answers, self.level)

    def quoted(self, loss: float, answers: Array, rows: Rows) -> Quoted:
        return Quoted(loss, 1.0)


@dataclass(frozen=True)
class QuantileScores(Scores):
    main_field: ClassVar = "pinball"
    meanings: ClassVar = {
        "pinball": ("pinball loss", "the error, as a quantile has it; lower is better"),
        "pinball_explained": ("loss explained", "0 is guessing one value for all rows"),
        "share_below": ("share at or below", "rows that stay within the answer"),
    }

    pinball: Score
    pinball_explained: Score
    share_below: Score
    pinball_of_one_value: float

    def briefly(self) -> str:
        return f"error (pinball loss) {self.pinball}, with {self.share_below.alone} at or below"


@dataclass(frozen=True)
class Quantile(Quantity):
    """The value that the share `level` of such rows stay within."""

    task: ClassVar = "quantile"

    level: float = 0.5

    @property
    def description(self) -> str:
        return f"the {self.level:g} quantile of a number"

    @property
    def answer_name(self) -> str:
        return f"{self.level:g} quantile of {self.name}"

    @property
    def settings(self) -> dict[str, object]:
        return {"counts": False, "quantile": self.level}

    def _losses(self, truth: Truth, answers: Answers) -> tuple[Array, Array]:
        guess = _quantile(truth.y, truth.weight, self.level)
        return pinball(truth.y, answers.predicted, self.level), pinball(truth.y, guess, self.level)

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        losses, guessed = self._losses(truth, answers)
        return QuantileScores(
            Score.of_loss(losses, groups, "amount", truth.weights),
            Score.of_skill(truth.weight * losses, truth.weight * guessed, groups),
            Score.of_share(truth.y <= answers.predicted, truth.weight, groups),
            truth.mean(guessed),
        )

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        return Performance.of_skill(
            "loss explained", *(truth.weight * self._losses(truth, answers))
        )

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        assert isinstance(scores, QuantileScores)
        said = [
            f"Error of the {self.level:.0%} quantile (pinball loss) on {where}: {scores.pinball}. "
            f"Guessing one value for all rows gives {short(scores.pinball_of_one_value)}.",
            f"At or below the answer are {scores.share_below}, where {self.level:.0%} should be.",
        ]
        return Verdict(said, scores.pinball_explained.low > 0)

    def summary(self) -> dict[str, object]:
        return super().summary() | {"quantile": self.level}
