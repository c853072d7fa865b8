"""Which value of a column marks a censoring, which the event, and which an event that competes."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..columns.cells.spelling import folded
from ..engine import Array
from ..engine.ranks import ranks_of
from ..fitting.labels import class_index
from ..io.column_names import words_of_name
from ..runtime.errors import InputError
from ..runtime.wording import listed

_NO_EVENT = re.compile(
    r"0|0:.*|(still )?(alive|living)( with(out)? .*)?"
    r"|(right.?)?censor.*|.*\(censored\)|none|no event|event.?free|active|ok"
)
# The follow-up was broken off. Beside no other event, that may itself be the event.
_LOST = re.compile(
    r"^(lost|moved|emigrat\w+|transfer\w*)\b|\b(los[ts] to|l2?t?fu|withdr\w+|drop(ped)? ?outs?"
    r"|end of (the )?study|study end\w*)\b"
)
_MISHAP = re.compile(r"\b(event|relapsed?|recurr\w*|progress\w*|fail\w*|churn\w*)\b")
_DEATH = re.compile(r"\b(dead|died|death|deceased)\b")
_CODED_EVENT = re.compile(r"[1-9](:.*)?")  # such as "1:dead"
_OTHER = re.compile(r"\b(other|unrelated|non)\b")
_MARKS_ABSENCE = re.compile(r"\b(cnsr|censored|alive|living|active|survived|free|no event)\b")
_EITHER_WAY = re.compile(r"\bcens(or|oring)?\b")  # authors use such a name in both senses

_FEWEST_AT_THE_END = 10  # rows with the very longest time, which show that a study ended then
_NEARLY_ALL = 0.9  # leaves room for a few slips in the table
_BY_CHANCE = 1e-3  # a heap at the end that is likelier than this shows nothing


class EventSign(Enum):
    """What shows that a value is the event."""

    ASKED = auto()
    COLUMN_NAME = auto()
    HIGHER_CODE = auto()
    OTHER_HEAPS_AT_THE_END = auto()
    SHORTER_TIMES = auto()
    OWN_NAME = auto()
    COMMONEST_CAUSE = auto()
    ONLY_CAUSE = auto()


class EventEvidence(NamedTuple):
    """A sign, with the numbers behind it where the rows gave it."""

    sign: EventSign
    last_rows: int = 0  # with the longest time
    last_censored: int = 0  # of those
    shorter: float = 0.0  # the share of the pairs in which the event's time is the shorter


class Causes(NamedTuple):
    """A column's values, by what they say; and `why` the event was taken for it."""

    censored: tuple[str, ...]
    competing: tuple[str, ...]
    event: str
    why: EventEvidence


class Outlasting(NamedTuple):
    """Which of two codes the times show to be the censoring: 0 for the lower, 1 for the higher."""

    code: int
    why: EventEvidence


def share_shorter(times: Array, is_among: Array) -> float:
    """How often the time of one of some rows is shorter than that of one of the others."""
    count = int(is_among.sum())
    others = len(is_among) - count
    if not (count and others):
        return 0.5
    longer = ranks_of(times)[is_among].sum() - count * (count + 1) / 2  # Mann and Whitney's U
    return float(1 - longer / (count * others))


def outlasting(is_higher: Array, times: Array) -> Outlasting | None:
    """A censoring shows where it heaps at the study's end, or hardly ever comes before an event.
    Times that are only somewhat longer show nothing, as drop-outs may be early and events late."""
    is_known = ~np.isnan(times)
    is_higher = is_higher[is_known]
    times = times[is_known]
    if min(is_higher.sum(), (~is_higher).sum()) < _FEWEST_AT_THE_END:
        return None
    is_last = times == times.max(initial=0)
    last_rows = int(is_last.sum())
    for code, has_code in enumerate((~is_higher, is_higher)):
        ended = int((has_code & is_last).sum())
        is_heap = ended >= max(_FEWEST_AT_THE_END, _NEARLY_ALL * last_rows)
        # Chance must not give as many of this code, among the rows that end last.
        if is_heap and has_code[~is_last].mean() ** ended < _BY_CHANCE:
            sign = EventSign.OTHER_HEAPS_AT_THE_END
            return Outlasting(code, EventEvidence(sign, last_rows=last_rows, last_censored=ended))
        shorter = share_shorter(times, ~has_code)
        if shorter >= _NEARLY_ALL:
            return Outlasting(code, EventEvidence(EventSign.SHORTER_TIMES, shorter=shorter))
    return None


def censored_code(name: str) -> int | None:
    """Whether the lower of two codes, 0, or the higher, 1, is the censoring under this name."""
    words = words_of_name(name)
    if _EITHER_WAY.search(words):
        return None
    return 1 if _MARKS_ABSENCE.search(words) else 0


def _as_two_codes(values: Sequence[str]) -> list[str]:
    """The values from the lower to the higher, if they are 0 and 1, no and yes, or 1 and 2."""
    ordered = sorted(values, key=folded)
    return ordered if list(map(folded, ordered)) in (["0", "1"], ["1", "2"]) else []


def is_a_censoring(value: str) -> bool:
    """Whether a word, and no mere code, says that the follow-up ended without an event."""
    text = folded(value)
    is_lost = _LOST.search(words_of_name(value))
    return text != "0" and bool(_NO_EVENT.fullmatch(text) or is_lost)


def censored_by_words(name: str, values: Sequence[str]) -> list[str]:
    """The values that the column's name and their own words call a censoring."""
    if codes := _as_two_codes(values):
        index = censored_code(name)
        return [] if index is None else [codes[index]]
    plain = [value for value in values if _NO_EVENT.fullmatch(folded(value))]
    spared = [value for value in values if value in plain or is_a_censoring(value)]
    if len(spared) == len(values):
        return plain
    untold = [value for value in values if value not in spared and not _says_what_happened(value)]
    if plain or not untold:
        return spared
    # Some word stands for the rows that were well at the end. Of two, it is not the event's.
    is_clear = len(values) == 2 and len(untold) == 1 and not spared
    return untold if is_clear else []


def _says_what_happened(value: str) -> bool:
    words = words_of_name(value)
    is_told = _MISHAP.search(words) or _DEATH.search(words) or _CODED_EVENT.fullmatch(folded(value))
    return bool(is_told) and not words.startswith(("no ", "not "))


def _of_two_codes(name: str, codes: list[str], labels: Array, times: Array) -> Causes:
    by_name = censored_code(name)
    by_rows = outlasting(labels == codes[1], times)
    words = words_of_name(name)
    names_the_event = bool(_DEATH.search(words) or _MISHAP.search(words))
    rows_agree = by_rows is None or by_rows.code == by_name
    if by_name is not None and (names_the_event or rows_agree):
        index = by_name
        name_tells = names_the_event or by_name == 1
        why = EventEvidence(EventSign.COLUMN_NAME if name_tells else EventSign.HIGHER_CODE)
    elif by_name is None and by_rows:
        index, why = by_rows
    else:
        raise _which_event(name, codes)
    return Causes(censored=(codes[index],), competing=(), event=codes[1 - index], why=why)


def _which_event(name: str, values: Sequence[str], more: str = "") -> InputError:
    return InputError(
        f'Which of {listed(values, 12)} in "{name}" is the event? Name it with --positive.{more}'
    )


def _of_interest(name: str, happened: list[str], labels: Array) -> tuple[str, EventSign]:
    """Of several causes. A death rules a relapse out, and is seldom what such a table is about."""
    shares = {value: float((labels == value).mean()) for value in happened}
    named = [value for value in happened if not _OTHER.search(words_of_name(value))]
    if mishaps := [value for value in named if _MISHAP.search(words_of_name(value))]:
        return max(mishaps, key=shares.__getitem__), EventSign.OWN_NAME
    commonest = max(named or happened, key=shares.__getitem__)
    is_clear = _DEATH.search(words_of_name(commonest)) or shares[commonest] > 0.5
    if is_clear and not commonest.isdecimal():
        return commonest, EventSign.COMMONEST_CAUSE
    more = " The others then compete with it, unless --censored names them."
    raise _which_event(name, happened, more)


def unknown_censoring(name: str, values: Sequence[str]) -> str:
    return (
        f'Which of {listed(values, 12)} in "{name}" means that the follow-up ended without an '
        "event?"
    )


def _censorings(name: str, values: list[str], event: str | None, given: list[str]) -> list[str]:
    """Those that were `given` as such, and any that their words show. The `event` is none."""
    if given:
        spared = [value for value in values if value in given or is_a_censoring(value)]
        if len(spared) == len(values):  # the words would leave no event
            spared = given
    elif event and len(values) == 2:
        spared = values
    else:
        spared = censored_by_words(name, values)
    return [value for value in spared if value != event]


def causes_in(
    name: str, labels: Array, times: Array, event: str | None, censored: Sequence[str]
) -> Causes:
    """From each row's value and its length of follow-up. The user may have named the `event`,
    and values that are `censored`. What neither words nor rows tell is asked."""
    values = sorted(set(labels.tolist()))
    known = np.array(values)
    event = None if event is None else values[class_index(known, event)]
    given = [values[class_index(known, value)] for value in censored]
    if event in given:
        raise InputError(f'"{event}" cannot be both the event and a censoring.')
    if not (event or given) and (codes := _as_two_codes(values)):
        return _of_two_codes(name, codes, labels, times)
    spared = _censorings(name, values, event, given)
    happened = [value for value in values if value not in spared]
    if not happened:
        raise InputError(f'No row has an event in "{name}", so there is nothing to learn.')
    if len(values) == 2 and not spared:
        raise _which_event(name, values)
    if len(values) > 2 and not spared:
        raise InputError(
            f"{unknown_censoring(name, values)} Name it with --censored, and the event of interest "
            "with --positive; the others then compete with it. Or pass --task classes."
        )
    if event:
        sign = EventSign.ASKED
    elif len(happened) == 1:
        event = happened[0]
        sign = EventSign.ONLY_CAUSE
    else:
        event, sign = _of_interest(name, happened, labels)
    competing = tuple(value for value in happened if value != event)
    return Causes(tuple(spared), competing, event, EventEvidence(sign))
