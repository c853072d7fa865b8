"""Weka's ARFF format."""

import numpy as np

import protolearn as pl

from .visits import read


def test_arff_by_its_specification(tmp_path):
    (tmp_path / "t.arff").write_text(
        "@RELATION t\n@attribute\t'a count'\tinteger\n@attribute x real [0,5]\n"
        "@attribute day date \"yyyy-MM-dd HH:mm\"\n@attribute class {'a b', c}\n@data\n"
        "1.7, 2, \"2020-01-02 10:00\", c, {3} % remark\n?\t4\t?\t'a b'\n{1 5}\n"
    )
    table = pl.read_table(tmp_path / "t.arff")
    np.testing.assert_array_equal(table["a count"].numbers, [1.7, np.nan, 0])
    assert table["x"].numbers.tolist() == [2, 4, 5] and table.kinds["day"].name == "date"
    assert table["class"].labels.to_list() == ["c", "a b", "a b"]
    assert table.weights.tolist() == [3, 1, 1]


def test_arff_dates_follow_their_declared_format(tmp_path):
    head = "@relation r\n@attribute day date \"MM/dd/yyyy'T'HH\"\n@data\n"
    table = read(tmp_path / "t.arff", head + "03/04/2021T05\n05/06/2021T07\n")
    assert table["day"].text.to_list() == ["2021-03-04 05:00:00", "2021-05-06 07:00:00"]
