"""Whether the groups of `cluster` and `map` are real, what makes them, and why so many."""

from functools import partial

import numpy as np

from .. import plot
from ..cluster.groups.verdict import NONE, OVERLAPPING
from ..cluster.groups.views import LEARNED, SHARES
from ..runtime.wording import counted_as, listed
from ..studies.common.unlabelled import Unlabelled
from ..studies.common.verdicts import evidence
from .page import Element, Section, TableView
from .pictures import SMALL, Picture

_NAMED = 3  # columns, in the first lines
_LISTED = 15
_FEW_ROWS = 60  # which can hide groups that are there
_VIEWS = {
    LEARNED: "The distance was learned: a direction counts more, the less rows of a group differ "
    "along it.",
    SHARES: "The rows' totals vary, so rows are compared by their shares. The groups are "
    "described as if each row had the usual total.",
}


def first_lines(study: Unlabelled, option: str) -> list[str]:
    """`option` sets the number of groups."""
    findings, count = study.findings, len(study.sizes)
    rows = counted_as(study.data.total, "row")
    if count == 1:
        said = [f"All {rows} are in one {study.noun}."]
    elif findings is None:
        said = [f"The {rows} are cut into {count:,} {study.noun}s, which are too many to test."]
    elif study.verdict == NONE:
        caution = " So few rows can hide groups." if study.data.total < _FEW_ROWS else ""
        said = [
            f"The {count} {study.noun}s are only segments of one cloud, as far as these {rows} "
            f"show: {evidence(findings)}.{caution}"
        ]
    else:
        kind = "groups that overlap" if study.verdict == OVERLAPPING else "separate groups"
        said = [f"The {rows} fall into {count} {kind}: {evidence(findings)}."]
    if not study.is_chosen:
        said.append(f"That number was given; leave out {option} to have it chosen.")
    for rival in findings.rivals if findings else ():
        side = "finer" if rival > count else "coarser"
        said.append(f"A {side} partition, into {rival}, is nearly as good; see {option} {rival}.")
    return said + _on_columns(study)


def _idle(study: Unlabelled) -> list[str]:
    if study.findings is None or study.data.is_matrix:
        return []
    columns = study.data.schema.columns
    return [columns.names[j] for j in np.flatnonzero(columns.summed(~study.findings.is_idle) == 0)]


def _on_columns(study: Unlabelled) -> list[str]:
    if study.findings is None or len(study.sizes) == 1 or len(study.relevances) < 3:
        return []
    leading = [name for name, share in study.relevances.items() if share > 0][:_NAMED]
    shares = ", ".join(f'"{name}" ({study.relevances[name]:.0%})' for name in leading)
    said = f"The columns with the largest shares in parting them are {shares}."
    if idle := _idle(study):
        said += f" Nothing is added by {listed(idle, _NAMED)}."
    return [said, _VIEWS[SHARES]] if study.findings.view == SHARES else [said]


def why(study: Unlabelled) -> list[Section]:
    findings = study.findings
    if findings is None or len(study.sizes) == 1:
        return []
    text = (
        "Round and linked partitions of up to 4,096 rows were compared by one rule. It rewards few "
        "neighbours across the borders, valleys between the groups, and groups that are hard to "
        "cut further. For the verdict, the groups were found again without a part of the rows, "
        "and those held-out rows were counted at each border, as a share of those on its emptier "
        f"side. Of the rows' nearest neighbours, {findings.cut:.1%} are in another group. "
        f"{_VIEWS.get(findings.view, '')}"
    )
    parts: list[Element] = []
    if findings.merits:
        draw = partial(plot.merits, findings, len(study.sizes))
        parts.append(Picture("The best partition into each number.", draw, SMALL))
    if len(study.relevances) > 1:
        lines = [[name, f"{share:.1%}"] for name, share in study.relevances.items()]
        caption = "Each column's share in parting neighbouring groups."
        parts.append(TableView(caption, ["column", "relevance"], lines[:_LISTED]))
    return [Section(f"Why these {study.noun}s", text.strip(), parts, True)]
