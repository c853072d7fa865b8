"""What `fit --paper` adds: the participants, the calibration and the methods."""

from dataclasses import replace

from ...studies import FitStudy
from ..html.page import Section
from ..html.tables import table
from . import scoring
from .methods_paragraph import methods


def sections(study: FitStudy) -> list[Section]:
    if not study.options.paper:
        return []
    added = []
    people = study.participants
    if len(people):
        grid = table("Without weights; also in participants.csv.", people.columns, people.rows())
        added.append(Section("The participants", "", [grid]))
    added += scoring.calibration(study.held, study.fewest)
    added.append(methods(study))
    return [replace(section, is_open=True) for section in added]
