"""Columns of dates and of durations."""

import datetime
from functools import cache

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import protolearn as pl
from protolearn.columns.schema import Schema
from protolearn.insight import column_effect

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
RNG = np.random.default_rng(0)
WHEN = pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(24 * 730, size=1200), "h")
NOISE = RNG.normal(size=1200)
DAY = 86_400  # seconds


def last_cells(table):
    return Schema.of(table).encode(table)[0].array[:, len(table.columns) - 1]


def test_split_seconds_keep_their_fraction(read_column):
    cells = last_cells(read_column(["1:01.234", "0:59.870", "75:00.5"]))
    np.testing.assert_allclose(cells * DAY, [61.234, 59.87, 4500.5])


@pytest.mark.parametrize("name, century", [("date of birth", 1900), ("due", 2000)])
def test_a_year_of_birth_is_not_in_the_future(name, century, read_column):
    cells = last_cells(read_column(["25/03/44", "13/07/47", "01/02/48"], name))
    assert np.datetime64(int(cells[0]), "D") == np.datetime64(f"{century + 44}-03-25")


def test_one_moment_is_one_cell_in_any_zone_and_season():
    winter = pd.date_range("2021-01-01 09:00", periods=40, tz="Europe/Berlin")
    schema = Schema.of(pl.read_table(pd.DataFrame({"at": winter})))
    summer = pd.date_range("2021-07-01 09:00", periods=3, tz="Europe/Berlin")
    for given in summer, summer.tz_convert("UTC"), summer.tz_convert("Asia/Tokyo").astype(str):
        cells = schema.encode(pl.read_table(pd.DataFrame({"at": given})))[0].array
        np.testing.assert_allclose(cells % 1 * 24, 9)


@pytest.mark.parametrize(
    "file, display, stored, moment",
    [
        ("t.dta", "%tdDD/NN/CCYY", 3653, "1970-01-01"),
        ("t.dta", "%tcHH:MM", 1_479_735_745_000, "2006-11-21 13:42:25"),
        ("t.dta", "%tw", 53, "1961-01-08"),
        ("t.dta", "%tm", -1, "1959-12-01"),
        ("t.dta", "%tq", 161, "2000-04-01"),
        ("t.dta", "%th", 81, "2000-07-01"),
        ("t.xpt", "MONYY7.", 3653, "1970-01-01"),
        ("t.xpt", "DTDATE9.", 3653 * DAY, "1970-01-01"),
    ],
)
def test_dates_of_stata_and_sas_count_from_1960(file, display, stored, moment, tmp_path):
    write = pyreadstat.write_dta if file == "t.dta" else pyreadstat.write_xport
    frame = pd.DataFrame({"date": [float(stored), stored + 4000.0]})
    write(frame, tmp_path / file, variable_format={"date": display})
    seconds = last_cells(pl.read_table(tmp_path / file))[0] * DAY
    found = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=round(seconds))
    assert found == datetime.datetime.fromisoformat(moment)


def test_predict_obeys_the_order_of_dates_and_else_asks(run):
    days = pd.date_range("2021", periods=365)
    pd.DataFrame({"day": days, "y": days.dayofyear + 0.5}).to_csv("t.csv", index=False)
    run("fit", "t.csv", "--out=out", "--repeats=1", "--no-time")
    pd.DataFrame({"day": ["01/10/2021", "02/11/2021"]}).to_csv("new.csv", index=False)
    assert "--dates" in run("predict", "out", "new.csv", code=2).err
    for order, expected in ("mdy", [10, 42]), ("dmy", [274, 306]):
        found = run("predict", "out", "new.csv", "--dates", order).rows.prediction.astype(float)
        np.testing.assert_allclose(found, expected, atol=8)


@pytest.mark.slow
def test_dates_that_could_have_either_order_ask():
    X = pd.DataFrame({"day": [f"{1 + k % 12:02}/{1 + k % 11:02}/2021" for k in range(60)]})
    with pytest.raises(pl.InputError, match="--dates"):
        pl.AutoLVQRegressor().fit(X, NOISE[:60])


@pytest.fixture(scope="module")
def predicted_from(scored):
    """The predictions of a model that has learned the month from dates in some spelling."""

    @cache
    def predictions(spelling):
        X = pd.DataFrame({"date": WHEN.strftime(spelling)})
        model, _ = scored(X, WHEN.month.to_numpy() + NOISE)
        return model.predict(X)

    return predictions


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"])
def test_every_spelling_of_a_date_gives_the_same_model(spelling, predicted_from):
    np.testing.assert_array_equal(predicted_from(spelling), predicted_from("%Y-%m-%d"))


@pytest.mark.slow
def test_cycles_are_learned_shown_and_go_on_past_the_last_date(scored):
    y = (
        5 * (WHEN.day_of_week > 4)
        + 3 * np.cos((WHEN.hour.to_numpy() - 18) * np.pi / 12)
        + 0.3 * NOISE
    )
    X = pd.DataFrame({"when": WHEN})
    model, score = scored(X, y)
    assert score > 0.95 and len(model.relevances_) == 1
    assert model.score(X + pd.Timedelta(weeks=300), y) > 0.9
    hours, days = (column_effect(model, X, "when", part=part) for part in ("hour", "weekday"))
    assert abs(hours.values[hours.answers.argmax()] - 18) <= 1
    assert days.answers[5:].min() > days.answers[:5].max()


@pytest.mark.slow
@pytest.mark.parametrize(
    "when, expected", [(WHEN, "2020-01-01 18:00"), (WHEN.normalize(), "2020-01-01")]
)
def test_a_mean_of_dates_has_a_time_of_day_only_if_the_dates_do(when, expected):
    model = pl.AutoLVQRegressor(max_prototypes=1).fit(pd.DataFrame({"when": when}), NOISE)
    shown = model.columns_.features[0].summary.readable(np.array([18262.75]))
    assert shown == expected


@pytest.mark.slow
def test_the_time_between_two_dates(scored):
    stay = np.random.default_rng(1).integers(30, size=1200)
    X = pd.DataFrame({"in": WHEN.normalize(), "out": WHEN.normalize() + pd.to_timedelta(stay, "D")})
    assert scored(X, stay + NOISE)[1] > 0.95
