"""Exports, in DuckDB and ONNX Runtime, beside `predict`."""

import tempfile
import warnings
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pandas as pd

import protolearn as pl

from .corpus import _ours, _tables
from .harness import row, versus


def _in_duckdb(model, X: pd.DataFrame, folder: Path):
    pl.export(model, folder / "m.sql", dialect="duckdb")
    connection, query = duckdb.connect(config={"threads": 1}), (folder / "m.sql").read_text()
    connection.register("given", X)
    connection.sql("CREATE TABLE new_rows AS FROM given")
    return lambda: connection.sql(query).fetchnumpy()["prediction"]


def _in_onnx(model, X: pd.DataFrame, folder: Path):
    pl.export(model, folder / "m.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "m.onnx", options)
    cells = {
        given.name: pd.to_numeric(X[given.name], errors="coerce").to_numpy(float)[:, None]
        if given.type == "tensor(double)"
        else X[[given.name]].astype(object).fillna("").map(str).to_numpy(object)
        for given in session.get_inputs()
    }
    return lambda: session.run(None, cells)[0].ravel()


def _agrees(found: np.ndarray, expected: np.ndarray) -> bool:
    if expected.dtype.kind == "f" and found.dtype.kind == "f":
        return bool(np.abs(found - expected).max() <= 1e-6 * (np.ptp(expected) or 1))
    return bool((found.astype(str) == expected.astype(str)).all())


def agreement(data: Path) -> None:
    counts, wrong = {"DuckDB": 0, "ONNX": 0}, []
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for entry in _tables(data):
            model, X = _ours(entry)[0], entry.split()[0][-500:]
            for name, judge in zip(counts, (_in_duckdb, _in_onnx)):
                try:
                    found = judge(model, X, Path(folder))()
                except pl.InputError:  # it cannot express a column
                    continue
                counts[name] += 1
                wrong += [f"{entry.source} in {name}"] * (not _agrees(found, model.predict(X)))
    row(
        f"exports that differ from `predict`, of {counts}", len(wrong), "; ".join(wrong), target="0"
    )


def speed(data: Path) -> None:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1_000_000, 8))).add_prefix("x")
    y = np.sin(X).sum(axis=1) + rng.normal(size=len(X))
    X = X.assign(town=rng.choice(list("abcdef"), len(X)))
    model = pl.AutoLVQRegressor(form="additive", n_jobs=1).fit(X[:5000], y[:5000])
    with tempfile.TemporaryDirectory() as folder:
        for name, judge, rows, target in (
            ("a million rows in DuckDB", _in_duckdb, X, "0.5"),
            ("a million rows in ONNX Runtime", _in_onnx, X, "0.5"),
            ("one row in ONNX Runtime", _in_onnx, X[:1], "10"),
        ):
            peers = {"predict": lambda rows=rows: model.predict(rows)}
            versus(name, judge(model, rows, Path(folder)), peers, target, 3)


BENCHMARKS = (agreement, speed)
