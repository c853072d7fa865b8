"""Parquet and Feather."""

import pandas as pd
import polars
import pytest

import protolearn as pl


@pytest.mark.parametrize("name", ["t.parquet", "t.feather"])
def test_an_ordered_categorical_keeps_its_order(tmp_path, name):
    grade = pd.Categorical(["mid", "high", "low"] * 4, ["low", "mid", "high"], ordered=True)
    getattr(pd.DataFrame({"grade": grade}), f"to_{name[2:]}")(tmp_path / name)
    assert pl.read_table(tmp_path / name)["grade"].order == ("low", "mid", "high")


def test_a_parquet_folder(tmp_path):
    parts = {
        "kind=Iris%20setosa/part.2.parquet": 1,
        "kind=Iris%20setosa/part.10.parquet": 2,
        "kind=__HIVE_DEFAULT_PARTITION__/part.0.parquet": 3,
        "_temporary/0/part.0.parquet": 4,
    }
    for name, value in parts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        polars.DataFrame({"x": [value]}).write_parquet(tmp_path / name)
    (tmp_path / "._part.0.parquet").write_bytes(b"resource fork")
    table = pl.read_table(tmp_path)
    assert table["x"].numbers.tolist() == [1, 2, 3]
    assert table["kind"].text.to_list() == ["Iris setosa", "Iris setosa", None]
