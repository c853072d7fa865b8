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

_IN_PERIODS = 3  # answers, whose columns fit beside the others of that table
_LISTED = 30  # columns, classes or prototypes; about a screen of them


def answer(study: Evaluation, where: str, *, is_brief: bool = False) -> list[str]:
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
    names = list(study.monitoring.answers)
    shown = names[-_IN_PERIODS:]
    periods = study.periods.values()
    lines = []
    counts = np.array([[part.unlike or 0, part.rows - (part.unlike or 0)] for part in periods])
    for (period, part), is_hidden in zip(study.periods.items(), hidden_lines(counts, fewest)):
        means = (_mean(name, part.answers[name].now) for name in shown)
        shifted = listed([shift.column for shift in part.shifts])
        lines.append([period, f"{part.rows:,}", *means, _unlike(part, is_hidden), shifted])
    head = [study.dated_by, "rows"]
    head += [f"mean {name}" for name in shown]
    head += ["unlike any case", "shifted"]
    return table("By period.", head, lines, selections=[some_of(len(shown), len(names), "classes")])


def _shifted_columns(study: Evaluation, fewest: int) -> TableView:
    weights = dict(zip(study.model.schema.columns.names, study.model.column_weights))
    lines = []
    for shift in study.monitoring.shifts:
        now = shift.words if fewest == 1 else ""
        lines.append([shift.column, f"{weights[shift.column]:.1%}", f"{shift.size:.0%}", now])
    head = ["column", "its share in the answers", "rows that differ", "now"]
    return table("Columns that have shifted.", head, lines, (_LISTED, "columns"))


def _moved_answers(whole: Monitoring) -> TableView:
    lines = [
        [f"mean {name}", *(_mean(name, value) for value in moved)]
        for name, moved in whole.answers.items()
    ]
    return table("The answers.", ["", "in training", "now"], lines, (_LISTED, "classes"))


def _moved_prototypes(whole: Monitoring, fewest: int) -> TableView:
    is_hidden = hidden_lines([round(now * whole.rows) for _, now in whole.prototypes], fewest)
    lines = [
        [f"prototype {k}", f"{before:.0%}", HIDDEN if is_hidden[k] else f"{now:.0%}"]
        for k, (before, now) in enumerate(whole.prototypes)
    ]
    head = ["", "in training", "now"]
    return table("The rows that each serves.", head, lines, (_LISTED, "prototypes"))


def _shifts(study: Evaluation, fewest: int) -> Section:
    whole = study.monitoring
    parts: list[Element] = []
    if whole.shifts:
        parts.append(_shifted_columns(study, fewest))
    if whole.answers:
        parts.append(_moved_answers(whole))
    if len(whole.prototypes):
        parts.append(_moved_prototypes(whole, fewest))
    if study.periods:
        parts.append(_by_period(study, fewest))
    text = "How these rows differ from those of the training."
    if whole.unlike is not None:
        is_hidden = bool(is_few([whole.unlike, whole.rows - whole.unlike], fewest).any())
        text += f" Rows that are unlike any typical case: {_unlike(whole, is_hidden)}."
    return Section("What has shifted", text, parts, is_open=True)


def sections(study: Evaluation, fewest: int, *, is_for_a_paper: bool) -> list[Section]:
    held = study.scored
    if not held:
        return [_shifts(study, fewest)]
    text = f"The model predicted the {counted_as(len(held.y), 'labelled row')} of {study.name}."
    if isinstance(study, Recalibration):
        text += (
            " Each was held out while level and slope were learned; model.npz has learned from all."
        )
    parts = scoring.results(held, study.outside.by, fewest)
    parts += scoring.worst_rows(held, study.model.schema.identifier)
    every = [Section("How well it does", text, parts, is_open=True), _shifts(study, fewest)]
    every += scoring.further(held, study.model.estimator, fewest)
    if is_for_a_paper:
        every += scoring.calibration(held, fewest)
    return every


def on_test_table(study: FitStudy) -> list[Section]:
    if not study.test:
        return []
    first, *further = sections(study.test, study.fewest, is_for_a_paper=study.options.paper)
    folded = [
        replace(section, title=f"Test table: {section.title.lower()}", is_open=False)
        for section in further
    ]
    return [replace(first, title="On the test table"), *folded]
