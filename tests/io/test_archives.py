"""One table inside an archive."""

import lzma

import pytest

import protolearn as pl
from protolearn.io import archives

from .visits import CSV, read, zipped


def test_archives_are_refused_past_the_limit_or_with_two_tables(tmp_path, monkeypatch):
    zipped(tmp_path / "two.zip", **{"a.csv": CSV, "b.csv": CSV})
    with pytest.raises(pl.InputError, match="must hold one table"):
        pl.read_table(tmp_path / "two.zip")
    assert len(pl.read_table(tmp_path / "two.zip", sheet="b.csv")) == 40
    monkeypatch.setattr(archives, "MOST_EXPANDED_BYTES", 100)
    with pytest.raises(pl.InputError, match="expands past"):
        read(tmp_path / "t.csv.xz", lzma.compress(CSV))
