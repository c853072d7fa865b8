"""What a report needs of every kind of target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ...runtime.wording import short
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ...targets.answers import Answers
from ...targets.scores import Scores
from ...targets.target import Target
from ...targets.truth import Truth
from ..html.page import Element, Section, Worst


def three_digits(value: float) -> str:
    return short(float(f"{value:.3g}"))


@dataclass(frozen=True)
class TargetParts:
    """The sentences and figures of one kind of target. None shows fewer rows than `fewest`."""

    # For the field of each score, in the order of a table: its name, and what it means. {} is the
    # positive class.
    meanings: ClassVar[dict[str, tuple[str, str]]]

    target: Target

    # Names

    @property
    def answer_name(self) -> str:
        """What a model's answer is."""
        return self.target.name

    @property
    def event_names(self) -> dict[str, str]:
        """What an "incidence" is of, and what a "survival" is without."""
        return {}

    # How well a model does

    def verdict(self, held: Assessment, where: str) -> list[str]:
        """The scores in plain words. `where` is such as "rows that the model had not seen"."""
        raise NotImplementedError

    def briefly(self, scores: Scores) -> str:
        """The main scores, as a part of a sentence."""
        raise NotImplementedError

    def difference(self, amount: float) -> str:
        """How far two answers lie apart; by default, as probabilities."""
        return f"{100 * amount:.2g} percentage points"

    def figures(self, held: Assessment, fewest: int) -> list[Element]:
        """Those beside the table of scores."""
        raise NotImplementedError

    def worst_rows(self, held: Assessment) -> Worst | None:
        """Those whose truth is worth checking, if a bad answer says anything about that."""
        return None

    def further(self, held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
        """On thresholds, and on how far an answer can be taken at its word."""
        raise NotImplementedError

    # The typical cases

    def case_name(self, served: Served, case: Case) -> str:
        raise NotImplementedError

    def outcome(self, truth: Truth) -> str:
        """A sentence on how a case's rows turned out."""
        raise NotImplementedError

    def answer(self, answers: Answers) -> str:
        """The model's answer for one case, as its card says it."""
        return three_digits(answers.predicted[0])

    def on_held_out(self, truth: Truth, answers: Answers) -> str:
        """A sentence on the answers that a case's rows got while they were held out."""
        return f"Held out, their median answer was {three_digits(np.median(answers.predicted))}."

    def of_cases(self, served: Served, cases: Sequence[Case]) -> list[Element]:
        """Figures below the cards."""
        return []
