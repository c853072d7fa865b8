"""What a report says of a predicted quantile. Its figures are those of any number."""

from typing import ClassVar

from ...runtime.wording import short
from ...studies.validation.assessment import Assessment
from ...targets.quantile import Quantile, QuantileScores
from ...targets.scores import Scores
from .number_parts import NumberParts


class QuantileParts(NumberParts):
    meanings: ClassVar = {
        "pinball": ("pinball loss", "the error, as a quantile has it; lower is better"),
        "pinball_explained": ("loss explained", "0 is guessing one value for all rows"),
        "share_below": ("share at or below", "rows that stay within the answer"),
    }

    target: Quantile

    @property
    def answer_name(self) -> str:
        return f"{self.target.level:g} quantile of {self.target.name}"

    def verdict(self, held: Assessment, where: str) -> list[str]:
        scores = held.scores
        assert isinstance(scores, QuantileScores)
        level = f"{self.target.level:.0%}"
        return [
            f"Error of the {level} quantile (pinball loss) on {where}: {scores.pinball}. "
            f"Guessing one value for all rows gives {short(scores.pinball_of_one_value)}.",
            f"At or below the answer are {scores.share_below}, where {level} should be.",
        ]

    def briefly(self, scores: Scores) -> str:
        assert isinstance(scores, QuantileScores)
        return f"error (pinball loss) {scores.pinball}, with {scores.share_below.alone} at or below"
