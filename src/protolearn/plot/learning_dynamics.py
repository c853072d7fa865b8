"""Learning curves: lines for the theory, and points for simulations."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from ..dynamics import Curve, Gaussians, Runs, TwoGaussians
from .style import (
    GREY,
    axes,
    colour,
    place_legend,
    plain,
)

_SIGNS = "+−"  # the names that the papers give two classes
_FARTHEST = 10  # times about the centres' length; a diverging path would dwarf them


def learning_curves(
    curves: Mapping[str, Curve],
    runs: Mapping[str, Runs] | None = None,
    model: TwoGaussians | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The error over time; with the `model`, also the best that a plane can do.

    Parameters
    ----------
    curves : mapping of str to Curve
        The theory, by name.
    runs : mapping of str to Runs, optional
        Simulations under the same names, which are drawn as points.
    model : TwoGaussians, optional
        The clusters that the rows are drawn from.
    """
    ax = axes(ax)
    for j, (name, curve) in enumerate(curves.items()):
        label = f"{plain(name)} (diverges)" if curve.diverged else plain(name)
        ax.plot(curve.alpha, curve.error, color=colour(j), label=label)
        if runs:
            run = runs[name]
            ax.errorbar(run.alpha, run.error, run.error_se, fmt="o", ms=3, color=colour(j))
    if model is not None:
        best = model.best_linear_error
        ax.plot([0, curve.alpha[-1]], [best, best], ":", color=GREY, label="best linear")
    ax.set(xlabel="α = steps / dimension", ylabel="generalization error")
    ax.legend(frameon=False)
    return ax


def order_parameters(
    curve: Curve, which: str = "R", runs: Runs | None = None, ax: Axes | None = None
) -> Axes:
    """The entries of "R" or of "Q" over time.

    Parameters
    ----------
    curve : Curve
        From `dynamics.solve`.
    which : {"R", "Q"}, default="R"
        The prototypes' overlaps with the centres, or with each other.
    runs : Runs, optional
        A simulation, which is drawn as points.
    """
    ax = axes(ax)
    values = getattr(curve, which)
    names = _SIGNS if values.shape[1:] == (2, 2) else range(max(values.shape[1:]))
    is_symmetric = which != "R"
    entries = [(s, t) for s, t in np.ndindex(values.shape[1:]) if s <= t or not is_symmetric]
    for j, (s, t) in enumerate(entries):
        ax.plot(curve.alpha, values[:, s, t], color=colour(j), label=f"{which}{names[s]}{names[t]}")
        if runs is not None:
            ax.plot(runs.alpha, getattr(runs, which)[:, s, t], "o", ms=3, color=colour(j))
    if curve.diverged:
        ax.set_yscale("symlog", linscale=max(np.log10(np.abs(values).max()) / 4, 1))
        ax.yaxis.get_major_locator().set_params(numticks=7)  # type: ignore[call-arg]
    ax.set(xlabel="α", ylabel=which)
    place_legend(ax, above=True, columns=2)
    return ax


def paths(curve: Curve, model: Gaussians, ax: Axes | None = None) -> Axes:
    """The prototypes in the plane of the first two cluster centres, which are the crosses.

    Parameters
    ----------
    curve : Curve
        From `dynamics.solve`.
    model : Gaussians
        The clusters that the rows are drawn from.
    """
    ax = axes(ax)
    lengths = model.clusters[1]
    is_near = np.abs(curve.R).max(axis=(1, 2)) < _FARTHEST * (lengths.max() + 1)
    for s in range(curve.R.shape[1]):
        ax.plot(*curve.R[is_near, s, :2].T, color=colour(s), marker="o", markevery=[-1])
    for c, centre in enumerate(np.diag(lengths[:2])):
        ax.plot(*centre, "x", ms=10, mew=2, color=colour(c))
    ax.set(xlabel="along B+", ylabel="along B−")
    ax.set_aspect("equal", "datalim")
    return ax
