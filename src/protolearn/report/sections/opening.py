"""The first lines of a fit's report: the score, and whatever changes how it is to be read."""

from ...fitting.contracts import Threshold, offers
from ...runtime.wording import listed
from ...studies import FitStudy
from ...studies.fit.second_question import SAME_PERIOD
from ...studies.roles.questions import Question
from ...studies.validation.assessment import Assessment
from ...studies.validation.folds import ROW_ORDER
from ..targets.registry import parts_of
from . import evaluation, for_reviewers

_LEAKS_NAMED = 10  # more than in other lists, as the user has to look at each


def asked_of(study: FitStudy, question: Question) -> str:
    """The rows that this question's score is for, beside those of the study's other one."""
    first = study.roles.questions.first
    known = first.group
    if not known and study.second:
        known = study.second.question.group
    later = "later rows" if question.time == ROW_ORDER else f'a later "{question.time}"'
    if study.roles.site and question == first:
        return f'a new "{study.roles.site}"'
    if question.group:
        new = f'a new "{question.group}"'
        return f"{new}, in {later}" if question.time else new
    if known:
        labelled, _ = study.roles.target.reader.known(study.data.table)
        count = study.data.table[known].categories.gather(labelled).drop_nulls().n_unique()
        these = "these" if study.data.is_sample else f"these {count:,}"
        rows = later if question.time else "more rows"
        return f'{rows} of {these} values of "{known}"'
    if question.time:
        return later
    return "new rows of the same period" if study.roles.time else "more rows like these"


def _answered(study: FitStudy, question: Question, held: Assessment) -> str:
    said = f"For {asked_of(study, question)}: {parts_of(held.target).briefly(held.scores)}"
    if not held.has_skill:
        said += ", which is not clearly better than guessing"
    return f"{said}."


def _on_both(study: FitStudy) -> list[str]:
    second = study.second
    if not second:
        return []
    said = [
        _answered(study, study.roles.questions.first, study.held),
        _answered(study, second.question, second.held),
    ]
    if SAME_PERIOD in second.kinds:
        said.append("--no-time fits a model for that.")
    elif second.question.time == ROW_ORDER:
        said.append(f'If the file is in the order of time, pass --time "{ROW_ORDER}".')
    return said


def _on_no_skill(study: FitStudy) -> list[str]:
    if study.is_of_use:
        return []
    name = study.roles.target.name
    when = " in later rows" if study.roles.time else ""
    said = [
        f'Nothing in this table is shown to predict "{name}"{when}. The model is not clearly '
        "better than guessing: do not rely on it, on its effects or on its cases."
    ]
    if study.options.target is None:
        said.append(f"That target was a guess, {study.roles.why_target}.")
        if study.likelier_targets:
            said.append(f"Likelier: {listed(study.likelier_targets)}; name yours with --target.")
        else:
            said.append("--target names another.")
    return said


def _on_leak(study: FitStudy) -> list[str]:
    leak = study.leak
    if not leak:
        return []
    said = []
    if leak.times:
        said.append(
            f"{listed(leak.times)} may be a leak: it behaves like a follow-up time, which an event "
            "cuts short."
        )
    if others := [name for name in leak.columns if name not in leak.times]:
        gives = "gives" if len(others) == 1 else "each give"
        said.append(f"{listed(others, _LEAKS_NAMED)} {gives} the target away, all alone.")
    if leak.without:
        them = "it" if len(leak.columns) == 1 else "them"
        said.append(f"Without {them}: {parts_of(study.held.target).briefly(leak.without)}.")
    if leak.times and not study.roles.target.span:
        said.append(f'For the time to the event, pass --duration "{",".join(leak.times)}".')
    return [*said, "If that is known only after the outcome, leave it out with --ignore."]


def _where(study: FitStudy) -> str:
    if study.roles.time:
        return "later rows than it learned from"
    if study.roles.site:
        return "sites that it had not seen"
    if study.roles.group:
        return f'rows of a new "{study.roles.group}"'
    return "rows that the model had not seen"


def _on_scores(study: FitStudy) -> list[str]:
    """The first holds all that a reader must know before believing any score."""
    score, *details = parts_of(study.held.target).verdict(study.held, _where(study))
    has_skill = study.held.has_skill
    first = [*_on_no_skill(study), *_on_both(study), *_on_leak(study)]
    if not has_skill and study.is_of_use:
        asked = asked_of(study, study.roles.questions.first)
        details.append(f"For {asked}, do not rely on this model, or on its effects.")
    rest = [score, *for_reviewers.first_lines(study, has_skill), *details]
    return [" ".join(first), *rest] if first else rest


def _on_threshold(study: FitStudy) -> list[str]:
    model = study.model.estimator
    if offers(model, Threshold):
        return [
            f'As asked, it says "{model.positive_}" from a probability of {model.threshold_:.1%}, '
            "which is not where its accuracy is highest."
        ]
    sensitivity = study.scores.named.get("sensitivity")
    if sensitivity and sensitivity.value < 0.5 and study.held.has_skill:
        return ["To find more, lower the threshold with --sensitivity or --costs."]
    return []


def lines(study: FitStudy) -> list[str]:
    said = [*_on_scores(study), *_on_threshold(study)]
    if study.held.truth.weights is not None:
        said.append("Scores and shares are under the weights, and counts of rows are not.")
    if study.test:
        said += evaluation.answer(study.test, "the test table", is_brief=True)
    return said
