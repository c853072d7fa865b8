"""Telling a follow-up time by how it behaves beside the event, with the names as hints.

A follow-up time starts near 0, and an event cuts it short. As a feature it would give the target
away, so a column that only may be one is named as a leak.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..columns.column import Column
from ..columns.dates import Date, Duration
from ..columns.kinds import feature_of
from ..columns.number import Number
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array

_EVENT = re.compile(
    r"\b(event|died|dead|death|deceased|alive|status|relapsed?|recurrence|recurred|progression"
    r"|cens\w*|cnsr|fstat|failure|failed|delta)\b"
)
_FOLLOW_UP = re.compile(
    r"^(time|durat\w*|futime|lenfol|survtime|rfstime)( (days|weeks|months|years))?$|follow ?up"
    r"|^(time|days|weeks|months|years) (to|until|observed|at risk)\b"
    r"|^(surv|survival|os|pfs|dfs|rfs|fu|event) ?(time|days|weeks|months|years)\b"
)
_TIMELY = re.compile(r"\b(days|weeks|months|years|yrs|hours|t\d?)\b|time|^dur|surv|foll?ow")
_START = re.compile(r"start|\b(entry|enter\w*|enrol\w*|diagnos\w*|baseline|randomi\w*|surgery)\b")
_END = re.compile(r"stop|\b(end|exit|left|last|death|event|follow ?up)\b")
_MOST_COLUMNS = 200
_MOST_CAUSES = 5
_NEAR_ZERO = 0.25  # the shortest time is at most this share of the longest
_FEW_TIMES = 12  # distinct values may be visits, unless the event cuts them short
# How often an event's time is shorter than that of a row without one.
_SHORTER, _MUCH_SHORTER = 0.58, 0.75
_AT_THE_END = 0.2  # of the rows without an event, where a study ends on one day for all


class FollowUp(NamedTuple):
    """A follow-up time, and the evidence for it. If it `is_doubtful`, it stays a feature."""

    span: Span
    why: str
    is_doubtful: bool = False


def words_of_name(name: str) -> str:
    """A column's name in lower case, with spaces between its words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_named_like_an_event(column: Column) -> bool:
    """By its own name, or by that of one of its few values."""
    values = column.labels.drop_nulls().unique()
    if len(values) > _MOST_CAUSES:
        return False
    is_censored = values.str.contains("(?i)^censor").any()
    return bool(is_censored or _EVENT.search(words_of_name(column.name)))


def is_named_like_a_follow_up(name: str) -> bool:
    return bool(_FOLLOW_UP.search(words_of_name(name)))


def _start_and_end(table: Table, kinds: dict[str, str]) -> FollowUp | None:
    """Two dates, or two numbers, of which the second never comes before the first."""
    starts = [name for name in kinds if _START.search(words_of_name(name))]
    ends = [name for name in kinds if _END.search(words_of_name(name)) and name not in starts]
    for start, end in ((start, end) for start in starts for end in ends):
        if kinds[start] == kinds[end] and kinds[start] in (Date.kind, Number.kind):
            first, last = (_cells(table, name) for name in (start, end))
            if kinds[start] == Date.kind or not (last < first).any():
                why = f'each row is followed from "{start}" to "{end}"'
                return FollowUp(Span.of(table, end, start), why)
    return None


def _cells(table: Table, name: str) -> Array:
    if table.kinds[name].name == Number.kind:
        return table[name].numbers
    return feature_of(table, table[name]).read(table, table[name]).cells


def _judged(
    table: Table, name: str, outcomes: Array, is_event: bool, is_flag: bool
) -> tuple[int, str]:
    """How sure it is that a column is the follow-up time, from 0 to 3, and why. At 1, it is in
    doubt. The target may be named like an event, or be a flag of 0 and 1."""
    times = _cells(table, name)
    is_known = np.isfinite(times) & (outcomes >= 0)
    times, outcomes = times[is_known], outcomes[is_known]
    is_named = is_named_like_a_follow_up(name)
    count = len(distinct := np.unique(times))
    if count < 3 or times.min() > max(_NEAR_ZERO * times.max(), np.diff(distinct).min()):
        return 0, ""
    if times.min() < 0:  # a slip in a follow-up time, for which a message will come
        return 3 * (is_event and is_named), "its name says so"
    # The value that goes with the longest times is taken to mark the rows without an event.
    ranks = np.bincount(outcomes, rankdata(times)) / np.bincount(outcomes).clip(1)
    is_spared = outcomes == ranks.argmax()
    if is_spared.all():
        return 3 * (is_event and is_named), "its name says so"
    shorter = (ranks.max() - (is_spared.sum() + 1) / 2) / (~is_spared).sum()
    has_one_end = (times[is_spared] == times.max()).mean() > _AT_THE_END
    is_timely = is_named or bool(_TIMELY.search(words_of_name(name)))
    why = f"it starts near 0, and is shorter for an event in {shorter:.0%} of the pairs of rows"
    if is_named and is_event and (count > _FEW_TIMES or shorter > _SHORTER):
        return 3, why if shorter > _SHORTER else "its name says so, and it starts near 0"
    is_skewed = (
        has_one_end or np.median(times) < times.mean()
    ) and times.min() < times.max() / _FEW_TIMES
    if is_named and is_flag and count > _FEW_TIMES and is_skewed and (np.diff(times) < 0).any():
        return 2, "its name says so, it starts near 0, and the target is a flag"
    if is_event and (is_timely or has_one_end) and shorter > _SHORTER + 0.1 * (not is_timely):
        return 2, why
    if is_event and is_timely and count > _FEW_TIMES:
        return 2, "it is a time that starts near 0, beside an event"
    return int((is_event or is_timely) and count > _FEW_TIMES and shorter > _MUCH_SHORTER), why


def follow_up_in(
    table: Table, event: Column, free: Sequence[str], is_event: bool = False
) -> FollowUp | None:
    """The follow-up time that goes with the column `event`, among the `free` columns. If it
    `is_event`, the user has said that there is one."""
    labels = event.labels
    if not 0 < labels.drop_nulls().n_unique() <= _MOST_CAUSES:
        return None
    is_event = is_event or is_named_like_an_event(event)
    names = dict.fromkeys([*free[:_MOST_COLUMNS], *free[-_MOST_COLUMNS:]])
    kinds = {name: table.kinds[name].name for name in names}
    if is_event and (found := _start_and_end(table, kinds)):
        return found
    outcomes = labels.rank("dense").cast(int).fill_null(0).to_numpy() - 1
    is_flag = set(labels.drop_nulls().unique()) == {"0", "1"}
    judged = {
        name: _judged(table, name, outcomes, is_event, is_flag)
        for name, kind in kinds.items()
        if kind in (Number.kind, Duration.kind)
    }
    name = max(judged, key=lambda name: judged[name][0], default=None)
    if name is None or not judged[name][0]:
        return None
    return FollowUp(Span.of(table, name), judged[name][1], judged[name][0] == 1)
