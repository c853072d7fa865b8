"""The score for a second question, where it says something that the first does not."""

from dataclasses import dataclass

import numpy as np

from ...targets.scores import Scores
from ..roles.questions import Question
from ..validation.assessment import Assessment

_OTHER_PERFORMANCE = 0.02  # a second score that is nearer says nothing new
_OTHER_ERROR = 1.05  # nor does an error that is larger by a smaller factor
_SURELY = 0.05  # a smaller difference must also lie beyond chance

KNOWN_GROUPS = "known_groups"
NEW_GROUPS = "new_groups"
SAME_PERIOD = "same_period"
LATER_ROWS = "later_rows"
KINDS = KNOWN_GROUPS, NEW_GROUPS, SAME_PERIOD, LATER_ROWS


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
        first, second = self.first, self.question
        kinds = {}
        if first.group and not second.group:
            kinds[KNOWN_GROUPS] = first.group
        if second.group and second.group != first.group:
            kinds[NEW_GROUPS] = second.group
        elif first.time:
            kinds[SAME_PERIOD] = first.time
        if second.time:
            kinds[LATER_ROWS] = second.time
        return kinds

    def differs_from(self, held: Assessment) -> bool:
        """Whether the harder of the two questions is clearly answered worse."""
        first, second = self.first, self.question
        if second.holds_out_more(first) and _is_clearly_worse(self.held, held):
            return True
        return first.holds_out_more(second) and _is_clearly_worse(held, self.held)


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
