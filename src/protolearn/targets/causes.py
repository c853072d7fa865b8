"""Which value of a column marks a censoring, which the event, and which an event that competes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..columns.spelling import folded
from ..engine import Array
from ..fitting.decisions import class_index
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .follow_up import words_of_name

_HAPPENED = re.compile(
    r"1|2|dead|died|death|deceased|event|relapsed?|recurr\w*|progress\w*|fail\w*|churned|\d:(?!0).*",
    re.I,
)
_DID_NOT = re.compile(r"0|0:.*|alive|living|censor\w*|none|no event|event.?free|active|ok", re.I)
_DEATH = re.compile(r"dead|died|death|deceased|other", re.I)
_MARKS_ABSENCE = re.compile(r"\b(cnsr|censored|alive|survived|free|no event)\b")
_EITHER_WAY = re.compile(r"\bcens(or|oring)?\b")  # authors use such a name in both senses
_LONGEST = 0.9  # the quantile of the times, beyond which most rows are censored


class Causes(NamedTuple):
    """A column's values, by what they say."""

    censored: tuple[str, ...]
    competing: tuple[str, ...]
    event: str


def marks_absence(name: str, flags: Array, times: Array) -> bool:
    """Whether 1 means that there was no event, in a column of this name with these 0/1 `flags`."""
    words = words_of_name(name)
    if _EITHER_WAY.search(words):
        return bool(flags[times >= np.quantile(times, _LONGEST)].mean() > flags.mean())
    return bool(_MARKS_ABSENCE.search(words))


def causes_in(
    name: str, counts: Mapping[str, int], is_reversed: bool, event: str | None, censored: str | None
) -> Causes:
    """From the rows of each value. The user may have named the `event` and `censored`."""
    values = sorted(counts)
    event, censored = (
        None if given is None else values[class_index(np.array(values), given)]
        for given in (event, censored)
    )
    if censored is not None:
        spared = [censored]
    elif is_reversed:
        spared = [value for value in values if folded(value) == "1"]
    else:
        spared = [value for value in values if _DID_NOT.fullmatch(folded(value))]
    spared = [value for value in spared if value != event]
    if len(values) == 2 and not spared:
        known = [value for value in values if _HAPPENED.fullmatch(folded(value))]
        if (event := event or (known[-1] if known else None)) is None:
            raise InputError(
                f'Which of {listed(values)} in "{name}" is the event? Name it with --positive.'
            )
        spared = [value for value in values if value != event]
    if not (happened := [value for value in values if value not in spared]):
        raise InputError(f'No row has an event in "{name}", so there is nothing to learn.')
    if len(values) > 2 and not spared:
        raise InputError(
            f'Which of {listed(values)} in "{name}" means that the follow-up ended without an '
            "event? Name it with --censored, and the event of interest with --positive; the others "
            "then compete with it. Or pass --task classes."
        )
    if event is None and len(happened) > 1 and all(value.isdecimal() for value in happened):
        raise InputError(
            f'Which of {listed(happened)} in "{name}" is the event of interest? Name it with '
            f'--positive; the others then compete with it, and "{spared[0]}" is a censoring.'
        )
    event = event or max(happened, key=lambda value: (not _DEATH.search(value), counts[value]))
    return Causes(tuple(spared), tuple(value for value in happened if value != event), event)
