"""Each guess, where the odd thing is real and where it is a mistake.

A guess may change how much a value weighs, and never what it says. So the loss on new rows must be
near that of the table as its author meant it.
"""

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

import protolearn as pl
from protolearn.studies import cluster_study, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]
SEEDS = pytest.mark.parametrize("seed", range(3))


def table(seed, rows=1500):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, rows).round(2), "z": rng.normal(size=rows)})
    return rng, frame.assign(y=0.5 * frame.x + frame.z + rng.normal(size=rows))


def loss(frame):
    model = pl.AutoLVQRegressor().fit(frame[:600].drop(columns="y"), frame.y[:600])
    return np.mean((model.predict(frame[600:].drop(columns="y")) - frame.y[600:]) ** 2) ** 0.5


def quickly(frame, **options):
    return fit_study(frame, folds=2, repeats=1, **options)


@SEEDS
def test_a_far_value_that_is_a_slip(seed):
    _, frame = table(seed)
    assert loss(frame.assign(x=frame.x.mask(frame.index == 5, 4300))) < 1.03 * loss(frame)


@SEEDS
def test_far_values_that_are_real(seed):
    rng, frame = table(seed)
    is_far = rng.random(len(frame)) < 0.02
    frame = frame.assign(
        x=frame.x.mask(is_far, rng.uniform(500, 900, len(frame))),
        y=frame.z + rng.normal(size=len(frame)) + 8 * is_far,
    )
    assert loss(frame) < 1.03 * loss(frame.assign(x=frame.x.clip(upper=12)))


@SEEDS
@pytest.mark.parametrize("effect", [0, 6])
def test_a_repeated_value_apart_as_a_gap_and_as_a_finding(seed, effect):
    rng, frame = table(seed)
    is_code = rng.random(len(frame)) < 0.08
    frame = frame.assign(y=frame.y + effect * is_code)
    by_hand = frame.assign(x=frame.x.mask(is_code), flag=is_code)
    assert loss(frame.assign(x=frame.x.mask(is_code, -999))) < 1.03 * loss(by_hand)


@SEEDS
@pytest.mark.parametrize("effect", [0, 3])
def test_two_spellings_as_one_level_and_as_two(seed, effect):
    rng, frame = table(seed)
    unit = rng.choice(["mW", "MW", "kW"], len(frame))
    frame = frame.assign(unit=unit, y=frame.y + effect * (unit == "MW") + (unit == "kW"))
    by_hand = frame.replace({"MW": "mega" if effect else "mW"})
    assert loss(frame) < 1.03 * loss(by_hand)


@SEEDS
def test_whole_numbers_as_codes(seed):
    rng, frame = table(seed)
    code = rng.integers(25, size=len(frame))
    frame = frame.assign(district=100 + code, y=frame.y + 2 * rng.normal(size=25)[code])
    assert loss(frame) < 1.03 * loss(frame.assign(district=[f"d {c}" for c in code]))


def test_far_targets_are_fitted_if_a_column_explains_them_and_else_named():
    rng, frame = table(0, 600)
    is_far = np.arange(600) % 50 == 7
    frame = frame.assign(y=frame.y + 500 * is_far)
    explained = quickly(frame.assign(plan=np.where(is_far, "campus", "home")), target="y")
    assert len(explained.held.y) == 600 and explained.scores.r2.value > 0.99
    frame = table(0, 600)[1]
    slipped = quickly(frame.assign(y=frame.y.mask(frame.index == 9, 9000)))
    assert len(slipped.held.y) == 600 and any("9000" in remark for remark in slipped.data.remarks)
    assert np.std(slipped.model.predict(frame) - frame.y) < 1.1
    with pytest.raises(pl.InputError, match="--missing=-999"):
        quickly(frame.assign(y=frame.y.mask(rng.random(600) < 0.05, -999)))


def test_a_month_is_a_feature_and_a_cage_that_fixes_the_outcome_is_a_subject():
    rng, frame = table(0, 360)
    month = rng.integers(1, 13, 360)
    seasonal = frame.assign(month=month, y=np.sin(month) * 9 + frame.z)
    assert Plan.read(seasonal, FitOptions(target="y")).roles.group is None
    cage = rng.permutation(360) % 40
    alike = pd.DataFrame(
        rng.normal(size=(40, 4))[cage] + 0.1 * rng.normal(size=(360, 4))
    ).add_prefix("m")
    study = quickly(alike.assign(box=[f"b{c}" for c in cage], outcome=np.where(cage % 2, "a", "b")))
    assert study.roles.group == "box" and study.scores.accuracy.value < 0.75


def test_a_totals_row_goes_and_a_large_row_stays():
    frame = table(0, 200)[1].abs().round(2)
    totals = frame.sum().to_frame().T
    assert len(pl.read_table(pd.concat([frame, totals], ignore_index=True))) == 200
    assert len(pl.read_table(pd.concat([frame, 0.9 * totals], ignore_index=True))) == 201


def test_a_code_stays_out_of_the_means_of_prototypes_and_clusters():
    rng, frame = table(0, 400)
    frame["x"] = frame.x.mask(rng.random(400) < 0.1, 888888)
    assert pl.AutoLVQRegressor().fit(frame[["x", "z"]], frame.y).prototypes_[:, 0].max() <= 10
    assert np.nanmax(cluster_study(frame, 3).profiles.means[:, 0]) <= 10


def test_the_command_and_frames_of_any_library_give_one_model():
    rng, frame = table(0, 300)
    X = frame.drop(columns="y").assign(
        id=np.arange(300), wait=pd.to_timedelta(rng.integers(1, 9000, 300), "s")
    )
    expected = quickly(X.assign(y=frame.y)).model.predict(X)
    for masked in (X, pyarrow.table(X), polars.from_pandas(X).lazy()):
        with pytest.warns(pl.TableWarning, match='"id"'):
            model = pl.AutoLVQRegressor(counts=False).fit(masked, frame.y)
        np.testing.assert_allclose(model.predict(masked), expected)


def test_predict_takes_the_top_of_the_training_range_and_notes_what_is_beyond(run):
    rng = np.random.default_rng(0)
    level = rng.lognormal(size=500)
    frame = pd.DataFrame({"level": level, "outcome": np.where(level > 2, "ill", "well")})
    frame.to_csv("t.csv", index=False)
    run("fit", "t.csv", "--out=out", "--folds=2", "--repeats=1")
    frame.nlargest(12, "level").to_csv("top.csv", index=False)
    assert set(run("predict", "out", "top.csv").rows.prediction) == {"ill"}
    pd.DataFrame({"level": [0.5, 3, 300, 900, 2000]}).to_csv("far.csv", index=False)
    rows = run("predict", "out", "far.csv").rows
    assert rows.prediction.tolist() == ["well"] + ["ill"] * 4 and "far outside" in rows.note[3]
