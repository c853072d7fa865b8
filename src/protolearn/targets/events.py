"""A target that is the time to an event."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.category import Category
from ..columns.coded import Coded
from ..columns.column import Column
from ..columns.span import Span
from ..columns.spelling import folded
from ..columns.table import Table
from ..engine import Array
from ..fitting.decisions import class_index
from ..fitting.table_model import Features
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .answers import Answers
from .base import Target, Truth, Verdict
from .scores import Merit, Score, Scores
from .survival import brier_losses, concordance, cumulative_hazard, kaplan_meier, still_followed

_GRID = 25  # times, over which the Brier score is integrated
_FOLLOWED = 0.1, 0.9  # the quantiles of the follow-up times between which they lie
_HAPPENED = re.compile(
    r"1|2|dead|died|death|deceased|event|relapsed?|recurr\w*|progress\w*|fail\w*|churned|\d:(?!0).*",
    re.I,
)
_DID_NOT = re.compile(r"0|0:.*|alive|living|censored|none|no event|event.?free|active|ok", re.I)


@dataclass(frozen=True)
class EventScores(Scores):
    main_field: ClassVar = "concordance"
    meanings: ClassVar = {
        "concordance": ("concordance (Harrell)", "pairs in the right order; 0.5 is chance"),
        "uno_concordance": ("concordance (Uno)", "the same, corrected for the censoring"),
        "integrated_brier": ("integrated Brier score", "the error of the curves; lower is better"),
    }

    concordance: Score
    uno_concordance: Score
    integrated_brier: Score | None
    integrated_brier_of_one_curve: float

    def briefly(self) -> str:
        return f"concordance {self.concordance}"


def _event_last(name: str, values: list[str], named: str | None) -> tuple[str, ...]:
    """The column's one or two values, with that of the event last."""
    if named is not None:
        event = values[class_index(np.array(values), named)]
    else:
        happened = [
            v
            for v in values
            if _HAPPENED.fullmatch(folded(v)) and not _DID_NOT.fullmatch(folded(v))
        ]
        others = [v for v in values if not _DID_NOT.fullmatch(folded(v))]
        if not others:
            raise InputError(f'No row has an event in "{name}", so there is nothing to learn.')
        if not happened and len(others) > 1:
            raise InputError(
                f'Which of {listed(values)} in "{name}" is the event? Name it with --positive.'
            )
        event = (happened or others)[-1]
        if re.fullmatch(r"(is.?)?(censored|alive|survived)", name, re.I) and folded(event) == "1":
            event = next((value for value in values if value != event), event)
    return *(value for value in values if value != event), event


@dataclass(frozen=True)
class Event(Target):
    """Its value is 1 for an event and 0 where the follow-up, its `span`, ended without one. The
    last level of its feature is the event. Survival is scored at the `times`, and given `at` some.
    """

    task: ClassVar = "event"
    shown_as: ClassVar = task
    default_model: ClassVar = "autolvqsurvival"
    answer_word: ClassVar = "relative risk"

    times: tuple[float, ...] = ()
    at: tuple[float, ...] = ()

    @classmethod
    def of(cls, table: Table, column: Column, span: Span, named: str | None) -> "Event":
        values = column.labels.drop_nulls().unique().sort().to_list()
        if len(values) > 2 and named is None:
            raise InputError(
                f'"{column.name}" has the values {listed(values)}, but an event has two: it '
                "happened, or it did not. Name the event with --positive, and all other rows count "
                "as cut short; or pass --task classes."
            )
        if not values:
            raise InputError(f'Column "{column.name}" is empty.')
        feature = Category(column.name, _event_last(column.name, values, named))
        return cls(feature, span=span).within(table)

    def given_at(self, times: Sequence[float]) -> Self:
        if any(not 0 <= time < np.inf for time in times):
            raise InputError("--at needs times of at least 0.")
        return replace(self, at=tuple(sorted(set(map(float, times)))) or self.at)

    def within(self, table: Table) -> Self:
        if self.span is None:
            raise InputError("This model does not know the column of the follow-up time.")
        events, spans = self.known(table)[1]
        if spans is None or not events.any():
            raise InputError(f'No row has both an event in "{self.name}" and a time.')
        first, last = np.quantile(spans, _FOLLOWED)
        times = np.unique(np.linspace(first, last, _GRID))
        return replace(self, times=tuple(times.tolist()), at=self.at or round_times(spans))

    @property
    def description(self) -> str:
        event = self.feature.levels[-1]
        return f'the time to an event, which is "{event}" unless --positive names another'

    @property
    def answer_name(self) -> str:
        return f"relative risk of {self.name}"

    def read(self, table: Table) -> Truth:
        codes, spans = super().read(table)
        return Truth(
            np.where(np.isnan(codes), np.nan, codes == len(self.feature.levels) - 1), spans
        )

    def strata(self, truth: Truth) -> Array:
        return truth.y.astype(np.intp)

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        return {"y": np.column_stack([truth.y, _spans(truth)])}

    def association(self, truth: Truth) -> Array:
        """Martingale residuals."""
        hazard = cumulative_hazard(_spans(truth), truth.y, np.ones(len(truth.y)))
        return (truth.y - hazard.at(_spans(truth)))[:, None]

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        survival = model.predict_survival(X, np.r_[self.times, self.at])
        medians = model.predict_median(X)[:, None]
        return Answers(model.predict(X), survival=np.hstack([survival, medians]))

    def constant(self, value: float, rows: int) -> Answers:
        row = np.r_[np.full(len(self.times) + len(self.at), 1.0 - value), np.nan]
        return Answers(np.ones(rows), survival=np.tile(row, (rows, 1)))

    def survival_at(self, answers: Answers) -> Array:
        """(rows, `at`)."""
        assert answers.survival is not None
        return answers.survival[:, len(self.times) : -1]

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        events, times, grid = truth.y, _spans(truth), np.array(self.times)
        followed = still_followed(times, events).at(times)
        weight = np.divide(
            times < grid[-1], followed**2, out=np.zeros(len(times)), where=followed > 0
        )
        plain, corrected = (
            concordance(times, events, answers.predicted, w) for w in (None, weight)
        )
        brier = None
        if answers.survival is not None:
            losses = brier_losses(times, events, answers.survival[:, : len(grid)], grid)
            brier = Score.of_loss(losses, groups)
        one_curve = np.tile(kaplan_meier(times, events)[0].at(grid), (len(times), 1))
        guessed = float(brier_losses(times, events, one_curve, grid).mean())
        return EventScores(plain.score(groups), corrected.score(groups), brier, guessed)

    def merit(self, truth: Truth, answers: Answers) -> Merit:
        return concordance(_spans(truth), truth.y, answers.predicted)

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        assert isinstance(scores, EventScores)
        said = [
            f"Concordance on {where}: {scores.concordance}. That is how often, of two rows, the "
            "one with the earlier event had the higher risk; guessing gives 0.5.",
            f'{int(truth.y.sum()):,} of {len(truth.y):,} rows had the event, "{self.name}" = '
            f'"{self.feature.levels[-1]}". Integrated Brier score: {scores.integrated_brier}, '
            f"against {scores.integrated_brier_of_one_curve:.3f} for one curve for all.",
        ]
        return Verdict(said, scores.concordance.low > 0.5)

    def outcome(self, truth: Truth) -> str:
        time = self.at[len(self.at) // 2]
        said = f"{int(truth.y.sum()):,} had the event"
        if time > _spans(truth).max():
            return f"{said}."
        free = kaplan_meier(_spans(truth), truth.y)[0].at(np.array([time]))[0]
        return f"{said}, and {free:.0%} were without it at {time:g}."

    def answer_text(self, model: BaseEstimator, case: Coded) -> str:
        time = self.at[len(self.at) // 2]
        free = model.predict_survival(case, [time])[0, 0]
        return (
            f"a relative risk of {super().answer_text(model, case)}, and {free:.0%} without the "
            f"event at {time:g}"
        )

    def columns(self, answers: Answers) -> dict[str, Array]:
        assert answers.survival is not None
        at = zip((f"survival_{time:g}" for time in self.at), self.survival_at(answers).round(6).T)
        risk = answers.predicted
        return {
            "prediction": risk,
            "risk": risk,
            "median_time": answers.survival[:, -1],
            **dict(at),
        }

    def summary(self) -> dict[str, object]:
        duration = self.span and self.span.name
        return super().summary() | {"event": self.feature.levels[-1], "duration": duration}


def _spans(truth: Truth) -> Array:
    assert truth.spans is not None
    return truth.spans


def round_times(spans: Array) -> tuple[float, ...]:
    """Up to three round times within most of the follow-up."""
    end = float(np.quantile(spans, _FOLLOWED[1])) or float(spans.max()) or 1.0
    unit = 10 ** np.floor(np.log10(end / 3))
    step = max(size * unit for size in (1, 2, 2.5, 5) if size * unit <= end / 3 * (1 + 1e-9))
    return tuple(float(f"{step * count:.3g}") for count in (1, 2, 3))
