"""What simplicity costs, and all that it takes to work a simple model's answer out by hand."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ..auto.base import DefaultModel
from ..auto.candidates import ADDITIVE, LOCAL, NEAREST
from ..auto.points import LEVEL, WORD_KIND
from ..auto.positions import position_tables
from ..studies import FitStudy
from ..studies.fit.points import Points
from ..studies.fit.served import Served
from ..targets.scores import Scores
from . import scoring
from .page import Section, TableView, number

FORMS = {
    NEAREST: "the answer is that of the nearest typical case",
    ADDITIVE: "the answer is a sum of one effect for each column",
    LOCAL: "the answer comes from several local models",
}
_MOST_LINES = 600
_IN_A_LINE = 10  # values
_NAMES_IN_A_LINE = 6


def forms(study: FitStudy) -> list[Section]:
    if not study.forms:
        return []
    scores = {form: held.scores for form, held in study.forms.items()}
    if study.options.form in (None, "auto"):
        scores["auto"] = study.held.scores
    rows: dict[tuple[str, ...], Scores] = {(f"--form {form}",): scores[form] for form in scores}
    grid = scoring.scores_grid("On the same folds.", ["option"], rows)
    meanings = " ".join(f"In the {form} form, {meaning}." for form, meaning in FORMS.items())
    text = (
        f"{meanings} Unless one is asked for, each fold takes the simplest that is as good. The "
        f"final model is of the {study.form} form."
    )
    return [Section("What simplicity costs", text, [grid])]


def _strips(
    caption: str, columns: Mapping[str, Mapping[str, Mapping[str, float]]], most: int = _IN_A_LINE
) -> TableView:
    """For each column, its values in a line, and below them a line for each kind of number."""
    rows: list[list[str]] = []
    heads = []
    for name, numbers in columns.items():
        values = list(next(iter(numbers.values())))
        length = math.ceil(len(values) / math.ceil(len(values) / most))
        for start in range(0, len(values), length):
            some = values[start : start + length]
            heads.append(len(rows))
            rows.append([name, *some])
            rows += [[kind, *(f"{x[v] + 0:.12g}" for v in some)] for kind, x in numbers.items()]
    return TableView(caption, (), rows, strong_rows=heads)


def _points(study: FitStudy, points: Points) -> Section:
    is_number = study.roles.target.shown_as == "number"
    typical, largest = (
        number(x) if is_number else f"{100 * x:.2g}" for x in (points.typical, points.largest)
    )
    text = (
        "Add up the points of a case, and look the total up. Between two listed numbers, go "
        "straight from one to the other; beyond the ends, stay there. A value that is not listed "
        f"counts as empty. Rounding moves an answer by {typical} in the median, and by at most "
        f"{largest}{' percentage points' * (not is_number)}. The table is also points.csv, which "
        "you can edit and use in place of model.npz."
    )
    if len(points.lines) > _MOST_LINES:
        return Section("The points table", text, (), True)
    effects: dict[str, dict[str, dict[str, float]]] = {}
    totals: dict[str, dict[str, float]] = {}
    for line in points.lines:
        assert line.points is not None
        if line.answer is not None:
            totals.setdefault(line.kind, {})[f"{line.points:g}"] = line.answer
            continue
        is_plain = line.kind in ("number", LEVEL, WORD_KIND)
        name = line.column if is_plain else f"{line.column} ({line.kind})"
        of_class = effects.setdefault(name, {}).setdefault(line.label or "points", {})
        of_class[line.value] = line.points
    parts = [_strips("The points.", effects)]
    if totals:
        parts.append(_strips("From the total to the answer.", {"total points": totals}))
    else:
        text += (
            " Each class has its own total, with its start; the highest total wins, and the odds"
            " between two classes follow from the difference."
        )
    return Section("The points table", text, parts, len(points.lines) > _MOST_LINES / 3)


def _answers_of_prototypes(served: Served, model: DefaultModel) -> Iterator[str]:
    assert model.predictor_.nearest
    if not len(classes := served.study.roles.target.classes):
        yield from (f"{value:.6g}" for value in model.prototype_values_)
        return
    for scores in (
        model.predictor_.gain * model.predictor_.nearest.outputs + model.predictor_.offset
    ):
        shares = np.exp(scores - scores.max()) / np.exp(scores - scores.max()).sum()
        yield ", ".join(f"{classes[c]} {shares[c]:.1%}" for c in np.argsort(-shares)[:3])


def _nearest(served: Served, model: DefaultModel) -> Section:
    title = "Find the nearest case by hand"
    names, lines, positions = position_tables(model.predictor_, model.inputs_, model.columns_)
    if len(lines) > _MOST_LINES:
        return Section(
            title, "This model has too many columns for that; --max-columns allows fewer.", (), True
        )
    text = (
        "Look up the position of each of a case's values. Between two listed numbers, go straight "
        "from one to the other; beyond the ends, stay there. Add up the squared differences from a "
        "prototype's positions. The prototype with the smallest sum gives the answer."
    )
    cases = {f"prototype {k}": dict(zip(names, row)) for k, row in enumerate(positions)}
    answers = list(zip(cases, _answers_of_prototypes(served, model)))
    places: dict[str, dict[str, dict[str, float]]] = {name: {"position": {}} for name in names}
    for name, value, position in lines:
        places[name]["position"][value] = position
    parts = [
        _strips("The position of each value.", places),
        _strips("The prototypes' positions.", {"column": cases}, _NAMES_IN_A_LINE),
        TableView("Their answers.", ["prototype", "answer"], answers),
    ]
    return Section(title, text, parts)


def sections(served: Served) -> list[Section]:
    study, model = served.study, served.model
    if isinstance(study.points, Points):
        return [_points(study, study.points)]
    if study.points:
        return [Section("The points table", study.points, (), True)]
    return (
        [_nearest(served, model)]
        if isinstance(model, DefaultModel) and study.form == NEAREST
        else []
    )
