"""A folder with a file for each sample, and the table that gives the samples' labels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from protolearn import read_table
from protolearn.io import folders
from protolearn.runtime.errors import InputError
from protolearn.studies import Source
from protolearn.studies.validation.folds import ROW_ORDER, times_of

A, B = "x,y\n1.5,2.5\n3.5,4.5\n", "Y,x\n6.5,5.5\n"
MARKERS = ["CD3", "CD4", "CD19"]
STATUS = ["ill", "well"] * 4


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (path := tmp_path / "all" / name).parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
        return tmp_path / "all"

    return write


def rows(table):
    return table.to_polars().rows()


def test_files_in_natural_order_with_columns_in_any(folder):
    beside = {"README.txt": "Hi", ".a.csv": "?", "out/rows.csv": "z\n1\n", "notes.txt": "To do"}
    path = folder({"s10.CSV": B, "s2.v1.tsv": A.replace(",", "\t"), "s3.csv": "x,y\n", **beside})
    Image.new("L", (2, 2)).save(path / "plot.png")
    table = read_table(path)
    assert rows(table) == [(1.5, 2.5, "s2.v1"), (3.5, 4.5, "s2.v1"), (5.5, 6.5, "s10")]
    assert table.place(2) == 'line 2 of "s10"'
    assert table.notes[1:] == ['Did not read "notes.txt".', '"s3.csv": There are no rows.']


def test_pictures_with_a_table_beside_them_stay_pictures(folder):
    path = folder({"list.csv": A})
    for name in "ab":
        Image.new("L", (2, 2)).save(path / f"{name}.png")
    assert "pixel_0_0" in read_table(path).names


def test_a_column_named_sample_stays(folder):
    table = read_table(folder({"a.csv": "Sample,x\na,1.5\n", "NA.csv": "Sample,x\nNA,2.5\n"}))
    assert table.names == ["Sample", "x", "file"]
    assert table["file"].categories.to_list() == ["NA", "a"]


def test_each_file_has_its_own_decimal_mark(folder):
    table = read_table(folder({"a.csv": "x;y\n1;2\n3;4\n", "b.csv": "x;y\n1,5;2,5\n3;4\n"}))
    assert table["x"].numbers.tolist() == [1, 3, 1.5, 3]


def test_numbered_rows_are_no_feature_and_name_no_files(folder, monkeypatch):
    def numbered(count):
        return "index,x\n" + "".join(f"{j},{j % 7}.5\n" for j in range(1, count))

    monkeypatch.setattr(folders, "_MOST_BYTES_OF_LABELS", 250)
    table = read_table(folder({f"{j}.csv": numbered(60 if j else 25) for j in range(6)}))
    assert table.kinds["index"].name == "identifier" and not table.sample_labels


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"b.csv": "x,z\n1.5,2.5\n"}, '"a.csv", "b.csv" lacks "y" and has "z" besides'),
        ({"b.csv": A + "1.5,2.5\n" * 9 + "1,2,3\n"}, "b.csv: Line 13"),
        ({"A.tsv": A}, "would be one sample"),
        ({"s.csv": "file,age\na,1\nA.csv,2\n"}, 'several rows for "a"'),
        ({"s.csv": "file,age\na,1\n", "t.csv": "file,sex\na,f\n"}, "choose one with --samples"),
    ],
)
def test_mistakes_get_a_message(folder, files, words):
    with pytest.raises(InputError, match=words):
        read_table(folder({"a.csv": A, **files}))


@pytest.mark.parametrize("names", [("a", "b"), ("A.CSV", "B"), ("raw/a.fcs", "C:\\raw\\b.fcs")])
def test_a_table_of_samples_in_the_folder(folder, names):
    labels = "status,name\nwell,{1}\nill,{0}\nill,d\n".format(*names)
    table = read_table(folder({"a.csv": A, "b.csv": B, "c.csv": B, "about.csv": labels}))
    assert table["status"].text.to_list() == ["ill", "ill", "well", None]
    assert (table.sample, table.sample_labels) == ("sample", ("status",))
    taken, unlabelled, absent = table.notes[1:]
    assert '"about.csv"' in taken and '"c"' in unlabelled and '"d"' in absent


def test_a_table_of_samples_that_names_none(folder):
    source = Source(folder({"a.csv": A}), samples=pd.DataFrame({"file": ["q"], "age": [1]}))
    with pytest.raises(InputError, match=r'which are "a". Its columns are "file", "age"'):
        source.read()


@pytest.mark.parametrize(("key", "group"), [("donor", None), ("donor", "donor"), ("who", "donor")])
def test_a_single_table_is_matched_on_its_groups(key, group):
    cells = pd.DataFrame({"x": [0.5, 1.5, 2.5], "donor": [2, 1, 2]})
    samples = pd.DataFrame({key: [1, 2], "dose": [0.5, None]})
    table = Source(cells, samples=samples).grouped_by(group).read().table
    assert table["dose"].text.to_list() == [None, "0.5", None]


@pytest.fixture
def study(write_fcs, tmp_path):
    """Eight donors in cells/, of whom the ill have more B cells; and their donors.csv."""
    rng, names = np.random.default_rng(0), [f"d{j}" for j in range(8)]
    for name, status in zip(names, STATUS):
        is_b = rng.random(150) < (0.8 if status == "ill" else 0.2)
        means = np.where(is_b[:, None], [0, 0, 5], [5, 4, 0])
        events = np.c_[np.arange(150), 150 * np.sinh(rng.normal(means, 0.4))]
        write_fcs(f"cells/{name}.fcs", events, ["Time", "B1-A", "B2-A", "R1-A"], ["", *MARKERS])
    donors = {"file": [f"{name}.FCS" for name in names], "code": list("abcdefgh")}
    donors |= {"age": rng.permutation(40)[:8] + 30, "status": STATUS}
    pd.DataFrame(donors).to_csv(tmp_path / "donors.csv", index=False)


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_a_map_of_a_folder(study, run, stream):
    found = run("map", "cells", "--samples", "donors.csv", "--out", "cells/out", "--json", stream)
    assert (found.json["features"], found.json["group"]) == (MARKERS, "sample")
    assert list(found.json["labels"]) == ["age", "status"]
    assert "mean" in found.json["labels"]["age"][0]
    assert "arcsinh(x / 150)" in Path("cells/out/report.html").read_text("utf-8")
    assert pd.read_csv("cells/out/samples.csv")["status"].tolist() == STATUS
    together = run("predict", "cells/out", "cells").rows
    alone = run("predict", "cells/out", "cells/d3.fcs").rows
    of_file = together[together["sample"] == "d3"].drop(columns="sample")
    assert of_file.to_numpy().tolist() == alone.to_numpy().tolist()


def test_without_groups_the_sample_is_no_feature(study, run):
    words = "--samples", "donors.csv", "--label", "status", "--no-group", "--k", 2, "--json"
    found = run("cluster", "cells", *words).json
    assert (found["features"], found["group"], list(found["labels"])) == (MARKERS, None, ["status"])


def test_the_results_do_not_replace_the_table_of_samples(study, run):
    Path("donors.csv").rename("samples.csv")
    found = run("map", "cells", "--samples", "samples.csv", "--out", ".", code=2)
    assert "not be overwritten" in found.err


def test_fit_keeps_each_sample_in_one_fold(study, run):
    words = "--samples", "donors.csv", "--target", "status", "--json"
    found = run("fit", "cells", *words, "--model", "glvq", "--out", "out").json
    assert (found["features"], found["group"]) == (MARKERS, "sample")
    assert (pd.read_csv("out/rows.csv").groupby("sample")["fold"].nunique() == 1).all()
    assert run("evaluate", "out", "cells", *words).json["accuracy"] > 0.7


def test_fit_keeps_the_samples_of_a_patient_together(study, run):
    donors = pd.read_csv("donors.csv").assign(patient=["p1", "p2", "p3", "p4"] * 2)
    donors.to_excel("cells/donors.xlsx", index=False)
    found = run("inspect", "cells", "--target", "status", "--json").json
    assert (found["features"], found["group"]) == (MARKERS, "patient")


def test_the_order_of_the_rows_runs_through_the_files(folder):
    times = times_of(read_table(folder({"a.csv": A, "b.csv": B})), ROW_ORDER, np.arange(3))
    assert (np.diff(times) > 0).all()
