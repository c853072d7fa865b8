"""An anonymous page shows no value that fewer than five rows have."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest

PLANTED = "Zzyzx", "Qwertz", "Xanadu", "987.654", "987.65"


def all_of(page):
    """With the text of its figures, and the numbers of its model."""
    figures = (base64.b64decode(own).decode() for own in re.findall(r'base64,([^"]+)', page))
    doubles = [
        np.frombuffer(base64.b64decode(own)) for own in re.findall(r'"doubles": "([^"]*)', page)
    ]
    numbers = " ".join(f"{value:.6g}" for own in doubles for value in own)
    return " ".join([re.sub(r'base64,[^"]+|"doubles": "[^"]*', "", page), *figures, numbers])


@pytest.mark.parametrize(
    "words",
    [
        "fit --target=outcome --by=town --site=site",
        "fit --target=outcome --test=t.csv --by=town",
        "fit --target=outcome --model=gmlvq",
        "fit --target=outcome --model=knn",
        "fit --target=age --by=town",
        "fit --target=town",
        "cluster --k=4 --label=town",
        "cluster --k=4 --method=agglomerative",
        "map --regions=2 --label=town",
        "map --regions=2 --group=town --label=outcome",
        "map --regions=2 --method=gtm",
    ],
)
def test_planted_values_are_nowhere(run, patients, words):
    X, y, _ = patients(200)
    frame = X.assign(
        town=np.resize(["Ulm", "Bonn", "Kiel"], 200), outcome=y, id=[f"P{k}" for k in range(200)]
    )
    frame.loc[7, ["town", "crp", "id"]] = "Zzyzx", 987.654, "Qwertz1"
    frame.loc[[20, 21, 22], "town"] = "Xanadu"
    frame.to_csv("t.csv", index=False)
    command, *options = words.split()
    options += ["--folds=2", "--repeats=1"] * (command == "fit")
    run(command, "t.csv", *options, "--anonymous", "--out=out")
    shown = all_of(Path("out/report.html").read_text())
    assert not [value for value in PLANTED if value in shown] and "crp" in shown


def test_the_same_search_finds_them_in_an_ordinary_page(run, patients):
    X, y, _ = patients(200)
    X.assign(site=X.site.astype(str).mask(X.index == 7, "Zzyzx"), outcome=y).to_csv(
        "t.csv", index=False
    )
    run("fit", "t.csv", "--by=site", "--folds=2", "--repeats=1", "--out=out")
    assert "Zzyzx" in all_of(Path("out/report.html").read_text())
