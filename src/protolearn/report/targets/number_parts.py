"""What a report says and shows of a predicted number."""

from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...runtime.wording import short
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ...targets.quantity import NumberScores
from ...targets.scores import Scores
from ...targets.truth import Truth
from ..html.figures import Picture
from ..html.page import Element, Section, Worst
from ..html.tables import number
from .target_parts import TargetParts, three_digits

_BINS = 10  # the figure shows each tenth of the predictions, and each needs enough rows


class NumberParts(TargetParts):
    meanings: ClassVar = {
        "rmse": ("RMSE", "the typical error, where large ones count more"),
        "mae": ("MAE", "the mean error"),
        "r2": ("R²", "the share of the variance that is explained; 0 is no better than guessing"),
    }

    def verdict(self, held: Assessment, where: str) -> list[str]:
        scores = held.scores
        assert isinstance(scores, NumberScores)
        first = (
            f"Typical error (RMSE) on {where}: {scores.rmse}. Always guessing the mean gives "
            f"{short(scores.rmse_of_the_mean)}."
        )
        if scores.rmse_of_the_last_level is not None:
            first += f" The last known level gives {short(scores.rmse_of_the_last_level)}."
        return [
            first,
            f"Mean error (MAE): {scores.mae}, against {short(scores.mae_of_the_mean)}. Variance "
            f"explained (R²): {scores.r2}.",
        ]

    def briefly(self, scores: Scores) -> str:
        assert isinstance(scores, NumberScores)
        return f"typical error (RMSE) {scores.rmse}, variance explained (R²) {scores.r2.alone}"

    def difference(self, amount: float) -> str:
        return number(amount)

    def figures(self, held: Assessment, fewest: int) -> list[Element]:
        if len(held.y) < _BINS * fewest and fewest > 1:
            return []
        draw = partial(
            plot.predicted_against_true,
            held.y,
            held.answers.predicted,
            self.target.name,
            rows=fewest == 1,
        )
        caption = "For each tenth of the predictions, black shows the true mean and the middle 80%."
        return [Picture(caption, draw)]

    def worst_rows(self, held: Assessment) -> Worst:
        predicted = held.answers.predicted
        cells = {"true": held.y, "predicted": predicted}
        caption = "The largest errors: values to check."
        return Worst(caption, np.arange(len(held.y)), np.abs(predicted - held.y), cells)

    def further(self, held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
        ends = held.answers.ends
        covered = held.covered()
        if ends is None or not covered:
            return []
        widths = np.quantile(np.diff(ends), [0.1, 0.5, 0.9], method="nearest")
        low, middle, high = map(number, widths)
        text = (
            f'"predict --coverage {held.coverage:g}" gives each row an interval that should hold '
            f"the truth {100 * held.coverage:g}% of the time. Here they did so for {covered}. "
            f"Their width was {middle} in the median, and from {low} to {high} for four rows in "
            "five."
        )
        return [Section("Can I trust the number?", text)]

    def case_name(self, served: Served, case: Case) -> str:
        return f"about {three_digits(served.model.prototype_values_[case.k])} (prototype {case.k})"

    def outcome(self, truth: Truth) -> str:
        ends = np.quantile(truth.y, [0.25, 0.5, 0.75], weights=truth.weight, method="inverted_cdf")
        low, middle, high = map(three_digits, ends)
        return f"Their median {self.target.name} is {middle}, and half lie from {low} to {high}."
