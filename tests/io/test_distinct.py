import polars as pl
from hypothesis import given, strategies as st

from protolearn.io.distinct import each_once


@given(st.lists(st.none() | st.text("a b", max_size=3), max_size=12))
def test_reading_each_value_once_equals_reading_every_cell(cells):
    cells = pl.Series(cells, dtype=pl.String)

    def read(some):
        return some.str.split(" ")

    assert each_once(read, cells).equals(read(cells))
