"""Which column has which role in a fit, and on what evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ..runtime.wording import listed
from ..targets.causes import EventEvidence, EventSign
from ..targets.follow_up import FollowUp, FollowUpSign
from .remarks import AS_ASKED

BY_ITS_NAME = "because of its name"  # why a column is the target

_COLUMNS_NAMED = 3  # as evidence, to keep a decision to one line
_NONE = "none"  # the value of a role that no column plays
_SUBJECT_OPTIONS = "--group, --no-group"
_TIME_OPTIONS = "--time, --no-time"


@dataclass(frozen=True)
class Decision:
    """Which `value` a `role` has, the `evidence` for that, and the `option` that overrules it."""

    role: str
    value: str
    evidence: str
    option: str

    @property
    def is_found(self) -> bool:
        return self.value != _NONE

    def __str__(self) -> str:
        return f"{self.role.capitalize()}: {self.value}, {self.evidence} ({self.option})."


class SubjectSign(Enum):
    """What shows that a column holds subjects."""

    REPEATED_IDENTIFIER = auto()
    NAMES_SAMPLES = auto()
    ONE_TARGET = auto()
    OCCASIONS = auto()
    TRAITS = auto()
    ALIKE_ROWS = auto()
    MAY_NAME_PEOPLE = auto()
    MUST_BE_ANONYMOUS = auto()


class SubjectEvidence(NamedTuple):
    """A sign, and the other `columns` that gave it."""

    sign: SubjectSign
    columns: Sequence[str] = ()


_OF_SUBJECTS = {
    SubjectSign.REPEATED_IDENTIFIER: "it is an identifier that repeats",
    SubjectSign.NAMES_SAMPLES: "it names each row's sample",
    SubjectSign.ONE_TARGET: "each of its values has a single target",
    SubjectSign.OCCASIONS: "each of its values comes back with another {columns}",
    SubjectSign.TRAITS: "each of its values keeps the same {columns}",
    SubjectSign.ALIKE_ROWS: "the rows of each of its values are alike",
    SubjectSign.MAY_NAME_PEOPLE: "its values differ in their targets, and it may name people",
    SubjectSign.MUST_BE_ANONYMOUS: "its values differ in their targets, and no names may be kept",
}
_OF_FOLLOW_UPS = {
    FollowUpSign.ASKED: AS_ASKED,
    FollowUpSign.START_AND_END: "as each row is followed from {columns}",
    FollowUpSign.NAME: "as its name says so, and it starts near 0",
    FollowUpSign.BEHAVIOUR: "as it behaves like one",
}
_OF_EVENTS = {
    EventSign.ASKED: AS_ASKED,
    EventSign.COLUMN_NAME: "as the column's name says",
    EventSign.HIGHER_CODE: "as the higher code usually is",
    EventSign.OTHER_HEAPS_AT_THE_END: (
        "as {last_censored:,} of the {last_rows:,} rows with the longest time have the other value"
    ),
    EventSign.SHORTER_TIMES: "as its time is the shorter in {shorter:.0%} of the pairs",
    EventSign.OWN_NAME: "by its name",
    EventSign.COMMONEST_CAUSE: "as the commonest that names a cause",
    EventSign.ONLY_CAUSE: "as the only value that is no censoring",
}

NO_SUBJECT = Decision("subject", _NONE, "so rows count as independent", "--group")
NO_TIME = Decision("time", _NONE, "so the folds are drawn at random", "--time")


def on_target(column: str, why: str) -> Decision:
    return Decision("target", f'"{column}"', why, "--target")


def on_task(description: str, is_asked: bool) -> Decision:
    return Decision("task", description, AS_ASKED if is_asked else "by its values", "--task")


def on_follow_up(follow_up: FollowUp) -> Decision:
    columns = " to ".join(f'"{name}"' for name in follow_up.span.names)
    why = _OF_FOLLOW_UPS[follow_up.why].format(columns=columns)
    return Decision("follow-up time", columns, why, "--duration, --task classes")


def on_event(value: str, evidence: EventEvidence) -> Decision:
    why = _OF_EVENTS[evidence.sign].format(**evidence._asdict())
    return Decision("event", f'"{value}"', why, "--positive, --censored")


def on_subject(column: str, evidence: SubjectEvidence | None, is_feature: bool) -> Decision:
    """Without `evidence`, the user has named it."""
    why = AS_ASKED
    if evidence:
        columns = listed(evidence.columns, _COLUMNS_NAMED)
        why = "as " + _OF_SUBJECTS[evidence.sign].format(columns=columns)
    why += "; its rows stay in one fold"
    if not is_feature:
        why += ", and it is no feature"
    return Decision("subject", f'"{column}"', why, _SUBJECT_OPTIONS)


def on_possible_subject(column: str) -> Decision:
    why = "but the first score is for more rows of the same values"
    return Decision("subject", f'perhaps "{column}"', why, _SUBJECT_OPTIONS)


def _as_a_time(column: str | None) -> str:
    return "the order of the rows" if column is None else f'"{column}"'


def on_time(column: str | None, is_guessed: bool) -> Decision:
    """Without a `column`, the time is the order of the rows."""
    why = AS_ASKED
    if is_guessed:
        why = "as a quick model does worse on later rows than on shuffled ones"
    why += "; later rows are predicted from earlier ones"
    return Decision("time", _as_a_time(column), why, _TIME_OPTIONS)


def on_possible_time(column: str | None) -> Decision:
    """Without a `column`, the time is the order of the rows."""
    why = "but the folds of the first score do not follow it"
    return Decision("time", f"perhaps {_as_a_time(column)}", why, _TIME_OPTIONS)


def on_weight(column: str) -> Decision:
    return Decision("weight", f'"{column}"', "in training and in all scores", "--weight")


def on_site(column: str) -> Decision:
    why = "each is predicted from the others, and scored within itself"
    return Decision("site", f'"{column}"', why, "--site")
