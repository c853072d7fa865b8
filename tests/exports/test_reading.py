"""An export reads a cell as `predict` does, or gives its row no answer.

The programs here give the cell's number itself, so that no model can hide a difference.
"""

import datetime as dt
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest

from protolearn import InputError, read_table
from protolearn.columns.coded import Columns
from protolearn.columns.kinds.registry import dates_in_parts, feature_of
from protolearn.columns.load.whole_table import read_blocks
from protolearn.columns.lowering import ProgramCells
from protolearn.io.options import Options
from protolearn.program.operations import Output, Program, apply

pytestmark = pytest.mark.slow

DATABASES = ["sqlite", "sqlite's own", "duckdb", "duckdb's own", "postgres", "mysql"]
JUDGES = [*DATABASES, "onnx", "workbook", "script"]
MISSING = ("-77", "Не знаю", "1900-01-01")
GAPS = ["NA", "n/a", "?", " ", "NULL", "–", "Не знаю", "-77", "-77.0"]
GAP = -12345.0  # stands for one in the results
MOMENTS = pd.Series(pd.Timestamp("1995") + pd.to_timedelta(np.arange(120) * 7_654_321, "s"))
GERMAN = "Jan. Feb. März Apr. Mai Juni Juli Aug. Sept. Okt. Nov. Dez."


def spelled(pattern, moments=MOMENTS):
    return moments.dt.strftime(pattern).tolist()


def in_german():
    return [f"{day.day}. {GERMAN.split()[day.month - 1]} {day.year}" for day in MOMENTS]


def with_ordinals():
    ends = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
    return [
        f"{day:%A, %B} {day.day}{ends.get(day.day, 'th')}, {day:%Y at %H:%M}" for day in MOMENTS
    ]


BERLIN = MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
ZONED = [
    *("2021-07-01T12:00:00Z", "2021-01-01 12:00:00+00", "2021-07-01 23:30-08:00"),
    *("2021-03-28 00:59:59 UTC", "2021-03-28 01:00:00 UTC", "2021-7-1 1:00 PM +0530"),
    *("2021-01-05T10:00+01:00", "2021-07-05T10:00+02:00", "2021-07-05 10:00", "2021-07-05"),
]
NO_DATES = ["2021-02-31", "2021-02-29", "2021-13-01", "2021-00-10", "soon", "2021-01-02Z", "12"]
# For each column: its training cells; more that must be read; and some that must have no answer.
DATES = {
    "us": (
        spelled("%-m/%-d/%y %I:%M %p"),
        [
            *("2/29/24 12:00 AM", "2/29/24 12:30 pm", "1/2/49", "1/2/50", "01-02-2003 7:05:09"),
            *("2020-05-06 07:08:09.500", "2020-05-06 07:08:08.500001", "2020-05-06 07:08:08,5"),
            *("20240131", "20240131.0", "44000", "44000.75", "2021-Q3", "2021-07", " 2021/7/4 "),
            "1900-01-01",
        ],
        [*NO_DATES, "2/31/21", "25/12/2020", "44000 10:00", "20240131.5", "18990101", "99999"],
    ),
    "birth": (spelled("%d.%m.%y"), ["01.02.48", "01.02.20", "1.2.1920"], ["31.04.99"]),
    "short": (spelled("%d-%b-%y"), ["1-MAR-05", "29-february-00"], ["29-Feb-01", "1-Mxx-05"]),
    "long": (with_ordinals(), ["Sun, Sept 3rd, 2023 at 9:05"], ["Monday,", "Monday, 44000"]),
    "german": (in_german(), ["3. MÄRZ 2021", "3. märz 2021 14:00"], ["31. Juni 2021"]),
}
CLOCKS = {
    "offsets": (spelled("%Y-%m-%dT%H:%M:%S%z", BERLIN), ZONED, NO_DATES),
    "one offset": (spelled("%Y-%m-%d %H:%M+01:00"), ZONED, []),
    "zone": (BERLIN, ZONED, ["2150-07-01 12:00Z"]),
    "time": (
        spelled("%-I:%M %p"),
        ["0:00", "24:00", "12:00 a.m.", "17:04:05.25", "9:30+01"],
        ["25:00", "noon", "9:5", "2021-01-01 10:00"],
    ),
    "duration": (
        [f"{30 + k}:{k % 60:02}:07" for k in range(60)],
        ["3 days", "1 day, 2:00:00", "-1 days +23:00:00", "-0:30", "1:01.234", "0 days 01:02:03.5"],
        ["3 weeks", "5", "3 days,", "1 day 1:01.5"],
    ),
}
NO_NUMBERS = ["<1.5", "5 mg", "1,234", "1 234", "12%", "$5", "1-2", "1e", "e5", "1.2.3", "--1"]
NO_NUMBERS += ["high", "1_000", "0x10", "inf", "1e999", "+", ".e1"]
OTHERS = {
    "number": (
        np.linspace(-3, 3000, 40).round(3).tolist(),
        ["1e3", "-1.5E-2", "+.5", "3.", " 7 ", "1e-120", "none", ".a", "1.234"],
        [*NO_NUMBERS, "true"],
    ),
    "words": (
        [*map(str, range(30, 200, 3)), *["rotary", "no"] * 3],
        ["ROTARY", "no", "0", "1", "2.5"],
        [*NO_NUMBERS, "wankel"],
    ),
    "thousands": ([f"{k}.{k:03},5" for k in range(1, 40)], [], ["1.234", "1.234,5", "12,5"]),
    "code": (
        pd.Series(["1", "3", "007", "2.50", "x"] * 9, dtype="category"),
        ["3.0", "3.00", "03", "7", "7.0", "2.5", "3e0", "TRUE", "4", "4.0", "y"],
        [],
    ),
    "town": (
        ["New York", "St. Paul", "Åland", "Straße", "東京", "Москва", "O'Neil\\", "=1+1"] * 9,
        [
            *(
                "NEW york",
                " new  york ",
                "New\u00a0York.",
                "åLAND",
                "STRASSE",
                "МОСКВА",
                "st. paul",
            ),
            *("Zürich", "大阪", "Омск", "Aland", "york", "new_york", "%"),
        ],
        [],
    ),
    "ward": (  # so many levels that DuckDB searches a list, with a pattern's own letters
        [*(f"ward {k}" for k in range(9)), "a-z", "[b]", "^c\\", "d's"] * 9,
        ["WARD 0", " ward  8", "A-Z", "[B]", "^C\\", "ward 9", "m", "]"],
        [],
    ),
    "case": (["Aa", "aa", "AA", "B"] * 9, [" Aa ", "aA", "b"], []),
    "region": (["NA", "EU", "AS"] * 9, ["NA ", "eu"], []),
    "smoker": (["yes", "no"] * 9, ["1", "0.0", "True", "FALSE", "maybe"], []),
}
GROUPS = {"dates": DATES, "clocks": CLOCKS, "others": OTHERS}
# These may have no answer, where a language cannot tell what `predict` makes of them.
HARD = {
    "town": ["Ｎｅｗ Ｙｏｒｋ", "A\u030aland", "New\tYork", "new york\n", "ſtraße", "𝐍ew York"],
    "code": ["３", "٣", "2,5", " 3.0 ", "3.0.", "3,"],
    "case": ["Aa\t", "Ａa"],
    "short": ["Jan 2021", "1-Jänner-05"],
}


def table_of(cells, name):
    """As a new table is read; nothing is left out of it."""
    frame = pl.DataFrame({name: cells}) if isinstance(cells, list) else cells.to_frame(name)
    return next(read_blocks(frame, Options(missing=MISSING)))


def trained(name, cells):
    table = table_of(cells, name)
    return feature_of(table, table[name])


def by_predict(feature, cells):
    """The first cell's number, or None where `predict` refuses it."""
    try:
        table = table_of(cells, feature.name)
        return np.nan_to_num(feature.read(table, table[feature.name]).cells[0], nan=GAP)
    except InputError:
        return None


def showing(features):
    """A program that gives the number of a row's only cell."""
    cells = ProgramCells(Columns(tuple(features)), MISSING)
    values = [cells[j] for j in range(len(features))]
    are_filled = apply("add", *(1 - value.is_gap for value in values))
    total = apply("add", *(value.otherwise(0) for value in values))
    return Program([Output("prediction", apply("select", are_filled, total, GAP))])


def mistyped(cells, count, rng):
    """Some of the cells, each with a letter changed, added or left out."""
    for cell in rng.choice(cells, count).tolist():
        at, letter = rng.integers(len(cell)), rng.choice([*"0123456789 .,:-/+eZ", ""])
        yield cell[:at] + letter + cell[at + rng.integers(2) :]


@cache
def trial(group):
    """The program; and each cell with its column, what must become of it, and its number."""
    features, rows, rng = [], [], np.random.default_rng(0)
    for name, (training, readable, unreadable) in GROUPS[group].items():
        features.append(feature := trained(name, training))
        own = [] if name == "thousands" else list(dict.fromkeys(map(str, training)))[:14]
        loose = [*HARD.get(name, []), *mistyped([*own, *readable, *unreadable], 25, rng)]
        for fate, cells in (("read", own + readable + GAPS), ("none", unreadable), ("any", loose)):
            rows += [(name, cell, fate, by_predict(feature, [cell])) for cell in cells]
    return showing(features), pd.DataFrame(rows, columns=["column", "cell", "fate", "expected"])


def differs(found, expected):
    return ~np.isclose(found, expected, rtol=1e-12, atol=1e-10)


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("group", GROUPS)
def test_a_cell_is_read_as_predict_reads_it_or_not_at_all(judges, group, judge):
    program, rows = trial(group)
    if judge == "onnx":  # its caller gives a column of plain numbers as doubles
        rows = rows[~rows.column.isin(["number", "thousands"])]
    rows = rows[rows.cell != ""].reset_index(drop=True)
    frame = pd.DataFrame({name: rows.cell.where(rows.column == name) for name in GROUPS[group]})
    rows["found"] = judges[judge](program, frame).prediction.astype(float)
    has_answer = rows.found.notna()
    is_wrong = has_answer & ((rows.fate == "none") | differs(rows.found, rows.expected))
    faults = rows[is_wrong | (~has_answer & (rows.fate == "read"))]
    assert faults.empty, faults.to_string(formatters={"cell": repr})


NATIVE = {
    "day": (spelled("%-m/%-d/%y"), [dt.date(2024, 2, 29), dt.date(1931, 12, 3)]),
    "moment": (spelled("%d %b %Y %H:%M"), list(pd.to_datetime(["2024-02-29 17:04:05"]))),
    "time": (spelled("%I:%M %p"), [dt.time(17, 4, 5), dt.time(0, 0)]),
    "flag": ([0, 1] * 9, [True, False]),
    "smoker": (["yes", "no"] * 9, [True, False]),
    "code": (pd.Series(["1", "3", "2.50"] * 9, dtype="category"), [3.0, 2.5, 4.0]),
    "whole": (list(range(0, 90, 3)), [4, -77]),
    "number": (np.linspace(0, 1, 20).tolist(), [1e-7 / 3, 1234567.891, -77.0, 1e22]),
}


@pytest.mark.parametrize("judge", JUDGES)
def test_typed_columns_are_read(judges, judge):
    features = [trained(name, training) for name, (training, _) in NATIVE.items()]
    cells = [(feature, cell) for feature in features for cell in NATIVE[feature.name][1]]
    frame = pd.DataFrame([{feature.name: cell} for feature, cell in cells])
    expected = [
        float(cell) if feature.name == "flag" else by_predict(feature, [cell])
        for feature, cell in cells
    ]
    found = judges[judge](showing(features), frame).prediction.astype(float)
    assert not differs(found, expected).any(), frame.assign(found=found, expected=expected)


@pytest.mark.parametrize("judge", ["duckdb", "duckdb's own", "postgres"])
@pytest.mark.parametrize("name", ["zone", "offsets", "duration"])
def test_typed_zones_and_intervals_are_read(judges, judge, name):
    feature = trained(name, CLOCKS[name][0])
    cells = pd.Series(pd.to_datetime(["2021-07-01 12:00Z", "2021-01-01 23:30Z"]), name=name)
    if name == "duration":
        cells = pd.Series(pd.to_timedelta(["3 days", "49:30:01.5"]), name=name)
    expected = [by_predict(feature, cells[row : row + 1]) for row in range(len(cells))]
    found = judges[judge](showing([feature]), cells.to_frame()).prediction
    assert not differs(found, expected).any()


@pytest.mark.parametrize("judge", JUDGES)
def test_an_infinity_has_no_answer(judges, judge):
    if judge in ("mysql", "workbook", "script"):
        pytest.skip("It cannot be given one")
    frame = pd.DataFrame({"x": [np.inf, -np.inf, np.nan, 2.0]})
    found = judges[judge](showing([trained("x", [1.5, 2.5, 4.0])]), frame).prediction
    np.testing.assert_array_equal(found.astype(float), [np.nan, np.nan, GAP, 2.0])


@pytest.mark.parametrize("judge", ["duckdb", "duckdb's own"])
def test_numbers_are_read_from_an_enumeration(judges, judge):
    frame = pd.DataFrame({"x": pd.Categorical(["2.5", "NA", "high"])})
    found = judges[judge](showing([trained("x", [1.5, 2.5, 4.0])]), frame).prediction
    np.testing.assert_array_equal(found.astype(float), [2.5, GAP, np.nan])


def test_a_date_in_parts_that_does_not_exist_is_a_gap_as_in_predict(judges):
    parts = {"year": MOMENTS.dt.year, "month": MOMENTS.dt.month, "day": MOMENTS.dt.day}
    (feature,) = dates_in_parts(read_table(pd.DataFrame(parts)), list(parts))
    rows = [(2024, 2, 29), (2023, 2, 29), (2023, 13, 1), (-77, 1, 1), (2023, 1.5, 1)]
    found = judges["sqlite"](showing([feature]), pd.DataFrame(rows, columns=list(parts)))
    np.testing.assert_array_equal(found.prediction, [19782, GAP, GAP, GAP, np.nan])


def test_the_record_of_layouts_has_no_cell_and_nothing_that_is_rare():
    layouts = trained("d", [*spelled("%d %b %Y"), *["Tue, 3.Mai.87, 10:00"] * 4]).layouts
    assert (layouts.weekdays, layouts.days, layouts.joints) == ((), ("{n} {en} 1111",), ())
