"""The report of `protolearn fit`: the result, the cases, the columns, a case to try, and so on."""

from ..auto.base import DefaultModel
from ..columns.remarks import OfRow
from ..columns.steps import Filter
from ..fitting.contracts import HasPrototypes, Relevances, Threshold, offers
from ..kernels.base import KernelClassifier
from ..runtime.wording import counted_as
from ..studies import FitStudy
from ..studies.fit.alternatives import size_of
from ..studies.fit.paper import EVENTS_FOR_A_COLUMN, EVENTS_IN_ALL
from ..studies.fit.relevances import LEADING
from ..studies.fit.served import Served
from . import by_hand, cases, effects, evaluation, evidence, insides, kernels, opening, scoring
from .case_form import trying
from .methods import methods
from .page import BASIS, CASES, DOUBTS, ROLES, Page, Section, TableView, grid_of, in_brief

_STEADY = 0.7  # of the folds, in which the first column should be among the leading ones

_MOST_DESCRIBED = 1000  # columns


def _on_model(study: FitStudy) -> list[str]:
    model, data = study.model.estimator, study.data
    count, marks = size_of(model)
    size = f" with {counted_as(count, 'prototype')}" if count else ""
    if marks:
        size += f" and {counted_as(marks, 'landmark')}"
    features = counted_as(len(data.features) - len(study.model.schema.spare), "feature")
    said = (
        f"The model is {type(model).__name__}{size}, from {counted_as(study.trained_on, 'row')} "
        f"and {features}."
    )
    if study.form:
        said += f" Its form is {study.form}: {by_hand.FORMS[study.form]}."
    steps = (
        *data.schema.filters,
        *(model.inputs_.steps if isinstance(model, DefaultModel) else ()),
    )
    if prepared := [step.name for step in steps if isinstance(step, Filter)]:
        said += f" It reads each curve so: {'; '.join(prepared)}."
    if offers(model, Threshold):
        said += f' It says "{model.positive_}" from a probability of {model.threshold_:.1%}.'
    if offsets := study.offsets:
        said += (
            f" It keeps the names of {counted_as(len(offsets.levels), 'value')} of "
            f'"{offsets.name}", each with an offset; a new one gets none. With --group it keeps '
            "neither."
        )
    if not offers(model, Relevances):
        return [said]
    shares = {effects.named(relevance): relevance.share.value for relevance in study.relevances}
    if data.positions is not None:
        shares = effects.ranges_of(study)
    leading = [
        f"{name} ({share:.0%})" for name, share in list(shares.items())[:3] if share >= 0.005
    ]
    return [said, f"Most relevant: {', '.join(leading)}."] if leading else [said]


def _doubts(study: FitStudy) -> list[str]:
    model, said = study.model.estimator, []
    if isinstance(model, DefaultModel):
        others = sum(fold.chosen_.kind != model.chosen_.kind for fold in study.fold_models)
        if others >= len(study.fold_models) / 2 > 0:
            said.append(
                f"{others} of the {len(study.fold_models)} validated models were of another kind "
                f"than the final one ({model.chosen_.kind}). The score is that of the procedure."
            )
    if (size := study.size).is_small:
        what = "row" if size.are_rows else "event"
        said.append(
            f"The study is small: {counted_as(size.events, what)}, or "
            f"{size.events / size.parameters:.2g} "
            f"for each column or level. A reliable model usually takes {EVENTS_FOR_A_COLUMN} for "
            "each, "
            f"and {EVENTS_IN_ALL} in all."
        )
    unsteady = [relevance for relevance in study.relevances[:1] if relevance.leads < _STEADY]
    return said + [
        f"The relevances are unsteady: {effects.named(relevance)} was among the first {LEADING} "
        "in only "
        f"{relevance.leads:.0%} of the folds."
        for relevance in unsteady
    ]


def _result(study: FitStudy, fewest: int) -> Section:
    folds, repeats = counted_as(int(study.folds.max()) + 1, "fold"), len(study.held.repeats)
    others = "earlier rows" if study.roles.time else "the other folds"
    text = (
        f"The rows were split into {folds}. Each was predicted by a model that learned everything, "
        f"scaling and settings included, from {others} alone."
    )
    if repeats > 1:
        text += f" That was done {repeats} times, with other folds, and the scores are the means."
    return scoring.results(study.held, "How well it does", text, fewest)


def _described(study: FitStudy) -> list[Section]:
    lines = [
        [column.name, column.description]
        for column in study.data.table.columns
        if column.description
    ]
    grid = TableView("", ["column", "description"], lines[:_MOST_DESCRIBED])
    return (
        [Section("What the columns mean", "As the file describes them.", [grid], True)]
        if lines
        else []
    )


def _participants(study: FitStudy) -> list[Section]:
    if not len(study.participants):
        return []
    size = study.size
    text = (
        f"There are {counted_as(size.events, 'row' if size.are_rows else 'event')} for "
        f"{size.parameters:,} "
        f"columns or levels: {size.events / size.parameters:.1f} for each. The rows are counted "
        "without weights."
    )
    return [
        Section(
            "The participants",
            text,
            [grid_of("Also in participants.csv.", study.participants)],
            True,
        )
    ]


def page(study: FitStudy, fewest: int) -> Page:
    model, data, held = study.model.estimator, study.data, study.held
    answer = opening.lines(study)
    roles = list(map(str, study.roles.decisions))
    overview = {BASIS: _on_model(study), CASES: list[str](), DOUBTS: _doubts(study), ROLES: roles}
    sections, folded = [_result(study, fewest)], []
    if study.test:
        lines = evaluation.answer(study.test, "the test table")
        answer.append(
            " ".join(line for line in lines if fewest == 1 or not isinstance(line, OfRow))
        )
        first, *further = evaluation.sections(study.test, "On the test table", fewest)
        sections.append(first)
        folded += scoring.folded_under("Test table", further)
    if isinstance(model, KernelClassifier):
        sections.append(kernels.section(study))
    elif offers(model, HasPrototypes):
        served = Served.of(study, fewest)
        cards = cases.cards_of(served)
        overview[CASES] = in_brief(cards)
        sections += [
            cases.typical_cases(served, cards),
            effects.columns(served),
            *trying(served),
            *by_hand.sections(served),
            *by_hand.forms(study),
        ]
        folded += [*insides.geometry(served), *insides.runs(study)]
    sections += scoring.further(held, model, study.options.by, data.schema.identifier, fewest)
    sections += [
        *evidence.sections(study, fewest),
        *_participants(study),
        *_described(study),
        *folded,
        *insides.training(study),
        methods(study),
    ]
    title = f"Predicting {study.roles.target.name} in {data.source.name}"
    return Page(title, answer, data.remarks, sections, overview)
