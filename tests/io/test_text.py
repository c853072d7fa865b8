"""Every line of delimited text is a row, a reported skip or a message."""

import re

import pytest
from hypothesis import given, settings, strategies as st

import protolearn as pl
from protolearn.io import text

from .visits import read

NOTES = ["ok", '"a, b"', '"oops', '5"', 'x "y" z', ' "big"', '""', '"a" b', "x^2"]

ODD_LINES = ["", ",,", "a footer", "x,label,note", "# remark", "1.5,a", "1.5,a,b,c"]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 59), st.sampled_from(NOTES)), max_size=3),
    st.lists(st.tuples(st.integers(8, 59), st.sampled_from(ODD_LINES)), max_size=2),
    st.sampled_from([400, 2**20]),
)
def test_every_line_is_accounted_for(tmp_path_factory, notes, odd_lines, block):
    lines = [f"{i}.5,{'ab'[i % 2]},{dict(notes).get(i, 'ok')}" for i in range(60)]
    for at, line in odd_lines:
        lines.insert(at, line)
    lines.insert(0, "x,label,note")
    (path := tmp_path_factory.mktemp("t") / "t.csv").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK", block)
        try:
            table = pl.read_table(path)
        except pl.InputError as error:
            named = lines[int(re.match(r"Line (\d+)", str(error))[1]) - 1]
            assert named.count('"') % 2 or named in ODD_LINES
            return
    skipped = [int(re.match(r"Line (\d+)", note)[1]) for note in table.notes]
    filled = [n for n, line in enumerate(lines, 1) if line.strip(",") and n > 1]
    assert sorted([*table.lines, *skipped]) == filled
    assert table["x"].numbers.tolist() == [i + 0.5 for i in range(60)]


@pytest.mark.parametrize("block", [90, 2**20])
def test_quotes_and_what_looks_compressed(tmp_path, monkeypatch, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    rows = ["x^2,1,plain", 'x^3,2, "big"', 'x^4,3,"two\nlines, ""quoted"""'] * 20
    (tmp_path / "t.csv").write_text("term,n,note\n" + "x^2,1,plain\n" * 30 + "\n".join(rows))
    table = pl.read_table(tmp_path / "t.csv")
    assert table["note"].text.to_list()[30:] == ["plain", "big", 'two\nlines, "quoted"'] * 20
    assert table["term"].text[0] == "x^2"


def test_a_cell_of_two_lines_is_valid_but_swallowed_rows_are_not(tmp_path):
    rows = ["note,age,crp,outcome", *(f"fine,{20 + i},{i}.5,ill" for i in range(20))]
    rows[5] = '"tired, pale, cold, thin\nbetter now",35,5.2,well'
    assert len(read(tmp_path / "t.csv", "\n".join(rows))) == 20
    rows[5] = '"tired,35,5.2,well\nbetter",36,5.3,ill'
    with pytest.raises(pl.InputError, match="Line 6 opens a quote"):
        read(tmp_path / "t.csv", "\n".join(rows))


@pytest.mark.parametrize("before", [0, 3000])
def test_a_line_past_the_limit_is_refused_wherever_it_is(tmp_path, monkeypatch, before):
    monkeypatch.setattr(text, "MOST_LINE_BYTES", 2**16)
    monkeypatch.setattr(text, "_BLOCK", 2**15)
    with pytest.raises(pl.InputError, match="line is longer"):
        read(tmp_path / "t.csv", "a,b\n" * before + "x" * (2**16 + 9) + ",1\n1,2\n")
