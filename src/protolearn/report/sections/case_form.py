"""Trying a case in the page."""

from dataclasses import dataclass
from typing import ClassVar

from ...exports.script import described
from ...studies.fit.case_trial import Trial
from ..html.page import Section

_TITLE = "Try a case"
_MOST_LETTERS = 2_500_000  # of the program


@dataclass(frozen=True)
class CaseForm:
    template: ClassVar = "case.html"
    model: dict[str, object]
    form: dict[str, object]
    has_rows: bool = False  # an anonymous page's has only the prototypes to start from


def trying(trial: Trial | None) -> Section:
    if trial is None or len(str(script := described(trial.program))) > _MOST_LETTERS:
        why = "is too large for a page" if trial else "cannot run in a page"
        return Section(_TITLE, f'This model {why}. "protolearn predict" answers for any case.')
    text = "Pick a case, and change its values. The final model answers, here in the page."
    return Section(_TITLE, text, [CaseForm(script, trial.form)], True)
