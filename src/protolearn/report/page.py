"""The parts of a report, and turning them into HTML. Every text is escaped by the template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import ClassVar, Protocol

import jinja2
import numpy as np
from markupsafe import Markup

from ..columns.remarks import OfRow
from ..runtime.privacy import FEWEST_ROWS
from ..runtime.version import VERSION
from ..runtime.wording import short
from .pictures import Picture, sources_of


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


@dataclass(frozen=True)
class Card:
    """A group of `size` rows, in words."""

    title: str
    colour: str
    size: int
    lines: Sequence[str]
    traits: Sequence[str]
    examples: Sequence[str] = ()


@dataclass(frozen=True)
class Cards:
    template: ClassVar = "cards.html"
    cards: Sequence[Card]
    has_rows: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Element] = ()
    is_folded: bool = False


@dataclass(frozen=True)
class Page:
    """`answer` is the result in plain words; the terminal shows it too."""

    title: str
    answer: list[str]
    remarks: list[str]
    sections: list[Section] = field(default_factory=list)
    withheld: Sequence[str] = ()  # remarks that only the terminal shows
    notice: str = (
        "This page holds real rows of the table, so share it only as you would the data. "
        "--anonymous writes one without them."
    )

    def without_rows(self) -> "Page":
        sections = [
            replace(section, parts=[_without_examples(p) for p in section.parts if not p.has_rows])
            for section in self.sections
        ]
        return replace(
            self,
            remarks=[remark for remark in self.remarks if not isinstance(remark, OfRow)],
            withheld=[remark for remark in self.remarks if isinstance(remark, OfRow)],
            sections=[
                new for old, new in zip(self.sections, sections) if new.parts or not old.parts
            ],
            notice="This page holds no single row of the table: only means, quantiles and counts.",
        )


def _without_examples(part: Element) -> Element:
    if not isinstance(part, Cards):
        return part
    return Cards([replace(card, examples=()) for card in part.cards if card.size >= FEWEST_ROWS])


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


def _asset(name: str) -> Markup:
    return Markup((files("protolearn.report") / "assets" / name).read_text("utf-8"))


def render(page: Page, command: str | None = None, digests: Mapping[str, str] | None = None) -> str:
    """`digests` are those of the files that are written with the page."""
    parts = [part for section in page.sections for part in section.parts]
    pictures = [part for part in parts if isinstance(part, Picture)]
    sources = dict(zip(map(id, pictures), sources_of(pictures)))
    loader = jinja2.PackageLoader("protolearn.report", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters |= {"number": number, "source": lambda picture: sources[id(picture)]}
    return environment.get_template("page.html").render(
        page=page, command=command, version=VERSION, digests=digests or {}, asset=_asset
    )
