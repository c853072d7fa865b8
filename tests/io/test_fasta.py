"""Sequences in FASTA."""

import pandas as pd

import protolearn as pl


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
