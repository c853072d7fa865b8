"""Files of the formats from 2 on pass through all the conversions, and answer as they did."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import protolearn as pl

FOLDERS = [Path(__file__).with_name(f"format{number}") for number in (2, 3, 4, 5)]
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
