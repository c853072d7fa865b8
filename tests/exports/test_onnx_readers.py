"""Reading cells in ONNX."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from protolearn import AutoLVQ, export

pytestmark = pytest.mark.slow


def test_onnx_reads_any_letter_case_and_a_time_zone(tmp_path):
    rng = np.random.default_rng(0)
    town, hours = rng.integers(3, size=300), rng.integers(20000, size=300)
    when = (pd.Timestamp("2020") + pd.to_timedelta(hours, "h")).strftime("%Y-%m-%dT%H:%M:%SZ")
    X = pd.DataFrame({"town": np.array(["New York", "St. Paul", "Ås"])[town], "when": when})
    model = AutoLVQ().fit(X, town + np.cos(hours * np.pi / 12) + rng.normal(size=300) > 1)
    export(model, tmp_path / "m.onnx")
    X["town"] = np.array(["NEW york", "sT. pAUL", "åS"])[town]
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (found,) = session.run(["probability_True"], {name: X[[name]].to_numpy(object) for name in X})
    np.testing.assert_allclose(found[:, 0], model.predict_proba(X)[:, 1], atol=1e-7)
