"""The weights, dates and times of SPSS, Stata and SAS."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import protolearn as pl
from protolearn.columns.schema import Schema

HOUR, DAY = 3600, 86_400
OCTOBER_1978 = 12_495_427_200  # the example in PSPP's manual
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


def read(tmp_path, ending, display, cells, **settings):
    path, frame = tmp_path / f"t.{ending}", pd.DataFrame({"v": np.array(cells, float), "k": 0.5})
    WRITERS[ending](frame, path, variable_format={"v": display}, **settings)
    return pl.read_table(path)


def weighted(path, index):
    content = bytearray(path.read_bytes())
    struct.pack_into("i", content, 76, index)
    path.write_bytes(content)
    return pl.read_table(path).weighted_by


# Each 252 bytes of a string of over 255 are a segment of 32 records; the rest has one for each 8.
@pytest.mark.parametrize("width, records", [(8, 1), (255, 32), (504, 64), (600, 76), (2000, 254)])
def test_the_weight_is_found_behind_a_string_of_any_width(tmp_path, width, records):
    frame = pd.DataFrame(
        {"age": [1.0, 2], "note": ["x" * width, "y"], **dict.fromkeys("abcd", 2.5)}
    )
    settings = {
        "column_labels": {"age": "Years", "note": "Anything else?"},
        "missing_ranges": {"age": [{"lo": 90, "hi": 99}, -1], "a": [9]},
    }
    pyreadstat.write_sav(frame, tmp_path / "t.sav", **settings)
    assert weighted(tmp_path / "t.sav", 1 + records + 2) == "b"
    for index in 0, 1 + records, 1 + records + 5:  # none, the string, and past the end
        assert weighted(tmp_path / "t.sav", index) is None


@pytest.mark.parametrize(
    "ending, display, stored, shown",
    [
        *(
            ("sav", display, OCTOBER_1978, "1978-10-01")
            for display in ("DATE11", "ADATE10", "EDATE10", "JDATE7", "SDATE10")
        ),
        *(("sav", display, OCTOBER_1978, "1978-10-01") for display in ("QYR8", "MOYR8", "WKYR10")),
        ("sav", "DATETIME23.2", OCTOBER_1978 + 16_277.01, "1978-10-01 04:31:17.010"),
        ("sav", "YMDHMS19", OCTOBER_1978 + 16_277, "1978-10-01 04:31:17"),
        ("sav", "TIME8", 30 * HOUR, "1 days 06:00:00"),
        ("sav", "TIME11.2", 5477.25, "01:31:17.250"),
        ("sav", "TIME8", -HOUR, "-1 days 23:00:00"),
        ("sav", "DTIME11", 54 * HOUR, "2 days 06:00:00"),
        ("sav", "MTIME8.2", 5477.01, "0 days 01:31:17.010"),
        ("sav", "MONTH3", 10, "10"),
        ("dta", "%tC", 1000 * (4565 * DAY - 1), "1972-06-30 23:59:59"),
        ("dta", "%tC", 1000 * (20_820 * DAY + 27), "2017-01-01 00:00:00"),
        ("dta", "%tC", 1_479_735_768_000, "2006-11-21 13:42:25"),
        ("dta", "%ty", 2006, "2006"),
        ("xpt", "TIME8.", 30 * HOUR, "1 days 06:00:00"),
        ("xpt", "MMSS8.", 90, "0 days 00:01:30"),
        ("xpt", "TOD8.", 3653 * DAY + 18 * HOUR, "18:00:00"),
        ("xpt", "E8601DT19.", 3653 * DAY + 60, "1970-01-01 00:01:00"),
        ("xpt", "DEUDFDT18.", 3653 * DAY + 60, "1970-01-01 00:01:00"),
        *(
            ("xpt", display, 3653, "1970-01-01 00:00:00")
            for display in ("YYMMDDN8.", "E8601DA10.", "FRADFDE9.", "NENGO10.", "YYQRS8.")
        ),
        *(("xpt", own, 3, "3") for own in ("TIMEPT.", "YEARGRP.", "DTHCAUSE.", "WEEKF.")),
    ],
)
def test_a_format_says_what_its_numbers_count(tmp_path, ending, display, stored, shown):
    assert read(tmp_path, ending, display, [stored, np.nan])["v"].text.to_list() == [shown, None]


@pytest.mark.parametrize(
    "hours, kind", [([8, 13, 18, 22], "time of day"), ([8, 13, 18, 30], "duration")]
)
def test_a_time_is_one_of_the_day_or_a_duration_and_new_rows_follow(tmp_path, hours, kind):
    table = read(tmp_path, "sav", "TIME8", HOUR * np.array(hours * 5))
    assert table.kinds["v"].name == kind
    new = read(tmp_path, "sav", "TIME8", [6 * HOUR, 18 * HOUR])
    assert Schema.of(table, ["k"]).encode(new)[0].array[:, 0].tolist() == [0.25, 0.75]


def test_a_date_with_a_label_for_its_gaps_is_still_a_date(tmp_path):
    table = read(tmp_path, "dta", "%td", [3653, 3654], variable_value_labels={"v": {-9: "unknown"}})
    assert table["v"].text[0] == "1970-01-01 00:00:00"


def test_numbers_beyond_the_calendar_stay_numbers_and_are_named(tmp_path):
    table = read(tmp_path, "dta", "%td", [1.9e12, 1e8])
    assert table["v"].numbers.tolist() == [1.9e12, 1e8] and '"v" as plain' in table.notes[0]


def test_long_codes_without_a_label_stay_apart(tmp_path):
    labels = {"v": {code: f"answer {code}" for code in range(6)}}
    table = read(tmp_path, "sav", "F8", [*range(6), 1234567, 1234568], variable_value_labels=labels)
    assert table["v"].text[-2:].to_list() == ["1234567", "1234568"]


def test_labels_describe_columns_and_a_scale_with_labelled_ends_stays_a_number(tmp_path):
    frame = pd.DataFrame(
        {"q": np.arange(40) % 7 + 1.0, "day": pd.date_range("2020-01-01", periods=40)}
    )
    labels = {"q": {1: "never", 7: "always"}}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(
        frame, path, column_labels={"q": "How often?"}, variable_value_labels=labels
    )
    table = pl.read_table(path)
    assert [kind.name for kind in table.kinds.values()] == ["number", "date"]
    assert table["q"].description == "How often?"
