"""Saving and loading a model file."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import protolearn as pl
from protolearn import store

X, y = load_iris(return_X_y=True)


def rewritten(path, change):
    arrays = dict(np.load(path))
    manifest = change(json.loads(arrays["manifest"].tobytes()))
    np.savez(path, **arrays | {"manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)})


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "cut short"),
        (lambda path: path.write_text("a,b\n"), "not a protolearn model"),
        (lambda path: np.savez(path, X=X), "no manifest"),
        (lambda path: path.unlink(), "Cannot read"),
        (
            lambda path: rewritten(path, lambda m: m | {"format": store.FORMAT + 1}),
            "newer protolearn",
        ),
        (
            lambda path: rewritten(path, lambda m: m | {"model": {"class": "Popen", "state": {}}}),
            "damaged",
        ),
        (lambda path: np.savez(path, manifest=np.array([{}])), "damaged"),
    ],
)
def test_a_bad_file_gets_one_message(damage, message, tmp_path):
    pl.save(pl.GLVQ().fit(X, y), path := tmp_path / "model.npz")
    damage(path)
    with pytest.raises(pl.InputError, match=message):
        pl.load(path)


def test_a_file_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 100)
    with pytest.raises(pl.InputError, match="limit"):
        pl.load(Path(__file__).with_name("format1") / "table.npz")


def test_a_file_saved_under_numpy_2_0_opens(tmp_path):
    """There, `savez` stored its argument `allow_pickle` as an array."""
    second = Path(__file__).with_name("format2")
    shutil.copy(second / "GMLVQ.npz", path := tmp_path / "model.npz")
    with zipfile.ZipFile(path, "a") as archive, archive.open("allow_pickle.npy", "w") as file:
        np.save(file, np.array(False))
    expected = json.loads((second / "expected.json").read_text())["GMLVQ"]["results"]["relevances_"]
    np.testing.assert_allclose(pl.load(path).relevances_, expected)


def test_the_manual_is_enough_to_predict_from_a_file(patients, tmp_path):
    """This follows "Predicting from a file" in docs/model-files.md, and uses nothing of ours."""
    frame, labels, _ = patients()
    frame = frame.drop(columns=["site", "smoker"])
    pl.save(model := pl.AutoLVQ(max_landmarks=0).fit(frame, labels), tmp_path / "model.npz")
    arrays = np.load(tmp_path / "model.npz")

    def plain(value):
        if isinstance(value, dict) and "array" in value:
            return arrays[value["array"]]
        is_object = isinstance(value, dict) and "fields" in value
        return {k: plain(v) for k, v in value["fields"].items()} if is_object else value

    predictor = plain(json.loads(arrays["manifest"].tobytes())["model"])["predictor"]
    grid, terms, rows = predictor["scales"]["grid"], predictor["nearness"], frame.to_numpy()
    nearness = np.tile(terms["constant"], (len(rows), 1))
    for j, column in enumerate(grid["numbers"]):
        knots = grid["knots"][j][np.isfinite(grid["knots"][j])]
        z = np.nan_to_num(
            np.interp(rows[:, column], knots, predictor["scales"]["values"][j, : len(knots)])
        )
        nearness += np.outer(z, terms["linear"][j]) + np.outer(z**2 - 1, terms["square"][j])
    for column, first in zip(grid["factors"], np.cumsum(grid["sizes"]) - grid["sizes"]):
        nearness += terms["table"][first + np.isnan(rows[:, column])]
    sums = np.exp(nearness) @ (predictor["labels"][:, None] == [0, 1])
    odds = np.exp(predictor["gain"] * np.log(sums) + predictor["offset"])
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), model.predict_proba(frame))
