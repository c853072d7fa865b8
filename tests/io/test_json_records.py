"""Tables in JSON."""

import json

import pytest

import protolearn as pl

from .visits import read


def test_json_with_nested_lacking_and_listed_fields(tmp_path):
    rows = [{"a": {"b": 1}, "tags": ["x", "y"]}, {"a": {"b": 2.5}, "late": True}]
    table = read(tmp_path / "t.jsonl", "\n\n".join(map(json.dumps, rows)))
    assert table.names == ["a.b", "tags", "late"] and table["a.b"].numbers.tolist() == [1, 2.5]
    assert table["tags"].text.to_list() == ["x;y", None]
    with pytest.raises(pl.InputError, match="Line 3 is not valid JSON"):
        read(tmp_path / "t.jsonl", '{"a": 1}\n{"a": 2}\n{"a": \n')
