"""A model carries its settings through its file and its points table."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from benchmarks.judges import in_sqlite
from protolearn.cli import main
from protolearn.studies import fit_study
from tests.studies.made_up_patients import QUICK, clinic, cohort


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    """Counts over some years, and the folder that `fit` has written of them."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"score": rng.normal(size=400), "years": rng.uniform(0.2, 5, 400)})
    frame["claims"] = rng.poisson(frame.years * np.exp(0.6 * frame.score))
    folder = tmp_path_factory.mktemp("claims")
    frame.to_csv(folder / "t.csv", index=False)
    options = "--exposure years --form additive --coverage 0.8 --folds 2 --repeats 2"
    assert main(["fit", str(folder / "t.csv"), *options.split(), "--out", str(folder / "o")]) == 0
    return frame, folder / "o"


@pytest.mark.parametrize("name", ["model.npz", "points.csv"])
def test_python_gives_the_counts_of_the_command(name, claims, run):
    frame, out = claims
    frame.to_csv("t.csv", index=False)
    frame.to_csv("bare.csv", index=False, header=False)
    model = pl.load(out / name)
    printed = pd.read_csv(io.StringIO(run("predict", out / name, "t.csv").out))
    assert printed.prediction.sum() == pytest.approx(frame.claims.sum(), rel=0.05)
    for rows in ("t.csv", frame):
        np.testing.assert_allclose(model.predict(rows), printed.prediction)
    np.testing.assert_allclose(model.predict(frame, exposure=1) * frame.years, printed.prediction)
    if name == "model.npz":
        np.testing.assert_allclose(model.predict("bare.csv"), printed.prediction)
        np.testing.assert_allclose(model.predict_interval(frame), printed[["low", "high"]])
        why = model.explain(frame)
        np.testing.assert_allclose(why.base + why.shares.sum(axis=1), printed.prediction)
        local = model.recalibrate(frame, 2 * frame.claims)
        assert local.predict(frame).sum() == pytest.approx(2 * frame.claims.sum(), rel=0.02)
    frame[["score"]].to_csv("rates.csv", index=False)
    assert 'no column "years"' in run("predict", out / name, "rates.csv").err


def saved_both_ways(study):
    """Its model, as it is read from `model.npz` and from `points.csv`."""
    study.save("model.npz")
    Path("points.csv").write_text(study.texts()["points.csv"], "utf-8")
    return pl.load("model.npz"), pl.load("points.csv")


def test_a_points_table_reads_cells_as_its_model_does(run):
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(9000, size=500), "h")
    level, minutes = rng.lognormal(size=500).round(2), rng.integers(1440, size=500)
    frame = pd.DataFrame(
        {
            "seen": moments.strftime("%Y-%m-%d %H:%M-05:00"),
            "crp  (mg) ": np.where(level < 0.5, "<0.5", level.astype(str)),
            "woke": [f"{m // 60}:{m % 60:02}" for m in minutes],
            "y": 3 * np.cos(moments.hour / 3.82) + np.log(level) + minutes / 300,
        }
    )
    frame.to_csv("t.csv", index=False)
    model, points = saved_both_ways(
        fit_study("t.csv", form="additive", time=False, folds=2, repeats=1)
    )
    in_utc = (moments + pd.Timedelta(hours=5)).strftime("%Y-%m-%dT%H:%MZ")
    new = frame.assign(seen=in_utc, woke=frame.woke.mask(frame.index % 9 == 0, "0:00"))
    np.testing.assert_allclose(points.predict(new), model.predict(new), atol=0.15)
    pl.export(points, "points.sql")
    found = in_sqlite(Path("points.sql").read_text("utf-8"), new).prediction
    np.testing.assert_allclose(found, points.predict(new))


def test_a_points_table_keeps_small_risks_beside_large_ones(run):
    frame = cohort((0, 1), 1500)
    frame.assign(t=frame.t**0.5).to_csv("t.csv", index=False)
    model, points = saved_both_ways(fit_study("t.csv", "s", duration="t", form="additive", folds=2))
    np.testing.assert_allclose(points.predict("t.csv"), model.predict("t.csv"), rtol=0.06)


@pytest.fixture(scope="module")
def dated_points():
    frame = clinic(200).assign(seen=pd.date_range("2020", periods=200))
    return fit_study(frame, "status", form="additive", time=False, **QUICK).texts()["points.csv"]


@pytest.mark.parametrize("line", ["(model),threshold,17,,", "seen,time zone,Atlantis,,"])
def test_an_impossible_setting_of_a_points_table_is_refused(line, dated_points, run):
    Path("points.csv").write_text(f"{dated_points.rstrip()}\n{line}\n", "utf-8")
    with pytest.raises(pl.InputError, match="In the points table"):
        pl.load("points.csv")
