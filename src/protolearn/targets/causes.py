"""Which value of a column marks a censoring, which the event, and which an event that competes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..columns.cells.spelling import folded
from ..engine import Array
from ..engine.ranks import ranks_of
from ..fitting.decisions import class_index
from ..io.column_names import words_of_name
from ..runtime.errors import InputError
from ..runtime.wording import listed

AS_ASKED = "as asked"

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
_NEARLY_ALL = 0.9


class Causes(NamedTuple):
    """A column's values, by what they say; and `why` the event was taken for it."""

    censored: tuple[str, ...]
    competing: tuple[str, ...]
    event: str
    why: str


class Outlasting(NamedTuple):
    """Which of two codes the times show to be the censoring: 0 for the lower, 1 for the higher."""

    code: int
    why: str


def share_shorter(times: Array, is_among: Array) -> float:
    """How often the time of one of some rows is shorter than that of one of the others."""
    count, others = int(is_among.sum()), int((~is_among).sum())
    longer = ranks_of(times)[is_among].sum() - count * (count + 1) / 2
    return float(1 - longer / (count * others)) if count and others else 0.5


def outlasting(is_higher: Array, times: Array) -> Outlasting | None:
    """A censoring shows where it heaps at the study's end, or hardly ever comes before an event.
    Times that are only somewhat longer show nothing, as drop-outs may be early and events late."""
    is_higher, times = is_higher[~np.isnan(times)], times[~np.isnan(times)]
    is_last = times == times.max(initial=0)
    for index, has_code in enumerate((~is_higher, is_higher)):
        if min(has_code.sum(), (~has_code).sum()) < _FEWEST_AT_THE_END:
            return None
        ended = int((has_code & is_last).sum())
        # Chance must not give as many of this code, among the rows that end last.
        is_rare = ended >= _FEWEST_AT_THE_END and has_code[~is_last].mean() ** ended < 1e-3
        if is_rare and ended >= _NEARLY_ALL * is_last.sum():
            why = f"{ended:,} of the {is_last.sum():,} rows with the longest time have the other"
            return Outlasting(index, f"as {why} value")
        if (shorter := share_shorter(times, ~has_code)) >= _NEARLY_ALL:
            return Outlasting(index, f"as its time is the shorter in {shorter:.0%} of the pairs")
    return None


def censored_code(name: str) -> int | None:
    """Whether the lower of two codes, 0, or the higher, 1, is the censoring under this name."""
    words = words_of_name(name)
    return None if _EITHER_WAY.search(words) else int(bool(_MARKS_ABSENCE.search(words)))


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
    return untold if len(values) == 2 and len(untold) == 1 and not spared else []


def _says_what_happened(value: str) -> bool:
    words = words_of_name(value)
    is_told = _MISHAP.search(words) or _DEATH.search(words) or _CODED_EVENT.fullmatch(folded(value))
    return bool(is_told) and not words.startswith(("no ", "not "))


def _of_two_codes(name: str, codes: list[str], labels: Array, times: Array) -> Causes:
    by_name, by_rows = censored_code(name), outlasting(labels == codes[1], times)
    words = words_of_name(name)
    is_plain = _DEATH.search(words) or _MISHAP.search(words)
    if by_name is not None and (is_plain or by_rows is None or by_rows.code == by_name):
        index = by_name
        why = (
            "as the column's name says" if by_name or is_plain else "as the higher code usually is"
        )
    elif by_name is None and by_rows:
        index, why = by_rows
    else:
        raise _which_event(name, codes)
    return Causes((codes[index],), (), codes[1 - index], why)


def _which_event(name: str, values: Sequence[str], more: str = "") -> InputError:
    return InputError(
        f'Which of {listed(values, 12)} in "{name}" is the event? Name it with --positive.{more}'
    )


def _of_interest(name: str, happened: list[str], labels: Array) -> tuple[str, str]:
    """Of several causes. A death rules a relapse out, and is seldom what such a table is about."""
    shares = {value: float((labels == value).mean()) for value in happened}
    named = [value for value in happened if not _OTHER.search(words_of_name(value))]
    if mishaps := [value for value in named if _MISHAP.search(words_of_name(value))]:
        return max(mishaps, key=shares.__getitem__), "by its name"
    commonest = max(named or happened, key=shares.__getitem__)
    is_clear = _DEATH.search(words_of_name(commonest)) or shares[commonest] > 0.5
    if is_clear and not commonest.isdecimal():
        return commonest, "as the commonest that names a cause"
    more = " The others then compete with it, unless --censored names them."
    raise _which_event(name, happened, more)


def unknown_censoring(name: str, values: Sequence[str]) -> str:
    return (
        f'Which of {listed(values, 12)} in "{name}" means that the follow-up ended without an '
        "event?"
    )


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
    if given:
        spared = [value for value in values if value in given or is_a_censoring(value)]
        spared = spared if len(spared) < len(values) else given
    elif event and len(values) == 2:
        spared = values
    else:
        spared = censored_by_words(name, values)
    spared = [value for value in spared if value != event]
    if not (happened := [value for value in values if value not in spared]):
        raise InputError(f'No row has an event in "{name}", so there is nothing to learn.')
    if len(values) == 2 and not spared:
        raise _which_event(name, values)
    if len(values) > 2 and not spared:
        raise InputError(
            f"{unknown_censoring(name, values)} Name it with --censored, and the event of interest "
            "with --positive; the others then compete with it. Or pass --task classes."
        )
    if event:
        why = AS_ASKED
    elif len(happened) == 1:
        event, why = happened[0], "as the only value that is no censoring"
    else:
        event, why = _of_interest(name, happened, labels)
    return Causes(tuple(spared), tuple(value for value in happened if value != event), event, why)
