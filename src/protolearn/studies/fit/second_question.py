"""The score for a second question, where it says something that the first does not."""

from dataclasses import dataclass

import numpy as np

from ...targets.scores import Scores
from ..roles.questions import Question
from ..validation.assessment import Assessment

_OTHER_PERFORMANCE, _OTHER_ERROR = 0.02, 1.05  # a second score that is nearer says nothing new
_SURELY = 0.05  # a smaller difference must also lie beyond chance

KINDS = KNOWN_GROUPS, NEW_GROUPS, SAME_PERIOD, LATER_ROWS = (
    "known_groups",
    "new_groups",
    "same_period",
    "later_rows",
)


@dataclass(frozen=True)
class Second:
    """The model's answers on folds that put another `question` than the `first`."""

    question: Question
    held: Assessment
    first: Question

    @property
    def scores(self) -> Scores:
        return self.held.scores

    @property
    def kinds(self) -> dict[str, str]:
        """How its rows differ from those of the first question, and in which column."""
        first, second, found = self.first, self.question, {}
        if first.group and not second.group:
            found[KNOWN_GROUPS] = first.group
        if second.group and second.group != first.group:
            found[NEW_GROUPS] = second.group
        elif first.time:
            found[SAME_PERIOD] = first.time
        if second.time:
            found[LATER_ROWS] = second.time
        return found

    def differs_from(self, held: Assessment) -> bool:
        """Whether the harder of the two questions is clearly answered worse."""
        first, second = self.first, self.question
        return (second.holds_out_more(first) and _is_clearly_worse(self.held, held)) or (
            first.holds_out_more(second) and _is_clearly_worse(held, self.held)
        )


def _is_clearly_worse(held: Assessment, other: Assessment) -> bool:
    """In its performance, or in the main score: its accuracy, or its error."""
    behind = other.performance.value - held.performance.value
    ours, theirs = held.scores.main, other.scores.main
    if np.array_equal(held.rows, other.rows) and abs(behind) < _SURELY:
        paired = other.performance.less(held.performance).score(held.groups)
        if paired.low < 0 and not (ours.high < theirs.value or ours.low > theirs.value):
            return False
    if ours.style == "share":
        return max(behind, theirs.value - ours.value) > _OTHER_PERFORMANCE
    has_more_error = behind > 0 and ours.value > _OTHER_ERROR * theirs.value
    return behind > _OTHER_PERFORMANCE or has_more_error
