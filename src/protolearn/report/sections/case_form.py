"""Trying a case in the page."""

from dataclasses import dataclass
from typing import ClassVar

from ...exports.script import described
from ...studies.fit.case_trial import Trial, trial_of
from ..html.page import Section
from ..targets.registry import parts_of
from .case_cards import TypicalCases

_TITLE = "Try a case"
_MOST_LETTERS = 2_500_000  # of the program; a larger one would make the page heavy


@dataclass(frozen=True)
class CaseForm:
    template: ClassVar = "case.html"
    model: dict[str, object]
    form: dict[str, object]
    has_rows: bool = False  # an anonymous page's has only the prototypes to start from


def _form(trial: Trial, cases: TypicalCases) -> dict[str, object]:
    """What the page's script reads: the trial's data, with a name for each thing."""
    study = cases.served.study
    target = study.roles.target
    parts = parts_of(target)
    names = cases.served.X.columns.names
    curves = [
        {
            "name": f"The curve from {curve.span(0, -1)}",
            "sources": [names[j] for j in curve.cells],
            "isCurve": True,
        }
        for curve in trial.curves
    ]
    starts = [
        {"name": cases.name_of(case), "cells": cells}
        for case, cells in zip(cases.cases, trial.starts)
    ]
    return trial.form | {
        "target": target.name if study.model.exposure else parts.answer_name,
        "events": parts.event_names,
        "columns": [*trial.columns, *curves],
        "rows": [*starts, *trial.rows],
    }


def _without_form(why: str) -> Section:
    return Section(_TITLE, f'This model {why}. "protolearn predict" answers for any case.')


def section(cases: TypicalCases) -> Section:
    trial = trial_of(cases.served, cases.cases)
    if trial is None:
        return _without_form("cannot run in a page")
    script = described(trial.program)
    if len(str(script)) > _MOST_LETTERS:
        return _without_form("is too large for a page")
    text = "Pick a case, and change its values. The final model answers, here in the page."
    return Section(_TITLE, text, [CaseForm(script, _form(trial, cases))], is_open=True)
