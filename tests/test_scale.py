"""Rows on disk and on real Dask workers give the models that rows in memory give."""

import multiprocessing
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
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs

import protolearn as pl
from protolearn.auto import learning
from protolearn.auto.inputs.held_rows import complement, representative
from protolearn.engine.chunks import journal
from protolearn.engine.chunks.rows import Rows
from protolearn.io import text
from protolearn.runtime.progress import watched_by
from protolearn.studies.data import sampling

pytestmark = pytest.mark.slow

X, y = make_blobs(30_000, 5, centers=4, cluster_std=4, random_state=0)
MODELS = [
    pl.AutoVQ(verdict=False),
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


@pytest.mark.filterwarnings("error::FutureWarning")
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
    passes, real, path = [], Rows.sum, tmp_path / "journal"
    monkeypatch.setattr(
        Rows, "sum", lambda *given, **sizes: passes.append(1) or real(*given, **sizes)
    )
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
        ["cluster"],
        ["cluster", "--k=4", "--set=tol=0"],
        ["map", "--shape=3x3", "--regions=2"],
    ],
)
def test_commands_stream_and_use_a_scheduler(run, workers, words, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2000)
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


@pytest.mark.parametrize("target", ["--target=cost", "--target=died", "--target=visits"])
def test_dates_words_events_and_counts_stream_and_use_a_scheduler(
    run, workers, target, monkeypatch
):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 1000)
    rng, rows = np.random.default_rng(0), 3000
    when = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(9000, size=rows), "h")
    is_severe = rng.random(rows) < 0.5
    words = [
        f"{'severe' if severe else 'mild'} pain since day {k}" for k, severe in enumerate(is_severe)
    ]
    risk = 2.0 * is_severe + 2 * (when.day_of_week > 4)
    outcomes = {
        "--target=cost": {"cost": risk + 0.5 * rng.normal(size=rows)},
        "--target=visits": {"visits": rng.poisson(np.exp(risk / 2))},
        "--target=died": {"time": rng.exponential(np.exp(-risk)), "died": rng.random(rows) < 0.8},
    }
    pd.DataFrame({"when": when, "remark": words} | outcomes[target]).to_csv("t.csv", index=False)
    address = "--scheduler", workers.scheduler.address
    for more in (["--stream"], address):
        run("fit", "t.csv", target, *more, "--out=out", "--folds=2", "--repeats=1")
        predicted = run("predict", "out", "t.csv", *address).rows.prediction.astype(float)
        assert np.corrcoef(predicted.rank(), risk)[0, 1] > 0.9


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_command_resumes_to_the_same_model(run, name, monkeypatch):
    stop = getattr(signal, name)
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
    passes, real = [], Rows.sum
    monkeypatch.setattr(
        Rows,
        "sum",
        lambda rows, *more, **sizes: passes.append(len(rows)) or real(rows, *more, **sizes),
    )
    assert "Continuing" in run(*words, "--out=out", "--resume").err and not journal_file.exists()
    resumed = passes.count(120_000)
    run(*words, "--out=calm")
    assert resumed < passes.count(120_000) - resumed - 3
    np.testing.assert_array_equal(
        pl.load("out/model.npz").prototypes_, pl.load("calm/model.npz").prototypes_
    )


def test_standard_input_resumes_only_the_same_table(run, monkeypatch):
    monkeypatch.setattr(journal, "LEAST_ROWS", 1000)
    rows = np.random.default_rng(0).random((6400, 2))
    np.savetxt("first.csv", rows, delimiter=",")
    rows[np.arange(6400) % 101 > 0] **= 1.2  # all but the rows by which a checkpoint knows them
    np.savetxt("second.csv", rows, delimiter=",")
    words = "cluster", "--k=3", "--method=neuralgas", "--scale=none"

    def interrupt(*_):
        raise KeyboardInterrupt

    with open("first.csv") as stdin, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stdin)
        patch.setattr("protolearn.report.write", interrupt)
        run(*words, "-", "--out=out", code=130)
    with open("second.csv") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "Continuing" in run(*words, "-", "--out=out", "--resume").err
    run(*words, "second.csv", "--out=calm")
    np.testing.assert_array_equal(
        *(pl.load(f"{out}/model.npz").prototypes_ for out in ("out", "calm"))
    )


@pytest.mark.parametrize("late", ["site", "flag", "label"])
def test_a_stream_knows_what_only_its_last_rows_have(run, monkeypatch, late):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(text, "_BLOCK", 2**16)
    rng, n = np.random.default_rng(0), 30_000
    frame = pd.DataFrame(
        {"x": X[:, 0].round(2), "site": rng.choice(["a", "b"], n), "flag": 0, "label": "usual"}
    )
    if late != "label":
        frame["label"] = np.where(frame["x"] > rng.normal(size=n), "usual", "other")
    frame.loc[n - 3 :, late] = 1 if late == "flag" else "late"
    frame.loc[n - 3 :, "label"] = "rare"
    frame.to_csv("t.csv", index=False)
    found = run("fit", "t.csv", "--stream", "--json", "--out=out", "--folds=2")
    assert found.json["rows"] == n and "rare" in found.json["classes"]
    if late != "label":
        assert late in found.json["features"]
        assert pl.load("out/model.npz").predict(frame[-3:]).tolist() == ["rare"] * 3
    assert pd.read_csv("out/rows.csv")["label"].tolist() == frame["label"].tolist()
    assert sum(run("cluster", "t.csv", "--stream", "--k=2", "--json").json["sizes"]) == n


@pytest.mark.parametrize(
    "model",
    [pl.AutoLVQ(max_prototypes=1), pl.AutoLVQRegressor(max_prototypes=1)],
    ids=["classes", "number"],
)
def test_the_default_models_go_on_over_all_rows_wherever_they_are(
    model, client, tmp_path, monkeypatch
):
    monkeypatch.setattr(learning, "_HELD_CELLS", 0)
    monkeypatch.setattr(learning, "_SEARCHED", 2000)
    target = X[:, 0] ** 2 + X[:, 1]
    target = target > np.median(target) if isinstance(model, pl.AutoLVQ) else target
    np.save(tmp_path / "X.npy", X)
    expected = clone(model).fit(X, target)
    assert expected.score(X, target) > 0.85 and expected.n_iter_ > 20
    for rows in (np.load(tmp_path / "X.npy", mmap_mode="r"), dask.array.from_array(X, (7000, 5))):
        assert clone(model).fit(rows, target).score(X, target) == pytest.approx(
            expected.score(X, target), abs=1e-3
        )


def test_scores_of_words_from_a_sample_are_not_trusted_too_much(monkeypatch):
    monkeypatch.setattr(learning, "_HELD_CELLS", 0)
    monkeypatch.setattr(learning, "_SEARCHED", 3000)
    rng = np.random.default_rng(0)
    drawn = rng.integers(3000, size=(12_000, 8))
    frame = pd.DataFrame({"remark": [" ".join(f"w{k}x" for k in words) for words in drawn]})
    target = rng.normal(0, 0.4, 3000)[drawn].sum(axis=1) + rng.normal(size=len(drawn))
    model = pl.AutoLVQRegressor(max_prototypes=1).fit(frame[:6500], target[:6500])
    slope = np.polyfit(model.predict(frame[6500:]), target[6500:], 1)[0]
    assert slope == pytest.approx(1, abs=0.15)


def test_several_answers_are_no_scores_and_go_on_over_all_rows(monkeypatch):
    monkeypatch.setattr(learning, "_HELD_CELLS", 0)
    monkeypatch.setattr(learning, "_SEARCHED", 2000)
    rng, options = np.random.default_rng(0), np.array(["bus", "bike", "car", "train", "foot"])
    ticked = rng.random((3000, 5)) < 0.5
    frame = pd.DataFrame(
        {"travel": [";".join(rng.permutation(options[chosen])) for chosen in ticked]}
    )
    model = pl.AutoLVQRegressor(max_prototypes=1).fit(frame, ticked[:, 1] + rng.normal(size=3000))
    assert model.columns_.features[0].kind == "several answers"
    rows = Rows.of(np.zeros((3000, model.columns_.width)))
    assert len(learning.last_rows(rows, 2000, model.inputs_, model.columns_)) == 3000


def test_the_rest_of_a_sample_stands_for_all_rows_and_keeps_a_rare_class():
    rows = Rows.of(X, (np.arange(len(X)) < 10).astype(int))
    levels = np.zeros(X.shape[1], int)
    held, rest = representative(rows, levels, 2000), complement(rows, levels, 2000)
    np.testing.assert_allclose(rest.class_weights, rows.class_weights, rtol=0.01)
    np.testing.assert_array_equal(X[rest.weight == 0], held.X[held.y == 0])


@pytest.mark.parametrize(
    "blocks",
    [lambda A: A.map_blocks(sparse.csr_matrix), lambda A: A * 1j],
    ids=["sparse", "complex"],
)
def test_dask_blocks_that_are_no_real_matrix_are_refused(blocks):
    with pytest.raises(pl.InputError):
        pl.KMeans(2).fit(blocks(dask.array.from_array(X, (7000, 5))))


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_compile_on_a_cold_cache(method, tmp_path):
    (tmp_path / "job.py").write_text(
        "import multiprocessing, sys, numpy\n"
        "from protolearn.engine.loops.scaling import rescale\n"
        "def work(kind):\n"
        "    one = numpy.ones(1)\n"
        "    return float(rescale(numpy.full((1, 1), 3, kind), one, one, one, "
        "numpy.dtype(kind))[0, 0])\n"
        "if __name__ == '__main__':\n"
        "    work('f8')\n"
        "    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:\n"
        "        print(pool.map(work, ['f4']))\n"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert (
        subprocess.check_output(
            [sys.executable, tmp_path / "job.py", method], env=environment, text=True
        )
        == "[2.0]\n"
    )
