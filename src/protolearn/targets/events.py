"""A target that is the time to an event."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..columns.cells.column import Column
from ..columns.coded import Coded
from ..columns.kinds.category import Category
from ..columns.remarks import resting_on
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..fitting.follow_ups import cause_numbers
from ..fitting.table_model import Features
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .answers import Answers
from .causes import causes_in
from .censored_scores import Cohort
from .risks import Risks
from .scores import Performance, Score, Scores
from .target import DECIMALS, Target, Truth, Verdict

_GRID = 25  # times, over which the Brier score is integrated
FEWEST_AT_RISK = 20  # rows, among which a curve can still be checked
_LATE = 6  # times, after those of the score, at which it is
_FOLLOWED = 0.1, 0.9  # the quantiles of the follow-up times between which they lie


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
        return f"pairs in the right order (concordance) {self.concordance}"


@dataclass(frozen=True)
class Event(Target):
    """Its value is 1 for the event, 0 where the follow-up, its `span`, ended without one, and
    from 2 on one of the `competing` events. The last level of its feature is the event. Curves are
    checked at the `times`, scored at those up to `scored_until`, and given `at` some. A model knows
    nothing past its `end`.
    """

    task: ClassVar = "event"
    shown_as: ClassVar = task
    default_model: ClassVar = "autolvqsurvival"
    answer_word: ClassVar = "relative risk"

    times: tuple[float, ...] = ()
    scored_until: float = np.inf
    at: tuple[float, ...] = ()
    end: float = np.inf
    why: str = ""  # that value is the event

    @classmethod
    def of(
        cls, table: Table, column: Column, span: Span, named: str | None, censored: Sequence[str]
    ) -> "Event":
        is_known = column.labels.is_not_null().to_numpy()
        if not is_known.any():
            raise InputError(f'Column "{column.name}" is empty.')
        labels, lengths = column.labels.drop_nulls().to_numpy(), span.lengths(table)[is_known]
        spared, competing, event, why = causes_in(column.name, labels, lengths, named, censored)
        feature = Category(column.name, (*spared, *competing, event))
        return cls(feature, span=span, competing=competing, why=why).within(table)

    @property
    def answer_times(self) -> tuple[float, ...]:
        return self.at

    def given_at(self, times: Sequence[float]) -> Self:
        if any(not 0 <= time < np.inf for time in times):
            raise InputError("--at needs times of at least 0.")
        return replace(self, at=tuple(sorted(set(map(float, times)))) or self.at)

    def within(self, table: Table, is_anonymous: bool = False) -> Self:
        if self.span is None:
            raise InputError("This model does not know the column of the follow-up time.")
        if others := table[self.name].codes(self.feature.levels)[1]:
            raise InputError(
                f'Column "{self.name}" has {listed(list(others))}, where training had only '
                f"{listed(self.feature.levels)}. Spell it so, or pass --missing if it is unknown."
            )
        truth = self.known(table)[1]
        if truth.spans is None or not (truth.y == 1).any():
            raise InputError(f'No row has both an event in "{self.name}" and a time.')
        first, last = np.quantile(truth.spans, _FOLLOWED).clip(max=self.end)
        times = np.unique(np.linspace(first, last, _GRID))
        if len(distinct := np.unique(truth.spans)) <= _GRID:  # nothing is known between them
            times = distinct[distinct <= max(last, distinct[0])]
        start = 0.0 if truth.entries is None else float(truth.entries.min())
        at = self.at or round_times(truth.spans, start)
        scored_until = float(times[-1])
        latest = min(cohort_of(truth).followed_until(FEWEST_AT_RISK), self.end)
        times = np.union1d(times, np.linspace(scored_until, max(latest, scored_until), _LATE + 1))
        return replace(self, times=tuple(times.tolist()), scored_until=scored_until, at=at)

    def remarks(self, y: Array, X: Coded, place: Callable[[int], str]) -> list[str]:
        said = []
        if len(self.censored) > 1:
            said.append(f"{listed(self.censored, 12)} all count as censored.")
        if self.competing:
            others = listed(self.competing)
            said.append(f'{others} competes with "{self.event}": either rules the other out.')
        return said

    @property
    def censored(self) -> tuple[str, ...]:
        return self.feature.levels[: -1 - len(self.competing)]

    @property
    def event(self) -> str:
        return self.feature.levels[-1]

    @property
    def event_name(self) -> str:
        """Beside competing causes, "the event" could be any of them."""
        if not self.competing:
            return "the event"
        return f'"{self.event}"' if self.event[0].isalpha() else f'"{self.name}" = {self.event}'

    @property
    def description(self) -> str:
        return "the time to an event"

    @property
    def answer_name(self) -> str:
        return f"relative risk of {self.event_name if self.competing else self.name}".replace(
            '"', ""
        )

    def _read(self, table: Table) -> Truth:
        truth = super()._read(table)
        causes = cause_numbers(self.feature.levels, (self.event, *self.competing))
        y = np.where(np.isnan(truth.y), np.nan, causes[np.nan_to_num(truth.y).astype(int)])
        if (entries := self.span.entries(table) if self.span else None) is None:
            return truth._replace(y=y)
        # A row that leaves as it enters was never at risk.
        return truth._replace(y=np.where(entries < truth.spans, y, np.nan), entries=entries)

    def public(self, truth: Truth, units: Array | None) -> Truth:
        cohort = cohort_of(truth).aggregated(units)
        return truth._replace(spans=cohort.times, entries=cohort.entries)

    def outcome_groups(self, truth: Truth) -> dict[str, Array]:
        names = ("censored", *(f"{self.name} = {cause}" for cause in (self.event, *self.competing)))
        return {name: truth.y == cause for cause, name in enumerate(names)}

    def events(self, truth: Truth) -> int:
        return int((truth.y == 1).sum())

    def strata(self, truth: Truth) -> Array:
        return truth.y.astype(np.intp)

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        entries = [] if truth.entries is None else [truth.entries]
        return {"y": np.column_stack([*entries, truth.y, cohort_of(truth).times])}

    @property
    def settings(self) -> dict[str, object]:
        return {"positive": 1}

    def association(self, truth: Truth) -> Array:
        """Martingale residuals."""
        cohort = cohort_of(truth)
        return ((truth.y == 1) - cohort.exposure(cohort.hazard()))[:, None]

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        # A fold's own follow-up may end a little before the times at which all are scored.
        times, end = np.r_[self.times, self.at], model.follow_up_end_
        times = np.where(times <= max(self.times, default=0), np.minimum(times, end), times)
        survival = np.column_stack([model.predict_survival(X, times), model.predict_median(X)])
        incidence = 1 - survival[:, :-1]
        if self.competing:
            incidence = model.predict_incidence(X, times)[:, model.positive_index_]
        return Answers(model.predict(X), survival=survival, incidence=incidence)

    def constant(self, value: float, rows: int) -> Answers:
        incidence = np.full((rows, len(self.times) + len(self.at)), float(value == 1))
        survival = np.column_stack([1 - incidence, np.full(rows, np.nan)])
        return Answers(np.ones(rows), survival=survival, incidence=incidence)

    def risks(self, truth: Truth, answers: Answers, positive: int | None) -> dict[str, Risks]:
        assert answers.incidence is not None
        cohort, given = cohort_of(truth), answers.incidence[:, len(self.times) :]
        outcomes, weights = cohort.outcomes(np.array(self.at))
        return {
            f'"{self.event}" by {time:g}': Risks(
                outcomes[:, k], given[:, k], weights[:, k] * cohort.weight
            )
            for k, time in enumerate(self.at)
            if time <= cohort.times.max() and not np.isnan(given[:, k]).any()
        }

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        cohort = cohort_of(truth)
        grid = np.array([time for time in self.times if time <= self.scored_until])
        plain, corrected = (cohort.concordance(answers.predicted, t) for t in (None, grid[-1]))
        brier = None
        if answers.incidence is not None:
            losses = cohort.brier_losses(answers.incidence[:, : len(grid)], grid)
            brier = Score.of_loss(losses, groups, weight=truth.weights)
        one_curve = cohort.brier_losses(cohort.incidence()[0].at(grid), grid)
        guessed = float(np.average(one_curve, weights=truth.weights))
        return EventScores(plain.score(groups), corrected.score(groups), brier, guessed)

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        return cohort_of(truth).concordance(answers.predicted)

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        assert isinstance(scores, EventScores)
        events = int((truth.y == 1).sum())
        counted = f'{events:,} of {len(truth.y):,} rows had "{self.name}" = "{self.event}".'
        if self.competing:
            counted += f" The risks are of that event; {listed(self.competing)} competes with it."
        said = [
            f"Share of pairs in which the row with the earlier event has the higher risk "
            f"(concordance), on {where}: {scores.concordance}. Guessing gives 0.5.",
            resting_on(counted, events, len(truth.y) - events),
            f"The error of its curves (integrated Brier score) is {scores.integrated_brier}, "
            f"against {scores.integrated_brier_of_one_curve:.3f} with one curve for all rows.",
        ]
        return Verdict(said, scores.concordance.low > 0.5)

    def outcome(self, truth: Truth) -> str:
        time, cohort = self.at[len(self.at) // 2], cohort_of(truth)
        if time > cohort.times.max():
            return f"None was followed to {time:g}."
        share = cohort.incidence()[0].at(np.array([time]))[0]
        unit = self.span.name if self.span else "time"
        return f"By {time:g} ({unit}), {share:.0%} of them had {self.event_name}."

    def answer_text(self, model: BaseEstimator, case: Coded) -> str:
        risk, middle = f"a relative risk of {super().answer_text(model, case)}", len(self.at) // 2
        incidence = self.answers(model, case, None, None).incidence
        if incidence is None or np.isnan(share := incidence[0, len(self.times) + middle]):
            return risk
        return f"{risk}, and {share:.0%} with {self.event_name} by {self.at[middle]:g}"

    def columns(self, answers: Answers) -> dict[str, Array]:
        assert answers.survival is not None and answers.incidence is not None
        risk = answers.predicted
        found = {"prediction": risk, "risk": risk, "median_time": answers.survival[:, -1]}
        curves = {"survival": answers.survival, "incidence": answers.incidence}
        for name in list(curves)[: 1 + bool(self.competing)]:
            given = curves[name][:, len(self.times) :].round(DECIMALS).T
            found |= {f"{name}_{time:g}": values for time, values in zip(self.at, given)}
        return found

    def notes(self) -> list[str]:
        if not (late := [f"{time:g}" for time in self.at if time > self.end]):
            return []
        return [f"The follow-up ended at {self.end:g}, so there is no answer at {', '.join(late)}."]

    def summary(self) -> dict[str, object]:
        more = {"duration": self.span and self.span.name, "competing": list(self.competing)}
        return super().summary() | {"event": self.event, "censored": list(self.censored), **more}


def cohort_of(truth: Truth) -> Cohort:
    assert truth.spans is not None
    return Cohort.of(truth.spans, truth.y, truth.weights, truth.entries)


def round_times(spans: Array, start: float = 0.0) -> tuple[float, ...]:
    """Up to three round times within most of the follow-up, which begins at `start`."""
    length = (float(np.quantile(spans, _FOLLOWED[1])) or float(spans.max())) - start or 1.0
    unit = 10 ** np.floor(np.log10(length / 3))
    step = max(size * unit for size in (1, 2, 2.5, 5) if size * unit <= length / 3 * (1 + 1e-9))
    first = np.floor(start / step) * step
    return tuple(float(f"{first + step * count:.4g}") for count in (1, 2, 3))
