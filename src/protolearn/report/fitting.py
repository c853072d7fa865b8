"""The report of `protolearn fit`: the result, the cases, the columns, a case to try, and so on."""

import numpy as np

from ..fitting.contracts import Prototypes, Relevances, Threshold, offers, threshold_of
from ..kernels.base import KernelClassifier
from ..runtime.wording import counted_as, listed
from ..studies import FitStudy
from ..studies.common.scores import Scores
from ..studies.fit.alternatives import size_of
from . import cases, evaluation, insides, kernels, scoring
from .case_form import trying
from .page import Element, Page, Section


def _on_leak(study: FitStudy) -> list[str]:
    if not (leak := study.leak):
        return []
    gives, it = ("gives", "it") if len(leak.columns) == 1 else ("each give", "them")
    said = f"{listed(leak.columns, 10)} {gives} the target away, all alone."
    if leak.without:
        said += f" Without {it}: {scoring.briefly(leak.without)}."
    return [f"{said} If that is known only after the outcome, leave it out with --ignore."]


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
    if offers(model, Threshold):
        said += f' It says "{model.positive_}" from a probability of {model.threshold_:.1%}.'
    if not offers(model, Relevances):
        return [said]
    weights = model.relevances_
    leading = [
        f'"{data.features[j]}" ({weights[j]:.1%})' for j in np.argsort(-weights)[:3] if weights[j]
    ]
    return [said, f"Most relevant: {', '.join(leading)}."] if leading else [said]


def _comparison(study: FitStudy) -> list[Section]:
    if not study.comparison:
        return []
    rows: dict[tuple[str, ...], Scores] = {
        (name,): scores for name, scores in study.comparison.items()
    }
    parts: list[Element] = [
        scoring.scores_picture("With 95% intervals.", study.comparison),
        scoring.scores_grid("All scores.", ["model"], rows),
    ]
    return [
        Section(
            "Beside other models",
            "All were validated on the same folds. The first is this report's.",
            parts,
        )
    ]


def _result(study: FitStudy, anonymous: bool) -> Section:
    folds = counted_as(int(study.folds.max()) + 1, "fold")
    others = "earlier rows" if study.roles.time else "the other folds"
    text = (
        f"The rows were split into {folds}. Each was predicted by a model that learned everything, "
        f"scaling and settings included, from {others} alone."
    )
    return scoring.results(study.held, "How well it does", text, anonymous)


def page(study: FitStudy, anonymous: bool) -> Page:
    model, data = study.model.estimator, study.data
    where = (
        "later rows than it learned from"
        if study.roles.time
        else "rows that the model had not seen"
    )
    answer = [*_on_leak(study), *scoring.verdict(study.held, where)]
    sections, folded = [_result(study, anonymous)], []
    if study.test:
        answer.append(" ".join(evaluation.answer(study.test, "the test table")))
        first, *further = evaluation.sections(study.test, "On the test table", anonymous)
        sections.append(first)
        folded += scoring.folded_under("Test table", further)
    if isinstance(model, KernelClassifier):
        sections.append(kernels.section(study))
    elif offers(model, Prototypes):
        served = cases.Served.of(study)
        sections += [
            cases.typical_cases(served, anonymous),
            cases.columns(served),
            *trying(served, anonymous),
        ]
        folded += insides.geometry(served)
    threshold = threshold_of(model)
    sections += scoring.further(study.held, threshold, study.by, data.schema.identifier)
    sections += [*_comparison(study), *folded, *insides.training(study), insides.methods(study)]
    title = f"Predicting {study.roles.target.name} in {data.source.name}"
    return Page(title, [*answer, *_on_model(study)], data.remarks, sections)
