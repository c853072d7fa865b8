"""What a report shows of the time to an event."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from .. import plot
from ..engine import Array
from ..studies.common.assessment import Assessment
from ..targets.events import Event
from ..targets.scores import Score
from ..targets.survival import kaplan_meier
from .page import Element, Section, TableView
from .pictures import Picture
from .served import Served

_RISKS = "low risk", "middle risk", "high risk"
_MOST_CURVES = 8
_Z = 1.96


def _parts_of(held: Assessment) -> tuple[Event, Array]:
    assert isinstance(held.target, Event) and held.truth.spans is not None
    return held.target, held.truth.spans


def _curves(
    caption: str, held: Assessment, groups: Array, names: list[str], model: Array, fewest: int
) -> Picture:
    """`model` is each group's predicted survival at the target's times."""
    target, spans = _parts_of(held)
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
    )
    return Picture(caption, draw, (7, 4 + 0.2 * len(names)))


def figures(held: Assessment, fewest: int) -> list[Element]:
    (target, _), survival = _parts_of(held), held.answers.survival
    assert survival is not None
    if len(held.y) < len(_RISKS) * fewest:
        return []
    thirds = np.argsort(np.argsort(held.answers.predicted)) * len(_RISKS) // len(held.y)
    means = np.array([survival[thirds == k, : len(target.times)].mean(axis=0) for k in range(3)])
    caption = (
        "Kaplan–Meier curves of the thirds of the rows by their held-out risk, with 95% bands. "
        "Dashed is what the model predicted for them."
    )
    return [_curves(caption, held, thirds, list(_RISKS), means, fewest)]


def worst_rows(held: Assessment) -> None:
    """An early event at a low risk is chance as often as it is a mistake."""


def further(held: Assessment, model: BaseEstimator) -> list[Section]:
    target, spans = _parts_of(held)
    at, given = np.array(target.at), target.survival_at(held.answers)
    seen, error = (steps.at(at) for steps in kaplan_meier(spans, held.y))
    lines = [
        [f"{time:g}", f"{said:.0%}", str(Score(own, max(own - half, 0), min(own + half, 1)))]
        for time, said, own, half in zip(at, given.mean(axis=0), seen, _Z * error)
        if time <= spans.max()
    ]
    draw = partial(plot.survival_calibration, spans, held.y, given, target.at)
    parts: list[Element] = [
        Picture("Calibration: the predictions are honest on the dotted line.", draw),
        TableView("Without the event.", ["at", "predicted", "observed"], lines, is_wide=False),
    ]
    text = "The predicted chance of being without the event, beside what happened; --at sets when."
    return [Section("Can I trust the curves?", text, parts)]


def of_prototypes(served: Served) -> list[Element]:
    held, shown = served.study.held, served.listed[:_MOST_CURVES]
    places = np.full(len(served.model.prototypes_), -1)
    places[shown] = np.arange(len(shown))
    curves = served.model.predict_survival(served.cases[shown], _parts_of(held)[0].times)
    caption = (
        "Each prototype's survival curve (dashed), beside the Kaplan–Meier curve of the held-out "
        "rows that are like it."
    )
    names = [f"prototype {k}" for k in shown]
    return [_curves(caption, held, places[served.held_nearest], names, curves, served.fewest)]
