"""One palette, and users' text made safe for Matplotlib."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from os.path import commonprefix
from unicodedata import east_asian_width

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

# Okabe and Ito's colours, then Tol's muted ones; both sets hold up under colour blindness.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933"),
    *("#882255", "#44AA99", "#DDCC77", "#555555"),
)
# Tol's light colours. Regions have their own, so that none is taken for a class.
_OF_REGIONS = "#FFAABB", "#BBCC33", "#99DDFF", "#EE8866", "#EEDD88", "#77AADD", "#44BB99", "#AAAA00"
_SHADES = 0.0, 0.5, -0.45  # toward white, or black, for each round of the palette
MARKERS = "os^Dv"
GREY = "#999999"
MOST_IN_LEGEND = 30
NAMED = "named"  # marks an axis whose ticks are names, of which none may be hidden


def shaded(base: str, shade: float) -> str:
    """Toward white by this share, or toward black if it is negative."""
    red, green, blue = (part + abs(shade) * ((shade > 0) - part) for part in to_rgb(base))
    return to_hex((red, green, blue)) if shade else base


def colour(index: int, palette: Sequence[str] = PALETTE) -> str:
    """Classes are numbered in their order, so each keeps its colour in every figure."""
    turn, place = divmod(int(index), len(palette))
    return shaded(palette[place], _SHADES[turn % len(_SHADES)])


def region_colour(index: int) -> str:
    return colour(index, _OF_REGIONS)


def marker(index: int) -> str:
    return MARKERS[index // len(PALETTE) % len(MARKERS)]


def line(index: int) -> str:
    """A style of line that tells apart two things of the same colour."""
    return ("-", "--", ":", "-.")[index // len(PALETTE) % 4]


def wide_letters(text: str) -> int:
    """How many take two places, as in Chinese."""
    return sum(east_asian_width(letter) in "WF" for letter in text)


def plain(text: object, most: int = 26) -> str:
    """Short, printable, and never taken for mathematics."""
    text = "".join(c if c.isprintable() else " " for c in str(text))
    most -= min(wide_letters(text), most) // 2
    text = text if len(text) <= max(most, 16) else f"{text[: max(most, 16) - 8]}…{text[-7:]}"
    return text.replace("$", r"\$")


def wrapped(text: object, width: int = 30) -> str:
    """As `plain`, but whole on up to four lines."""
    spaced = str(text).replace("_", "_\t")
    lines = textwrap.wrap(spaced, width, expand_tabs=False, replace_whitespace=False) or [""]
    lines = [line.replace("\t", "") for line in lines]
    return "\n".join(
        plain(line, width + 2)
        for line in (lines if len(lines) <= 4 else [*lines[:3], "".join(lines[3:])])
    )


def distinct_labels(names: Sequence[object], most: int = 26) -> list[str]:
    """As `plain`; but names that would be cut to the same label keep the part where they differ."""
    labels = [plain(name, most) for name in names]
    for label in {label for label in labels if labels.count(label) > 1}:
        alike = [j for j, other in enumerate(labels) if other == label]
        start = max(len(commonprefix([str(names[j]) for j in alike])) - 2, 0)  # noqa: RUF071
        is_cut = len({str(names[j]) for j in alike}) > 1
        for j in alike if is_cut and start > most // 3 else ():
            name = str(names[j])
            part = name[start : start + most // 2] + "…" * (len(name) > start + most // 2)
            labels[j] = plain(f"{name[: most // 3]}…{part}", most + 2)
    return [
        f"{label} ({j + 1})" if labels.count(label) > 1 else label for j, label in enumerate(labels)
    ]


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _has_room(ax: Axes) -> bool:
    """Whether something beside the axes would get room of its own, and cover no neighbour."""
    figure = ax.get_figure(root=True)
    return figure is None or len(figure.axes) == 1 or figure.get_layout_engine() is not None


def place_legend(
    ax: Axes, *entries: Sequence[object], above: bool = False, columns: int = 1
) -> None:
    """Beside or above the axes; within them, in a grid that has no layout engine."""
    if not _has_room(ax):
        ax.legend(*entries, ncols=columns, handletextpad=0.2, framealpha=0.7)
        return
    ax.legend(
        *entries,
        ncols=columns,
        loc="lower left" if above else "upper left",
        bbox_to_anchor=(0, 1) if above else (1, 1),
        frameon=False,
        handletextpad=0.2,
        borderaxespad=0,
        columnspacing=0.8,
    )


def legend(ax: Axes, names: Sequence[object], indices: Iterable[int] | None = None) -> None:
    if len(names) <= MOST_IN_LEGEND:
        handles = [
            Line2D([], [], color=colour(j), marker=marker(j), ls="")
            for j in indices or range(len(names))
        ]
        place_legend(ax, handles, distinct_labels(names, 20), columns=1 + (len(names) > 15))


def name_ticks(axis: Axis, names: Sequence[object], most: int = 30) -> None:
    """Name the positions 0, 1, …; of many, every few."""
    step = (len(names) - 1) // most + 1
    labels = distinct_labels(names[::step])
    turned = isinstance(axis, XAxis) and len(labels) * max(map(len, labels)) > 40
    axis.set_gid(NAMED)
    axis.set_ticks(range(0, len(names), step), labels)
    for label in axis.get_ticklabels() if turned else ():
        label.set(rotation=60, horizontalalignment="right", rotation_mode="anchor")


def colour_bar(ax: Axes, drawn: ScalarMappable, label: str = "") -> None:
    place = {"cax": ax.inset_axes((1.03, 0, 0.04, 1))} if _has_room(ax) else {"ax": ax, "pad": 0.03}
    ax.figure.colorbar(drawn, label=label, **place).outline.set_visible(False)


def _few_ticks(axis: Axis, written: Callable[[float], str], most: int) -> None:
    locator = MaxNLocator(most, steps=[1, 2, 5, 10])
    axis.set(major_locator=locator, major_formatter=FuncFormatter(lambda value, _: written(value)))


def plain_numbers(axis: Axis, most: int = 5) -> None:
    """Few, short ticks, with no exponent above the axes; years stay years."""

    def written(value: float) -> str:
        unit, letter = (
            (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
        )
        return f"{value / unit:.6g}{letter}"

    _few_ticks(axis, written, most)


def percentages(axis: Axis, most: int = 5) -> None:
    _few_ticks(axis, lambda share: f"{100 * share:.4g}%", most)
