"""The report of `protolearn fit`: three answers, five open sections, and the rest folded."""

from dataclasses import replace

from ...auto.default_model import DefaultModel
from ...columns.remarks import resting_on
from ...fitting.contracts import HasPrototypes, Threshold, offers
from ...kernels.base import KernelClassifier
from ...runtime.wording import counted_as
from ...studies import FitStudy
from ...studies.fit.case_trial import trial_of
from ...studies.fit.cases import cases_of
from ...studies.fit.paper import EVENTS_FOR_A_COLUMN, EVENTS_IN_ALL
from ...studies.fit.relevance_spread import LEADING
from ...studies.fit.served import Served
from ..html.page import Page, Section
from ..html.tables import table
from ..sections import (
    by_hand,
    drivers as effects,
    for_reviewers,
    insides,
    kernels,
    opening,
    scoring,
)
from ..sections.case_cards import TypicalCases
from ..sections.case_form import trying
from ..sections.methods import methods
from . import evaluation_page

_STEADY = 0.7  # of the folds, in which the first column should be among the leading ones
_FAIR_SLOPE = 0.9  # of the calibration, below which a model is commonly held to be overfitted
_MOST_DESCRIBED = 1000  # columns
_NO_DRIVERS = "No column is shown to drive it, as the model is not clearly better than guessing."


def _doubts(study: FitStudy) -> list[str]:
    model, said = study.model.estimator, []
    if (size := study.size).is_small:
        events = counted_as(size.events, "row") + (
            "" if size.are_rows else " of the rarest outcome"
        )
        said.append(
            resting_on(
                f"The study is small: {events}, or {size.events / size.parameters:.2g} for each "
                f"column or level. A reliable model usually takes {EVENTS_FOR_A_COLUMN} for each, "
                f"and {EVENTS_IN_ALL} in all.",
                size.events,
            )
        )
    if study.relevances and (first := study.relevances[0]).leads < _STEADY:
        said.append(
            f'The order of the columns is unsteady: "{first.names[0]}" was among the first '
            f"{LEADING} in only {first.leads:.0%} of the validated models."
        )
    if isinstance(model, DefaultModel):
        others = sum(fold.chosen_.kind != model.chosen_.kind for fold in study.fold_models)
        if others >= len(study.fold_models) / 2 > 0:
            said.append(
                f"{others} of the {len(study.fold_models)} validated models were of another kind "
                f"than the final one ({model.chosen_.kind}). The score is that of the procedure."
            )
    for name, (_, slope, _) in study.held.calibrations.items():
        if len(study.held.calibrations) == 1 and slope and slope.high < _FAIR_SLOPE:
            said.append(
                f"Its answers for {name} are too extreme (calibration slope {slope.alone})."
            )
    if offsets := study.offsets:
        said.append(
            f"The model keeps the names of {counted_as(len(offsets.levels), 'value')} of "
            f'"{offsets.name}", each with an offset; a new one gets none. With --group it keeps '
            "neither."
        )
    return [*said, "The effects show how the model acts. They are no proof of a cause."]


def _result(study: FitStudy) -> Section:
    folds, repeats = counted_as(int(study.folds.max()) + 1, "fold"), len(study.held.repeats)
    others = "earlier rows" if study.roles.time else "the other folds"
    text = (
        f"The rows were split into {folds}. Each was predicted by a model that learned everything, "
        f"scaling and settings included, from {others} alone."
    )
    if repeats > 1:
        text += f" That was done {repeats} times, with other folds, and the scores are the means."
    parts = scoring.results(study.held, study.options.by, study.fewest)
    return Section("How well it does", text, parts, True)


def _on_test_table(study: FitStudy) -> list[Section]:
    if not study.test:
        return []
    first, *further = evaluation_page.sections(study.test, study.fewest, study.options.paper)
    return [
        replace(first, title="On the test table"),
        *(replace(own, title=f"Test table: {own.title.lower()}", is_open=False) for own in further),
    ]


def _described(study: FitStudy) -> list[Section]:
    columns = study.data.table.columns
    if not (lines := [[own.name, own.description] for own in columns if own.description]):
        return []
    caption, most = "As the file describes them.", (_MOST_DESCRIBED, "columns")
    return [Section("What the columns mean", "", [table(caption, ["column", "is"], lines, most)])]


def _for_a_paper(study: FitStudy) -> list[Section]:
    sections, people = scoring.calibration(study.held, study.fewest), study.participants
    if len(people):
        grid = table("Without weights; also in participants.csv.", people.columns, people.rows())
        sections.insert(0, Section("The participants", "", [grid]))
    return [replace(section, is_open=True) for section in (*sections, methods(study))]


def _answer(study: FitStudy) -> list[str]:
    model, said = study.model.estimator, opening.lines(study)
    if offers(model, Threshold):
        said.append(
            f'As asked, it says "{model.positive_}" from a probability of {model.threshold_:.1%}, '
            "which is not where its accuracy is highest."
        )
    elif (
        (found := study.scores.named.get("sensitivity"))
        and found.value < 0.5
        and study.held.has_skill
    ):
        said.append("To find more, lower the threshold with --sensitivity or --costs.")
    if study.held.truth.weights is not None:
        said.append("Scores and shares are under the weights, and counts of rows are not.")
    if study.test:
        said += evaluation_page.answer(study.test, "the test table", is_brief=True)
    return said


def opening_page(study: FitStudy) -> Page:
    """The answer, and how the table was read."""
    return Page(
        f"Predicting {study.roles.target.name} in {study.data.source.name}",
        _answer(study),
        [],
        study.data.remarks,
        roles=[str(decision) for decision in study.roles.decisions if decision.is_found],
    )


def page(study: FitStudy) -> Page:
    model = study.model.estimator
    worst = scoring.worst_rows(study.held, study.data.schema.identifier)
    first = replace(opening_page(study), doubts=_doubts(study), checks=worst)
    sections, of_model = [_result(study)], []
    if isinstance(model, KernelClassifier):
        sections.insert(0, kernels.section(study))
    elif offers(model, HasPrototypes):
        served = Served.of(study)
        cases = TypicalCases(served, cases_of(served))
        drivers = effects.drivers(served) if study.is_of_use else [_NO_DRIVERS]
        first = replace(first, drivers=drivers, glance=cases.glance(), cases=cases.lines)
        sections = [
            cases.section(),
            effects.columns(served),
            *sections,
            trying(trial_of(served, cases.cases)),
        ]
        of_model = [cases.in_full(), *by_hand.sections(served), *insides.geometry(served)]
    sections += [
        *_on_test_table(study),
        *of_model,
        *scoring.further(study.held, model, study.fewest),
        *for_reviewers.sections(study),
        *_described(study),
        *insides.runs(study),
        insides.training(study),
        *(_for_a_paper(study) if study.options.paper else ()),
    ]
    return replace(first, sections=sections)
