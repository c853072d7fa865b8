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
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#332288",
    "#999933",
    "#882255",
    "#44AA99",
    "#DDCC77",
    "#555555",
)
# For what is no class.
BLUE = PALETTE[0]
ORANGE = PALETTE[1]
LIGHT_BLUE = PALETTE[4]
RED = PALETTE[5]
GREY = "#999999"
# Tol's light colours. Regions have their own, so that none is taken for a class.
_OF_REGIONS = "#FFAABB", "#BBCC33", "#99DDFF", "#EE8866", "#EEDD88", "#77AADD", "#44BB99", "#AAAA00"
_SHADES = 0.0, 0.5, -0.45  # toward white, or black, for each round of the palette
_MARKERS = "os^Dv"  # one for each round of the palette
DASHES = "-", "--", ":", "-."  # the same for lines
NAMED = "named"  # marks an axis whose ticks are names, of which none may be hidden
MOST_AS_SHAPES = 1000  # marks; more are drawn as pixels, so that a page stays small and quick

_LEGEND_ROWS = 15  # fit beside a figure
_MOST_IN_LEGEND = 2 * _LEGEND_ROWS  # a third column would leave the figure no room
_SHORTEST_CUT = 16  # letters; with fewer, a name could not be recognised
_KEPT_END = 7  # letters of a name that is cut, as names often differ at their ends
_MOST_LINES = 4  # of a title, so that the figure keeps its room
_LETTERS_ACROSS = 40  # fit under a figure; longer rows of names are turned


def shaded(base: str, shade: float) -> str:
    """Toward white by this share, or toward black if it is negative."""
    if not shade:
        return base
    goal = 1 if shade > 0 else 0
    red, green, blue = (part + abs(shade) * (goal - part) for part in to_rgb(base))
    return to_hex((red, green, blue))


def colour(index: int, palette: Sequence[str] = PALETTE) -> str:
    """Classes are numbered in their order, so each keeps its colour in every figure."""
    turn, place = divmod(int(index), len(palette))
    return shaded(palette[place], _SHADES[turn % len(_SHADES)])


def region_colour(index: int) -> str:
    return colour(index, _OF_REGIONS)


def marker(index: int) -> str:
    """A marker that tells apart two things of the same colour."""
    return _MARKERS[index // len(PALETTE) % len(_MARKERS)]


def line(index: int) -> str:
    """A style of line that tells apart two things of the same colour."""
    return DASHES[index // len(PALETTE) % len(DASHES)]


def wide_letters(text: str) -> int:
    """How many take two places, as in Chinese."""
    return sum(east_asian_width(letter) in "WF" for letter in text)


def plain(text: object, most: int = 26) -> str:
    """Short, printable, and never taken for mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    room = max(most - min(wide_letters(printable), most) // 2, _SHORTEST_CUT)
    if len(printable) > room:
        printable = f"{printable[: room - _KEPT_END - 1]}…{printable[-_KEPT_END:]}"
    return printable.replace("$", r"\$")


def wrapped(text: object, width: int = 30) -> str:
    """As `plain`, but whole on up to four lines."""
    breakable = str(text).replace("_", "_\t")  # a line may end after an underscore
    lines = textwrap.wrap(breakable, width, expand_tabs=False, replace_whitespace=False)
    lines = [line.replace("\t", "") for line in lines]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = ["".join(lines[_MOST_LINES - 1 :])]
    return "\n".join(plain(line, width + 2) for line in lines)


def _around(name: str, start: int, most: int) -> str:
    """The beginning of a `name`, and its part from `start` on."""
    stop = start + most // 2
    rest = "…" if len(name) > stop else ""
    return plain(f"{name[: most // 3]}…{name[start:stop]}{rest}", most + 2)


def distinct_labels(names: Sequence[object], most: int = 26) -> list[str]:
    """As `plain`; but names that would be cut to the same label keep the part where they differ.
    Those that are still alike are numbered."""
    labels = [plain(name, most) for name in names]
    for label in {label for label in labels if labels.count(label) > 1}:
        alike = {j: str(names[j]) for j, other in enumerate(labels) if other == label}
        shared = commonprefix(list(alike.values()))  # noqa: RUF071
        start = len(shared) - 2  # two letters before the difference help to place it
        if len(set(alike.values())) > 1 and start > most // 3:
            for j, name in alike.items():
                labels[j] = _around(name, start, most)
    return [
        f"{label} ({j + 1})" if labels.count(label) > 1 else label for j, label in enumerate(labels)
    ]


def selection(shown: int, count: int, which: str) -> str:
    """Words for a figure that has only some of the columns."""
    return f"the {shown} {which} of {count:,} columns" if shown < count else ""


def axes(ax: Axes | None) -> Axes:
    """Those that are given, or those of a new figure; without a frame."""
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
    """Each name beside the colour of its place in the palette, which is by default its own."""
    if len(names) > _MOST_IN_LEGEND:
        return
    handles = [
        Line2D([], [], color=colour(j), marker=marker(j), ls="")
        for j in indices or range(len(names))
    ]
    columns = 2 if len(names) > _LEGEND_ROWS else 1
    place_legend(ax, handles, distinct_labels(names, most=20), columns=columns)


def name_ticks(axis: Axis, names: Sequence[object], most: int = 30) -> None:
    """Name the positions 0, 1, …; of many, every few."""
    step = (len(names) - 1) // most + 1
    labels = distinct_labels(names[::step])
    axis.set_gid(NAMED)
    axis.set_ticks(range(0, len(names), step), labels)
    if isinstance(axis, XAxis) and len(labels) * max(map(len, labels)) > _LETTERS_ACROSS:
        for label in axis.get_ticklabels():
            label.set(rotation=60, horizontalalignment="right", rotation_mode="anchor")


def colour_bar(ax: Axes, drawn: ScalarMappable, label: str = "") -> None:
    """Beside the axes; or taken from their own room, in a grid that has no layout engine."""
    if _has_room(ax):
        bar = ax.figure.colorbar(drawn, label=label, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    else:
        bar = ax.figure.colorbar(drawn, label=label, ax=ax, pad=0.03)
    bar.outline.set_visible(False)


def whole_numbers(axis: Axis, most: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=True))


def _few_ticks(axis: Axis, written: Callable[[float], str], most: int) -> None:
    locator = MaxNLocator(most, steps=[1, 2, 5, 10])
    axis.set(major_locator=locator, major_formatter=FuncFormatter(lambda value, _: written(value)))


def plain_numbers(axis: Axis, most: int = 5) -> None:
    """Few, short ticks, with no exponent above the axes; years stay years."""

    def written(value: float) -> str:
        if abs(value) >= 1e6:
            return f"{value / 1e6:.6g}M"
        if abs(value) >= 1e4:
            return f"{value / 1e3:.6g}k"
        return f"{value:.6g}"

    _few_ticks(axis, written, most)


def percentages(axis: Axis, most: int = 5) -> None:
    _few_ticks(axis, lambda share: f"{100 * share:.4g}%", most)
