"""One palette, and users' text made safe for Matplotlib."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

# Okabe and Ito's colours, then Tol's muted ones; both sets hold up under colour blindness.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"),
    *("#882255", "#44AA99", "#DDCC77", "#555555"),
)
MARKERS = "os^Dv"
GREY = "#999999"
MOST_IN_LEGEND = 30


def colour(index: int) -> str:
    """Classes are numbered in sorted order, so each keeps its colour in every figure."""
    return PALETTE[index % len(PALETTE)]


def marker(index: int) -> str:
    return MARKERS[index // len(PALETTE) % len(MARKERS)]


def plain(text: Any, most: int = 26) -> str:
    """Short, printable, and never taken for mathematics."""
    text = "".join(c if c.isprintable() else " " for c in str(text))
    text = text if len(text) <= most else f"{text[: most - 8]}…{text[-7:]}"
    return text.replace("$", r"\$")


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, names: Sequence[Any], indices: Iterable[int] | None = None) -> None:
    if len(names) <= MOST_IN_LEGEND:
        handles = [
            Line2D([], [], color=colour(j), marker=marker(j), ls="")
            for j in indices or range(len(names))
        ]
        labels, columns = [plain(name, 20) for name in names], 1 + (len(names) > 15)
        style = {"frameon": False, "handletextpad": 0, "borderaxespad": 0, "columnspacing": 0.5}
        ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, **style)


def name_ticks(axis: Any, names: Sequence[Any], most: int = 30) -> None:
    """Name the positions 0, 1, …; of many, every few."""
    step = (len(names) - 1) // most + 1
    labels = [plain(name) for name in names[::step]]
    turned = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 40
    style = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"} if turned else {}
    axis.set_ticks(
        range(0, len(names), step), labels, fontsize="small" if len(labels) > 15 else None, **style
    )


def colour_bar(ax: Axes, drawn: Any, label: str = "") -> None:
    ax.figure.colorbar(
        drawn, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label
    ).outline.set_visible(False)
