"""An anonymous page, model and export hold no value that fewer than five rows have."""

import base64
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn import report
from protolearn.studies import fit_study
from tests.report.making import QUICK

pytestmark = pytest.mark.slow

WORDS = "Zzyzx", "zzyzx", "Qwertz", "Xanadu", "xylophone", "2071-"
NUMBERS = 987.654, 3.14159, 76543.21, 4321.987, 37000.0  # the last is the date, in days


def contents(folder):
    """The text and the numbers of all files but the user's own rows, with their arrays decoded."""
    texts, numbers = [], []
    for path in Path(folder).iterdir():
        if path.suffix == ".npz":
            arrays = dict(np.load(path))
            texts.append(arrays.pop("manifest").tobytes().decode())
            texts += [" ".join(a.ravel()) for a in arrays.values() if a.dtype.kind == "U"]
            numbers += [a.ravel() for a in arrays.values() if a.dtype.kind == "f"]
        elif path.name not in ("rows.csv", "test-rows.csv", "tree.nwk", "samples.csv"):
            text = path.read_text()
            figures = (
                base64.b64decode(one).decode() for one in re.findall(r'base64,([^"]+)', text)
            )
            texts += [" ".join(re.findall(r">([^<]+)</text>", figure)) for figure in figures]
            packed = re.findall(r'"doubles": "([^"]*)', text)
            numbers += [np.frombuffer(base64.b64decode(one)) for one in packed]
            texts.append(re.sub(r'base64,[^"]+|"doubles": "[^"]*', "", text))
    text = " ".join(texts)
    return text, np.concatenate([*numbers, np.array(re.findall(r"\d+\.\d+", text), float)])


def planted(folder):
    text, numbers = contents(folder)
    found = [value for value in NUMBERS if np.isclose(numbers, value, 1e-9, 0).any()]
    return found + [word for word in WORDS if word in text]


@pytest.fixture
def table(run, patients):
    (X, y, cost), rng = patients(200), np.random.default_rng(0)
    frame = X.assign(
        id=[f"P{k}" for k in range(200)],
        town=np.resize(["Ulm", "Bonn", "Kiel"], 200),
        seen=(pd.Timestamp("2020") + pd.to_timedelta(rng.integers(999, size=200), "D")).astype(str),
        note=[
            f"{'sharp' if label == 'ill' else 'dull'} pain since day {k}"
            for k, label in enumerate(y)
        ],
        days=rng.exponential(300, 200).round(1),
        cost=cost,
        outcome=y,
    )
    odd = {"town": "Zzyzx", "crp": 987.654, "id": "Qwertz1", "cost": 76543.21, "days": 4321.987}
    odd |= {"seen": "2071-04-21", "note": "a xylophone fell"}
    frame.loc[7, list(odd)] = list(odd.values())
    frame.loc[[20, 21, 22], "town"], frame.loc[9, "crp"] = "Xanadu", 3.14159
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "words",
    [
        "fit --target=outcome --by=town --site=site --paper",
        "fit --target=outcome --test=t.csv --by=crp --coverage=0.9 --sensitivity=0.9 --paper",
        "fit --target=outcome --form=nearest --weight=age",
        "fit --target=outcome --model=gmlvq",
        "fit --target=outcome --positive=ill --duration=days --form=additive --ignore=note",
        "fit --target=cost --form=additive --ignore=note --coverage=0.9",
        "fit --target=cost --form=local --time=seen",
        "fit --target=cost --quantile=0.9",
        "fit --target=age --exposure=days",
        "fit --target=town",
        "cluster --k=4 --label=town",
        "cluster --k=4 --method=agglomerative --label=cost",
        "map --regions=2 --group=town --label=outcome",
        "map --regions=2 --method=gtm",
    ],
)
def test_planted_values_are_nowhere(run, table, words):
    command, *options = words.split()
    if command == "fit":
        options += QUICK.split()
    run(command, "t.csv", *options, "--anonymous", "--out=out")
    if "--ignore=note" in options:
        run("export", "out", "--out=out/model.sql")
    assert not planted("out") and "crp" in contents("out")[0]


def test_the_same_search_finds_them_in_an_ordinary_fit(run, table):
    run("fit", "t.csv", "--target=cost", "--by=town", "--folds=2", "--repeats=1", "--out=out")
    assert {"Zzyzx", 987.654} <= set(planted("out"))


def test_a_study_is_fitted_again_for_an_anonymous_report(table):
    report.write(fit_study(table, "outcome", folds=2, repeats=1), "out", anonymous=True)
    assert not planted("out") and pl.load("out/model.npz").estimator.anonymous


def test_an_anonymous_page_answers_as_its_model_file(run, table, opened):
    run("fit", "t.csv", "--target=outcome", "--folds=2", "--repeats=1", "--anonymous", "--out=out")
    page = opened()
    rows = table.to_json(orient="records")
    found = page.evaluate(
        "rows => JSON.parse(rows).map(row => program.answers(program.run(row)).probability_ill)",
        rows,
    )
    np.testing.assert_allclose(
        found, run("predict", "out", "t.csv").rows.probability_ill.astype(float), atol=1e-8
    )


@pytest.mark.parametrize(
    "words", [f"fit {QUICK}", f"fit {QUICK} --model=glvq", "cluster --method=agglomerative", "map"]
)
def test_an_anonymous_page_has_no_row(run, plants, words):
    plants["id"] = "person" + plants["id"]
    plants.loc[3, "height"] = 123456
    plants.to_csv("plants.csv", index=False)
    run(*words.split(), "plants.csv", "--out=out")
    page = Path("out/report.html").read_text()
    assert "person0" in page and "123456" in page and "holds real rows" in page
    run(*words.split(), "plants.csv", "--out=out", "--anonymous")
    page = Path("out/report.html").read_text()
    assert "person0" not in page and "123456" not in page and "holds real rows" not in page


@pytest.mark.parametrize("words", ["fit --target=outcome --model=knn", "forecast --target=cost"])
def test_what_holds_rows_says_that_it_cannot_be_anonymous(run, table, words):
    assert "cannot be --anonymous" in run(*words.split(), "t.csv", "--anonymous", code=2).err


def test_by_default_a_lone_level_gives_nothing_away_and_an_experiment_is_learned():
    rng = np.random.default_rng(0)
    treatment = np.repeat(list("abcdefgh"), 3)
    X = pd.DataFrame({"treatment": [*treatment, "lone"]})
    y = np.r_[np.repeat(np.arange(8.0), 3), 7.5] + 0.05 * rng.normal(size=25)
    model = pl.AutoLVQRegressor().fit(X, y)
    lone, unknown = model.predict(pd.DataFrame({"treatment": ["lone", "unknown"]}))
    assert model.score(X[:24], y[:24]) > 0.9 and lone == unknown


@pytest.mark.parametrize(
    "words", ["fit --target=kind --paper --by=town --repeats=1", "cluster --k=2 --label=town"]
)
def test_no_small_count_is_told_or_left_over_by_a_total(run, opened, words):
    """Two of 80 rows lie among the other class, three of those are from Ulm, and one has a gap."""
    x = np.random.default_rng(0).normal(size=160) + 9 * (np.arange(160) >= 78)
    town = np.where((np.arange(160) < 3) | (np.arange(160) > 120), "Ulm", "Kiel")
    frame = pd.DataFrame({"x": x, "z": x + np.arange(160) % 7, "town": town})
    frame.loc[5, "z"] = np.nan
    frame = frame.assign(kind=np.repeat(["a", "b"], 80)).sample(frac=1, random_state=0)
    frame.drop(columns="kind" if words.startswith("cluster") else []).to_csv("t.csv", index=False)
    command, *options = words.split()
    run(command, "t.csv", *options, "--anonymous", "--out=out")
    page = opened()
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    text = page.locator("main").inner_text()
    assert "hidden" in text and not re.search(r"\b[1-4] (rows?|cells?)\b|<5|mean of each", text)
    counts = page.locator("figure", has_text=re.compile("Confusion|participants|with 95%"))
    cells = {cell.split(" (")[0] for cell in counts.locator("td").all_text_contents()}
    assert cells and not cells & {"1", "2", "3", "77", "79"}
    assert command == "cluster" or not ("78" in cells or "97.5%" in text)
