import io
import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import protolearn as pl
from protolearn import store

X, y = load_iris(return_X_y=True)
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


def rewritten(path, change):
    arrays = dict(np.load(path))
    manifest = change(json.loads(arrays["manifest"].tobytes()))
    np.savez(path, **arrays | {"manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)})


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "cut short"),
        (lambda path: path.write_text("a,b\n"), "not a protolearn model"),
        (lambda path: np.savez(path, X=X), "no manifest"),
        (lambda path: path.unlink(), "Cannot read"),
        (
            lambda path: rewritten(path, lambda m: m | {"format": store.FORMAT + 1}),
            "newer protolearn",
        ),
        (
            lambda path: rewritten(path, lambda m: m | {"model": {"class": "Popen", "state": {}}}),
            "damaged",
        ),
        (lambda path: np.savez(path, manifest=np.array([{}])), "damaged"),
    ],
)
def test_a_bad_file_gets_one_message(damage, message, tmp_path):
    pl.save(pl.GLVQ().fit(X, y), path := tmp_path / "model.npz")
    damage(path)
    with pytest.raises(pl.InputError, match=message):
        pl.load(path)


def test_a_file_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 100)
    with pytest.raises(pl.InputError, match="limit"):
        pl.load(STORED / "table.npz")


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    pl.save(model := pl.GLVQ().fit(X, y), path := tmp_path / "model.npz")
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", lambda file, **_: (file.write(b"half"), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        pl.save(model, path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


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
    for part, arrays in damaged_copies(STORED / f"{name}.npz"):
        np.savez(tmp_path / "bad.npz", **arrays)
        with suppress(pl.InputError):
            model, whole = pl.load(tmp_path / "bad.npz"), pl.load(STORED / f"{name}.npz")
            if not all(
                np.array_equal(*(getattr(m, f)(rows) for m in (model, whole))) for f in methods
            ):
                wrong.append(part)
    assert not wrong


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    pl.save(model := pl.GLVQ().fit(X, y), path := tmp_path / "model.npz")
    path.chmod(0o640)
    pl.save(model, path)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_model_is_saved_anew_under_stated_names_only(name, tmp_path):
    pl.save(pl.load(STORED / f"{name}.npz"), path := tmp_path / "model.npz")
    manifest = np.load(path)["manifest"].tobytes().decode()
    assert '"other"' not in manifest and '"_' not in manifest
    assert type(pl.load(path)) is type(pl.load(STORED / f"{name}.npz"))


def test_the_manual_is_enough_to_predict_from_a_file(patients, tmp_path):
    """This follows "Predicting from a file" in docs/model-files.md, and uses nothing of ours."""
    frame, labels, _ = patients()
    frame = frame.drop(columns=["site", "smoker"])
    pl.save(model := pl.AutoLVQ(max_landmarks=0).fit(frame, labels), tmp_path / "model.npz")
    arrays = np.load(tmp_path / "model.npz")

    def plain(value):
        if isinstance(value, dict) and "array" in value:
            return arrays[value["array"]]
        is_object = isinstance(value, dict) and "fields" in value
        return {k: plain(v) for k, v in value["fields"].items()} if is_object else value

    predictor = plain(json.loads(arrays["manifest"].tobytes())["model"])["predictor"]
    grid, terms, rows = predictor["scales"]["grid"], predictor["nearness"], frame.to_numpy()
    nearness = np.tile(terms["constant"], (len(rows), 1))
    for j, column in enumerate(grid["numbers"]):
        knots = grid["knots"][j][np.isfinite(grid["knots"][j])]
        z = np.nan_to_num(
            np.interp(rows[:, column], knots, predictor["scales"]["values"][j, : len(knots)])
        )
        nearness += np.outer(z, terms["linear"][j]) + np.outer(z**2 - 1, terms["square"][j])
    for column, first in zip(grid["factors"], np.cumsum(grid["sizes"]) - grid["sizes"]):
        nearness += terms["table"][first + np.isnan(rows[:, column])]
    sums = np.exp(nearness) @ (predictor["labels"][:, None] == [0, 1])
    odds = np.exp(predictor["gain"] * np.log(sums) + predictor["offset"])
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), model.predict_proba(frame))


SECOND, THIRD, FOURTH = (Path(__file__).with_name(f"format{number}") for number in (2, 3, 4))
EXPECTED_IN = {at: json.loads((at / "expected.json").read_text()) for at in (SECOND, THIRD, FOURTH)}
# Ordered classes stood in their order in these, and are now sorted. By the axis of the classes.
BY_CLASS = dict.fromkeys(["classes_", "class_shares_", "priors_", "local_relevances_"], 0)
BY_CLASS |= dict.fromkeys(["predict_proba", "predict_set", "decision_function"], 1)
EXPECTED_OF_SECOND = EXPECTED_IN[SECOND]


@pytest.mark.parametrize(
    "folder, name", [(at, name) for at in EXPECTED_IN for name in EXPECTED_IN[at]]
)
def test_files_of_later_formats_open_whole(folder, name, tmp_path):
    """Releases 0.2.0 to 0.4.0 wrote these, with their results. They are never written again."""
    case, rows = EXPECTED_IN[folder][name], folder / "rows.csv"
    rows = pd.read_csv(rows)[case["columns"]] if "columns" in case else rows
    pl.save(opened := pl.load(folder / f"{name}.npz"), tmp_path / "again.npz")
    for model in (opened, pl.load(tmp_path / "again.npz")):
        for method, expected in case["results"].items():
            if name.endswith("-ordered") and method in BY_CLASS:
                assert model.order_.tolist() == case["results"]["classes_"]
                sorting = np.argsort(case["results"]["classes_"])
                expected = np.take(expected, sorting, BY_CLASS[method]).tolist()
            found = getattr(model, method) if method.endswith("_") else getattr(model, method)(rows)
            if np.asarray(found).dtype.kind == "f":
                np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8)
            else:
                assert found.tolist() == expected


@pytest.mark.parametrize(
    "name",
    ["table-ordered.npz", "table-event.npz", "table-number.npz", "table-map.npz", "points.csv"],
)
def test_the_command_answers_from_a_file_of_format_4_as_it_did(name, run):
    expected = pd.read_csv(FOURTH / f"{Path(name).stem}-predicted.csv")
    found = pd.read_csv(io.StringIO(run("predict", FOURTH / name, FOURTH / "rows.csv").out))
    pd.testing.assert_frame_equal(found.iloc[:, : expected.shape[1]], expected)


def test_a_stored_model_of_the_glvq_family_is_fitted_again_as_it_was():
    for path in (FOURTH / "RSLVQ.npz", FOURTH / "LocalGMLVQ-ordered.npz", SECOND / "GMLVQ.npz"):
        assert not pl.load(path).fit(X, y).offsets_.any()


def test_a_forecaster_of_format_3_gives_its_forecast():
    found, expected = (
        pl.load(THIRD / "Forecaster.npz").predict(),
        pd.read_csv(THIRD / "forecast.csv"),
    )
    for name in ("prediction", "low", "high"):
        np.testing.assert_allclose(found[name], expected[name])


def test_a_file_saved_under_numpy_2_0_opens(tmp_path):
    """There, `savez` stored its argument `allow_pickle` as an array."""
    shutil.copy(SECOND / "GMLVQ.npz", path := tmp_path / "model.npz")
    with zipfile.ZipFile(path, "a") as archive, archive.open("allow_pickle.npy", "w") as file:
        np.save(file, np.array(False))
    expected = EXPECTED_OF_SECOND["GMLVQ"]["results"]["relevances_"]
    np.testing.assert_allclose(pl.load(path).relevances_, expected)


def test_the_first_default_model_opens_as_the_gmlvq_that_it_held():
    model = pl.load(STORED / "AutoLVQ.npz")
    assert type(model) is pl.GMLVQ and model.chosen_.scales == "global matrix"
    rows, labels = model.prototypes_.repeat(20, axis=0), model.prototype_labels_.repeat(20)
    assert model.partial_fit(rows, labels).score(rows, labels) == 1
