"""The parts of a report, and turning them into HTML. Every text is escaped by the template."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import ClassVar, NamedTuple, Protocol

import jinja2
import numpy as np
import polars as pl
from markupsafe import Markup, escape

from ..engine import Array
from ..exports.script import interpreter
from ..runtime.version import VERSION
from ..runtime.wording import short
from .pictures import Picture, sources_of

BASIS, CASES, DOUBTS = (
    "What does it rest on?",
    "What are the typical cases?",
    "What should I distrust?",
)
ROLES = "What was taken for what?"
_TERMINAL_LINES = 11

_IN_BRIEF = 4  # cards
_OPTION = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+){0,2}\b")


class Element(Protocol):
    template: ClassVar[str]

    @property
    def has_rows(self) -> bool:
        """Whether it shows or names single rows of the table."""


@dataclass(frozen=True)
class TableView:
    """A table. The first cell of each row heads it, and `strong` columns stand out."""

    template: ClassVar = "grid.html"
    caption: str
    head: Sequence[object]
    rows: Sequence[Sequence[object]]
    strong: Sequence[int] = ()
    is_wide: bool = True
    has_rows: bool = False
    strong_rows: Sequence[int] = ()


class Worst(NamedTuple):
    """The rows of an assessment that a reader should check, with a column for each of `cells`."""

    caption: str
    rows: Array
    badness: Array
    cells: dict[str, Array]


@dataclass(frozen=True)
class Card:
    """A group of `size` rows, in words."""

    title: str
    colour: str
    size: int
    lines: Sequence[str]
    traits: Sequence[str]
    examples: Sequence[str] = ()
    finer: Sequence[str] = ()  # cases within it


@dataclass(frozen=True)
class Cards:
    template: ClassVar = "cards.html"
    cards: Sequence[Card]
    has_rows: bool = False


def in_brief(cards: Sequence[Card]) -> list[str]:
    """A line for each of the largest, for the first screen."""
    largest = sorted(cards, key=lambda card: -card.size)[:_IN_BRIEF]
    lines = [f"{card.title} – {'; '.join(card.traits[:2])}." for card in cards if card in largest]
    return lines + [f"{len(cards) - len(lines):,} more are below."] * (len(cards) > len(lines))


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Element] = ()
    is_folded: bool = False


@dataclass(frozen=True)
class Page:
    """A report. Its first screen is the `answer`, then the `overview`, then the `remarks`."""

    title: str
    answer: list[str]
    remarks: list[str]
    sections: list[Section] = field(default_factory=list)
    overview: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by question
    withheld: Sequence[str] = ()  # remarks that only the terminal shows
    notice: str = (
        "This page holds real rows of the table, so share it only as you would the data. "
        "--anonymous writes one without them."
    )

    @property
    def lines(self) -> list[str]:
        """The summary for a terminal."""
        more = (
            line
            for question in self.overview
            if question not in (CASES, ROLES)
            for line in self.overview[question]
        )
        return [*self.answer, *more][:_TERMINAL_LINES]


def number(value: object) -> str:
    """A cell: text as it is, and numbers to three digits or more; a year has no comma."""
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    value = float(value)
    if np.isnan(value):
        return ""
    return (
        short(float(value)) if abs(value) >= 1e4 else f"{value:.{4 if abs(value) >= 999 else 3}g}"
    )


def grid_of(caption: str, frame: pl.DataFrame, is_wide: bool = True) -> TableView:
    return TableView(caption, frame.columns, frame.rows(), is_wide=is_wide)


def _prose(text: str) -> Markup:
    """A browser would break an option's name at any of its hyphens."""
    return Markup(_OPTION.sub(r'<span class="option">\g<0></span>', str(escape(text))))


def _asset(name: str) -> Markup:
    if name == "program.js":
        return Markup(interpreter())
    return Markup((files("protolearn.report") / "assets" / name).read_text("utf-8"))


def render(page: Page, command: str | None = None, digests: Mapping[str, str] | None = None) -> str:
    """`digests` are those of the files that are written with the page."""
    parts = [part for section in page.sections for part in section.parts]
    pictures = [part for part in parts if isinstance(part, Picture)]
    sources = dict(zip(map(id, pictures), sources_of(pictures)))
    loader = jinja2.PackageLoader("protolearn.report", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters |= {"number": number, "prose": _prose}
    environment.filters["source"] = lambda picture: sources[id(picture)]
    return environment.get_template("page.html").render(
        page=page, command=command, version=VERSION, digests=digests or {}, asset=_asset
    )
