"""A target that is the time to an event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.cells.column import Column
from ..columns.kinds.category import Category
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..fitting.follow_ups import cause_numbers
from ..fitting.input_kinds import Features
from ..names import MODELS
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .answers import Answers
from .causes import EventEvidence, EventSign, causes_in
from .censored_scores import Cohort
from .modeller import DECIMALS, Modeller
from .risks import Risks
from .scorer import Scorer
from .scores import Performance, Score, Scores
from .target import Target
from .truth import Truth, TruthReader

FEWEST_AT_RISK = 20  # rows; a curve among fewer is too uncertain to be checked
_GRID = 25  # times are enough to integrate the Brier score over; more only cost time
_LATE = 6  # further times, at which the curves are drawn and checked, but not scored
# The quantiles of the follow-up times between which the curves are scored. Before the first, few
# events have happened; after the last, few rows are left.
_FIRST_SCORED = 0.1
_LAST_SCORED = 0.9


def cohort_of(truth: Truth) -> Cohort:
    assert truth.spans is not None
    return Cohort.of(truth.spans, truth.y, truth.weights, truth.entries)


@dataclass(frozen=True)
class EventReader(TruthReader):
    """Its value is 1 for the event, 0 where the follow-up ended without one, and from 2 on one of
    the events that compete."""

    causes: tuple[str, ...]  # the event, and then those that compete

    def unweighted(self, table: Table) -> Truth:
        truth = super().unweighted(table)
        cause_of_level = cause_numbers(self.feature.levels, self.causes)
        levels = np.nan_to_num(truth.y).astype(int)
        y = np.where(np.isnan(truth.y), np.nan, cause_of_level[levels])
        entries = self.span.entries(table) if self.span else None
        if entries is None:
            return truth._replace(y=y)
        # A row that leaves as it enters was never at risk.
        return truth._replace(y=np.where(entries < truth.spans, y, np.nan), entries=entries)

    def public(self, truth: Truth, units: Array | None) -> Truth:
        cohort = cohort_of(truth).aggregated(units)
        return truth._replace(spans=cohort.times, entries=cohort.entries)

    def outcome_groups(self, truth: Truth) -> dict[str, Array]:
        names = ["censored", *(f"{self.feature.name} = {cause}" for cause in self.causes)]
        return {name: truth.y == cause for cause, name in enumerate(names)}

    def events(self, truth: Truth) -> int:
        return int((truth.y == 1).sum())


@dataclass(frozen=True)
class EventModeller(Modeller):
    """The answers' curves have a column for each of the `times`, and then for each of `at`. The
    `survival` has the median time as a last column."""

    times: tuple[float, ...]
    at: tuple[float, ...]
    has_competing: bool

    def strata(self, truth: Truth) -> Array:
        return truth.y.astype(np.intp)

    def association(self, truth: Truth) -> Array:
        """Martingale residuals."""
        cohort = cohort_of(truth)
        return ((truth.y == 1) - cohort.exposure(cohort.hazard()))[:, None]

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        columns = [truth.y, cohort_of(truth).times]
        if truth.entries is not None:
            columns.insert(0, truth.entries)
        return {"y": np.column_stack(columns)}

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        times = np.r_[self.times, self.at]
        # A fold's own follow-up may end a little before the times at which all are scored.
        is_checked = times <= max(self.times, default=0)
        times = np.where(is_checked, np.minimum(times, model.follow_up_end_), times)
        survival = np.column_stack([model.predict_survival(X, times), model.predict_median(X)])
        if self.has_competing:
            incidence = model.predict_incidence(X, times)[:, model.positive_index_]
        else:
            incidence = 1 - survival[:, :-1]
        return Answers(model.predict(X), survival=survival, incidence=incidence)

    def constant(self, value: float, rows: int) -> Answers:
        incidence = np.full((rows, len(self.times) + len(self.at)), float(value == 1))
        survival = np.column_stack([1 - incidence, np.full(rows, np.nan)])
        return Answers(np.ones(rows), survival=survival, incidence=incidence)

    def columns(self, answers: Answers) -> dict[str, Array]:
        assert answers.survival is not None and answers.incidence is not None
        risk = answers.predicted
        columns = {"prediction": risk, "risk": risk, "median_time": answers.survival[:, -1]}
        curves = {"survival": answers.survival}
        if self.has_competing:
            curves["incidence"] = answers.incidence
        for name, curve in curves.items():
            given = curve[:, len(self.times) :].round(DECIMALS)
            for time, values in zip(self.at, given.T):
                columns[f"{name}_{time:g}"] = values
        return columns


@dataclass(frozen=True)
class EventScores(Scores):
    main_field: ClassVar = "concordance"
    performance_fields: ClassVar = {"concordance": "concordance"}

    concordance: Score
    uno_concordance: Score
    integrated_brier: Score | None
    integrated_brier_of_one_curve: float


@dataclass(frozen=True)
class EventScorer(Scorer):
    """Its fields are those of the `Event`."""

    event: str
    times: tuple[float, ...]
    scored_until: float
    at: tuple[float, ...]

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        cohort = cohort_of(truth)
        grid = np.array([time for time in self.times if time <= self.scored_until])
        brier = None
        if answers.incidence is not None:
            losses = cohort.brier_losses(answers.incidence[:, : len(grid)], grid)
            brier = Score.of_loss(losses, groups, weight=truth.weights)
        one_curve, _ = cohort.incidence()
        guessed = cohort.brier_losses(one_curve.at(grid), grid)
        return EventScores(
            concordance=cohort.concordance(answers.predicted).score(groups),
            uno_concordance=cohort.concordance(answers.predicted, until=grid[-1]).score(groups),
            integrated_brier=brier,
            integrated_brier_of_one_curve=truth.mean(guessed),
        )

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        return cohort_of(truth).concordance(answers.predicted)

    def has_skill(self, scores: Scores, truth: Truth) -> bool:
        assert isinstance(scores, EventScores)
        return scores.concordance.low > 0.5

    def risks(self, truth: Truth, answers: Answers, positive: int | None) -> dict[str, Risks]:
        assert answers.incidence is not None
        cohort = cohort_of(truth)
        given = answers.incidence[:, len(self.times) :]
        outcomes, weights = cohort.outcomes(np.array(self.at))
        risks = {}
        for time, happened, probability, weight in zip(self.at, outcomes.T, given.T, weights.T):
            if time <= cohort.times.max() and not np.isnan(probability).any():
                name = f'"{self.event}" by {time:g}'
                risks[name] = Risks(happened, probability, weight * cohort.weight)
        return risks


@dataclass(frozen=True)
class Event(Target):
    """Its `span` is the follow-up. The levels of its feature are the censorings, the `competing`
    events, and last the event.

    Curves are checked at the `times`, scored at those up to `scored_until`, and given `at` some. A
    model knows nothing past its `end`.
    """

    task: ClassVar = "event"
    models: ClassVar = MODELS[task]
    default_model: ClassVar = "autolvqsurvival"

    times: tuple[float, ...] = ()
    scored_until: float = np.inf
    at: tuple[float, ...] = ()
    end: float = np.inf
    why: EventEvidence = EventEvidence(EventSign.ASKED)  # noqa: RUF009

    @classmethod
    def of(
        cls, table: Table, column: Column, span: Span, named: str | None, censored: Sequence[str]
    ) -> "Event":
        """The user may have `named` the event, and values that are `censored`."""
        is_known = column.labels.is_not_null().to_numpy()
        if not is_known.any():
            raise InputError(f'Column "{column.name}" is empty.')
        labels = column.labels.drop_nulls().to_numpy()
        lengths = span.lengths(table)[is_known]
        causes = causes_in(column.name, labels, lengths, named, censored)
        feature = Category(column.name, (*causes.censored, *causes.competing, causes.event))
        return cls(feature, span=span, competing=causes.competing, why=causes.why).within(table)

    @property
    def reader(self) -> TruthReader:
        return EventReader(self.feature, self.span, self.weight, (self.event, *self.competing))

    @property
    def modeller(self) -> Modeller:
        return EventModeller(self.times, self.at, has_competing=bool(self.competing))

    @property
    def scorer(self) -> Scorer:
        return EventScorer(self.event, self.times, self.scored_until, self.at)

    @property
    def censored(self) -> tuple[str, ...]:
        return self.feature.levels[: -1 - len(self.competing)]

    @property
    def event(self) -> str:
        return self.feature.levels[-1]

    @property
    def description(self) -> str:
        return "the time to an event"

    @property
    def settings(self) -> dict[str, object]:
        return {"positive": 1}

    @property
    def answer_times(self) -> tuple[float, ...]:
        return self.at

    def given_at(self, times: Sequence[float]) -> Self:
        if any(not 0 <= time < np.inf for time in times):
            raise InputError("--at needs times of at least 0.")
        if not len(times):
            return self
        return replace(self, at=tuple(sorted({float(time) for time in times})))

    def within(self, table: Table, is_anonymous: bool = False) -> Self:
        """With times that suit this table's follow-up."""
        if self.span is None:
            raise InputError("This model does not know the column of the follow-up time.")
        _, unknown = table[self.name].codes(self.feature.levels)
        if unknown:
            raise InputError(
                f'Column "{self.name}" has {listed(list(unknown))}, where training had only '
                f"{listed(self.feature.levels)}. Spell it so, or pass --missing if it is unknown."
            )
        _, truth = self.reader.known(table)
        if truth.spans is None or not (truth.y == 1).any():
            raise InputError(f'No row has both an event in "{self.name}" and a time.')
        scored = _scored_times(truth.spans, self.end)
        scored_until = float(scored[-1])
        latest = min(cohort_of(truth).followed_until(FEWEST_AT_RISK), self.end)
        late = np.linspace(scored_until, max(latest, scored_until), _LATE + 1)
        start = 0.0 if truth.entries is None else float(truth.entries.min())
        return replace(
            self,
            times=tuple(np.union1d(scored, late).tolist()),
            scored_until=scored_until,
            at=self.at or round_times(truth.spans, start),
        )

    def summary(self) -> dict[str, object]:
        return super().summary() | {
            "event": self.event,
            "censored": list(self.censored),
            "duration": self.span.name if self.span else None,
            "competing": list(self.competing),
        }


def _scored_times(spans: Array, end: float) -> Array:
    first, last = np.quantile(spans, [_FIRST_SCORED, _LAST_SCORED]).clip(max=end)
    distinct = np.unique(spans)
    if len(distinct) <= _GRID:  # nothing is known between them
        return distinct[distinct <= max(last, distinct[0])]
    return np.unique(np.linspace(first, last, _GRID))


def round_times(spans: Array, start: float = 0.0) -> tuple[float, ...]:
    """Up to three round times within most of the follow-up, which begins at `start`."""
    last = float(np.quantile(spans, _LAST_SCORED))
    if last == 0:
        last = float(spans.max())
    length = 1.0 if last == start else last - start
    longest_step = length / 3
    unit = 10 ** np.floor(np.log10(longest_step))
    round_steps = [size * unit for size in (1, 2, 2.5, 5)]
    step = max(step for step in round_steps if step <= longest_step * (1 + 1e-9))
    first = np.floor(start / step) * step
    return tuple(float(f"{first + step * count:.4g}") for count in (1, 2, 3))
