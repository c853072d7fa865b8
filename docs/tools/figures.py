"""Redraws every figure of the manual: `uv run python docs/tools/figures.py`."""

import re
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_iris, load_wine, make_moons

from protolearn import GMLVQ, SOM, AutoLVQ, AutoVQ, dynamics, plot, report, studies
from protolearn.dynamics import TwoGaussians
from protolearn.plot.style import colour
from protolearn.report.html.page import render

FOLDER = Path(__file__).parents[1] / "figures"


@contextmanager
def figure(name: str, panels: int) -> Iterator[Any]:
    drawn = Figure((4.6 * panels, 3.4), layout="constrained")
    axes = drawn.subplots(1, panels)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    yield axes
    drawn.savefig(FOLDER / f"{name}.png", dpi=90)


def overview() -> None:
    """The README's picture."""
    X, y = load_wine(return_X_y=True, as_frame=True)
    cultivar = np.array(["cultivar 1", "cultivar 2", "cultivar 3"])[y]
    moons, _ = make_moons(500, noise=0.06, random_state=0)
    cloud = np.random.default_rng(0).normal([1.9, 1.2], 0.12, size=(120, 2))
    points = np.vstack([moons, cloud])
    groups = AutoVQ().fit(points)
    with figure("overview", 3) as (a, b, c):
        plot.projection(GMLVQ().fit(X, cultivar), X, cultivar, ax=a)
        a.set_title("GMLVQ: wines about their prototypes")
        plot.projection(groups, points, groups.labels_, ax=b)
        b.set_title("cluster: groups of any shape")
        plot.regions(SOM((6, 8), scale=True).fit(X), ax=c)
        c.set_title("map: 13 measurements on one sheet")


def tutorial() -> None:
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = AutoLVQ().fit(X, y)
    with figure("wine", 3) as (a, b, c):
        plot.prototypes(model, X, ax=a)
        plot.relevances(model, ax=b)
        plot.effect(model, X, "proline", ax=c)
    iris = load_iris(as_frame=True)
    som = (
        SOM((4, 6), scale=True)
        .fit(iris.data)
        .label_units(iris.data, iris.target_names[iris.target])
    )
    with figure("iris", 3) as (a, b, c):
        plot.u_matrix(som, ax=a)
        plot.labelled_map(som, ax=b)
        plot.component_plane(som, 2, ax=c)


def curves(rule: str, *settings: Any) -> tuple[Any, Any]:
    return dynamics.solve(rule, *settings), dynamics.simulate(rule, *settings, points=21)


def learning() -> None:
    uneven = TwoGaussians(0.2, 1.2)
    with figure("lvq21", 2) as (a, b):
        curve, runs = curves("lvq2.1", model := TwoGaussians(0.8, 1), 0.5, 15)
        plot.learning_curves({"lvq2.1": curve}, {"lvq2.1": runs}, model, a)
        plot.paths(curve, model, b)
    with figure("lvq1", 3) as (a, b, c):
        curve, runs = curves("lvq1", uneven, 1.2, 50)
        plot.order_parameters(curve, "R", runs, a)
        plot.learning_curves({"lvq1": curve}, {"lvq1": runs}, uneven, b)
        rates = np.linspace(0, 2, 11)
        c.plot(
            rates, [dynamics.stationary("lvq1", uneven, r).error for r in rates], color=colour(0)
        )
        c.set(xlabel="learning rate", ylabel="stationary error")
    with figure("vq", 2) as (a, b):
        curve = dynamics.solve("vq", uneven, 1.2, 300)
        plot.learning_curves({"vq": curve}, ax=a)
        plot.order_parameters(curve, "R", ax=b)
    with figure("priors", 2) as (a, b):
        by_prior = {
            f"prior {p}": dynamics.solve("lvq+", TwoGaussians(p, 1.2), 0.2, 600)
            for p in (0.1, 0.2, 0.5)
        }
        plot.learning_curves(by_prior, ax=a).set_title("LVQ+")
        priors = np.linspace(0.04, 0.96, 24)
        for j, rule in enumerate(dynamics.RULES):
            b.plot(priors, dynamics.error_against_prior(rule, priors), color=colour(j), label=rule)
        b.plot(priors, [TwoGaussians(p).bayes_error for p in priors], "k:", label="optimum")
        b.set(xlabel="prior", ylabel="final error")
        b.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    with figure("variance", 2) as (a, b):
        sizes, exact = (
            np.array([10, 20, 50, 100, 200]),
            dynamics.solve("lvq1", uneven, 1.2, 10).R[-1, 0, 0],
        )
        R = np.array(
            [
                dynamics.simulate("lvq1", uneven, 1.2, 10, n, 1000, points=2).Rs[:, -1, 0, 0]
                for n in sizes
            ]
        )
        a.errorbar(1 / sizes, R.mean(axis=1), R.std(axis=1) / 1000**0.5, fmt="o", color=colour(0))
        a.plot(0, exact, "k*", ms=10)
        b.plot(1 / sizes, R.var(axis=1), "o-", color=colour(0))
        a.set(xlabel="1 / N", ylabel="mean of R++ (the star is the theory)")
        b.set(xlabel="1 / N", ylabel="variance of R++", xlim=0, ylim=0)


def gallery() -> None:
    """Its examples save their own figures."""
    pages, names = (FOLDER.parent / name for name in ("gallery.md", "events.md")), {}
    page = "".join(page.read_text("utf-8") for page in pages)
    with chdir(FOLDER):
        for code in re.findall(r"```python\n(.*?)```", page, re.S):
            exec(code, names)


def top_of_a_report() -> None:
    """The first screen; it needs Chromium."""
    page = report.page_of(studies.fit_study(studies.Source(example="wine")))
    html = render(replace(page, sections=page.sections[:2], notice=""))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1180, "height": 800})
        tab.set_content(html)
        tab.screenshot(path=FOLDER / "report.png")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    overview()
    tutorial()
    learning()
    gallery()
    top_of_a_report()
