"""Each kind of file gives the table that the same rows give as CSV."""

import bz2
import gzip
import json
import lzma

import pyreadstat
import pytest
import zstandard

import protolearn as pl

from .visits import CSV, FRAME, read, zipped

CODES = {"north": 1, "south": 2, "east": 3}
CODED = FRAME.assign(site=FRAME.site.map(CODES))
LABELS = {"site": {code: name for name, code in CODES.items()}}


def open_document(path):
    def cell(value):
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    rows = (map(cell, line.split(",")) for line in CSV.decode().splitlines())
    sheet = "".join(f"<table:table-row>{''.join(cells)}</table:table-row>" for cells in rows)
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="rows">{sheet}</table:table>',
    }
    zipped(path, **files)


def with_declared_gaps(path):
    frame = CODED.assign(crp=CODED.crp.fillna(99))
    pyreadstat.write_sav(frame, path, variable_value_labels=LABELS, missing_ranges={"crp": [99]})


WRITERS = {
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "t.csv.xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "t.csv.zst": lambda path: path.write_bytes(zstandard.compress(CSV)),
    "t.parquet.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_parquet())),
    "mac.zip": lambda path: zipped(path, **{"a/t.csv": CSV, "__MACOSX/._t": "", "README.md": "x"}),
    "t.ods": open_document,
    "t.feather": FRAME.to_feather,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.txt": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "index.json": lambda path: FRAME.to_json(path, orient="index"),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
    "inside.json": lambda path: path.write_text(
        json.dumps({"n": 40, "rows": FRAME.to_dict("records")})
    ),
    "t.sav": with_declared_gaps,
    "t.dta": lambda path: pyreadstat.write_dta(CODED, path, variable_value_labels=LABELS),
    "pandas.dta": lambda path: FRAME.astype({"site": "category"}).to_stata(path, write_index=False),
    "t.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_reads_as_csv_does(tmp_path, name):
    WRITERS[name](tmp_path / name)
    expected = read(tmp_path / "clean.csv", CSV).to_polars()
    assert pl.read_table(tmp_path / name).to_polars().equals(expected)
