"""Figures as SVG."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from ...engine import Array
from ...engine.chunks.threads import thread_count
from ...plot.style import NAMED, wide_letters
from ...runtime.forks import with_helpers
from ...runtime.progress import track

SMALL, TALL, WIDE = (3.2, 2.6), (4.6, 3.8), (8, 3)  # inches
SQUARE = 4.6, 4.2  # inches, for a matrix with its colour bar

_MOST_HELPERS = 5  # forking one takes about as long as drawing a third of a figure

_FONT, _LEAST_FONT = 10.5, 11  # points in the figure; pixels on any screen
_LINE = 1.2 * _FONT
_SPACE = 2.0  # points, beside a label
_STYLE: Any = {
    "font.size": _FONT,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "protolearn",
    "axes.formatter.useoffset": False,
}


def _thin(labels: list[Text], renderer: RendererSVG) -> None:
    """Keep every few of an axis's labels, so that none touches the next."""
    boxes = [label.get_window_extent(renderer) for label in labels]
    if labels and labels[0].get_rotation():  # slanted ones need only the height of a line
        boxes = [Bbox.from_bounds(box.x1, 0, 1.1 * _FONT, 1) for box in boxes]
    else:
        boxes = [Bbox([[box.x0 - _SPACE, box.y0], [box.x1 + _SPACE, box.y1]]) for box in boxes]
    step = 1
    while any(a.fully_overlaps(b) for a, b in pairwise(boxes[::step])):
        step += 1
    for place, label in enumerate(labels):
        label.set_visible(place % step == 0)


def _room_for_names(ax: Axes) -> Array:
    """The least width and height, in points, at which each named tick has a line of its own."""
    room = np.zeros(2)
    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        if axis.get_gid() == NAMED and len(ticks := axis.get_ticklocs()) > 1:
            room[side] = _LINE * np.ptp(axis.get_view_interval()) / (ticks[1] - ticks[0])
    return room


def _tidied(ax: Axes, renderer: RendererSVG) -> list[Bbox]:
    """Thin the ticks at the final size, and give the room that the figure then takes."""
    box = ax.get_tightbbox(renderer)
    for part in (ax, *ax.child_axes):
        for axis in (part.xaxis, part.yaxis) if part.axison else ():
            _thin([label for label in axis.get_ticklabels() if label.get_text()], renderer)
    return [box.padded(4)] if box else []


@dataclass(frozen=True)
class Picture:
    """`draw(ax=…)` is one of `protolearn.plot`'s functions; `size` is in inches."""

    template: ClassVar = "picture.html"
    caption: str
    draw: Callable[..., Axes]
    size: tuple[float, float] = (4.6, 3.3)
    name: str = ""  # what it shows, if it has no caption
    has_rows: bool = False
    selection: str = ""  # what it has only some of

    def source(self) -> tuple[str, int]:
        """The figure as an address, and the least width in pixels at which it can be read."""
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
        # Matplotlib measures a letter that its font lacks as narrower than a browser sets it.
        texts = (text.get_text() for text in figure.findobj(Text))
        margins[:, 0] += 0.4 * _FONT * max(map(wide_letters, texts))
        inner = np.maximum(full - margins.sum(axis=0), 0.5 * full)
        if ax.get_aspect() != "auto" and ax.get_adjustable() == "box":
            inner = np.array([width, height]) * min(inner / [width, height])
            inner *= max(*_room_for_names(ax) / inner, 1)
        inner = np.maximum(inner, _room_for_names(ax))
        full = inner + margins.sum(axis=0)
        figure.set_size_inches(*full / 72)
        ax.set_position((*margins[0] / full, *inner / full))
        renderer = RendererSVG(1, 1, io.StringIO())
        frame = Bbox.union([figure.bbox, *_tidied(ax, renderer)])
        is_cut = not np.allclose(frame.extents, figure.bbox.extents)
        figure.canvas.print_figure(
            svg,
            format="svg",
            dpi=150,
            metadata={"Date": None, "Creator": None},
            bbox_inches=frame.transformed(figure.dpi_scale_trans.inverted()) if is_cut else None,
        )
        address = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
        return address, math.ceil(frame.width * _LEAST_FONT / _FONT)


def sources_of(pictures: Sequence[Picture]) -> list[tuple[str, int]]:
    with (
        matplotlib.style.context(["default", _STYLE]),
        warnings.catch_warnings(action="ignore"),
    ):
        helpers = min(thread_count(None) - 1, _MOST_HELPERS)
        sources = with_helpers([picture.source for picture in pictures], helpers)
        return [source for _, source in zip(track(pictures, "Drawing"), sources, strict=True)]
