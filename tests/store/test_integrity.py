import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import protolearn as pl

X, y = load_iris(return_X_y=True)
STORED = Path(__file__).with_name("format1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


def damaged_copies(path):
    """The file's arrays, with one a row short, or with one fitted field gone."""
    arrays = dict(np.load(path))
    manifest = json.loads(arrays["manifest"].tobytes())
    for name, array in arrays.items():
        if name != "manifest" and array.ndim and len(array):
            yield name, arrays | {name: array[:-1]}
    key = "state" if manifest["format"] == 1 else "fields"
    state = manifest["model"][key]
    for field in state:
        fewer = manifest["model"] | {key: {k: v for k, v in state.items() if k != field}}
        text = json.dumps(manifest | {"model": fewer}).encode()
        yield field, arrays | {"manifest": np.frombuffer(text, np.uint8)}


def test_any_damage_to_a_new_file_gets_a_message(tmp_path):
    pl.save(pl.AutoLVQ().fit(X, y), path := tmp_path / "model.npz")
    content, bad = path.read_bytes(), tmp_path / "bad.npz"
    for _, arrays in damaged_copies(path):
        np.savez(bad, **arrays)
        with pytest.raises(pl.InputError, match="damaged"):
            pl.load(bad)
    expected = pl.load(path).predict_proba(X)
    for at in np.random.default_rng(0).integers(len(content), size=150):
        bad.write_bytes(content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :])
        with suppress(pl.InputError):
            np.testing.assert_array_equal(pl.load(bad).predict_proba(X), expected)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_damaged_file_of_format_1_is_refused_or_answers_as_before(name, tmp_path):
    case, wrong = EXPECTED[name], []
    rows = np.array(case["rows"]) if name != "table" else STORED / "table.csv"
    methods = [method for method in case["results"] if not method.endswith("_")]
    whole = pl.load(STORED / f"{name}.npz")
    answers = {method: getattr(whole, method)(rows) for method in methods}
    for part, arrays in damaged_copies(STORED / f"{name}.npz"):
        np.savez(tmp_path / "bad.npz", **arrays)
        with suppress(pl.InputError):
            model = pl.load(tmp_path / "bad.npz")
            if not all(
                np.array_equal(getattr(model, method)(rows), answers[method]) for method in methods
            ):
                wrong.append(part)
    assert not wrong
