import json
from pathlib import Path

import numpy as np
import pytest

import protolearn as pl

STORED = Path(__file__).with_name("format1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_format_1_open_whole(name):
    """These files are never written again: a change that breaks this needs a migration."""
    model, case = pl.load(STORED / f"{name}.npz"), EXPECTED[name]
    rows = np.array(case["rows"]) if name != "table" else STORED / "table.csv"
    for method, expected in case["results"].items():
        found = getattr(model, method) if method.endswith("_") else getattr(model, method)(rows)
        if found.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8)
        else:
            assert found.tolist() == expected


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_model_is_saved_anew_under_stated_names_only(name, tmp_path):
    pl.save(pl.load(STORED / f"{name}.npz"), path := tmp_path / "model.npz")
    manifest = np.load(path)["manifest"].tobytes().decode()
    assert '"other"' not in manifest and '"_' not in manifest
    assert type(pl.load(path)) is type(pl.load(STORED / f"{name}.npz"))


def test_the_first_default_model_opens_as_the_gmlvq_that_it_held():
    model = pl.load(STORED / "AutoLVQ.npz")
    assert type(model) is pl.GMLVQ and model.chosen_.scales == "global matrix"
    rows, labels = model.prototypes_.repeat(20, axis=0), model.prototype_labels_.repeat(20)
    assert model.partial_fit(rows, labels).score(rows, labels) == 1
