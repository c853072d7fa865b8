"""The whole command, as a user waits for it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import gmean
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import log_loss, root_mean_squared_error

import protolearn as pl
from protolearn import report, studies

from .harness import Job, blobs, peak, race, row, versus
from .release import RELEASE, released_source
from .trace import serial_seconds

COMMAND = sys.executable, "-m", "protolearn"


def process(*words: object, **environment: str) -> Callable[[], subprocess.CompletedProcess]:
    """On every core, and with cached bytecode, as an installed package has."""
    unset = "OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE"
    variables = {k: v for k, v in os.environ.items() if k not in unset} | environment
    return lambda: subprocess.run(
        list(map(str, words)), env=variables, check=True, capture_output=True
    )


def ratio(
    measure: str, ours: Callable[[], object], name: str, other: Callable[[], object], target: str
) -> None:
    our_seconds, theirs = race(ours, other, repeats=3)
    row(
        measure,
        f"{our_seconds:.3g} s",
        f"{name} {theirs:.3g} s",
        our_seconds / theirs,
        f"at most {target}",
    )


def everyday(data: Path) -> None:
    """Both versions have compiled their code. Each table is timed once."""
    with released_source() as source, tempfile.TemporaryDirectory() as folder:

        def seconds(table: Path, **environment: str) -> float:
            """If a fit had to compile, its time is that of another."""
            fit = process(*COMMAND, "fit", table, f"--out={folder}/out", **environment)
            start = time.perf_counter()
            has_compiled = b"[cache] data saved" in fit().stdout
            return seconds(table, **environment) if has_compiled else time.perf_counter() - start

        subprocess.run([sys.executable, "-m", "compileall", "-q", source], check=True)
        ratios = []
        for table in sorted(data.glob("everyday/*.csv.gz")):
            ours = seconds(table, NUMBA_DEBUG_CACHE="1")
            theirs = seconds(table, NUMBA_DEBUG_CACHE="1", PYTHONPATH=source)
            ratios.append(theirs / ours)
            name = table.name.partition(".")[0]
            row(f"`fit` on {name}", f"{ours:.3g} s", f"{RELEASE} {theirs:.3g} s", ratios[-1])
    row(f"times faster than {RELEASE}, geometric mean", "", "", gmean(ratios), "3")


def start(_: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fit = *COMMAND, "fit", "--example=wine", "--repeats=1", f"--out={folder}/out"

        def first() -> None:
            process(*fit, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))()

        ratio("first `fit --example wine --repeats 1`", first, "a later one", process(*fit), "2")
        imports = process(sys.executable, "-c", "import sklearn, matplotlib.pyplot")
        usual = process(*COMMAND, "fit", "--example=wine", f"--out={folder}/out")
        ratio("`fit --example wine`", usual, "importing scikit-learn and pyplot", imports, "2")
        studies.Source(example="wine").read().table.to_polars().head(100).write_csv(
            table := f"{folder}/t.csv"
        )
        imports = process(sys.executable, "-c", "import sklearn")
        for words in (["predict", f"{folder}/out", table], ["inspect", table]):
            ratio(
                f"`{words[0]}`, 100 rows",
                process(*COMMAND, *words),
                "importing scikit-learn",
                imports,
                "0.8",
            )


def helpers(data: Path) -> None:
    """Each of the two kinds of helper process must save a seventh of its job."""
    with tempfile.TemporaryDirectory() as folder:

        def first_fit(change: str) -> None:
            code = f"from protolearn.cli import head_start, run; {change}; run()"
            words = "fit", "--example=wine", "--repeats=1", f"--out={folder}/out"
            cache = tempfile.mkdtemp(dir=folder)
            process(sys.executable, "-c", code, *words, NUMBA_CACHE_DIR=cache)()

        changes = "head_start._would_be_cached = bool", "pass"
        bare, helped = race(*(partial(first_fit, change) for change in changes), repeats=3)
    name = "a first `fit`, with the second compiler"
    row(name, f"{helped:.3g} s", f"without {bare:.3g} s", bare / helped, "1.17")
    study = studies.fit_study(data / "everyday/credit.csv.gz")

    def draw(cores: int) -> None:
        with patch.dict(os.environ, OMP_NUM_THREADS=str(cores)):
            report.html_of(study)

    bare, helped = race(partial(draw, 1), partial(draw, 2))
    name = "the report of credit, with a fork that draws"
    row(name, f"{helped:.3g} s", f"without {bare:.3g} s", bare / helped, "1.17")


def shapes(_: Path) -> None:
    """2,000 rows that are wide, have many classes or a long category, beside 10 plain columns."""
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=2000)
    wide = pd.DataFrame(rng.normal(size=(2000, 1000)).round(3)).add_prefix("x")
    wide.iloc[:, :10] += 2 * rng.normal(size=(3, 10))[group]
    plain, many = wide.iloc[:, :10], np.arange(2000) % 300
    label = np.array(["a", "b", "c"])[
        np.where(rng.random(2000) < 0.8, group, rng.integers(3, size=2000))
    ]
    tables = {
        "plain": plain.assign(label=label),
        "1,000 columns": wide.join(pd.Series(label, name="label")),
        "a category of 500 levels": plain.assign(
            town=[f"t{j % 500}" for j in rng.permutation(2000)], label=label
        ),
        "300 classes": (plain + 2 * rng.normal(size=(300, 10))[many]).assign(
            label=[f"c{j}" for j in many]
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(f"{folder}/{name}.csv", index=False)
        for command, count, target in (("fit", 4, "5"), ("cluster", 3, "2"), ("map", 3, "2")):
            names = list(tables)[:count]
            jobs = [
                process(*COMMAND, command, f"{folder}/{name}.csv", f"--out={folder}/out")
                for name in names
            ]
            base, *others = race(*jobs, repeats=1)
            for name, other_seconds in zip(names[1:], others):
                row(
                    f"`{command}`, {name}",
                    f"{other_seconds:.3g} s",
                    f"10 columns {base:.3g} s",
                    other_seconds / base,
                    f"at most {target}",
                )


def cores(data: Path) -> None:
    def fit(threads: int) -> None:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        report.html_of(studies.fit_study(data / "everyday/churn.csv.gz"))
        os.environ["OMP_NUM_THREADS"] = "1"

    X, y = blobs(1_000_000, 32, 10, 0.3)
    jobs = {
        "`fit` on churn": fit,
        "`GMLVQ`, 1M x 32": lambda threads: pl.GMLVQ(max_iter=30, tol=0, n_jobs=threads).fit(X, y),
    }
    for (name, job), target in zip(jobs.items(), ("1.6", "1.8")):
        two, one = race(partial(job, 2), partial(job, 1), repeats=3)
        row(f"{name}, two threads", f"{two:.3g} s", f"one thread {one:.3g} s", one / two, target)
        serial = serial_seconds(partial(job, 2))
        row("the same: serial share", f"{serial:.3g} s", "", serial / one, "at most 0.05")


def one_row(data: Path) -> None:
    from lightgbm import LGBMClassifier

    X = pd.read_csv(data / "everyday/credit.csv.gz")
    y, X = X.pop("class"), X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    ours, theirs, first = (
        pl.AutoLVQ().fit(X, y),
        LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y),
        X[:1],
    )
    versus(
        "`predict` of one row from a frame",
        lambda: ours.predict(first),
        {"LightGBM": lambda: theirs.predict(first)},
        "1",
        200,
    )


def curved(n: int, seed: int) -> tuple[NDArray, NDArray, NDArray]:
    """Thirty columns, ten of which act through curves and products; a class and a number."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 30), np.float32)
    a, b, c, d, e, f, g, h, i, j = X[:, :10].T
    score = (
        np.sin(2 * a)
        + b * c
        + np.abs(d)
        - 1
        + (e > 0.5) * f
        + np.tanh(2 * g)
        + 0.3 * h**2 * np.sign(i)
        + 0.5 * j
    )
    return X, rng.logistic(size=n) < 1.5 * score, score + 0.5 * rng.standard_normal(n)


def _beside_lightgbm(ours: BaseEstimator, theirs: BaseEstimator, which: int) -> None:
    (X, *targets), (new, *truths) = curved(1_000_000, 0), curved(100_000, 1)
    y, truth = targets[which], truths[which]
    jobs = [
        partial(ours.fit, X[:100_000], y[:100_000]),
        partial(ours.fit, X, y),
        partial(theirs.fit, X, y),
    ]
    tenth, our_seconds, other = race(*jobs, repeats=1)
    mine, peers = (
        log_loss(truth, model.predict_proba(new))
        if is_classifier(model)
        else root_mean_squared_error(truth, model.predict(new))
        for model in (ours, theirs)
    )
    row(
        f"`{type(ours).__name__}`, 1M x 30",
        f"{our_seconds:.3g} s",
        f"LightGBM {other:.3g} s",
        other / our_seconds,
        "1",
    )
    row("its loss", f"{mine:.4f}", f"LightGBM {peers:.4f}", mine / peers, "at most 1")
    row(
        "its time over that for a tenth of the rows",
        "",
        f"{tenth:.3g} s",
        our_seconds / tenth,
        "at most 12",
    )
    row("its extra memory over the data's", "", "", peak(jobs[1]) / X.nbytes, "at most 1.5")


def million(_: Path) -> None:
    from lightgbm import LGBMClassifier, LGBMRegressor

    _beside_lightgbm(pl.AutoLVQ(), LGBMClassifier(n_jobs=1, verbose=-1), 0)
    _beside_lightgbm(pl.AutoLVQRegressor(), LGBMRegressor(n_jobs=1, verbose=-1), 1)


def classes(_: Path) -> None:
    def job(count: int) -> Job:
        return partial(pl.AutoLVQ().fit, *blobs(10_000, 10, count, 2))

    many, few = race(job(1000), job(100), repeats=1)
    row(
        "`AutoLVQ`, 10,000 rows of 1,000 classes",
        f"{many:.3g} s",
        f"100 classes {few:.3g} s",
        many / few,
        "at most 4",
    )


def series(_: Path) -> None:
    def job(count: int) -> Job:
        steps = np.random.default_rng(0).normal(size=(count, 48)).cumsum(axis=1)
        months = np.tile(pd.date_range("2020", periods=48, freq="MS"), count)
        names = np.array([f"s{k}" for k in range(count)]).repeat(48)
        return partial(
            pl.Forecaster().fit,
            pd.DataFrame({"shop": names, "month": months, "value": steps.ravel()}),
        )

    many, few = race(job(10_000), job(1000), repeats=1)
    row(
        "`Forecaster`, 10,000 series",
        f"{many:.3g} s",
        f"1,000 series {few:.3g} s",
        many / few,
        "at most 12",
    )


BENCHMARKS = everyday, start, helpers, shapes, cores, one_row, million, classes, series
