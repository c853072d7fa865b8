"""`read_table` gives the same table however it was saved, or says what is wrong."""

import gzip
import pickle
import re

import numpy as np
import polars
import pytest
import xlsxwriter

import protolearn as pl
from protolearn.columns.schema import Schema
from protolearn.io import text

from .doses import BODY, CLEAN, FRAME, HEAD, check, read

SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "negatives in brackets": re.sub(r"-([\d.]+)", r"($\1)", CLEAN),
    "a minus after the number": re.sub(r"-([\d.]+)", r"\1-", CLEAN),
    "numbered columns": f"{HEAD}\n(1),(2),(3),(4)\n{BODY}",
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "aligned": FRAME.to_string(index=False),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "row numbers": FRAME.to_csv(),
    "row names as R writes them": FRAME.to_csv(index_label=False),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without its mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Trial 3, spring\n\n" + CLEAN,
    "padded title": "Trial 3,,,\n,,,\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n", 7),
    "empty columns": re.sub(r"(?m)^(.+)$", r",\1,,", CLEAN),
    "footer": CLEAN + "\nSource: our own\n",
    "repeated header": CLEAN.replace(BODY.splitlines()[30], HEAD + "\n" + BODY.splitlines()[30]),
    "units under the header": f"{HEAD}\ncm,mg,,\n{BODY}",
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 2),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("north", "North", 3),
    "thousands": FRAME.assign(dose=[f"{v:,.0f}" for v in FRAME["dose"]]).to_csv(index=False),
    **{
        f"gaps as {gap}": FRAME.to_csv(index=False, na_rep=gap)
        for gap in ("NA", "?", "n/a", "NULL", "#N/A", "-", ".")
    },
}


@pytest.mark.parametrize("block", [text._BLOCK, 700])
@pytest.mark.parametrize("how", SAVED)
def test_every_ordinary_way_of_saving_reads_the_same(how, block, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", block)
    check(read(tmp_path, SAVED[how]))


def test_typed_formats_and_frames(tmp_path):
    check(pl.read_table(FRAME))
    check(pl.read_table(polars.from_pandas(FRAME)))
    FRAME.to_parquet(tmp_path / "t.parquet")
    check(pl.read_table(tmp_path / "t.parquet"))
    kinds = (
        "@attribute Größe real\n@attribute dose real\n@attribute site { north, süd}\n@attribute "
        "class {007,NA,None}"
    )
    check(
        read(
            tmp_path,
            f"% remark\n@relation t\n{kinds}\n@data\n"
            + FRAME.to_csv(index=False, header=False, na_rep="?"),
            "t.arff",
        )
    )
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("notes").write_row(0, 0, ["a", "citation"])
        sheet = book.add_worksheet("data")
        for at, row in enumerate(
            [["A title"], list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).values]
        ):
            sheet.write_row(at + 1, 1, row)
    check(pl.read_table(tmp_path / "t.xlsx"))
    with pytest.raises(pl.InputError, match="notes, data"):
        pl.read_table(tmp_path / "t.xlsx", sheet="other")


def test_columns_are_understood():
    rng = np.random.default_rng(0)
    table = pl.read_table(
        FRAME.assign(
            number=np.arange(60) + 1,
            patient_id=rng.integers(100, 140, 60),
            code=[f"P{i}" for i in rng.permutation(60)],
            seen=[f"{i % 28 + 1}.03.2021" for i in range(60)],
            note=[f"felt much better on day {i}" for i in range(60)],
            same=1,
            sign=rng.choice(["+", "-"], 60),
            genotype=rng.choice(["AA", "Aa", "aa"], 60),
            doors=rng.choice(["2", "4", "5more"], 60),
        )
    )
    kinds = [kind.name for kind in table.kinds.values()][4:]
    assert kinds == ["identifier"] * 3 + ["date", "text", "constant"] + ["category"] * 3
    assert Schema.of(table).features[-2].categories == ("AA", "Aa", "aa")


@pytest.mark.parametrize(
    "content, message",
    [
        (
            "a,y\n" + "".join(f"{i % 7},{i}.5\n" for i in range(60)) + "1,n.d.\n",
            "line 62.*--missing",
        ),
        ("a,y\n" + "".join(f"{i % 7},{i}.5\n" for i in range(60)) + "1,inf\n", "infinite value"),
        (CLEAN + "1.5,1\n" + BODY, "Line 62 has 2 cells"),
        ("a;class\n1,234;x\n2,345;y\n", "line 2.*--decimal"),
        ("a,b,day\n" + "1.5,2.5,2020-01-02\n3.5,4.5,2020-01-03\n" * 5, "--target"),
        (
            FRAME.assign(dose=[f"{i}.5 {'g' if i == 7 else 'mg'}" for i in range(60)]).to_csv(),
            '"7.5 g" on line 9.*unit',
        ),
        ("", "empty"),
        (HEAD + "\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:200], "Cannot read"),
        (CLEAN + BODY * 1000 + "1.5,\0\0\0\n", "Line 60062 has a zero byte"),
        (",".join(["1"] * 200_001) + "\n", "limit is 200,000"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named(content, message, tmp_path):
    with pytest.raises(pl.InputError, match=message):
        read(tmp_path, content).split()


@pytest.mark.parametrize("encoding", [None, "utf-8"])
@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.bin"])
@pytest.mark.parametrize(
    "content",
    [FRAME.to_parquet(), pickle.dumps(FRAME[:1]), np.random.default_rng(0).bytes(5000), bytes(99)],
    ids=["Parquet", "pickle", "noise", "zeros"],
)
def test_a_binary_file_is_not_blamed_on_its_encoding(content, name, encoding, tmp_path):
    with pytest.raises(pl.InputError, match=f"{name} is not text") as caught:
        read(tmp_path, content, name, encoding=encoding)
    assert "--encoding" not in str(caught.value)


def test_a_late_stray_word_is_found_and_can_be_declared(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", 700)
    content = CLEAN + BODY * 30 + "1.5,n.d.,north,007\n"
    assert read(tmp_path, content)["dose"].parsed.words.tolist() == [1860]
    assert read(tmp_path, content, missing=["n.d."]).split()[0].shape == (1861, 3)
