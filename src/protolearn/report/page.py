"""The parts of a report, and turning them into HTML. Every text is escaped by the template."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure

from .. import __version__
from ..progress import track

_STYLE: Any = {
    "font.size": 9.5,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "protolearn",
    "axes.formatter.useoffset": False,
}


@dataclass(frozen=True)
class Picture:
    """`draw(ax=…)` is one of `protolearn.plot`'s functions; `size` is in inches."""

    caption: str
    draw: Callable[..., Any]
    size: tuple[float, float] = (4.6, 3.3)

    def source(self) -> str:
        figure, svg = Figure(self.size, dpi=72), io.BytesIO()
        ax = figure.add_axes((0.15, 0.15, 0.75, 0.8))
        self.draw(ax=ax)
        FigureCanvasSVG(figure)
        # One look at the labels' extent is much quicker than a layout engine's several.
        left, low, right, high = ax.get_tightbbox(RendererSVG(1, 1, io.StringIO())).extents  # type: ignore[union-attr]
        (x, y, width, height), full = ax.bbox.bounds, np.array(self.size) * 72
        margins = (
            np.array([[x - left, y - low], [right - x - width, high - y - height]]).clip(0) + 8
        )
        inner = np.maximum(full - margins.sum(axis=0), 0.5 * full)
        if ax.get_aspect() != "auto" and ax.get_adjustable() == "box":
            inner = np.array([width, height]) * min(inner / [width, height])
        full = inner + margins.sum(axis=0)
        figure.set_size_inches(*full / 72)
        ax.set_position((*margins[0] / full, *inner / full))
        figure.canvas.print_figure(
            svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None}
        )
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


@dataclass(frozen=True)
class Grid:
    """A table. The first cell of each row heads it, and `strong` columns stand out."""

    caption: str
    head: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    strong: Sequence[int] = ()


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Any] = ()


@dataclass(frozen=True)
class Page:
    """`answer` is the result in plain words; the terminal shows it too."""

    title: str
    answer: list[str]
    remarks: list[str]
    sections: list[Section] = field(default_factory=list)


def number(value: Any) -> str:
    """A cell: text as it is, and numbers to about four digits."""
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    value = float(value)
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def render(page: Page, command: str | None) -> str:
    pictures = [
        part for section in page.sections for part in section.parts if isinstance(part, Picture)
    ]
    with (
        matplotlib.rc_context(matplotlib.rcParamsDefault | _STYLE),
        warnings.catch_warnings(action="ignore"),
    ):
        sources = {id(picture): picture.source() for picture in track(pictures, "Drawing")}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("protolearn.report", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {"number": number, "source": lambda picture: sources[id(picture)]}
    return environment.get_template("page.html").render(
        page=page, command=command, version=__version__
    )
