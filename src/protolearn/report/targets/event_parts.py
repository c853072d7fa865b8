"""What a report says and shows of the time to an event."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...columns.remarks import resting_on
from ...engine import Array
from ...runtime.wording import listed
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ...targets.answers import Answers
from ...targets.events import Event, EventScores, cohort_of
from ...targets.scores import Score, Scores
from ...targets.truth import Truth
from ..html.figures import Picture
from ..html.page import Element, Section
from ..html.tables import TableView, some_of, table
from .target_parts import TargetParts, three_digits

_RISKS = "low risk", "middle risk", "high risk"
_Z = 1.96  # standard errors on each side of a 95% interval


class EventParts(TargetParts):
    """It lists no worst rows: an early event at a low risk is chance as often as a mistake."""

    meanings: ClassVar = {
        "concordance": ("concordance (Harrell)", "pairs in the right order; 0.5 is chance"),
        "uno_concordance": ("concordance (Uno)", "the same, corrected for the censoring"),
        "integrated_brier": ("integrated Brier score", "the error of the curves; lower is better"),
    }

    target: Event

    @property
    def _event(self) -> str:
        """Beside competing causes, "the event" could be any of them."""
        target = self.target
        if not target.competing:
            return "the event"
        if target.event[0].isalpha():
            return f'"{target.event}"'
        return f'"{target.name}" = {target.event}'

    @property
    def answer_name(self) -> str:
        name = self._event if self.target.competing else self.target.name
        return f"relative risk of {name}".replace('"', "")

    @property
    def event_names(self) -> dict[str, str]:
        target = self.target
        any_event = "the event"
        if target.competing:
            any_event = " or ".join(f'"{cause}"' for cause in (target.event, *target.competing))
        return {"incidence": self._event, "survival": any_event}

    def verdict(self, held: Assessment, where: str) -> list[str]:
        target = self.target
        scores = held.scores
        assert isinstance(scores, EventScores)
        events = int((held.y == 1).sum())
        counted = f'{events:,} of {len(held.y):,} rows had "{target.name}" = "{target.event}".'
        if target.competing:
            counted += f" The risks are of that event; {listed(target.competing)} competes with it."
        return [
            f"Share of pairs in which the row with the earlier event has the higher risk "
            f"(concordance), on {where}: {scores.concordance}. Guessing gives 0.5.",
            resting_on(counted, events, len(held.y) - events),
            f"The error of its curves (integrated Brier score) is {scores.integrated_brier}, "
            f"against {scores.integrated_brier_of_one_curve:.3f} with one curve for all rows.",
        ]

    def briefly(self, scores: Scores) -> str:
        assert isinstance(scores, EventScores)
        return f"pairs in the right order (concordance) {scores.concordance}"

    def _curves(
        self,
        caption: str,
        held: Assessment,
        groups: Array,
        names: list[str],
        incidence: Array,
        fewest: int,
    ) -> Picture:
        """`incidence` is what the model predicts for each group at the target's times."""
        target = self.target
        spans = cohort_of(held.truth).times
        estimate = "Aalen–Johansen" if target.competing else "Kaplan–Meier"
        has_competing_events = (held.y > 1).any()
        predicted = incidence if has_competing_events else 1 - incidence
        draw = partial(
            plot.survival_curves,
            spans,
            held.y,
            groups,
            names,
            (np.array(target.times), predicted),
            at=target.at,
            unit=target.span.name if target.span else "time",
            fewest=fewest,
            entries=held.truth.entries,
            weight=held.truth.weights,
            event=self._event,
        )
        if fewest > 1:
            caption += (
                f" The observed ones run straight between points {fewest} events or more apart."
            )
        height = 3.6 + 0.2 * len(names)  # inches, with a line for each group
        return Picture(caption.format(estimate), draw, size=(7, height))

    def figures(self, held: Assessment, fewest: int) -> list[Element]:
        target = self.target
        incidence = held.answers.incidence
        assert incidence is not None
        if len(held.y) < len(_RISKS) * fewest:
            return []
        ranks = np.argsort(np.argsort(held.answers.predicted))
        thirds = ranks * len(_RISKS) // len(held.y)
        curves = incidence[:, : len(target.times)]
        weights = [np.where(thirds == k, held.truth.weight, 0) for k in range(len(_RISKS))]
        means = np.array([np.average(curves, axis=0, weights=of_third) for of_third in weights])
        caption = (
            "{} curves of the thirds of the rows by their held-out risk, with 95% bands. "
            "Dashed is what the model predicted for them."
        )
        return [self._curves(caption, held, thirds, list(_RISKS), means, fewest)]

    def _predicted_and_observed(self, held: Assessment, incidence: Array) -> TableView:
        """The share of rows without the event, at the asked times and at the last one."""
        target = self.target
        cohort = cohort_of(held.truth)
        times = np.array(target.at)
        at_asked_times = 1 - incidence[:, len(target.times) :]
        predicted = np.average(at_asked_times, axis=0, weights=held.truth.weights)
        last = target.times[-1]  # at which enough rows are at risk
        if last > times.max():
            at_last = 1 - held.truth.mean(incidence[:, len(target.times) - 1])
            times = np.append(times, last)
            predicted = np.append(predicted, at_last)
        happened, error = (steps.at(times) for steps in cohort.incidence())
        lines = []
        for time, chance, observed, half in zip(times, predicted, 1 - happened, _Z * error):
            if time <= cohort.times.max() and not np.isnan(chance):
                score = Score(observed, max(observed - half, 0), min(observed + half, 1))
                lines.append([f"{time:g}", f"{chance:.0%}", str(score)])
        return table(f"Without {self._event}.", ["at", "predicted", "observed"], lines)

    def further(self, held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
        target = self.target
        incidence = held.answers.incidence
        assert incidence is not None
        draw = partial(
            plot.survival_calibration,
            cohort_of(held.truth).times,
            held.y,
            1 - incidence[:, len(target.times) :],
            target.at,
            entries=held.truth.entries,
            weight=held.truth.weights,
            event=self._event,
        )
        parts: list[Element] = [
            Picture("Calibration: the predictions are honest on the dotted line.", draw),
            self._predicted_and_observed(held, incidence),
        ]
        text = f"The predicted chance of not having had {self._event}, beside what happened."
        return [Section("Can I trust the curves?", text, parts)]

    def case_name(self, served: Served, case: Case) -> str:
        risk = three_digits(served.model.prototype_values_[case.k])
        return f"relative risk {risk} (prototype {case.k})"

    def outcome(self, truth: Truth) -> str:
        target = self.target
        time = target.at[len(target.at) // 2]
        cohort = cohort_of(truth)
        if time > cohort.times.max():
            return f"None was followed to {time:g}."
        incidence, _ = cohort.incidence()
        share = incidence.at(np.array([time]))[0]
        unit = target.span.name if target.span else "time"
        return f"By {time:g} ({unit}), {share:.0%} of them had {self._event}."

    def answer(self, answers: Answers) -> str:
        assert answers.incidence is not None
        risk = f"a relative risk of {super().answer(answers)}"
        middle = len(self.target.at) // 2
        share = answers.incidence[0, len(self.target.times) + middle]
        if np.isnan(share):
            return risk
        return f"{risk}, and {share:.0%} with {self._event} by {self.target.at[middle]:g}"

    def of_cases(self, served: Served, cases: Sequence[Case]) -> list[Element]:
        held = served.study.held.public(served.fewest)
        shown = np.array([case.k for case in cases])
        places = np.full(len(served.model.prototypes_), -1)
        places[shown] = np.arange(len(shown))
        target = self.target
        incidence = served.answers_for(shown).incidence
        assert incidence is not None
        curves = incidence[:, : len(target.times)]
        caption = "Each prototype's curve (dashed), beside the {} curve of the rows that it serves."
        names = [f"prototype {k}" for k in shown]
        picture = self._curves(
            caption, held, places[served.held_members], names, curves, served.fewest
        )
        return [replace(picture, selection=some_of(len(shown), len(places), "prototypes"))]
