"""What a report shows of predicted numbers and counts."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ..html.figures import Picture
from ..html.page import Element, Section, Worst
from ..html.tables import number

_BINS = 10  # of the predictions, in their figure


def figures(held: Assessment, fewest: int) -> list[Element]:
    if len(held.y) < _BINS * fewest and fewest > 1:
        return []
    predicted, name = held.answers.predicted, held.target.name
    draw = partial(plot.predicted_against_true, held.y, predicted, name, rows=fewest == 1)
    caption = "For each tenth of the predictions, black shows the true mean and the middle 80%."
    return [Picture(caption, draw)]


def worst_rows(held: Assessment) -> Worst:
    predicted = held.answers.predicted
    cells = {"true": held.y, "predicted": predicted}
    caption = "The largest errors: values to check."
    return Worst(caption, np.arange(len(held.y)), np.abs(predicted - held.y), cells)


def further(held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
    ends, covered = held.answers.ends, held.covered()
    if ends is None or not covered:
        return []
    low, middle, high = map(number, np.quantile(np.diff(ends), [0.1, 0.5, 0.9], method="nearest"))
    text = (
        f'"predict --coverage {held.coverage:g}" gives each row an interval that should hold the '
        f"truth {100 * held.coverage:g}% of the time. Here they did so for {covered}. They are "
        f"wider where the model errs more: {middle} in the median, and from {low} to {high} for "
        "four rows in five."
    )
    return [Section("Can I trust the number?", text)]


def of_cases(served: Served, cases: Sequence[Case]) -> list[Element]:
    return []
