"""Nothing is left out in silence: on paper, on a phone, or where a table selects."""

import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.slow

CELLS = "[...document.querySelectorAll('.scroll :is(th, td)')].map(cell => cell.textContent)"
RIGHT_EDGES = (
    "[...document.querySelectorAll('table')].map(one => one.getBoundingClientRect().right)"
)
PAGE = 680  # pixels across A4, within its margins


@pytest.fixture
def wide(run):
    """Long names, 30 long levels, and 7 classes that a text tells apart."""
    rng = np.random.default_rng(0)
    kind = rng.integers(7, size=600)
    names = [f"systolic_blood_pressure_at_visit_{word}" for word in ("one", "two", "three")]
    frame = pd.DataFrame(rng.normal(size=(600, 3)) + kind[:, None], columns=names)
    frame["department"] = [f"ResearchAndDevelopment_{4 * k + rng.integers(6)}" for k in kind]
    frame["note"] = [
        f"visit {row} with word{k} and w{rng.integers(30)}" for row, k in enumerate(kind)
    ]
    frame["cost"] = frame[names[0]] + rng.normal(size=30)[frame.department.factorize()[0]]
    frame["kind"] = [f"Manufacturing_Director_{k}" for k in kind]
    frame.to_csv("t.csv", index=False)
    pd.DataFrame(rng.poisson(50, (30, 60))).add_prefix("shop ").to_csv("series.csv", index=False)


@pytest.mark.parametrize(
    "words",
    [
        "fit t.csv --target=kind --folds=2 --repeats=1 --paper",
        "fit t.csv --target=cost --ignore=note --form=additive --folds=2 --repeats=1 --no-group",
        "cluster t.csv --k=8 --label=kind",
        "map t.csv --regions=5",
        "forecast series.csv",
    ],
)
def test_every_cell_is_printed(run, wide, opened, words):
    assert shutil.which("pdftotext") or not os.environ.get("CI"), "CI must read the printed pages"
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler's pdftotext is not on the PATH")
    run(*words.split(), "--out=out")
    page = opened(width=PAGE, height=900)
    page.pdf(path="page.pdf", format="A4")
    text = subprocess.run(["pdftotext", "-raw", "page.pdf", "-"], capture_output=True, text=True)
    printed, cells = re.sub(r"\s", "", text.stdout), page.evaluate(CELLS)
    assert len(cells) > 100 and not [c for c in cells if re.sub(r"\s", "", c) not in printed]
    page.emulate_media(media="print")
    assert max(page.evaluate(RIGHT_EDGES)) <= PAGE
    if words.startswith("forecast"):
        assert all(f"shop {k}" in cells for k in range(60))


def test_selections_are_counted_and_the_first_column_stays_in_view(run, wide, opened):
    run(
        "fit", "t.csv", "--target=kind", "--use=department", "--folds=2", "--repeats=1", "--out=out"
    )
    page = opened(width=390, height=800)
    words = page.locator("section figure", has_text="note: mentions")
    assert re.search(r"Shown: 12 of \d+ words", words.inner_text())
    assert words.locator(".scroll thead th").count() == 1 + 7
    words.locator(".scroll").evaluate("frame => frame.scrollLeft = 300")
    assert words.locator(".scroll").evaluate("frame => frame.scrollLeft") == 300
    assert 0 < words.locator(".scroll tbody th").first.bounding_box()["x"] < 20
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
