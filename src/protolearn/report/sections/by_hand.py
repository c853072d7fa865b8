"""All that it takes to work a simple model's answer out by hand."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ...auto.default_model import DefaultModel
from ...auto.explain.points_table import DOUBLING, LEVEL, START, WORD_KIND, Line
from ...auto.explain.positions import position_tables
from ...auto.search.candidates import NEAREST
from ...columns.kinds.dates import YEAR
from ...fitting.contracts import Threshold, offers
from ...io.cells import PAST_THE_LIMIT
from ...runtime.errors import InputError
from ...studies import FitStudy
from ...studies.fit.hand_answers import Points, nearest_answers
from ...studies.fit.served import Served
from ..html.page import Section
from ..html.tables import Grid, TableView, table
from ..targets.registry import parts_of

_TITLE = "Work an answer out by hand"
_MOST_LINES = 600  # of a rule; nobody works through a longer one by hand
_IN_A_LINE = 10  # values, which fit across a printed page
_OF_DATES = (
    "An hour counts from midnight, with its fraction: 14:30 is 14.5. “Since” is the difference in "
    "days, with their fraction. The season, or day of the year, is the days since 1 January 1970, "
    f"less whole years of {YEAR} days; that is within two days of the days since New Year."
)


def _rules(study: FitStudy) -> str:
    """How a row's cells are read, and what follows from the answer."""
    used = study.model.estimator.used_columns_
    said = (
        "Between two listed numbers, go straight from one to the other; beyond the ends, stay "
        "there. Of several bounds, the first that holds counts. A level or word that is not listed "
        f"counts as empty. A cell such as <2 counts as {PAST_THE_LIMIT:.0%} less than 2, >2 as "
        "that much more, and ≤2 or 2+ as 2."
    )
    if any(feature.has_cycles for feature in study.data.schema.features if feature.name in used):
        said += f" {_OF_DATES}"
    if exposure := study.model.exposure:
        said += f' The answer is a rate: multiply it by "{exposure.name}".'
    return said


def _in_full(number: float) -> str:
    return f"{number + 0:.12g}"  # the sum turns −0 into 0


def _grids(columns: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Iterator[Grid]:
    """For each column, its values in a line, and below them a line for each kind of number."""
    for name, numbers in columns.items():
        values = list(next(iter(numbers.values())))
        for part in np.array_split(np.array(values), math.ceil(len(values) / _IN_A_LINE)):
            in_line = part.tolist()
            rows = [
                [kind, *(_in_full(by_value[value]) for value in in_line)]
                for kind, by_value in numbers.items()
            ]
            yield Grid([name, *in_line], rows)


def _decision(study: FitStudy, totals: Mapping[str, Mapping[str, float]]) -> str:
    """Of two classes, the total from which the positive one is named."""
    model = study.model.estimator
    (chances,) = totals.values()
    threshold = model.threshold_ if offers(model, Threshold) else 0.5
    total = np.interp(threshold, list(chances.values()), list(map(float, chances)))
    said = f'The model says "{model.positive_}" from a probability of {threshold:.1%}'
    if threshold <= min(chances.values()):
        return f"{said}, which every total in the table reaches."
    if threshold > max(chances.values()):
        return f"{said}, which no total in the table reaches."
    return f"{said}, which is a total of {total:.1f} points."


def _name_of(line: Line) -> str:
    if line.kind == START:
        return START
    if line.kind in ("number", LEVEL, WORD_KIND):
        return line.column
    return f"{line.column} ({line.kind})"


def _how_to_add(points: Points) -> str:
    doublings = [line.points for line in points.lines if line.kind == DOUBLING]
    if not doublings:
        return "Add up the points of a case, and look the total up."
    return (
        "Add up the start and the points of a case for each class; the highest total wins. "
        f"For the probabilities, raise 2 to the power of each total over {doublings[-1]:g}, "
        "and divide each result by their sum."
    )


def _points(study: FitStudy, points: Points) -> Section:
    target = study.roles.target
    effects: dict[str, dict[str, dict[str, float]]] = {}  # by column, class and value
    totals: dict[str, dict[str, float]] = {}  # by the kind of answer, and the total
    for line in points.lines:
        assert line.points is not None
        if line.kind == DOUBLING:
            continue
        if line.answer is not None:
            totals.setdefault(line.kind, {})[f"{line.points:g}"] = line.answer
        else:
            of_column = effects.setdefault(_name_of(line), {})
            of_class = of_column.setdefault(line.label or "points", {})
            of_class[line.value] = line.points

    text = _how_to_add(points)
    if len(target.classes) == 2:
        text += f" {_decision(study, totals)}"
    typical = parts_of(target).difference(points.typical)
    largest = parts_of(target).difference(points.largest)
    text += (
        f" {_rules(study)} Rounding moves an answer by {typical} in the median, and by at most "
        f"{largest}. The table is points.csv, which you can edit and use in place of model.npz."
    )
    if len(points.lines) > _MOST_LINES:
        text += f" Its {len(points.lines):,} lines are too many for this page."
        return Section(_TITLE, text)
    parts = [TableView("The points.", list(_grids(effects)))]
    if totals:
        grids = list(_grids({"total points": totals}))
        parts.append(TableView("From the total to the answer.", grids))
    return Section(_TITLE, text, parts)


def _answers(model: DefaultModel) -> list[str]:
    """For the rows of each prototype."""
    answers = nearest_answers(model)
    if answers.probabilities is None:
        return [f"{value:.6g}" for value in answers.predicted]
    classes = model.numbered_classes_
    said = []
    for named, chances in zip(answers.predicted, answers.probabilities):
        likeliest = (f"{classes[c]} {chances[c]:.1%}" for c in np.argsort(-chances))
        said.append(f"{classes[named]} ({', '.join(likeliest)})")
    return said


def _nearest(study: FitStudy, model: DefaultModel) -> Section:
    try:
        names, lines, positions = position_tables(model.predictor_, model.inputs_, model.columns_)
    except InputError as error:
        return Section(_TITLE, str(error))
    if len(lines) > _MOST_LINES:
        return Section(
            _TITLE, "This model has too many columns for that; --max-columns allows fewer."
        )
    text = (
        "Look up the position of each of a case's values. Add up the squared differences from a "
        "prototype's positions. The prototype with the smallest sum gives the answer. "
        + _rules(study)
    )
    if any(name.endswith("sine)") for name in names):
        text += " A sine or cosine is that of the hour or the season, with a day or year as 360°."
    cases = [f"prototype {k}" for k in range(len(positions))]
    places: dict[str, dict[str, dict[str, float]]] = {name: {"position": {}} for name in names}
    for name, value, position in lines:
        places[name]["position"][value] = position
    rows = [[case, *map(_in_full, row)] for case, row in zip(cases, positions)]
    parts = [
        TableView("The position of each value.", list(_grids(places))),
        table("The prototypes' positions.", ["column", *names], rows),
        table("Their answers.", ["prototype", "answer"], list(zip(cases, _answers(model)))),
    ]
    return Section(_TITLE, text, parts)


def sections(served: Served) -> list[Section]:
    study = served.study
    if isinstance(study.points, Points):
        return [_points(study, study.points)]
    if study.points:
        return [Section(_TITLE, f"No rule can be printed. {study.points}")]
    if isinstance(served.model, DefaultModel) and study.form == NEAREST:
        return [_nearest(study, served.model)]
    return []
