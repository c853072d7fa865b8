"""How the answers for a target are scored against the truth."""

from dataclasses import dataclass

from ..engine import Array
from .answers import Answers
from .risks import Calibration, Risks
from .scores import Performance, Scores
from .truth import Truth


@dataclass(frozen=True)
class Scorer:
    """Scores the answers for one kind of target.

    Rows with the same number in `groups` are no independent evidence. Of two classes, `positive`
    is the index of the one that is looked for.
    """

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        raise NotImplementedError

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        """The one score by which two models are compared."""
        raise NotImplementedError

    def has_skill(self, scores: Scores, truth: Truth) -> bool:
        """Whether the scores are clearly better than those of guessing."""
        raise NotImplementedError

    def risks(self, truth: Truth, answers: Answers, positive: int | None) -> dict[str, Risks]:
        """Each outcome that the answers give a probability of, by its name."""
        return {}

    def calibrations(
        self, truth: Truth, answers: Answers, groups: Array, positive: int | None
    ) -> dict[str, Calibration]:
        """How well the answers agree with what happened, by the name of what was predicted."""
        risks = self.risks(truth, answers, positive)
        return {name: of_outcome.calibration(groups) for name, of_outcome in risks.items()}
