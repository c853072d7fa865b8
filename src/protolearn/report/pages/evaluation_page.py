"""The report of `protolearn evaluate`."""

from ...studies import Evaluation
from ..html.page import Page
from ..sections import evaluation


def page(study: Evaluation) -> Page:
    title = f"Predicting {study.target.name} in {study.name}"
    sections = evaluation.sections(study, study.fewest, is_for_a_paper=True)
    return Page(title, evaluation.answer(study, "this table"), sections, study.remarks)
