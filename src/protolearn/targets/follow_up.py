"""Finding the follow-up time that goes with an event.

The task changes only if the names of both columns say so, and the rows bear that out. As a feature,
a follow-up time would give the target away, so a column that only behaves like one is named.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from ..columns.cells.column import Column
from ..columns.kinds.dates import Date, Duration
from ..columns.kinds.number import Number
from ..columns.kinds.registry import feature_of
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..engine.ranks import ranks_of
from ..engine.thinning import thinned
from ..io.column_names import words_of_name
from .causes import censored_by_words, is_a_censoring, share_shorter

_EVENT = re.compile(
    r"\b(event|died|dead|death|deceased|alive|status|relapsed?|recurrence|recurred|progression"
    r"|cens\w*|cnsr|fstat|failure|failed|delta)\b"
)
_UNIT = r"(hours?|days?|weeks?|months?|years?|yrs)"
_SPAN = rf"(time|durat\w*|{_UNIT})"
_OF_SURVIVAL = r"(surv|survival|os|pfs|dfs|rfs|efs|fu|event|obs|observed|study)"
# A unit beside any other word, as in "pack years" or "years employed", measures something else.
_FOLLOW_UP = re.compile(
    rf"^({_OF_SURVIVAL} ?)?{_SPAN}( (in )?{_UNIT})?$|follow ?up|^(lenfol|rfstime)$"
    rf"|^{_SPAN} (to|until|observed|followed|survived|at risk)\b|\bsurvival {_SPAN}\b"
)
_TIMELY = re.compile(rf"\b({_UNIT}|t\d?|wave|visit|round|cycle|period)\b|time|^dur|surv|foll?ow")
_START = re.compile(r"start|\b(entry|enter\w*|enrol\w*|diagnos\w*|baseline|randomi\w*|surgery)\b")
_END = re.compile(r"stop|\b(end|exit|left|last|death|event|follow ?up)\b")
_CLOCK = re.compile(rf"\b(t|age|at|of|study|{_SPAN})\b")

_MOST_COLUMNS = 200  # from each end of a wide table, where its times stand
_COMPARED = 5000  # rows are enough for a rank correlation; more only cost time
_MOST_CAUSES = 5  # a status of more values is in doubt
_MOST_VALUES = 30  # a column of more is no status at all
_NEAR_ZERO = 0.25  # of the longest time; some follow-ups end sooner, while an age starts higher
_FEW_TIMES = 12  # distinct values may be visits, unless the event cuts them short

# How often an event's time must be shorter than that of a row without one. The less the names say,
# the higher is the bar.
_LONGER = 0.35
_SHORTER = 0.58
_CLEARLY_SHORTER = 0.66
_MUCH_SHORTER = 0.75
_AS_TELLING = 0.05  # by which that may differ between two columns that tell about as much

_EARLY = 0.08  # of the events come in the first tenth of the time, unless the hazard rises steeply
_SKEWED = 0.1  # deviations by which the mean passes the median, where events thin out with time
_STRAY = 0.1  # of the rows without an event may have dropped out early
_AT_THE_END = 0.2  # of the rows without an event, where a study ends on one day for all
_FEWEST_CENSORED = 0.15  # of the rows; a rarer value may have the longest times by chance
_HEAPED = 3  # times as many of them as of the events must end on that day
_RESTATES = 0.99  # the rank correlation with the follow-up time of the same in another unit
_GOES_WITH = 0.5  # that of the time to another event, which the same follow-up cuts short


class FollowUpSign(Enum):
    """What shows that a column is the follow-up time."""

    ASKED = auto()
    START_AND_END = auto()
    NAME = auto()
    BEHAVIOUR = auto()


class FollowUp(NamedTuple):
    """A follow-up time, and the evidence for it. If it `is_doubtful`, it stays a feature."""

    span: Span
    why: FollowUpSign
    is_doubtful: bool = False


def is_named_like_an_event(column: Column) -> bool:
    """By its own name, or by that of one of its few values."""
    values = column.labels.drop_nulls().unique()
    if len(values) > _MOST_VALUES:
        return False
    is_censored = values.str.contains("(?i)^censor|follow.?up").any()
    return bool(is_censored or _EVENT.search(words_of_name(column.name)))


def is_named_like_a_follow_up(name: str) -> bool:
    return bool(_FOLLOW_UP.search(words_of_name(name)))


def _is_timely(name: str) -> bool:
    return bool(_TIMELY.search(words_of_name(name)))


def _cells(table: Table, name: str) -> Array:
    if table.kinds[name].name == Number.kind:
        return table[name].numbers
    return feature_of(table, table[name]).read(table, table[name]).cells


def _is_on_a_clock(name: str, moment: re.Pattern[str]) -> bool:
    """Whether a number is named for when that `moment` was, and not for what was measured then."""
    return not _CLOCK.sub("", moment.sub("", words_of_name(name))).strip()


def _start_and_end(table: Table, kinds: dict[str, str]) -> FollowUp | None:
    """Two dates, or two numbers, of which the second never comes before the first."""
    starts = [name for name in kinds if _START.search(words_of_name(name))]
    ends = [name for name in kinds if _END.search(words_of_name(name)) and name not in starts]
    for start, end in product(starts, ends):
        if kinds[start] == kinds[end] == Number.kind:
            are_times = _is_on_a_clock(start, _START) and _is_on_a_clock(end, _END)
            is_span = are_times and not (_cells(table, end) < _cells(table, start)).any()
        else:
            is_span = kinds[start] == kinds[end] == Date.kind
        if is_span:
            return FollowUp(Span.of(table, end, start), FollowUpSign.START_AND_END)
    return None


def _outlasting_labels(times: Array, labels: Array, is_status: bool) -> list[int]:
    """The common label with the longest times; or if it `is_status`, all with long times."""
    counts = np.bincount(labels)
    mean_ranks = np.bincount(labels, ranks_of(times)) / counts.clip(1)
    if is_status:
        return np.flatnonzero(mean_ranks > (len(times) + 1) / 2).tolist()
    is_common = counts >= min(_FEWEST_CENSORED * len(labels), counts.max())
    return [int(np.where(is_common, mean_ranks, 0).argmax())]


class _Behaviour(NamedTuple):
    """How a column of times goes with the events."""

    shorter: float  # how often an event's time is shorter than that of a row without one
    starts_near_zero: bool
    has_many_values: bool
    has_one_end: bool = False  # whether the rows without an event heap at the longest time
    thins_out: bool = False  # whether events come from the very start, and then ever fewer
    ends_late: bool = False  # whether events come from the start, and the others end only late

    @classmethod
    def of(
        cls, times: Array, labels: Array, censored: Sequence[int], is_status: bool
    ) -> "_Behaviour | None":
        """`labels` number the target's values. Unless some are known to be `censored`, those
        with the longest times are taken to be."""
        is_known = np.isfinite(times) & (labels >= 0)
        times = times[is_known]
        labels = labels[is_known]
        distinct = np.unique(times)
        if len(distinct) < 3:
            return None
        if not censored:
            censored = _outlasting_labels(times, labels, is_status)
        is_event = ~np.isin(labels, censored)
        first, last = distinct[0], distinct[-1]
        starts_near_zero = first <= max(_NEAR_ZERO * last, np.diff(distinct).min())
        has_many_values = len(distinct) > _FEW_TIMES
        if is_event.all() or not is_event.any():
            return cls(0.5, starts_near_zero, has_many_values)
        events = times[is_event]
        at_the_end = (times[~is_event] == last).mean()
        is_spread = (events == first).mean() < _AT_THE_END  # many an amount heaps at 0
        are_late = np.quantile(times[~is_event], _STRAY) - first > _NEAR_ZERO * (last - first)
        is_early = (events <= max(first, last / 10)).mean() > _EARLY
        is_skewed = events.mean() - np.median(events) > _SKEWED * events.std()
        return cls(
            shorter=share_shorter(times, is_event),
            starts_near_zero=starts_near_zero,
            has_many_values=has_many_values,
            has_one_end=at_the_end > max(_AT_THE_END, _HEAPED * (events == last).mean()),
            thins_out=first < last / _FEW_TIMES and is_spread and is_skewed,
            ends_late=is_early and are_late,
        )

    def bears_out(self, name: str) -> bool:
        """A bare "time" may be the hour of the day, which events do not favour the start of."""
        is_told = self.thins_out or self.has_one_end or not re.fullmatch(_SPAN, words_of_name(name))
        least = _LONGER if self.has_many_values and is_told else _SHORTER
        return self.starts_near_zero and self.shorter > least

    def is_suspect(self, name: str, is_beside_an_event: bool) -> bool:
        """The less the names say, the more the rows must."""
        if not self.starts_near_zero:
            return False
        is_timely = _is_timely(name)
        if is_named_like_a_follow_up(name) and self.has_many_values:
            return is_beside_an_event or self.thins_out or self.has_one_end
        if is_beside_an_event and (is_timely or self.has_one_end):
            return self.shorter > _SHORTER
        has_hint = is_timely or (is_beside_an_event and self.has_many_values)
        if has_hint and self.thins_out:
            return self.shorter > _CLEARLY_SHORTER
        return (self.has_one_end or self.ends_late) and self.shorter > _MUCH_SHORTER


class _Suspect(NamedTuple):
    """A column that may be the follow-up time. The greatest is the likeliest."""

    is_borne_out: bool
    is_named: bool
    shorter: float


def _looked_at(free: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*free[:_MOST_COLUMNS], *free[-_MOST_COLUMNS:]]))


def _suspects(
    table: Table, names: Sequence[str], event: Column, is_event: bool, is_clear: bool
) -> dict[str, _Suspect]:
    """Among columns of numbers. The target `is_event` by some sign, and `is_clear` beyond doubt."""
    values = event.labels.drop_nulls().unique().sort().to_list()
    labels = event.labels.rank("dense").cast(int).fill_null(0).to_numpy() - 1
    censored = []
    if is_event:
        censored = [values.index(value) for value in censored_by_words(event.name, values)]
    suspects = {}
    most_shorter = 0.0  # of the plain measurements
    for name in names:
        times = _cells(table, name)
        is_named = is_named_like_a_follow_up(name)
        # Beside an event, a time below 0 is a slip, for which a message will come.
        if not (is_named and is_event) and (times < 0).any():
            continue
        behaviour = _Behaviour.of(times, labels, censored, is_status=is_event)
        if behaviour is None:
            continue
        is_borne_out = is_named and is_clear and behaviour.bears_out(name)
        if is_borne_out or behaviour.is_suspect(name, is_beside_an_event=is_event):
            suspects[name] = _Suspect(is_borne_out, is_named, behaviour.shorter)
        else:
            most_shorter = max(most_shorter, behaviour.shorter)
    # Where no name speaks of events or times, a column that tells no more than a plain measurement
    # does is one too.
    return {
        name: suspect
        for name, suspect in suspects.items()
        if is_event or _is_timely(name) or suspect.shorter > most_shorter + _AS_TELLING
    }


def follow_up_in(
    table: Table, event: Column, free: Sequence[str], is_asked: bool = False
) -> FollowUp | None:
    """The follow-up time that goes with the column `event`, among the `free` columns. If it
    `is_asked`, the user has said that there is one."""
    values = event.labels.drop_nulls().unique()
    if not 0 < len(values) <= _MOST_VALUES:
        return None
    names_a_censoring = len(values) > 2 and any(map(is_a_censoring, values))
    is_event = is_asked or is_named_like_an_event(event) or names_a_censoring
    is_clear = is_asked or (is_event and len(values) <= _MOST_CAUSES)
    kinds = {name: table.kinds[name].name for name in _looked_at(free)}
    if is_event and (between := _start_and_end(table, kinds)):
        return between._replace(is_doubtful=not is_clear)
    numbers = [name for name, kind in kinds.items() if kind in (Number.kind, Duration.kind)]
    suspects = _suspects(table, numbers, event, is_event=is_event, is_clear=is_clear)
    if not suspects:
        return None
    name = max(suspects, key=suspects.__getitem__)
    likeliest = suspects[name]
    why = FollowUpSign.NAME if likeliest.is_named else FollowUpSign.BEHAVIOUR
    return FollowUp(Span.of(table, name), why, is_doubtful=not (likeliest.is_borne_out or is_asked))


class OtherTimes(NamedTuple):
    """Columns beside a follow-up time: the `same` again, as in another unit or on a log scale; and
    `suspects`, which seem to be the time to another event."""

    same: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()


def other_times(table: Table, span: Span, free: Sequence[str]) -> OtherTimes:
    """Those of the `free` columns that go with the follow-up time `span`."""
    lengths = span.lengths(table)
    same = []
    suspects = []
    for name in _looked_at(free):
        if table.kinds[name].name not in (Number.kind, Duration.kind):
            continue
        pairs = np.column_stack([_cells(table, name), lengths])
        pairs = thinned(pairs[np.isfinite(pairs).all(axis=1)], _COMPARED)
        if len(pairs) <= _FEW_TIMES or not np.ptp(pairs, axis=0).all():
            continue
        correlation = np.corrcoef(ranks_of(pairs, axis=0).T)[0, 1]
        if correlation > _RESTATES:
            same.append(name)
        elif correlation > _GOES_WITH and _is_timely(name):
            suspects.append(name)
    return OtherTimes(tuple(same), tuple(suspects))
