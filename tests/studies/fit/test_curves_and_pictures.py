"""Rows that are curves or pictures."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import savgol_filter

import protolearn as pl
from protolearn import report
from protolearn.io import pictures
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


def scattered(axis, rows=200):
    rng = np.random.default_rng(0)
    heights, peaks = (
        rng.uniform(0.5, 1, (rows, 3)),
        np.exp(-(((axis - np.c_[[920, 950, 980]]) / 9) ** 2)),
    )
    X = (heights @ peaks + np.exp(-(((axis - 905) / 40) ** 2)) * 5) * rng.uniform(0.5, 2, (rows, 1))
    X += rng.normal(size=(rows, 1)) + 1e-4 * rng.normal(size=X.shape)
    return pd.DataFrame(X, columns=[f"{x:g} nm" for x in axis]), heights[:, 1]


def test_raw_curves_are_prepared_and_a_broken_one_is_noticed():
    X, fat = scattered(np.arange(900, 1000, 2))
    model = pl.AutoLVQRegressor().fit(X[:150], fat[:150])
    assert model.score(X[150:], fat[150:]) > 0.97 and model.breaks_pattern(X[150:]).mean() <= 0.02
    for order in (
        np.arange(50)[::-1],
        np.random.default_rng(0).permutation(50),
        np.roll(np.arange(50), 3),
    ):
        assert model.breaks_pattern(X[150:].iloc[:, order].set_axis(X.columns, axis=1)).all()


def test_curves_on_another_grid_are_interpolated_and_reasons_name_ranges(run):
    X, fat = scattered(np.arange(900, 1000, 2))
    X.assign(fat=fat).to_csv("t.csv", index=False)
    scattered(np.arange(899.5, 1000, 1.5))[0].to_csv("new.csv", index=False)
    fit_study("t.csv", folds=2, repeats=1).save("model.npz")
    result = run("predict", "model.npz", "new.csv", "--explain")
    assert (
        "interpolated" in result.err
        and np.std(result.rows.prediction.astype(float) - fat) < 0.2 * fat.std()
    )
    assert result.rows.reasons.str.contains(r"\d+ to \d+ nm").all()


def test_the_steps_serve_classical_models_too(run):
    X, fat = scattered(np.arange(900, 1000, 2))
    snv = ((X.T - X.T.mean()) / X.T.std(ddof=0)).T
    np.testing.assert_allclose(
        pl.PrepareCurves().fit_transform(X), savgol_filter(snv, 5, 2, deriv=1), atol=1e-9
    )
    X.assign(kind=np.where(fat > 0.75, "fat", "lean")).to_csv("t.csv", index=False)
    raw = fit_study("t.csv", model="glvq", repeats=1)
    words = "fit t.csv --model=glvq --repeats=1 --prepare=snv --json --out=out"
    assert run(*words.split()).json["accuracy"] > 0.95 > 0.85 > raw.scores.accuracy.value
    assert (run("predict", "out", "t.csv").rows.prediction == "fat").eq(fat > 0.75).mean() > 0.8


def write_textures(folder, seed):
    rng = np.random.default_rng(seed)
    for name, blur in {"across": (0.5, 2), "down": (2, 0.5)}.items():
        Path(folder, name).mkdir(parents=True)
        for k in range(15):
            shades = gaussian_filter(rng.normal(size=rng.integers(20, 40, 2)), blur)
            Image.fromarray(np.uint8(128 + 60 * shades)).save(f"{folder}/{name}/{k}.png")


def test_a_folder_of_textures_of_unequal_sizes(run, monkeypatch):
    write_textures("old", 0)
    write_textures("new", 1)
    assert (
        run("fit", "old", "--out=out", "--json", "--folds=2", "--repeats=1").json["accuracy"] > 0.9
    )
    rows = run("predict", "out", "new").rows
    assert (rows.file.str.split("/").str[0] == rows.prediction).mean() > 0.9
    assert run("cluster", "old", "--k=2", "--json").json["adjusted_rand_index"] == 1
    Path("new/down/3.png").write_bytes(Path("new/down/4.png").read_bytes()[:90])
    assert "3.png is damaged" in run("predict", "out", "new", code=2).err
    monkeypatch.setattr(pictures, "MOST_PIXELS", 300)
    assert "past the limit" in run("fit", "old", code=2).err


def test_a_jfif_is_a_picture_and_further_pages_of_a_tiff_are_named(run, tmp_path):
    rng = np.random.default_rng(0)
    for k in range(24):
        (folder := tmp_path / "scans" / "ab"[k % 2]).mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(rng.integers(100, size=(8, 8), dtype=np.uint8) + 99 * (k % 2))
        if k:
            picture.save(folder / f"{k}.jfif", "JPEG")
        else:
            picture.save(folder / "stack.tif", save_all=True, append_images=[picture])
    found = run("fit", "scans", "--folds=2", "--repeats=1", "--json").json
    assert found["rows"] == 24 and any("stack.tif" in remark for remark in found["remarks"])


def test_an_array_of_coloured_pictures(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.random((60, 4, 5, 3))
    X[:, 1, 2, 0] += 2 * y
    np.savez(tmp_path / "t.npz", X=X, label=y)
    study = fit_study(tmp_path / "t.npz", folds=2, repeats=1)
    assert study.relevances[0].names == ["pixel_1_2_red"] and "As pictures" in report.html_of(study)
    assert (study.model.predict(X).astype(int) == y).all()
