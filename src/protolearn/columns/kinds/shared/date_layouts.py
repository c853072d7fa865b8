"""How a column lays out its dates, so that an export can read more of them.

A layout has no digit and no name of any cell. In "{n} {de}. 1111", {n} is a number of one or two
digits, {de} a German month or weekday, {th} the end of an ordinal, and each 1 a digit of the year.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import polars as pl

from ....runtime.privacy import FEWEST_ROWS
from ...cells.date_spellings import (
    CLOCK,
    DAY_FIRST,
    DAY_PART,
    JOINT,
    MONTH_OF,
    USUAL_MONTHS,
    USUAL_WEEKDAYS,
)

_DATE = rf"(?P<weekday>[^\W\d_]{{2,10}}\.?,? )??(?P<date>{DAY_PART})(?:(?P<joint>{JOINT}){CLOCK})?"
_SLOTS = {"n": ["11", "1"], "th": ["st", "nd", "rd", "th"]}
_SHORT_NUMBERS = "month", "day", "first", "middle", "before", "after"  # groups of `DAY_PART`
_MOST_LAYOUTS = 8  # of each part; each makes an export longer

# These need no record. Those of a database come first, as shapes are tried in their order.
_ISO = ("1111-{n}-{n}",)
_IN_NUMBERS = (
    *(f"{{n}}{mark}{{n}}{mark}{year}" for mark in "/.-" for year in ("1111", "11")),
    *("1111/{n}/{n}", "1111.{n}.{n}", "1111-{n}", "1111/{n}", "1111.{n}"),
    *("1111-q1", "1111 q1", "1111q1"),
)
_USUAL_JOINTS = " ", "t"


class Day(NamedTuple):
    """A shape of a day, with Y, M, Q and D for the digits of its year, month, quarter and day, and
    X for those that are not read."""

    shape: str
    month: int = 0  # where it has a name
    may_lack_century: bool = False  # whether its year stands last


@dataclass(frozen=True)
class Layouts:
    """Those of the `weekdays` before a date, of the `days`, and of the `joints` before a clock."""

    weekdays: tuple[str, ...] = ()
    days: tuple[str, ...] = ()
    joints: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: pl.Series) -> "Layouts":
        """Those that at least `FEWEST_ROWS` of these cells have."""
        masks = text.drop_nulls().str.to_lowercase().str.replace_all("[0-9]", "1")
        # The rows of each layout, by the name of their month or weekday.
        weekdays = defaultdict[str, Counter[str]](Counter)
        days = defaultdict[str, Counter[str]](Counter)
        joints = defaultdict[str, Counter[str]](Counter)
        for mask, rows in masks.value_counts().rows():
            match = re.fullmatch(_DATE, mask)
            if not match:
                continue
            month = match["name"].rstrip(".") if match["name"] else ""
            days[_layout_of(match)][month] += rows
            if match["joint"]:
                joints[match["joint"]][""] += rows
            if match["weekday"]:
                name = match["weekday"].rstrip("., ")
                weekdays[match["weekday"].replace(name, "{}")][name] += rows
        return cls(
            _common(weekdays, USUAL_WEEKDAYS),
            _common(days, USUAL_MONTHS, (*_ISO, *_IN_NUMBERS)),
            _common(joints, {}, _USUAL_JOINTS),
        )

    @property
    def all_joints(self) -> tuple[str, ...]:
        return *_USUAL_JOINTS, *self.joints

    def weekday_shapes(self) -> list[str]:
        """Where a date may start with its month, "mar" is that, and no Tuesday."""
        shapes = [text for layout in self.weekdays for text in _filled(layout, USUAL_WEEKDAYS)]
        if any(re.match(r"\{[a-z]{2}\}", layout) for layout in self.days):
            return [text for text in shapes if text.rstrip("., ") not in MONTH_OF]
        return shapes

    def day_shapes(self, order: str | None) -> list[Day]:
        """Without an `order` of day and month, those that would need one are left out."""
        layouts = (*_ISO, *self.days, *_IN_NUMBERS)
        return [day for layout in layouts for day in _days_of(layout, order)]


# For a model that has no record, such as one from a points table.
USUAL = Layouts(
    days=("{n} {en} 1111", "{n}-{en}-1111", "{n}-{en}-11", "{n}{en}1111", "{en} {n}, 1111")
)


def _layout_of(match: re.Match[str]) -> str:
    """Of the day in a cell whose digits are all 1. A name leaves a slot for its language."""
    layout = match["date"]
    start = match.start("date")
    groups = [group for group in (*_SHORT_NUMBERS, "name") if match[group]]
    if match.end("after") == match.start("end") != -1:  # four digits in a row stay four
        groups.remove("after")
    for group in sorted(groups, key=match.start, reverse=True):
        slots = re.sub("[^.]+", "{}" if group == "name" else "{n}", match[group])
        if match[group].endswith(tuple(_SLOTS["th"])) and group != "name":
            slots += "{th}"
        layout = layout[: match.start(group) - start] + slots + layout[match.end(group) - start :]
    return layout


def _common(
    rows_by_layout: Mapping[str, Counter[str]],
    languages: Mapping[str, Sequence[str]],
    known: Sequence[str] = (),
) -> tuple[str, ...]:
    """The commonest layouts that are not `known`. The rows of each are counted by their name."""
    totals = Counter[str]()
    for layout, names in sorted(rows_by_layout.items()):
        if "{}" not in layout:
            totals[layout] = names.total()
            continue
        # A language is chosen by all layouts, since "mai" has no full stop where "janv." has one.
        for language in _languages_of(rows_by_layout.values(), languages):
            rows = sum(names[name] for name in languages[language])
            totals[layout.replace("{}", f"{{{language}}}")] = rows
    common = [text for text, rows in totals.most_common() if rows >= FEWEST_ROWS]
    return tuple(text for text in common if text not in known)[:_MOST_LAYOUTS]


def _languages_of(
    counts: Iterable[Counter[str]], languages: Mapping[str, Sequence[str]]
) -> Iterator[str]:
    """The language that has the names of most rows, then that for the other rows, and so on."""
    left = sum(counts, Counter[str]())
    while True:
        rows = {
            language: sum(left[name] for name in names) for language, names in languages.items()
        }
        language = max(rows, key=rows.__getitem__)
        if rows[language] < FEWEST_ROWS:
            return
        yield language
        for name in languages[language]:
            del left[name]


def _filled(layout: str, languages: Mapping[str, Sequence[str]]) -> list[str]:
    """All texts of this layout, with 1 for each digit."""
    slots = {**_SLOTS, **languages}
    pieces = re.split(r"\{(\w+)\}", layout)  # every second one names a slot
    choices = [slots[piece] if k % 2 else [piece] for k, piece in enumerate(pieces)]
    return list(map("".join, product(*choices)))


@cache
def _days_of(layout: str, order: str | None) -> list[Day]:
    """The pattern of `predict` says which digit is which, so that the two cannot differ."""
    first, middle = ("D", "M") if order == DAY_FIRST else ("M", "D")
    letters = {"first": first, "middle": middle, "month": "M", "quarter": "Q"}
    letters |= dict.fromkeys(("year", "last", "end"), "Y")
    letters |= dict.fromkeys(("day", "before"), "D")
    days = []
    for text in _filled(layout, USUAL_MONTHS):
        match = re.fullmatch(DAY_PART, text)
        if not match or (match["first"] and not order):
            continue
        letters["after"] = "X" if match["before"] else "D"
        shape = list(text)
        for group, letter in letters.items():
            start, end = match.span(group)
            shape[start:end] = text[start:end].replace("1", letter)
        month = MONTH_OF[match["name"].rstrip(".")] if match["name"] else 0
        days.append(Day("".join(shape), month, may_lack_century=not match["year"]))
    return days
