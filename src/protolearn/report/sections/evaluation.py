"""A model on a table that it has not seen: its scores there, and what has shifted."""

from dataclasses import replace

import numpy as np

from ...runtime.privacy import HIDDEN, hidden_lines, is_few
from ...runtime.wording import counted_as, listed
from ...studies import Evaluation, FitStudy
from ...studies.evaluate.monitoring import Monitoring
from ...studies.evaluate.study import Recalibration
from ..html.page import Element, Section
from ..html.tables import TableView, number, some_of, table
from ..targets.registry import parts_of
from . import scoring

_IN_PERIODS = 3  # answers
_LISTED = 30  # columns, classes or prototypes


def answer(study: Evaluation, where: str, is_brief: bool = False) -> list[str]:
    said = [f"The {counted_as(study.monitoring.rows, 'row')} have no labels, and so no score."]
    if study.scored:
        lines = parts_of(study.target).verdict(study.scored, where)
        said = lines[:1] if is_brief else lines
        if not study.scored.has_skill:
            said[0] += " That is not clearly better than guessing: do not rely on this model."
    if isinstance(study, Recalibration):
        before = parts_of(study.target).briefly(study.before.scores)
        said.insert(1, f"Before its level and slope were learned again: {before}.")
    if names := [shift.column for shift in study.shifts]:
        said.append(
            f"{counted_as(len(names), 'column has', 'columns have')} shifted since training: "
            f"{listed(names)}."
        )
    elif not study.scored:
        said.append("No column has clearly shifted since training.")
    return said


def _mean(name: str, value: float) -> str:
    return f"{value:.1%}" if name.startswith("probability") else number(float(value))


def _unlike(part: Monitoring, is_hidden: bool) -> str:
    if part.unlike is None:
        return ""
    return HIDDEN if is_hidden else f"{part.unlike:,} ({part.unlike / part.rows:.1%})"


def _by_period(study: Evaluation, fewest: int) -> TableView:
    names, periods = list(study.monitoring.answers), study.periods.values()
    shown, lines = names[-_IN_PERIODS:], []
    counts = np.array([[part.unlike or 0, part.rows - (part.unlike or 0)] for part in periods])
    for (period, part), is_hidden in zip(study.periods.items(), hidden_lines(counts, fewest)):
        means = (_mean(name, part.answers[name].now) for name in shown)
        shifted = listed([shift.column for shift in part.shifts])
        lines.append([period, f"{part.rows:,}", *means, _unlike(part, is_hidden), shifted])
    head = [study.dated_by, "rows", *(f"mean {n}" for n in shown), "unlike any case", "shifted"]
    return table("By period.", head, lines, None, [some_of(len(shown), len(names), "classes")])


def _shifts(study: Evaluation, fewest: int) -> Section:
    model, whole, parts = study.model, study.monitoring, list[Element]()
    weights = dict(zip(model.schema.columns.names, model.column_weights))
    if lines := [
        [own.column, f"{weights[own.column]:.1%}", f"{own.size:.0%}", own.words * (fewest == 1)]
        for own in whole.shifts
    ]:
        head = ["column", "its share in the answers", "rows that differ", "now"]
        parts.append(table("Columns that have shifted.", head, lines, (_LISTED, "columns")))
    head = ["", "in training", "now"]
    if lines := [
        [f"mean {name}", *(_mean(name, value) for value in moved)]
        for name, moved in whole.answers.items()
    ]:
        parts.append(table("The answers.", head, lines, (_LISTED, "classes")))
    sizes = [round(now * whole.rows) for _, now in whole.prototypes]
    if lines := [
        [f"prototype {k}", f"{before:.0%}", HIDDEN if is_hidden else f"{now:.0%}"]
        for k, ((before, now), is_hidden) in enumerate(
            zip(whole.prototypes, hidden_lines(sizes, fewest))
        )
    ]:
        parts.append(table("The rows that each serves.", head, lines, (_LISTED, "prototypes")))
    if study.periods:
        parts.append(_by_period(study, fewest))
    text = "How these rows differ from those of the training."
    if whole.unlike is not None:
        is_hidden = bool(is_few([whole.unlike, whole.rows - whole.unlike], fewest).any())
        text += f" Rows that are unlike any typical case: {_unlike(whole, is_hidden)}."
    return Section("What has shifted", text, parts, True)


def sections(study: Evaluation, fewest: int, is_for_a_paper: bool) -> list[Section]:
    if not (held := study.scored):
        return [_shifts(study, fewest)]
    text = f"The model predicted the {counted_as(len(held.y), 'labelled row')} of {study.name}."
    if isinstance(study, Recalibration):
        text += (
            " Each was held out while level and slope were learned; model.npz has learned from all."
        )
    parts = scoring.results(held, study.outside.by, fewest)
    parts += scoring.worst_rows(held, study.model.schema.identifier)
    return [
        Section("How well it does", text, parts, True),
        _shifts(study, fewest),
        *scoring.further(held, study.model.estimator, fewest),
        *(scoring.calibration(held, fewest) if is_for_a_paper else ()),
    ]


def on_test_table(study: FitStudy) -> list[Section]:
    if not study.test:
        return []
    first, *further = sections(study.test, study.fewest, study.options.paper)
    return [
        replace(first, title="On the test table"),
        *(replace(own, title=f"Test table: {own.title.lower()}", is_open=False) for own in further),
    ]
