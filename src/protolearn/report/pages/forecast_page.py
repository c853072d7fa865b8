"""The report of forecasts."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from ... import plot
from ...engine import Array
from ...engine.thinning import thinned
from ...forecast.backtest import Backtest
from ...forecast.decomposition import mean_of
from ...forecast.intervals import COVERAGE
from ...forecast.method import MODEL, Method
from ...forecast.situations import BASELINES, PARTS
from ...runtime.wording import counted_as
from ...studies.forecast import ForecastStudy
from ...targets.scores import Score
from ..html.figures import SMALL, Picture
from ..html.page import Element, Page, Section
from ..html.tables import number, some_of, table
from ..sections import scoring

_NUMBERS = 260_000  # of all series in a page, at up to 8 bytes each
_HORIZONS = 5  # of the past that is drawn, if there is room
_TOTALS, _OPEN_TOTALS = 1000, 20  # series
_MEASURED = 200  # series, for what drives the forecasts
_WORTH_NAMING = 0.01  # of the forecasts' size, for a part of them
_BASELINES = {
    "naive": "the last value",
    "seasonal naive": "the value a season ago",
    "mean": "the mean of the past",
}


@dataclass(frozen=True)
class SeriesViewer:
    template: ClassVar = "series.html"
    caption: str
    selection: str
    content: dict[str, object]
    has_rows: bool = True


def _brief(values: Array, unit: float) -> list[float | None]:
    """With about three digits of the series' usual error."""
    digits = 2 - int(np.floor(np.log10(unit))) if unit > 0 else 6
    rounded = np.round(values, digits).tolist()
    return [None if np.isnan(v) else int(v) if v % 1 == 0 else v for v in rounded]


def _times(study: ForecastStudy, steps: Array) -> list[str]:
    return study.model.arrangement_.written(steps).cast(str).str.strip_suffix(":00.000").to_list()


def _viewer(study: ForecastStudy) -> SeriesViewer:
    model, panel, horizon = study.model, study.panel, study.model.horizon_
    fixed = (3 + len(PARTS)) * horizon + 10
    past = int(np.clip(_NUMBERS // len(panel) - fixed, horizon, max(_HORIZONS * horizon, 60)))
    sizes = np.abs(panel.values[panel.lasts])
    shown = np.sort(np.argsort(-sizes, kind="stable")[: _NUMBERS // (fixed + past)])
    found, lasts = study.forecasts(shown), panel.lasts[shown]
    pasts = panel.around(panel.values, lasts, np.arange(1 - past, 1))
    steps = np.unique(np.unique(panel.steps[lasts])[:, None] + np.arange(1 - past, horizon + 1))
    series = [
        {
            "name": panel.name(k) or model.arrangement_.targets[0],
            "last": int(np.searchsorted(steps, panel.steps[lasts[i]])),
            "past": _brief(pasts[i, max(past - 1 - panel.ages[lasts[i]], 0) :], found.unit[i]),
            "ends": [
                _brief(course[i], found.unit[i])
                for course in (found.prediction, found.low, found.high)
            ],
            "parts": [_brief(part, found.unit[i]) for part in found.parts[i]],
            "prototype": int(found.prototype[i]),
        }
        for i, k in enumerate(shown)
    ]
    text = f"Each series, with its forecast and its {COVERAGE:.0%} interval."
    selection = some_of(len(shown), len(panel), "series, the largest; forecast.csv has all")
    content: dict[str, object] = {"series": series, "times": _times(study, steps), "parts": PARTS}
    return SeriesViewer(text, selection, content)


def _drivers(study: ForecastStudy) -> list[str]:
    """What each part adds to the level, in the sum over the series."""
    some = thinned(np.arange(len(study.panel)), _MEASURED)
    level, *others = np.nansum(study.forecasts(some).parts, axis=0).T
    selection = some_of(len(some), len(study.panel), "series") or "all series"
    summed = f", in the sum of {selection}" if len(study.panel) > 1 else ""
    times = [f"step {step + 1}" for step in range(len(level))]
    if len(ends := np.unique(study.panel.steps[study.panel.lasts])) == 1:
        times = _times(study, ends + np.arange(1, len(level) + 1))
    said = [f"The forecasts start from a level of {number(level.mean())} a step{summed}."]
    for name, part in zip(PARTS[1:], others):
        if np.abs(part).max() > _WORTH_NAMING * np.abs(level).mean():
            low, high = (
                f"{'+' if part[at] > 0 else ''}{number(part[at])} at time {times[at]}"
                for at in (part.argmin(), part.argmax())
            )
            said.append(f"Added for the {name}: from {low} to {high}.")
    return said


def _situations(method: Method) -> list[Section]:
    if method.model is None or method.source != MODEL:
        return []
    horizon, pictures = method.horizon, list[Element]()
    for k in np.flatnonzero(method.shares).tolist():
        caption = f"Prototype {k}, {method.shares[k]:.0%} of the situations."
        pictures.append(
            Picture(caption, partial(plot.situation, method.courses[k], horizon), SMALL)
        )
    names, weights = method.model.columns_.names, method.model.relevances_
    draw = partial(plot.relevances, method.model, names)
    pictures.append(
        Picture(
            "What the model's correction rests on.", draw, (4.6, 1.4 + 0.22 * min(len(weights), 20))
        )
    )
    text = (
        "A prototype is a typical situation. Each figure shows the usual past of the series that "
        "were in it, and in blue what usually followed. The season is taken out, and the height is "
        "counted in each series' usual errors."
    )
    return [Section("The typical situations", text, pictures, True)]


def _validation(test: Backtest) -> Section:
    def shown(score: Score) -> str:
        return scoring.bracketed(score) if score.has_interval else score.alone

    caption = "With 95% intervals." if test.mase[MODEL].has_interval else "The mean errors."
    lines = [
        [name, _BASELINES.get(name, "this model"), shown(score)]
        for name, score in test.mase.items()
    ]
    is_scored = np.isfinite(test.truth).any(axis=0)
    errors = {
        name: np.where(is_scored, mean_of(errors, axis=0), np.nan)
        for name, errors in test.errors.items()
    }
    text = (
        f"Forecasts were made from {counted_as(len(test.origins), 'origin')} in the latest part of "
        "the series, by a model that had learned only from what came before all of them. The MASE "
        "is the mean error, over that of the seasonal naive forecast one step ahead in the past."
    )
    text += (
        " Slow sellers are scored by its square, which a forecast of 0 does not win."
        * test.is_squared
    )
    parts: list[Element] = [
        table(caption, ["forecast", "is", _measure(test)], lines),
        Picture("The error at each step ahead.", partial(plot.errors_by_step, errors)),
    ]
    return Section("How well it does", text, parts, True)


def _answer(study: ForecastStudy) -> list[str]:
    _, total, low, high = study.totals.row(-1)
    horizon = counted_as(study.model.horizon_, "step")
    in_all = (
        f"The total over {horizon} is {number(total)}, or with {COVERAGE:.0%} chance from "
        f"{number(low)} to {number(high)}."
    )
    by_law = "The intervals rest on the model's own law; how often they hold could not be measured."
    if (test := study.model.backtest_) is None:
        repeats = not study.forecasts(np.arange(min(len(study.panel), _MEASURED))).unit.any()
        why = (
            "repeat exactly, or are constant" if repeats else "are too short to hold any values out"
        )
        return [f"These forecasts could not be validated: the series {why}.", in_all, by_law]
    ours, theirs = test.mase[MODEL], f"{_BASELINES[test.rival]} (the {test.rival} forecast)"
    if test.best != MODEL:
        first = f"The model does not beat {theirs}, so the forecasts are that."
    elif test.has_skill:
        lead = 1 - ours.value / test.mase[test.rival].value
        first = f"The model clearly beats {theirs}: its error is {lead:.0%} lower."
    else:
        first = f"The model is not clearly better than {theirs}."
        first += f" That counts for {test.rival_share:.0%} of the forecasts." * (
            test.rival_share > 0.01
        )
    others = ", ".join(f"{name} {test.mase[name].alone}" for name in BASELINES)
    held = f"The {COVERAGE:.0%} intervals held {test.coverage} of those values."
    return [
        first,
        f"Its error on later values, where 1 is a series' usual error ({_measure(test)}): {ours}. "
        f"Without a model: {others}.",
        held if test.coverage else by_law,
        in_all,
    ]


def _measure(test: Backtest) -> str:
    return "Scaled squared error" if test.is_squared else "MASE"


def page(study: ForecastStudy) -> Page:
    test, totals = study.model.backtest_, study.totals
    caption = f"With {COVERAGE:.0%} intervals; also in totals.csv."
    *of_each, of_all = totals.rows()
    rows = [of_all, *of_each]
    grid = table(caption, totals.columns, rows, (_TOTALS, "totals"))
    text = "The sum over the horizon. Its interval allows for errors that go together."
    sections = [
        Section("The totals", text, [grid], len(rows) <= _OPEN_TOTALS),
        *_situations(study.model.method_),
        *([_validation(test)] if test else []),
    ]
    return Page(
        f"Forecasts for {study.name}",
        _answer(study),
        sections,
        study.remarks,
        _drivers(study),
        [_viewer(study)],
        doubts=["The forecasts take it that the series go on as they did; they foresee no break."],
        questions=("How good is it?", "What drives the forecasts?", "What lies ahead?"),
        notice="This page holds the series themselves, so share it only as you would the data.",
    )
