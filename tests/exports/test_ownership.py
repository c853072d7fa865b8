"""An export replaces only an empty file, or an export that nobody has edited."""

import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import onnx
import openpyxl
import pandas as pd
import pytest

from protolearn import GLVQ, InputError, KMeans, export, save

SUFFIXES = ["sql", "onnx", "xlsx", "js"]
X = pd.DataFrame({"x": np.arange(20) / 7})


@pytest.fixture(scope="module")
def models():
    return [GLVQ(max_iter=2).fit(X, X.x > border) for border in (1, 2)]


@pytest.fixture
def short_workbooks(monkeypatch):
    """Whose file it is does not rest on its rows, which take long to write and to load."""
    monkeypatch.setattr("protolearn.exports.workbook._READY_ROWS", 3)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_file_and_our_own_export_are_replaced(models, tmp_path, suffix):
    path = tmp_path / f"m.{suffix}"
    path.touch()
    export(models[0], path)
    first = path.read_bytes()
    export(models[1], path)
    assert first and path.read_bytes() != first


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_edited_export_is_the_users(models, short_workbooks, tmp_path, suffix):
    path = tmp_path / f"m.{suffix}"
    export(models[0], path)
    ours = path.read_bytes()
    for edited in (b" " + ours[1:], ours + b";", ours[:-1], b"x"):
        path.write_bytes(edited)
        with pytest.raises(InputError, match="will not be overwritten"):
            export(models[1], path)
        assert path.read_bytes() == edited


def test_a_workbook_with_typed_rows_is_the_users(models, short_workbooks, tmp_path):
    export(models[0], path := tmp_path / "m.xlsx")
    book = openpyxl.load_workbook(path)
    book["Many rows"]["A2"] = 1.5
    book.save(path)
    with pytest.raises(InputError, match="will not be overwritten"):
        export(models[0], path)


def test_the_check_comes_before_the_work_and_covers_a_folder(tmp_path):
    (tmp_path / "m.sql").mkdir()
    with pytest.raises(InputError, match="will not be overwritten"):
        export(KMeans(2), tmp_path / "m.sql")


def test_the_command_keeps_the_training_workbook(models, run, tmp_path):
    save(models[0], "m.npz")
    X.to_excel("data.xlsx")
    before = (tmp_path / "data.xlsx").read_bytes()
    (message,) = run("export", "m.npz", "--out=data.xlsx", code=2).err.splitlines()
    assert "data.xlsx is not a result" in message
    assert (tmp_path / "data.xlsx").read_bytes() == before


def test_the_seal_is_a_comment_in_each_format(models, tmp_path):
    for suffix in SUFFIXES:
        export(models[0], tmp_path / f"m.{suffix}")
    assert onnx.load(tmp_path / "m.onnx").doc_string.startswith("protolearn-export")
    with zipfile.ZipFile(tmp_path / "m.xlsx") as book:
        assert book.comment.startswith(b"protolearn-export")
    query = (tmp_path / "m.sql").read_text("utf-8").strip()
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("new_rows", database)
        assert database.execute(f"SELECT COUNT(*) FROM ({query})").fetchall() == [(len(X),)]
