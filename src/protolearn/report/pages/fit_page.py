"""The report of `protolearn fit`: three answers, five open sections, and the rest folded."""

from dataclasses import replace

from ...fitting.contracts import HasPrototypes, offers
from ...kernels.base import KernelClassifier
from ...studies import FitStudy
from ...studies.fit.cases import cases_of
from ...studies.fit.served import Served
from ..html.page import Page, Section
from ..sections import (
    by_hand,
    case_form,
    column_meanings,
    drivers,
    evaluation,
    for_a_paper,
    for_reviewers,
    how_trained,
    kernel_model,
    model_geometry,
    opening,
    scoring,
)
from ..sections.case_cards import TypicalCases
from ..sections.doubts import doubts

_NO_DRIVERS = "No column is shown to drive it, as the model is not clearly better than guessing."


def _sections(study: FitStudy, cases: TypicalCases | None) -> list[Section]:
    """All of them, in their order. A new one is a file in `sections`, and a line here."""
    sections = []
    if isinstance(study.model.estimator, KernelClassifier):
        sections.append(kernel_model.section(study))
    if cases:
        sections.append(cases.section())
        sections.append(drivers.columns(cases.served))
    sections.append(scoring.of_folds(study))
    if cases:
        sections.append(case_form.section(cases))
    sections += evaluation.on_test_table(study)
    if cases:
        sections.append(cases.in_full())
        sections += by_hand.sections(cases.served)
        sections += model_geometry.sections(cases.served)
    sections += scoring.further(study.held, study.model.estimator, study.fewest)
    sections += for_reviewers.sections(study)
    sections += column_meanings.sections(study)
    sections += how_trained.sections(study)
    sections += for_a_paper.sections(study)
    return sections


def _typical_cases(study: FitStudy) -> TypicalCases | None:
    """None for a model without prototypes, or one that compares rows by a kernel."""
    model = study.model.estimator
    if isinstance(model, KernelClassifier) or not offers(model, HasPrototypes):
        return None
    served = Served.of(study)
    return TypicalCases(served, cases_of(served))


def opening_page(study: FitStudy) -> Page:
    """The answer, and how the table was read."""
    return Page(
        title=f"Predicting {study.roles.target.name} in {study.data.source.name}",
        answer=opening.lines(study),
        sections=[],
        remarks=study.data.remarks,
        roles=[str(decision) for decision in study.roles.decisions if decision.is_found],
    )


def page(study: FitStudy) -> Page:
    worst = scoring.worst_rows(study.held, study.data.schema.identifier)
    first = replace(opening_page(study), doubts=doubts(study), checks=worst)
    cases = _typical_cases(study)
    if cases:
        first = replace(
            first,
            drivers=drivers.drivers(cases.served) if study.is_of_use else [_NO_DRIVERS],
            glance=cases.glance(),
            cases=cases.lines,
        )
    return replace(first, sections=_sections(study, cases))
