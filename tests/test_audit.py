"""The audit of the benchmarks, on small made-up tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.audit import faults_of
from benchmarks.audit.case import EXPOSURE, WEIGHT, Table, drawn
from benchmarks.audit.exports import _ROWS_IN_CALC
from protolearn.store.table_model import TableModel

ROWS = 600


@pytest.fixture(autouse=True)
def short_workbooks(monkeypatch):
    """The judge deletes the ready rows that it does not fill, which take long to write and load."""
    monkeypatch.setattr("protolearn.exports.workbook._READY_ROWS", _ROWS_IN_CALC)


def made_up(task, folder):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(ROWS), "D")
    frame = pd.DataFrame(
        {
            "dose": rng.normal(size=ROWS).round(2),
            "body mass": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(70, 9, ROWS).round()),
            "site": rng.choice(["north", "south", "east"], ROWS),
            "smokes": rng.random(ROWS) < 0.3,
            "seen": [f"{day.month}/{day.day}/{day.year}" for day in days],
        }
    )
    score, noise = frame.dose + (frame.site == "east") + frame.smokes / 2, rng.normal(size=ROWS)
    lasts, watched = rng.exponential(300 * np.exp(-score)), rng.uniform(50, 900, ROWS)
    outcomes = {
        "two classes": {"y": np.where(rng.random(ROWS) < expit(2 * score - 2), "ill", "well")},
        "three classes": {"y": pd.qcut(score + noise / 2, 3, ["low", "medium", "high"])},
        "number": {"y": (score + noise * np.exp(frame.dose / 2)).round(2)},
        "count": {"y": rng.poisson(np.exp(score))},
        "event": {"time": np.ceil(np.minimum(lasts, watched)), "y": 1 * (lasts < watched)},
    }
    frame.assign(**outcomes[task]).to_csv(folder / "made-up.csv", index=False)
    asked = {"event": {"duration": "time"}, "count": {"task": "count"}}
    return Table(folder / "made-up.csv", "y", asked.get(task, {}))


def faults(task, options, folder, browser):
    case = drawn(made_up(task, folder), folder, np.random.default_rng(1), **options)
    findings = list(faults_of(case, browser))
    assert len({check for check, _, _ in findings}) >= 4
    return [f"{what} {fault}" for _, what, fault in findings if fault]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("two classes", {"form": "additive", "sensitivity": 0.9, "prevalence": 0.1}),
        ("two classes", {"form": "nearest", "costs": (5, 1), "weight": WEIGHT, "coverage": 0.8}),
        ("three classes", {"form": "local", "weight": WEIGHT, "coverage": 0.9}),
        ("two classes", {"model": "gmlvq", "sensitivity": 0.9, "prevalence": 0.1}),
        ("three classes", {"model": "anglegmlvq", "weight": WEIGHT, "coverage": 0.9}),
        ("number", {"form": "nearest", "weight": WEIGHT, "coverage": 0.8}),
        ("count", {"form": "additive", "exposure": EXPOSURE, "coverage": 0.9}),
        ("event", {"form": "additive", "weight": WEIGHT}),
    ],
)
def test_nothing_is_wrong(task, options, tmp_path, browser):
    assert not faults(task, options | {"recalibrate": True}, tmp_path, browser)


@pytest.mark.slow
def test_a_road_that_forgets_the_exposure_is_noticed(tmp_path, browser, monkeypatch):
    predict = TableModel.predict
    monkeypatch.setattr(TableModel, "predict", lambda self, rows: predict(self, rows, exposure=1))
    found = faults("count", {"form": "nearest", "exposure": EXPOSURE}, tmp_path, browser)
    assert any("Python, from the file: prediction" in fault for fault in found)
