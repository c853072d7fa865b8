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
from ...plot.models import MOST_NAMED
from ...runtime.wording import counted_as
from ...studies.forecast import ForecastStudy
from ...targets.scores import Score
from ..html.figures import SMALL, Picture
from ..html.page import Element, Page, Section
from ..html.tables import number, some_of, table
from ..sections import scoring

_NUMBERS = 260_000  # of all series in a page; at up to 8 bytes each, that is about 2 MB
_FOR_A_NAME = 10  # numbers, whose room a series' name and keys are taken to need
_HORIZONS = 5  # of the past are drawn if there is room, so that the forecast has its context
_STEPS_OF_PAST = 60  # the same, for a short horizon
_TOTALS = 1000  # more would only make the page heavy; totals.csv has all
_OPEN_TOTALS = 20  # a longer table is folded, or it would bury what follows
_MEASURED = 200  # series, for what drives the forecasts; more only cost time
_WORTH_NAMING = 0.01  # a smaller share of the forecasts is not worth a sentence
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
    brief: list[float | None] = []
    for value in np.round(values, digits).tolist():
        if np.isnan(value):
            brief.append(None)
        else:
            brief.append(int(value) if value % 1 == 0 else value)
    return brief


def _times(study: ForecastStudy, steps: Array) -> list[str]:
    return study.model.arrangement_.written(steps).cast(str).str.strip_suffix(":00.000").to_list()


def _what_fits(study: ForecastStudy) -> tuple[Array, int]:
    """The largest series that fit into a page, and how many steps of their past."""
    panel = study.panel
    horizon = study.model.horizon_
    courses = 3 + len(PARTS)  # the forecast, the two ends of its interval, and its parts
    fixed = courses * horizon + _FOR_A_NAME
    longest = max(_HORIZONS * horizon, _STEPS_OF_PAST)
    past = int(np.clip(_NUMBERS // len(panel) - fixed, horizon, longest))
    largest_first = np.argsort(-np.abs(panel.values[panel.lasts]), kind="stable")
    return np.sort(largest_first[: _NUMBERS // (fixed + past)]), past


def _viewer(study: ForecastStudy) -> SeriesViewer:
    model = study.model
    panel = study.panel
    shown, past = _what_fits(study)
    forecasts = study.forecasts(shown)
    lasts = panel.lasts[shown]
    pasts = panel.around(panel.values, lasts, np.arange(1 - past, 1))
    last_steps = np.unique(panel.steps[lasts])
    steps = np.unique(last_steps[:, None] + np.arange(1 - past, model.horizon_ + 1))
    courses = forecasts.prediction, forecasts.low, forecasts.high
    series = []
    for at, last in enumerate(lasts):
        unit = forecasts.unit[at]
        start = max(past - 1 - panel.ages[last], 0)
        series.append(
            {
                "name": panel.name(shown[at]) or model.arrangement_.targets[0],
                "last": int(np.searchsorted(steps, panel.steps[last])),
                "past": _brief(pasts[at, start:], unit),
                "ends": [_brief(course[at], unit) for course in courses],
                "parts": [_brief(part, unit) for part in forecasts.parts[at]],
                "prototype": int(forecasts.prototype[at]),
            }
        )
    text = f"Each series, with its forecast and its {COVERAGE:.0%} interval."
    selection = some_of(len(shown), len(panel), "series, the largest; forecast.csv has all")
    content: dict[str, object] = {"series": series, "times": _times(study, steps), "parts": PARTS}
    return SeriesViewer(text, selection, content)


def _signed(value: float) -> str:
    sign = "+" if value > 0 else ""
    return sign + number(value)


def _drivers(study: ForecastStudy) -> list[str]:
    """What each part adds to the level, in the sum over the series."""
    measured = thinned(np.arange(len(study.panel)), _MEASURED)
    level, *others = np.nansum(study.forecasts(measured).parts, axis=0).T
    selection = some_of(len(measured), len(study.panel), "series") or "all series"
    summed = f", in the sum of {selection}" if len(study.panel) > 1 else ""
    times = [f"step {step + 1}" for step in range(len(level))]
    ends = np.unique(study.panel.steps[study.panel.lasts])
    if len(ends) == 1:
        times = _times(study, ends + np.arange(1, len(level) + 1))
    said = [f"The forecasts start from a level of {number(level.mean())} a step{summed}."]
    for name, part in zip(PARTS[1:], others):
        if np.abs(part).max() > _WORTH_NAMING * np.abs(level).mean():
            low, high = (
                f"{_signed(part[at])} at time {times[at]}" for at in (part.argmin(), part.argmax())
            )
            said.append(f"Added for the {name}: from {low} to {high}.")
    return said


def _situations(method: Method) -> list[Section]:
    if method.model is None or method.source != MODEL:
        return []
    pictures: list[Element] = []
    for k in np.flatnonzero(method.shares).tolist():
        caption = f"Prototype {k}, {method.shares[k]:.0%} of the situations."
        draw = partial(plot.situation, method.courses[k], method.horizon)
        pictures.append(Picture(caption, draw, SMALL))
    draw = partial(plot.relevances, method.model, method.model.columns_.names)
    bars = min(len(method.model.relevances_), MOST_NAMED)
    height = 1.4 + 0.22 * bars  # inches for the axis, and for each bar
    pictures.append(Picture("What the model's correction rests on.", draw, size=(4.6, height)))
    text = (
        "A prototype is a typical situation. Each figure shows the usual past of the series that "
        "were in it, and in blue what usually followed. The season is taken out, and the height is "
        "counted in each series' usual errors."
    )
    return [Section("The typical situations", text, pictures, is_open=True)]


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
    if test.is_squared:
        text += " Slow sellers are scored by its square, which a forecast of 0 does not win."
    parts: list[Element] = [
        table(caption, ["forecast", "is", _measure(test)], lines),
        Picture("The error at each step ahead.", partial(plot.errors_by_step, errors)),
    ]
    return Section("How well it does", text, parts, is_open=True)


def _against_rival(test: Backtest) -> str:
    rival = f"{_BASELINES[test.rival]} (the {test.rival} forecast)"
    if test.best != MODEL:
        return f"The model does not beat {rival}, so the forecasts are that."
    if test.has_skill:
        lead = 1 - test.mase[MODEL].value / test.mase[test.rival].value
        return f"The model clearly beats {rival}: its error is {lead:.0%} lower."
    said = f"The model is not clearly better than {rival}."
    if test.rival_share > _WORTH_NAMING:
        said += f" That counts for {test.rival_share:.0%} of the forecasts."
    return said


def _why_not_validated(study: ForecastStudy) -> str:
    measured = np.arange(min(len(study.panel), _MEASURED))
    if study.forecasts(measured).unit.any():
        return "are too short to hold any values out"
    return "repeat exactly, or are constant"


def _answer(study: ForecastStudy) -> list[str]:
    _, total, low, high = study.totals.row(-1)
    horizon = counted_as(study.model.horizon_, "step")
    in_all = (
        f"The total over {horizon} is {number(total)}, or with {COVERAGE:.0%} chance from "
        f"{number(low)} to {number(high)}."
    )
    by_law = "The intervals rest on the model's own law; how often they hold could not be measured."
    test = study.model.backtest_
    if test is None:
        why = _why_not_validated(study)
        return [f"These forecasts could not be validated: the series {why}.", in_all, by_law]
    ours = test.mase[MODEL]
    others = ", ".join(f"{name} {test.mase[name].alone}" for name in BASELINES)
    held = f"The {COVERAGE:.0%} intervals held {test.coverage} of those values."
    return [
        _against_rival(test),
        f"Its error on later values, where 1 is a series' usual error ({_measure(test)}): {ours}. "
        f"Without a model: {others}.",
        held if test.coverage else by_law,
        in_all,
    ]


def _measure(test: Backtest) -> str:
    return "Scaled squared error" if test.is_squared else "MASE"


def _totals(study: ForecastStudy) -> Section:
    *of_each, of_all = study.totals.rows()
    rows = [of_all, *of_each]
    caption = f"With {COVERAGE:.0%} intervals; also in totals.csv."
    grid = table(caption, study.totals.columns, rows, (_TOTALS, "totals"))
    text = "The sum over the horizon. Its interval allows for errors that go together."
    return Section("The totals", text, [grid], is_open=len(rows) <= _OPEN_TOTALS)


def page(study: ForecastStudy) -> Page:
    sections = [_totals(study), *_situations(study.model.method_)]
    if study.model.backtest_:
        sections.append(_validation(study.model.backtest_))
    return Page(
        title=f"Forecasts for {study.name}",
        answer=_answer(study),
        sections=sections,
        remarks=study.remarks,
        drivers=_drivers(study),
        glance=[_viewer(study)],
        doubts=["The forecasts take it that the series go on as they did; they foresee no break."],
        questions=("How good is it?", "What drives the forecasts?", "What lies ahead?"),
        notice="This page holds the series themselves, so share it only as you would the data.",
    )
