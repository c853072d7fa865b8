"""What a report shows of the time to an event."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...engine import Array
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ...targets.events import Event, cohort_of
from ...targets.scores import Score
from ..html.figures import Picture
from ..html.page import Element, Section
from ..html.tables import some_of, table

_RISKS = "low risk", "middle risk", "high risk"
_Z = 1.96


def _parts_of(held: Assessment) -> tuple[Event, Array]:
    assert isinstance(held.target, Event) and held.truth.spans is not None
    return held.target, held.truth.spans


def _curves(
    caption: str, held: Assessment, groups: Array, names: list[str], model: Array, fewest: int
) -> Picture:
    """`model` is each group's predicted incidence at the target's times."""
    target, spans = _parts_of(held)
    estimate = "Aalen–Johansen" if target.competing else "Kaplan–Meier"
    model = model if (held.y > 1).any() else 1 - model
    draw = partial(
        plot.survival_curves,
        spans,
        held.y,
        groups,
        names,
        (np.array(target.times), model),
        at=target.at,
        unit=target.span.name if target.span else "time",
        fewest=fewest,
        entries=held.truth.entries,
        weight=held.truth.weights,
        event=target.event_name,
    )
    if fewest > 1:
        caption += f" The observed ones run straight between points {fewest} events or more apart."
    return Picture(caption.format(estimate), draw, (7, 3.6 + 0.2 * len(names)))


def figures(held: Assessment, fewest: int) -> list[Element]:
    (target, _), incidence = _parts_of(held), held.answers.incidence
    assert incidence is not None
    if len(held.y) < len(_RISKS) * fewest:
        return []
    thirds = np.argsort(np.argsort(held.answers.predicted)) * len(_RISKS) // len(held.y)
    curves, weight = incidence[:, : len(target.times)], held.truth.weight
    means = np.array([np.average(curves, 0, weight * (thirds == k)) for k in range(len(_RISKS))])
    caption = (
        "{} curves of the thirds of the rows by their held-out risk, with 95% bands. "
        "Dashed is what the model predicted for them."
    )
    return [_curves(caption, held, thirds, list(_RISKS), means, fewest)]


def worst_rows(held: Assessment) -> None:
    """An early event at a low risk is chance as often as it is a mistake."""


def further(held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
    target, spans = _parts_of(held)
    assert held.answers.incidence is not None
    at, given = np.array(target.at), 1 - held.answers.incidence[:, len(target.times) :]
    predicted = np.average(given, 0, held.truth.weights)
    if target.times[-1] > at.max():  # the last time at which enough rows are at risk
        at = np.r_[at, target.times[-1]]
        predicted = np.r_[
            predicted, 1 - held.truth.mean(held.answers.incidence[:, len(target.times) - 1])
        ]
    happened, error = (steps.at(at) for steps in cohort_of(held.truth).incidence())
    lines = [
        [
            f"{time:g}",
            f"{said:.0%}",
            str(Score(observed, max(observed - half, 0), min(observed + half, 1))),
        ]
        for time, said, observed, half in zip(at, predicted, 1 - happened, _Z * error)
        if time <= spans.max() and not np.isnan(said)
    ]
    draw = partial(
        plot.survival_calibration,
        spans,
        held.y,
        given,
        target.at,
        entries=held.truth.entries,
        weight=held.truth.weights,
        event=target.event_name,
    )
    parts: list[Element] = [
        Picture("Calibration: the predictions are honest on the dotted line.", draw),
        table(f"Without {target.event_name}.", ["at", "predicted", "observed"], lines),
    ]
    text = f"The predicted chance of not having had {target.event_name}, beside what happened."
    return [Section("Can I trust the curves?", text, parts)]


def of_cases(served: Served, cases: Sequence[Case]) -> list[Element]:
    held, shown = served.study.held.public(served.fewest), np.array([case.k for case in cases])
    places = np.full(len(served.model.prototypes_), -1)
    places[shown] = np.arange(len(shown))
    target = _parts_of(held)[0]
    incidence = served.answers_for(shown).incidence
    assert incidence is not None
    curves = incidence[:, : len(target.times)]
    caption = "Each prototype's curve (dashed), beside the {} curve of the rows that it serves."
    names = [f"prototype {k}" for k in shown]
    picture = _curves(caption, held, places[served.held_members], names, curves, served.fewest)
    return [replace(picture, selection=some_of(len(shown), len(places), "prototypes"))]
