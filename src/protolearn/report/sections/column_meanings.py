"""What the columns mean, where the file says so."""

from ...studies import FitStudy
from ..html.page import Section
from ..html.tables import table

_MOST_DESCRIBED = 1000  # columns; more would only make the page heavy


def sections(study: FitStudy) -> list[Section]:
    columns = study.data.table.columns
    lines = [[column.name, column.description] for column in columns if column.description]
    if not lines:
        return []
    caption = "As the file describes them."
    grid = table(caption, ["column", "is"], lines, (_MOST_DESCRIBED, "columns"))
    return [Section("What the columns mean", "", [grid])]
