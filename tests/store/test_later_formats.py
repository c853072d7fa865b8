"""Files of the formats from 2 on."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import protolearn as pl

X, y = load_iris(return_X_y=True)
FOLDERS = [Path(__file__).with_name(f"format{number}") for number in (2, 3, 4, 5)]
SECOND, THIRD, FOURTH, FIFTH = FOLDERS
EXPECTED_IN = {at: json.loads((at / "expected.json").read_text()) for at in FOLDERS}
# Ordered classes stood in their order in these, and are now sorted. By the axis of the classes.
BY_CLASS = dict.fromkeys(["classes_", "class_shares_", "priors_", "local_relevances_"], 0)
BY_CLASS |= dict.fromkeys(["predict_proba", "predict_set", "decision_function"], 1)


@pytest.mark.parametrize(
    "folder, name", [(at, name) for at in EXPECTED_IN for name in EXPECTED_IN[at]]
)
def test_files_of_later_formats_open_whole(folder, name, tmp_path):
    """Earlier code wrote these, with their results. They are never written again."""
    case, rows = EXPECTED_IN[folder][name], folder / "rows.csv"
    rows = pd.read_csv(rows)[case["columns"]] if "columns" in case else rows
    pl.save(opened := pl.load(folder / f"{name}.npz"), tmp_path / "again.npz")
    for model in (opened, pl.load(tmp_path / "again.npz")):
        for method, expected in case["results"].items():
            if name.endswith("-ordered") and method in BY_CLASS:
                assert model.order_.tolist() == case["results"]["classes_"]
                sorting = np.argsort(case["results"]["classes_"])
                expected = np.take(expected, sorting, BY_CLASS[method]).tolist()
            found = getattr(model, method) if method.endswith("_") else getattr(model, method)(rows)
            if np.asarray(found).dtype.kind == "f":
                np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8)
            else:
                assert found.tolist() == expected


@pytest.mark.parametrize(
    "name",
    ["table-ordered.npz", "table-event.npz", "table-number.npz", "table-map.npz", "points.csv"],
)
def test_the_command_answers_from_a_file_of_format_4_as_it_did(name, run):
    expected = pd.read_csv(FOURTH / f"{Path(name).stem}-predicted.csv")
    found = pd.read_csv(io.StringIO(run("predict", FOURTH / name, FOURTH / "rows.csv").out))
    pd.testing.assert_frame_equal(found.iloc[:, : expected.shape[1]], expected)


def test_a_stored_model_of_the_glvq_family_is_fitted_again_as_it_was():
    for path in (FOURTH / "RSLVQ.npz", FOURTH / "LocalGMLVQ-ordered.npz", SECOND / "GMLVQ.npz"):
        assert not pl.load(path).fit(X, y).offsets_.any()


def test_a_forecaster_of_format_3_gives_its_forecast():
    found, expected = (
        pl.load(THIRD / "Forecaster.npz").predict(),
        pd.read_csv(THIRD / "forecast.csv"),
    )
    for name in ("prediction", "low", "high"):
        np.testing.assert_allclose(found[name], expected[name])
