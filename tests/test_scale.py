"""Rows on disk and on real Dask workers give the models that rows in memory give."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from sklearn.base import clone
from sklearn.datasets import make_blobs

import protolearn as pl
from protolearn.engine import journal
from protolearn.engine.rows import Rows
from protolearn.progress import watched_by
from protolearn.studies import dataset

X, y = make_blobs(30_000, 5, centers=4, cluster_std=4, random_state=0)
MODELS = [
    pl.KMeans(6),
    pl.FuzzyCMeans(4, max_iter=5),
    pl.Mixture(4, max_iter=5),
    pl.NeuralGas(4, max_iter=5, scale=True),
    pl.SOM((3, 4), max_iter=5, distance="cosine"),
    pl.GTM((3, 4), max_iter=3),
    pl.GMLVQ(2, max_iter=5),
    pl.LocalGMLVQ(max_iter=5),
]


@pytest.fixture(scope="module")
def workers():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster


@pytest.fixture
def client(workers):
    with Client(workers.scheduler.address) as connection:
        yield connection


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_the_same_model_from_memory_disk_and_workers(model, client, tmp_path):
    np.save(tmp_path / "X.npy", X)
    expected = clone(model).fit(X, y)
    for rows in (np.load(tmp_path / "X.npy", mmap_mode="r"), dask.array.from_array(X, (7000, 2))):
        found = clone(model).fit(rows, y)
        np.testing.assert_allclose(found.prototypes_, expected.prototypes_, atol=1e-7)
        np.testing.assert_array_equal(found.predict(rows), expected.predict(X))


def test_a_dask_frame_keeps_its_names():
    frame = dask.dataframe.from_pandas(
        pd.DataFrame(X).add_prefix("c").assign(label=y), npartitions=3
    )
    model = pl.GRLVQ(max_iter=3).fit(frame.drop(columns="label"), frame["label"])
    assert model.feature_names_in_[0] == "c0"
    np.testing.assert_allclose(
        model.prototypes_, pl.GRLVQ(max_iter=3).fit(X, y).prototypes_, atol=1e-8
    )
    with pytest.raises(pl.InputError, match="batch solver"):
        pl.SOM(3, solver="online").fit(frame)


def test_a_worker_killed_mid_fit_changes_nothing(client):
    model, victims = (
        pl.FuzzyCMeans(4, fuzzifier=1.5, max_iter=8, tol=0),
        list(client.run(os.getpid).values())[:1],
    )

    def kill(task, done, total):
        if done == 4 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with watched_by(kill):
        found = clone(model).fit(dask.array.from_array(X, 5000))
    assert not victims
    np.testing.assert_allclose(found.prototypes_, model.fit(X).prototypes_, atol=1e-8)


@pytest.mark.parametrize(
    "model", [pl.GMLVQ(max_iter=20, tol=0), pl.SOM((3, 3), max_iter=20)], ids=["GMLVQ", "SOM"]
)
def test_a_resumed_fit_skips_the_passes_that_were_done(model, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "LEAST_ROWS", 10_000)
    passes, real, path = [], Rows._sum, tmp_path / "journal"
    monkeypatch.setattr(Rows, "_sum", lambda *arguments: passes.append(1) or real(*arguments))
    expected, whole = clone(model).fit(X, y), len(passes)
    with (
        pytest.raises(ZeroDivisionError),
        pl.checkpoints(path),
        watched_by(lambda _, done, __: 1 / (15 - done)),
    ):
        clone(model).fit(X, y)
    saved = path.read_bytes()[:-9]  # as if killed while writing
    for rows, skipped in ((X, True), (X + 1, False)):
        path.write_bytes(saved)
        passes.clear()
        with pl.checkpoints(path):
            found = clone(model).fit(rows, y)
        assert (len(passes) < whole - 12) == skipped and not path.exists()
        np.testing.assert_allclose(
            found.prototypes_, expected.prototypes_ + (not skipped), atol=1e-6
        )


@pytest.mark.parametrize(
    "words",
    [
        ["fit", "--model=glvq"],
        ["cluster", "--k=4", "--set=tol=0"],
        ["map", "--shape=3x3", "--regions=2"],
    ],
)
def test_commands_stream_and_use_a_scheduler(run, workers, words, monkeypatch):
    monkeypatch.setattr(dataset, "SAMPLE_ROWS", 2000)
    frame = (
        pd.DataFrame(X[:12_000]).add_prefix("c").assign(label=np.array(list("dcba"))[y[:12_000]])
    )
    Path("parts").mkdir()
    for part in range(3):
        frame[4000 * part : 4000 * (part + 1)].to_parquet(f"parts/{part}.parquet", index=False)
    frame.to_csv("table.csv", index=False)
    run(*words, "table.csv", "--out", "memory")
    expected, address = (
        run("predict", "memory", "table.csv").rows["prediction"].tolist(),
        workers.scheduler.address,
    )
    for more in (["table.csv", "--stream"], ["parts", "--scheduler", address]):
        result = run(*words, *more, "--out", "out", "--json")
        assert (
            result.json["rows"] == len(pd.read_csv("out/rows.csv")) == 12_000
            and "random 2,000 of the 12,000" in result.err
        )
        np.testing.assert_allclose(
            *(pl.load(f"{out}/model.npz").prototypes_ for out in ("out", "memory")), atol=1e-4
        )
    assert (
        run("predict", "memory", "parts", "--scheduler", address).rows["prediction"].tolist()
        == expected
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_resumes_to_the_same_model(run, stop):
    np.save("rows.npy", np.random.default_rng(0).random((120_000, 4)))
    words = ["cluster", "rows.npy", "--k=9", "--method=neuralgas", "--set=max_iter=60"]
    journal_file = Path("out/.unfinished/checkpoints")
    with subprocess.Popen(
        [sys.executable, "-m", "protolearn", *words, "--out=out"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (
            journal_file.exists() and journal_file.stat().st_size > 8000
        ):
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Continuing" in run(*words, "--out=out", "--resume").err and not journal_file.exists()
    run(*words, "--out=calm")
    np.testing.assert_array_equal(
        pl.load("out/model.npz").prototypes_, pl.load("calm/model.npz").prototypes_
    )
