"""Exports, in DuckDB and ONNX Runtime, beside `predict`."""

import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pandas as pd

import protolearn as pl

from .harness import versus
from .judges import onnx_inputs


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
    cells = onnx_inputs(session, X)
    return lambda: session.run(None, cells)[0].ravel()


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


def everyday(data: Path) -> None:
    """The default model of each table, on its own rows drawn a million times."""
    for name in ("loans", "sacramento", "churn", "concrete"):
        X = pd.read_csv(data / f"everyday/{name}.csv.gz")
        estimator = pl.AutoLVQ if "class" in X else pl.AutoLVQRegressor
        y = X.pop(X.columns[-1])
        model = estimator(n_jobs=1).fit(X, y)
        rows = X.sample(1_000_000, replace=True, random_state=0, ignore_index=True)
        peers = {"predict": partial(model.predict, rows)}
        with tempfile.TemporaryDirectory() as folder:
            for place, judge in (("DuckDB", _in_duckdb), ("ONNX Runtime", _in_onnx)):
                measure = f"{name}, {model.form_}, in {place}"
                versus(measure, judge(model, rows, Path(folder)), peers, "0.5", 2)


BENCHMARKS = speed, everyday
