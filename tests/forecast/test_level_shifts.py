"""Series whose level shifts, and series that only seem to."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.forecast.level_shifts import shifts_in

PAST, HORIZON = 72, 12
STEPS = np.arange(PAST + HORIZON)
WAVE = np.sin(STEPS * np.pi / 6 + 1)
NOISE = np.random.default_rng(0).normal(0, 3, len(STEPS))


def monthly(values, **more):
    dates = pd.date_range("2010", periods=len(values), freq="MS")
    return pd.DataFrame({"month": dates, "value": values, **more})


def since(age):
    """1 for the last `age` steps of the past, and for the future."""
    return (PAST - age <= STEPS) * 1.0


def shifts_of(pasts, periods=(12,)):
    no_columns = np.zeros((*pasts.shape, 0))
    return shifts_in(pasts, np.isfinite(pasts), no_columns, np.zeros(pasts.shape), periods)


@pytest.mark.parametrize("age", [6, 11, 25])
@pytest.mark.parametrize("size", [-90, 60])
@pytest.mark.parametrize("course", [0, 30 * WAVE, 0.5 * STEPS], ids=["flat", "season", "trend"])
def test_forecasts_go_on_from_a_new_level(course, size, age):
    expected = 200 + course + size * since(age)
    frame = monthly((expected + NOISE)[:PAST])
    model = pl.Forecaster().fit(frame)
    found = model.predict()
    assert np.abs(found.prediction - expected[PAST:]).mean() < 3
    assert (found.high - found.low).max() < abs(size) / 2
    assert f"shifted at {frame.month[PAST - age]:%Y-%m-%d}" in model.remarks_[-1]


def test_a_season_shrinks_with_a_level_that_falls_by_a_factor():
    expected = 300 * (1 + 0.2 * WAVE) * 0.4 ** since(9)
    found = pl.Forecaster().fit(monthly((expected * (1 + NOISE / 200))[:PAST])).predict()
    np.testing.assert_allclose(found.prediction, expected[PAST:], rtol=0.04)


def test_in_two_seasons_a_shift_is_not_taken_for_its_opposite_a_season_earlier():
    ages = np.arange(5, 12)
    pasts = np.array(
        [(200 + 10 * WAVE - 80 * since(age) + NOISE)[PAST - 25 : PAST] for age in ages]
    )
    np.testing.assert_array_equal(shifts_of(pasts).ages, ages)


def test_a_shift_is_found_across_a_gap():
    past = (200 - 80 * since(10) + NOISE)[None, :PAST]
    past[0, -12:-8] = np.nan
    found = shifts_of(past)
    assert found.ages[0] == 8
    assert np.nanmax(np.abs(found.past - 120)) < 12


@pytest.mark.parametrize("age, level", [(1, 200), (2, 200), (3, 120), (4, 120)])
def test_the_interval_of_a_young_jump_holds_both_levels(age, level):
    model = pl.Forecaster().fit(monthly((200 - 80 * since(age) + NOISE)[:PAST]))
    found = model.predict()
    assert found.prediction.mean() == pytest.approx(level, abs=5)
    assert (found.low < 120).all() and (found.high > 200).all()
    assert ("not lasted" in model.remarks_[-1]) == (level == 200)


def test_a_dip_that_is_over_leaves_no_trace():
    values = 200 - 80 * (since(9) - since(5)) + NOISE
    found = pl.Forecaster().fit(monthly(values[:PAST])).predict()
    np.testing.assert_allclose(found.prediction, 200, atol=4)


def test_noise_walks_trends_and_seasons_are_hardly_ever_restated():
    noise, steps = np.random.default_rng(0).normal(0, 3, (400, PAST)), STEPS[:PAST]
    for course in (noise, noise.cumsum(axis=1), noise + 2 * steps, noise + 40 * WAVE[:PAST]):
        pasts = 300 + course
        assert (shifts_of(pasts).past != pasts).any(axis=1).mean() < 0.02


def test_a_step_that_a_known_column_explains_is_no_shift():
    is_closed = since(8) - since(0) + since(50) - since(44) + since(31) - since(24)
    values = np.where(STEPS < PAST, 200 - 80 * is_closed + NOISE, np.nan)
    model = pl.Forecaster().fit(monthly(values, closed=is_closed))
    assert model.predict().prediction.mean() == pytest.approx(200, abs=8)
    assert not any("shifted" in remark for remark in model.remarks_)


def test_one_event_in_all_series_does_not_widen_their_intervals():
    noise = np.random.default_rng(0).normal(0, 3, (len(STEPS), 30))
    values = 200 - 60 * since(10)[:, None] + noise
    model = pl.Forecaster(HORIZON).fit(pd.DataFrame(values[:PAST]).add_prefix("s"))
    found, truth = model.predict(), values[PAST:].T.ravel()
    assert 0.84 < ((found.low < truth) & (truth < found.high)).mean() < 0.96
    assert 'shifted in "s0"' in " ".join(model.remarks_)


def test_a_saved_model_finds_a_shift_in_newer_history(tmp_path):
    frame = monthly((200 - 80 * since(7) + NOISE)[:PAST])
    pl.save(pl.Forecaster().fit(frame[:60]), tmp_path / "model.npz")
    found = pl.load(tmp_path / "model.npz").predict(frame)
    np.testing.assert_allclose(found.prediction, 120, atol=5)


def test_a_forecaster_of_format_4_answers_as_it_did():
    """Release 0.4.0 wrote these files, from a series with a shift."""
    folder = Path(__file__).parent / "format4"
    found = pl.load(folder / "Forecaster.npz").predict(pd.read_csv(folder / "series.csv"))
    expected = pd.read_csv(folder / "forecast.csv")
    for name in ("prediction", "low", "high"):
        np.testing.assert_allclose(found[name], expected[name])
