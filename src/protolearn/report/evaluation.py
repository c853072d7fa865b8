"""The report of `protolearn evaluate`, and the part of a fit's report that is about `--test`."""

from ..runtime.wording import counted_as, listed
from ..studies import Evaluation
from ..studies.evaluate.evaluation import Recalibration
from ..studies.evaluate.monitoring import Monitoring
from . import scoring
from .page import Element, Page, Section, TableView, number

_LISTED = 30  # columns, classes or prototypes


def answer(study: Evaluation, where: str) -> list[str]:
    said = [f"The {counted_as(study.monitoring.rows, 'row')} have no labels, and so no score."]
    if study.scored:
        said = scoring.verdict(study.scored, where)
    if isinstance(study, Recalibration):
        said.insert(
            1, f"Before its level and slope were learned again: {study.before.scores.briefly()}."
        )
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


def _unlike(part: Monitoring, fewest: int) -> str:
    if part.unlike is None:
        return ""
    return (
        f"<{fewest}"
        if 0 < part.unlike < fewest
        else f"{part.unlike:,} ({part.unlike / part.rows:.1%})"
    )


def _shifts(study: Evaluation, fewest: int) -> Section:
    model, whole, parts = study.model, study.monitoring, list[Element]()
    weights = dict(zip(model.schema.columns.names, model.column_weights))
    if lines := [
        [
            shift.column,
            f"{weights[shift.column]:.1%}",
            f"{shift.size:.0%}",
            shift.words * (fewest == 1),
        ]
        for shift in whole.shifts[:_LISTED]
    ]:
        head = ["column", "its share in the answers", "rows that differ", "now"]
        parts.append(TableView("Columns that have shifted since training.", head, lines))
    answers = list(whole.answers.items())[:_LISTED]
    lines = [[f"mean {name}", *(_mean(name, value) for value in moved)] for name, moved in answers]
    lines += [
        [f"prototype {k}", *(f"{share:.0%}" for share in moved)]
        for k, moved in enumerate(whole.prototypes[:_LISTED])
    ]
    if lines:
        caption = "The answers, and the share of the rows that each prototype serves."
        parts.append(TableView(caption, ["", "in training", "now"], lines, is_wide=False))
    if study.periods:
        names = [name for name, _ in answers[-3:]]
        lines = [
            [
                period,
                f"{part.rows:,}",
                *(_mean(name, part.answers[name].now) for name in names),
                _unlike(part, fewest),
                ", ".join(shift.column for shift in part.shifts[:5]),
            ]
            for period, part in study.periods.items()
        ]
        head = [
            study.dated_by,
            "rows",
            *(f"mean {name}" for name in names),
            "unlike any case",
            "shifted",
        ]
        parts.append(TableView("By period.", head, lines))
    text = "How these rows differ from those of the training."
    if whole.unlike is not None:
        text += f" Rows that are unlike any typical case: {_unlike(whole, fewest)}."
    return Section("What has shifted", text, parts)


def sections(study: Evaluation, title: str, fewest: int) -> list[Section]:
    if not (held := study.scored):
        return [_shifts(study, fewest)]
    text = f"The model predicted the {counted_as(len(held.y), 'labelled row')} of {study.name}."
    if isinstance(study, Recalibration):
        text += (
            " Each was held out while level and slope were learned; model.npz has learned from all."
        )
    further = scoring.further(
        held, study.model.estimator, study.outside.by, study.model.schema.identifier, fewest
    )
    return [scoring.results(held, title, text, fewest), _shifts(study, fewest), *further]


def page(study: Evaluation, fewest: int) -> Page:
    return Page(
        f"Predicting {study.target.name} in {study.name}",
        answer(study, "this table"),
        study.remarks,
        sections(study, "How well it does", fewest),
    )
