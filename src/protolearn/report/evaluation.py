"""The report of `protolearn evaluate`, and the part of a fit's report that is about `--test`."""

from dataclasses import replace

from ..runtime.wording import counted_as, listed
from ..studies import Evaluation
from . import scoring
from .page import Page, Section, TableView

_LISTED = 30  # columns


def answer(study: Evaluation, where: str) -> list[str]:
    said = scoring.verdict(study.assessment, where)
    if study.shifts:
        names = [shift.column for shift in study.shifts]
        said.append(
            f"{counted_as(len(names), 'column has', 'columns have')} shifted since training: "
            f"{listed(names)}."
        )
    return said


def sections(study: Evaluation, title: str, fewest: int) -> list[Section]:
    held, model = study.assessment, study.model
    text = f"The model predicted the {counted_as(len(held.y), 'labelled row')} of {study.name}."
    first = scoring.results(held, title, text, fewest)
    if study.shifts:
        weights = dict(zip(model.schema.columns.names, model.column_weights))
        lines = [[s.column, f"{weights[s.column]:.1%}", s.words] for s in study.shifts[:_LISTED]]
        shifts = TableView(
            "Columns that have shifted since training.", ["column", "relevance", "now"], lines
        )
        first = replace(first, parts=[*first.parts, shifts])
    identifier = model.schema.identifier
    return [first, *scoring.further(held, model.estimator, study.by, identifier, fewest)]


def page(study: Evaluation, fewest: int) -> Page:
    return Page(
        f"Predicting {study.assessment.target.name} in {study.name}",
        answer(study, "this table"),
        study.remarks,
        sections(study, "How well it does", fewest),
    )
