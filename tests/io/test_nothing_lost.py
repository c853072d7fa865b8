"""Every line is a row, a reported skip or a message; and each format is read by its own rules."""

import re

import numpy as np
import pandas as pd
import polars
import pytest
import xlsxwriter
from hypothesis import given, settings, strategies as st
from scipy import sparse
from scipy.io import savemat

import protolearn as pl
from protolearn.io import text
from protolearn.maps import read_data
from protolearn.studies import Source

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


def test_labels_as_a_column_and_sparse_matrices(tmp_path):
    X, y = np.random.default_rng(0).random((40, 3)).round(1), np.arange(40) % 2
    np.savez(tmp_path / "column.npz", X=X, y=y[:, None])
    savemat(tmp_path / "sparse.mat", {"X": sparse.csc_array(X), "y": y})
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(np.column_stack([X, y])))
    for name in ("column.npz", "sparse.mat", "sparse.npz"):
        found, labels = pl.read_table(tmp_path / name).split()
        np.testing.assert_array_equal(found.to_numpy(), X)
        assert labels.tolist() == y.astype(str).tolist()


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


def test_a_hidden_sheet_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, rows in (("old", 90), ("new", 9)):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, [name, *np.arange(rows) / 2])
        sheet.activate()
        book.get_worksheet_by_name("old").hide()
    assert pl.read_table(tmp_path / "t.xlsx").names == ["new"]


def test_svmlight_labels_with_an_exponent_and_latin_1_labels(tmp_path):
    (tmp_path / "rows.txt").write_text("1.0e+00 1:2 3:4\n-1.0e+00 2:5\n" * 3)
    assert Source(tmp_path / "rows.txt").read().matrix.shape == (6, 4)
    (tmp_path / "som.dat").write_bytes("2\n1 2 Jyväskylä\n3 x Töölö\n".encode("latin-1"))
    assert read_data(tmp_path / "som.dat")[1].tolist() == ["Jyväskylä", "Töölö"]


def test_fasta(tmp_path):
    (tmp_path / "t.fasta").write_text(
        ">s1 promoter\nACGT\nacgt\n\n>s2 x class=other\nGG\n>s3|other\nTT\n"
    )
    frame = pd.DataFrame({c.name: c.text for c in pl.read_table(tmp_path / "t.fasta").columns})
    assert frame.values.tolist() == [
        ["s1", "ACGTacgt", "promoter"],
        ["s2", "GG", "other"],
        ["s3", "TT", "other"],
    ]
