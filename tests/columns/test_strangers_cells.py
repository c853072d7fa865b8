"""Cells as strangers write them, and sources that state their types."""

import datetime

import numpy as np
import pandas as pd
import polars
import pyreadstat
import pytest
import xlsxwriter

import protolearn as pl
from protolearn.columns.schema import Schema

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
RNG = np.random.default_rng(0)
DAY = 86_400


def read(tmp_path, cells, name="c"):
    pd.DataFrame({"x": RNG.normal(size=len(cells)), name: cells}).to_csv(
        tmp_path / "t.csv", index=False
    )
    return pl.read_table(tmp_path / "t.csv")


def last_cells(table):
    return Schema.of(table).encode(table)[0].array[:, len(table.columns) - 1]


@pytest.mark.parametrize("word", ["rotary", "T", "Inf", "-Inf", "136A"])
def test_a_word_among_numbers_has_an_effect_of_its_own(word, tmp_path):
    x, is_word = RNG.uniform(0, 10, 400).round(1), RNG.random(400) < 0.1
    X = pd.DataFrame({"size": np.where(is_word, word, x.astype(str))})
    y = np.where(is_word, 3.0, x) + 0.1 * RNG.normal(size=400)
    pl.save(pl.AutoLVQRegressor().fit(X, y), tmp_path / "m.npz")
    new = pd.DataFrame({"size": [word, "8", "1"]})
    np.testing.assert_allclose(pl.load(tmp_path / "m.npz").predict(new), [3, 8, 1], atol=0.15)


@pytest.mark.parametrize(
    "levels, kind",
    [
        ([f"Market {k}" for k in range(20, 30)], "category"),
        ([f"Gene{k}" for k in range(10, 20)], "category"),
        ([f"Set {k}" for k in range(20, 30)], "category"),
        (["Jan 21", "Feb 21", "Sept 21", "März 22"], "date"),
        ([grade + sign for grade in "ABCD" for sign in ("+", "", "-")], "category"),
        (["1.1", "1.2", "1.10", "1.11"], "category"),
        (["1.1", "1.10", "2.50", "2.5"], "number"),
        (["1:01.234", "0:59.870", "1:02.500"], "duration"),
        (["02:55:10", "03:41:07", "04:10:59"], "duration"),
        (["02:55:10", "13:41:07", "21:10:59"], "time of day"),
    ],
)
def test_what_a_column_is(levels, kind, tmp_path):
    assert read(tmp_path, RNG.choice(levels, 300)).kinds["c"].name == kind


def test_split_seconds_keep_their_fraction(tmp_path):
    cells = last_cells(read(tmp_path, ["1:01.234", "0:59.870", "75:00.5"]))
    np.testing.assert_allclose(cells * DAY, [61.234, 59.87, 4500.5])


@pytest.mark.parametrize("name, century", [("date of birth", 1900), ("due", 2000)])
def test_a_year_of_birth_is_not_in_the_future(name, century, tmp_path):
    cells = last_cells(read(tmp_path, ["25/03/44", "13/07/47", "01/02/48"], name))
    assert np.datetime64(int(cells[0]), "D") == np.datetime64(f"{century + 44}-03-25")


def test_predict_obeys_the_order_of_dates_and_else_asks(run):
    days = pd.date_range("2021", periods=365)
    pd.DataFrame({"day": days, "y": days.dayofyear + 0.5}).to_csv("t.csv", index=False)
    run("fit", "t.csv", "--out=out", "--repeats=1", "--no-time")
    pd.DataFrame({"day": ["01/10/2021", "02/11/2021"]}).to_csv("new.csv", index=False)
    assert "--dates" in run("predict", "out", "new.csv", code=2).err
    for order, expected in ("mdy", [10, 42]), ("dmy", [274, 306]):
        found = run("predict", "out", "new.csv", "--dates", order).rows.prediction.astype(float)
        np.testing.assert_allclose(found, expected, atol=8)


def test_pounds_a_dos_mark_and_a_header_of_years(tmp_path):
    lines = "".join(f"{k % 3},£{k}.50\r\n" for k in range(30))
    (path := tmp_path / "t.csv").write_bytes(f"size,price\r\n{lines}\x1a".encode("cp1252"))
    np.testing.assert_array_equal(pl.read_table(path)["price"].numbers, np.arange(30) + 0.5)
    path.write_text("1950,1990,2000\n" + "3.5,1.5,8\n4,2.5,7\n" * 5)
    assert pl.read_table(path).names == ["1950", "1990", "2000"]


def test_a_merged_cell_fills_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["patient", "level"])
        sheet.write_column(1, 1, [0.5, 1.5, 2.5, 3.5])
        sheet.merge_range(1, 0, 3, 0, "Ann")
        sheet.write(4, 0, "Bo")
    assert pl.read_table(tmp_path / "t.xlsx")["patient"].text.to_list() == [*["Ann"] * 3, "Bo"]


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame(
        {
            "key": pd.array([2**60, 2**60 + 1, None], "Int64"),
            "pets": pd.Categorical(["None", "NA", "Jan 21"]),
            "lap": pd.to_timedelta([1.25, -0.5, 90_000.125], "s"),
        }
    )
    for given in frame, polars.from_pandas(frame):
        table = pl.read_table(given)
        assert table["key"].categories.n_unique() == 3 and not table.kinds["pets"].missing
        lap = Schema.of(table, ["key", "pets"]).encode(table)[0].array[:, 0]
        np.testing.assert_allclose(lap * DAY, [1.25, -0.5, 90_000.125])


def test_one_moment_is_one_cell_in_any_zone_and_season():
    winter = pd.date_range("2021-01-01 09:00", periods=40, tz="Europe/Berlin")
    schema = Schema.of(pl.read_table(pd.DataFrame({"at": winter})))
    summer = pd.date_range("2021-07-01 09:00", periods=3, tz="Europe/Berlin")
    for given in summer, summer.tz_convert("UTC"), summer.tz_convert("Asia/Tokyo").astype(str):
        cells = schema.encode(pl.read_table(pd.DataFrame({"at": given})))[0].array
        np.testing.assert_allclose(cells % 1 * 24, 9)


def test_value_labels_are_labels_in_their_order(tmp_path):
    labels = {"children": {0: "None", 1: "One", 2: "A few"}}
    frame = pd.DataFrame({"children": [2.0, 0, 1] * 5})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    (feature,) = Schema.of(pl.read_table(tmp_path / "t.sav")).features
    assert feature.levels == ("None", "One", "A few")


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
