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

# The sizes of figures, in inches.
SMALL = 3.2, 2.6  # for several side by side
TALL = 4.6, 3.8  # for a list of names down the side
WIDE = 8, 3  # for many things along the foot
SQUARE = 4.6, 4.2  # for a matrix with its colour bar
BANNER = 10, 3.4  # for curves across the first screen

_MOST_HELPERS = 5  # forking one takes about as long as drawing a third of a figure

_POINTS = 72  # in an inch
_FONT = 10.5  # points; near `_LEAST_FONT`, so that a figure can be shown at about its own size
_LEAST_FONT = 11  # pixels; smaller text is hard to read on a phone
_LINE = 1.2 * _FONT  # the usual height of a line of text
_SLANTED_LINE = 1.1 * _FONT  # along an axis; a slanted label needs only about its height
_WIDE_LETTER = 0.4 * _FONT  # what a browser adds to a letter that Matplotlib's font lacks
_SPACE = 2.0  # points beside a label, so that two are not read as one
_MARGIN = 8  # points around the labels, as a browser may set them a little wider
_LAST_MARGIN = 4  # the same, for labels that reach out of the figure at its final size
_RASTER_DPI = 150  # for what is drawn as pixels; more only makes the page heavy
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
    if labels and labels[0].get_rotation():
        boxes = [Bbox.from_bounds(box.x1, 0, _SLANTED_LINE, 1) for box in boxes]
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
        if axis.get_gid() != NAMED:
            continue
        ticks = axis.get_ticklocs()
        if len(ticks) > 1:
            room[side] = _LINE * np.ptp(axis.get_view_interval()) / (ticks[1] - ticks[0])
    return room


def _measuring_renderer() -> RendererSVG:
    return RendererSVG(1, 1, io.StringIO())


def _margins(figure: Figure, ax: Axes) -> Array:
    """The points that the labels take: [[left, below], [right, above]]."""
    # One look at the labels' extent is much quicker than a layout engine's several.
    left, low, right, high = ax.get_tightbbox(_measuring_renderer()).extents  # type: ignore[union-attr]
    x, y, width, height = ax.bbox.bounds
    overhang = np.array([[x - left, y - low], [right - x - width, high - y - height]])
    margins = overhang.clip(0) + _MARGIN
    texts = (text.get_text() for text in figure.findobj(Text))
    margins[:, 0] += _WIDE_LETTER * max(map(wide_letters, texts))
    return margins


def _lay_out(figure: Figure, ax: Axes, size: tuple[float, float]) -> None:
    """Fit the axes and their labels into `size`, or grow where that would leave too little."""
    margins = _margins(figure, ax)
    asked = np.array(size) * _POINTS
    inner = np.maximum(asked - margins.sum(axis=0), asked / 2)
    if ax.get_aspect() != "auto" and ax.get_adjustable() == "box":
        shape = np.array(ax.bbox.size)
        inner = shape * min(inner / shape)
        inner *= max(*_room_for_names(ax) / inner, 1)
    inner = np.maximum(inner, _room_for_names(ax))
    full = inner + margins.sum(axis=0)
    figure.set_size_inches(*full / _POINTS)
    ax.set_position((*margins[0] / full, *inner / full))


def _tidied(figure: Figure, ax: Axes) -> Bbox:
    """Thin the ticks at the final size, and give the room that the figure then takes."""
    renderer = _measuring_renderer()
    box = ax.get_tightbbox(renderer)
    for part in (ax, *ax.child_axes):
        if not part.axison:
            continue
        for axis in (part.xaxis, part.yaxis):
            _thin([label for label in axis.get_ticklabels() if label.get_text()], renderer)
    boxes = [figure.bbox]
    if box:
        boxes.append(box.padded(_LAST_MARGIN))
    return Bbox.union(boxes)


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
        figure = Figure(self.size, dpi=_POINTS)
        ax = figure.add_axes((0.15, 0.15, 0.75, 0.8))
        self.draw(ax=ax)
        FigureCanvasSVG(figure)
        _lay_out(figure, ax, self.size)
        frame = _tidied(figure, ax)
        svg = io.BytesIO()
        is_cut = not np.allclose(frame.extents, figure.bbox.extents)
        figure.canvas.print_figure(
            svg,
            format="svg",
            dpi=_RASTER_DPI,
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
