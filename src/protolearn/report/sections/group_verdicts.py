"""Whether the groups of `cluster` and `map` are real, what makes them, and why so many."""

from functools import partial

import numpy as np

from ... import plot
from ...cluster.groups.verdict import NONE, OVERLAPPING
from ...cluster.groups.views import LEARNED, SHARES
from ...runtime.wording import counted_as, listed
from ...studies.unlabelled import Unlabelled, evidence
from ..html.figures import SMALL, Picture
from ..html.page import Element, Section
from ..html.tables import table

_NAMED = 3  # columns, whose sentences fit on the first screen
_LISTED = 15  # columns, the leading ones; a longer table would bury them
_FEW_ROWS = 60  # which can hide groups that are there
_VIEWS = {
    LEARNED: "The distance was learned: a direction counts more, the less rows of a group differ "
    "along it.",
    SHARES: "The rows' totals vary, so rows are compared by their shares. The groups are "
    "described as if each row had the usual total.",
}


def first_lines(study: Unlabelled, option: str) -> list[str]:
    """`option` sets the number of groups."""
    findings = study.findings
    count = len(study.sizes)
    rows = counted_as(study.data.total, "row")
    if count == 1:
        said = [f"All {rows} are in one {study.noun}."]
    elif findings is None:
        said = [f"The {rows} are cut into {count:,} {study.noun}s, which are too many to test."]
    elif study.verdict == NONE:
        said = [
            f"The {count} {study.noun}s are only segments of one cloud, as far as these {rows} "
            f"show: {evidence(findings)}."
        ]
    else:
        kind = "groups that overlap" if study.verdict == OVERLAPPING else "separate groups"
        said = [f"The {rows} fall into {count} {kind}: {evidence(findings)}."]
    if not study.is_chosen:
        said.append(f"That number was given; leave out {option} to have it chosen.")
    if findings is None:
        return said
    for rival in findings.rivals:
        side = "finer" if rival > count else "coarser"
        said.append(f"A {side} partition, into {rival}, is nearly as good; see {option} {rival}.")
    return said


def _idle(study: Unlabelled) -> list[str]:
    if study.findings is None or not study.relevances:
        return []
    columns = study.data.schema.columns
    return [columns.names[j] for j in np.flatnonzero(columns.summed(~study.findings.is_idle) == 0)]


def drivers(study: Unlabelled, shown: list[int]) -> list[str]:
    """The columns that part the groups most, each with the groups of `shown` at its two ends."""
    if len(shown) < 2 or not study.data.has_variables:
        return []
    profiles = study.profiles
    columns = profiles.columns
    noun = study.noun
    said = []
    leading = [name for name, share in study.relevances.items() if share > 0][:_NAMED]
    for name in leading:
        span = columns.span(columns.names.index(name))
        shifts = profiles.shifts[shown, span]
        at = int((profiles.sizes[shown] @ shifts**2).argmax())
        high = shown[shifts[:, at].argmax()]
        low = shown[shifts[:, at].argmin()]
        part = columns.expanded_names[span][at]
        most, least = ("highest", "lowest") if part == name else ("commonest", "rarest")
        said.append(
            f'"{part}" is {most} in {noun} {high}, and {least} in {noun} {low} '
            f"({study.relevances[name]:.0%} of what parts them)."
        )
    if idle := _idle(study):
        said.append(f"Nothing is added by {listed(idle, _NAMED)}.")
    if study.findings and study.findings.view == SHARES:
        said.append(_VIEWS[SHARES])
    return said


def doubts(study: Unlabelled) -> list[str]:
    if study.verdict != NONE:
        return ["Groups depend on the columns that were given; other columns can give others."]
    caution = " So few rows can hide groups." if study.data.total < _FEW_ROWS else ""
    return [f"The borders between segments are a convenience, and no finding.{caution}"]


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
        parts.append(table(caption, ["column", "relevance"], lines, (_LISTED, "columns")))
    return [Section(f"Why these {study.noun}s", text.strip(), parts)]
