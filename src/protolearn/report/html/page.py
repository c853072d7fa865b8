"""The parts of a report, and turning them into HTML. Every text is escaped by the template."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import ClassVar, NamedTuple, Protocol

import jinja2
from markupsafe import Markup, escape

from ...engine import Array
from ...exports.script import interpreter
from ...runtime.version import VERSION
from .figures import Picture, sources_of
from .tables import Mark, breakable, number

_DOUBTS = "What to distrust"
_OPEN_REMARKS = 4  # more are folded, or they would bury the doubts
_OPTION = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+){0,2}\b")


class Element(Protocol):
    template: ClassVar[str]

    @property
    def has_rows(self) -> bool:
        """Whether it shows or names single rows of the table."""


class Worst(NamedTuple):
    """The rows of an assessment that a reader should check, with a column for each of `cells`."""

    caption: str
    rows: Array
    badness: Array
    cells: dict[str, Array]


@dataclass(frozen=True)
class Card:
    """A group of rows, in words."""

    title: str
    colour: str
    traits: Sequence[str]
    size: str
    details: str = ""
    examples: Sequence[str] = ()
    finer: Sequence[str] = ()  # cases within it

    def __str__(self) -> str:
        return f"{self.title} – {'; '.join(self.traits[:2]) or self.size}"


@dataclass(frozen=True)
class Cards:
    template: ClassVar = "cards.html"
    cards: Sequence[Card]
    selection: str = ""
    has_rows: bool = False


@dataclass(frozen=True)
class Notes:
    template: ClassVar = "notes.html"
    lines: Sequence[str]
    title: str = ""
    is_open: bool = True
    has_rows: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Element] = ()
    is_open: bool = False


@dataclass(frozen=True)
class Page:
    """A report. Its first screen meets the three `questions` with the `answer`, the `drivers` and
    a `glance` at the cases; a terminal has the `cases` in words in place of that."""

    title: str
    answer: Sequence[str]
    sections: Sequence[Section]
    remarks: Sequence[str] = ()
    drivers: Sequence[str] = ()
    glance: Sequence[Element] = ()
    cases: Sequence[str] = ()
    doubts: Sequence[str] = ()
    checks: Sequence[Element] = ()  # what goes with the doubts
    roles: Sequence[str] = ()
    withheld: Sequence[str] = ()  # lines that only the terminal shows
    questions: tuple[str, str, str] = (
        "How good is it?",
        "What drives the answer?",
        "What are the typical cases?",
    )
    notice: str = (
        "This page holds real rows of the table, and the model the names of its categories. Share "
        "them only as you would the data; --anonymous leaves the rows out."
    )

    @property
    def lines(self) -> list[str]:
        """The summary for a terminal."""
        summary = list(self.answer)
        _, on_drivers, on_cases = self.questions
        blocks = (on_drivers, self.drivers), (on_cases, self.cases), (_DOUBTS, self.doubts)
        for title, lines in blocks:
            if lines:
                summary += ["", title]
                summary += [f"  {line}" for line in lines]
        return summary

    @property
    def in_order(self) -> list[Section]:
        """The open sections, then what to distrust, and then the folded ones."""
        parts: list[Element] = [Notes(self.doubts)] if self.doubts else []
        reading = [*self.roles, *self.remarks]
        if reading:
            is_open = len(reading) <= _OPEN_REMARKS
            parts.append(Notes(reading, "How the table was read", is_open=is_open))
        sections = list(self.sections)
        if parts:
            sections.append(Section(_DOUBTS, "", [*parts, *self.checks], is_open=True))
        return sorted(sections, key=lambda section: not section.is_open)


def _prose(text: str) -> Markup:
    """A browser would break an option's name at any of its hyphens."""
    return Markup(_OPTION.sub(r'<span class="option">\g<0></span>', str(escape(text))))


def _asset(name: str) -> Markup:
    if name == "program.js":
        return Markup(interpreter())
    return Markup((files("protolearn.report") / "assets" / name).read_text("utf-8"))


@jinja2.pass_context
def _source(context: jinja2.runtime.Context, picture: Picture) -> tuple[str, int]:
    return context["sources"][id(picture)]


@cache
def _templates() -> jinja2.Environment:
    """Kept, so that a process compiles each template once."""
    loader = jinja2.PackageLoader("protolearn.report", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters |= {
        "number": number,
        "prose": _prose,
        "breakable": breakable,
        "source": _source,
    }
    environment.tests["mark"] = lambda cell: isinstance(cell, Mark)
    return environment


def render(page: Page, command: str | None = None, digests: Mapping[str, str] | None = None) -> str:
    """`digests` are those of the files that are written with the page."""
    parts = [*page.glance, *(part for section in page.sections for part in section.parts)]
    pictures = [part for part in parts if isinstance(part, Picture)]
    template = _templates().get_template("page.html")
    return template.render(
        page=page,
        sources=dict(zip(map(id, pictures), sources_of(pictures))),
        command=command,
        version=VERSION,
        digests=digests or {},
        asset=_asset,
    )
