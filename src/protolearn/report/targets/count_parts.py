"""What a report says of a predicted count. Its figures are those of any number."""

from typing import ClassVar

from ...engine import Array
from ...runtime.wording import short
from ...studies.validation.assessment import Assessment
from ...targets.answers import Answers
from ...targets.counts import CountScores
from ...targets.scores import Scores
from ...targets.truth import Truth
from .number_parts import NumberParts
from .target_parts import three_digits


def _rate(counts: Array, truth: Truth) -> float:
    """Their mean for each unit of the exposure, if there is one."""
    if truth.spans is None:
        return truth.mean(counts)
    return truth.mean(counts) / (truth.mean(truth.spans) or 1)


class CountParts(NumberParts):
    meanings: ClassVar = {
        "deviance": ("Poisson deviance", "the error, as counts have it; lower is better"),
        "deviance_explained": ("deviance explained", "0 is guessing one rate for all rows"),
        "total": ("predicted over true total", "1 is right"),
        **NumberParts.meanings,
    }

    @property
    def _unit(self) -> str:
        exposure = self.target.span
        return f" for each unit of {exposure.name}" if exposure else ""

    @property
    def answer_name(self) -> str:
        return self.target.name + self._unit

    def verdict(self, held: Assessment, where: str) -> list[str]:
        scores = held.scores
        assert isinstance(scores, CountScores)
        return [
            f"Share of the variation in the counts that it explains, on {where}: "
            f"{scores.deviance_explained}. Guessing one rate for all rows gives 0.",
            f"Its error (Poisson deviance) is {scores.deviance}, against "
            f"{short(scores.deviance_of_the_mean)} for that guess. The predicted total is "
            f"{scores.total.alone} times the true one.",
        ]

    def briefly(self, scores: Scores) -> str:
        assert isinstance(scores, CountScores)
        explained = scores.deviance_explained.value
        return f"error (deviance) {scores.deviance}, with {explained:.1%} explained"

    def outcome(self, truth: Truth) -> str:
        return f"They had {three_digits(_rate(truth.y, truth))} {self.answer_name} on average."

    def answer(self, answers: Answers) -> str:
        return super().answer(answers) + self._unit

    def on_held_out(self, truth: Truth, answers: Answers) -> str:
        if truth.spans is None:
            return super().on_held_out(truth, answers)
        rate = _rate(answers.predicted, truth)
        return f"Held out, they were given {three_digits(rate)} on average."
