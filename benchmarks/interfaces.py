"""Every command, export and estimator, beside the previous release and the fastest peer.

Times are processor seconds on one thread. A job's ratio is the one furthest below its target, and
the job with the worst comes first. Nothing was tuned on the tables, which are drawn from a seed.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from numba.core.event import install_recorder
from numpy.typing import NDArray
from sklearn import cluster, discriminant_analysis, mixture, neighbors, svm
from sklearn.base import BaseEstimator

import protolearn as pl

from .harness import Job, row
from .release import RELEASE, released_source

RELEASE_TARGET, PEER_TARGET = 1, 2  # times as fast

SMALL, LARGE = 500, 30_000  # rows
PAIRWISE = 3000  # rows of the large table, for a method that compares all pairs
EXPLAINED = 500  # rows; LightGBM's reasons take a millisecond each
STEPS = 50  # of each series, sequence or curve
ENOUGH_SECONDS, MOST_TURNS = 0.3, 5  # a quick job is run again, for the best of its times


def mixed(rows: int) -> tuple[pd.DataFrame, NDArray]:
    """Twelve numbers and two categories, in four groups and with gaps; and a curved target."""
    rng = np.random.default_rng(0)
    centres = 1.5 * rng.normal(size=(4, 12))
    group = rng.integers(len(centres), size=rows)
    numbers = centres[group] + rng.normal(size=(rows, 12))
    a, b, c, d = numbers[:, :4].T
    X = pd.DataFrame(numbers.round(3)).add_prefix("x")
    X["x10"] = np.exp(X.x10 / 2).round(2)
    X["x11"] = X.x11.round().astype(int)
    X["shop"] = pd.Categorical(np.array(list("pqrst"))[group + rng.integers(2, size=rows)])
    X["town"] = pd.Categorical(rng.choice([f"town {letter}" for letter in "abcdefgh"], rows))
    target = np.sin(a) + 0.3 * b * c + 0.5 * d + (X.shop == "q") + 0.5 * rng.normal(size=rows)
    for name in ("x1", "x5", "town"):
        X[name] = X[name].mask(rng.random(rows) < 0.05)
    return X, target.to_numpy()


def classes(rows: int) -> tuple[pd.DataFrame, NDArray]:
    X, target = mixed(rows)
    return X, np.array(pd.qcut(target, 3, labels=["a", "b", "c"]))


def events(rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    X, target = mixed(rows)
    onset, end = np.random.default_rng(1).exponential(size=(2, rows))
    onset *= np.exp(-target / 2)
    return X, pd.DataFrame({"event": onset < end, "time": np.minimum(onset, end)})


def unlabelled(rows: int) -> tuple[pd.DataFrame, None]:
    return mixed(rows)[0], None


def curves(rows: int) -> tuple[NDArray, None]:
    return np.random.default_rng(0).normal(size=(rows, STEPS)).cumsum(axis=1), None


def sequences(rows: int) -> tuple[list[NDArray], None]:
    return list(curves(rows // STEPS)[0]), None


def series(rows: int) -> tuple[pd.DataFrame, None]:
    walks = curves(rows // STEPS)[0] + 100 + 5 * np.sin(np.arange(STEPS) * np.pi / 6)
    months = pd.date_range("2020", periods=STEPS, freq="MS")
    shops = np.repeat([f"s{k}" for k in range(len(walks))], STEPS)
    columns = {"shop": shops, "month": np.tile(months, len(walks)), "sales": walks.ravel()}
    return pd.DataFrame(columns), None


def filled(X: pd.DataFrame) -> pd.DataFrame:
    """What a peer needs that takes no categories or gaps. It counts in the peer's time."""
    numbers = pd.get_dummies(X, dtype=float)
    return numbers.fillna(numbers.mean())


Table = Callable[[int], tuple[Any, Any]]
Jobs = dict[str, Job]  # by the name of our method; `fit` comes first
Peer = Callable[[Any, Any], Jobs]


def lightgbm(X: pd.DataFrame, y: NDArray) -> Jobs:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if y.dtype == float else LGBMClassifier)(n_jobs=1, verbose=-1)
    return {
        "fit": lambda: model.fit(X, y),
        "predict": lambda: model.predict(X),
        "explain": lambda: model.predict(X[:EXPLAINED], pred_contrib=True),
    }


def cox(X: pd.DataFrame, y: pd.DataFrame) -> Jobs:
    from lifelines import CoxPHFitter

    model = CoxPHFitter(penalizer=1e-3)
    return {
        "fit": lambda: model.fit(filled(X).join(y), "time", "event"),
        "predict": lambda: model.predict_partial_hazard(filled(X)),
    }


def scikit(model: BaseEstimator) -> dict[str, Peer]:
    def jobs(X: pd.DataFrame, y: NDArray | None) -> Jobs:
        return {
            "fit": lambda: model.fit(filled(X), y),
            "predict": lambda: model.predict(filled(X)),
        }

    return {"scikit-learn": jobs}


def faiss_means(X: pd.DataFrame, _: None) -> Jobs:
    from .best_faiss import faiss

    model = faiss.Kmeans(filled(X).shape[1], 8, max_points_per_centroid=len(X))
    return {"fit": lambda: model.train(filled(X)), "predict": lambda: model.assign(filled(X))}


def fuzzy(X: pd.DataFrame, _: None) -> Jobs:
    from skfuzzy import cmeans

    return {"fit": lambda: cmeans(filled(X).to_numpy().T, 8, 1.3, 1e-3, 300, seed=0)}


def ward(X: pd.DataFrame, _: None) -> Jobs:
    from fastcluster import linkage

    return {"fit": lambda: linkage(filled(X), "ward")}


def xpysom(X: pd.DataFrame, _: None) -> Jobs:
    from xpysom import XPySom

    model = XPySom(10, 10, filled(X).shape[1], xp=np, n_parallel=1000)
    return {
        "fit": lambda: model.train(filled(X).to_numpy(), 30),
        "predict": lambda: model.winner(filled(X).to_numpy()),
    }


def gtm(X: pd.DataFrame, _: None) -> Jobs:
    from ugtm import runGTM

    return {"fit": lambda: runGTM(filled(X).to_numpy(), k=10, m=4, niter=30)}


@dataclass(frozen=True)
class Case:
    table: Table
    peers: dict[str, Peer] = field(default_factory=dict)
    large: int = LARGE
    options: dict[str, object] = field(default_factory=dict)


_TREES = {"LightGBM": lightgbm}
_BESIDE_TREES = """AutoLVQ GLVQ GRLVQ GMLVQ LocalGMLVQ AngleGMLVQ RSLVQ SupervisedNeuralGas LVQ1
LVQ21 LVQ3 LVQPlus LFM ClusterClassifier MixtureClassifier RBFNetwork"""
_KERNEL_CLASSIFIERS = "KernelGLVQ RelationalGLVQ MedianGLVQ SubpolynomialSVC"
_NEIGHBOURS = scikit(neighbors.KNeighborsClassifier())
ESTIMATORS = {
    **dict.fromkeys(_BESIDE_TREES.split(), Case(classes, _TREES)),
    **dict.fromkeys(_KERNEL_CLASSIFIERS.split(), Case(classes, scikit(svm.SVC()), PAIRWISE)),
    "AutoLVQRegressor": Case(mixed, _TREES),
    "RBFNetworkRegressor": Case(mixed, _TREES),
    "AutoLVQSurvival": Case(events, {"lifelines": cox}),
    "DiscriminantPrototypes": Case(
        classes, scikit(discriminant_analysis.LinearDiscriminantAnalysis())
    ),
    "KNeighborsClassifier": Case(classes, _NEIGHBOURS, PAIRWISE),
    "LMNN": Case(classes, large=PAIRWISE),
    "AutoVQ": Case(unlabelled),
    "KMeans": Case(unlabelled, {"faiss": faiss_means} | scikit(cluster.KMeans(random_state=0))),
    "VectorQuantizer": Case(unlabelled),
    "NeuralGas": Case(unlabelled),
    "FuzzyCMeans": Case(unlabelled, {"scikit-fuzzy": fuzzy}, options={"fuzzifier": 1.3}),
    "Mixture": Case(unlabelled, scikit(mixture.GaussianMixture(2, tol=1e-4, random_state=0))),
    "Agglomerative": Case(unlabelled, {"fastcluster": ward}, PAIRWISE),
    "Divisive": Case(unlabelled, large=PAIRWISE),
    "SOM": Case(unlabelled, {"xpysom": xpysom}, options={"shape": (10, 10)}),
    "GTM": Case(
        unlabelled,
        {"ugtm": gtm},
        options={"shape": (10, 10), "basis_shape": (4, 4), "max_iter": 30},
    ),
    "MergeSOM": Case(sequences),
    "MergeNeuralGas": Case(sequences),
    "EmpiricalKernelMap": Case(unlabelled, large=PAIRWISE),
    "PrepareCurves": Case(curves),
    "Forecaster": Case(series),
}

# In their order, as `fit` writes the model for those after it.
COMMANDS = {
    "fit": "classes.csv --target class --out model",
    "predict": "model classes.csv",
    "evaluate": "model classes.csv --out evaluation",
    "export": "model --out model.js",
    "forecast": "series.csv --out forecast",
    "cluster": "unlabelled.csv --out clusters",
    "map": "unlabelled.csv --out map",
    "dynamics": "lvq1 lfm --simulate {dimensions} --out dynamics",
    "inspect": "classes.csv",
}
EXPORTS = ".sql", ".onnx", ".xlsx", ".js"


def public_estimators() -> dict[str, type[BaseEstimator]]:
    found = {
        name: getattr(module, name)
        for module in (pl, pl.maps, pl.kernels)
        for name in module.__all__
    }
    return {
        name: kind
        for name, kind in found.items()
        if hasattr(kind, "fit") and (hasattr(kind, "predict") or hasattr(kind, "transform"))
    }


def _check_covers(jobs: Collection[str], public: Collection[str]) -> None:
    if missing := set(public) - set(jobs):
        raise SystemExit(f"benchmarks/interfaces.py has no job for {', '.join(sorted(missing))}.")


def _seconds(job: Job) -> float:
    """The best time of the turns in which no code was compiled, loaded or imported."""
    times: list[float] = []
    for _ in range(MOST_TURNS):
        with install_recorder("numba:compiler_lock") as compiling, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            modules, start = len(sys.modules), time.process_time()
            job()
            seconds = time.process_time() - start
        if not compiling.buffer and len(sys.modules) == modules:
            times.append(seconds)
        if sum(times) > ENOUGH_SECONDS:
            break
    return min(times)


def _times(jobs: Jobs) -> dict[str, float]:
    return {method: _seconds(job) for method, job in jobs.items()}


def estimator_jobs(name: str, rows: int) -> Jobs:
    case = ESTIMATORS[name]
    X, y = case.table(rows)
    model = public_estimators()[name](**case.options)
    jobs: Jobs = {"fit": partial(model.fit, X, y)}
    answer = "predict" if hasattr(model, "predict") else "transform"
    for method in (answer, "explain", "impute", "score_samples"):
        if hasattr(model, method):
            jobs[method] = partial(
                getattr(model, method), X[:EXPLAINED] if method == "explain" else X
            )
    return jobs


def _estimator_times(name: str, rows: int) -> dict[str, float]:
    return _times(estimator_jobs(name, rows))


@cache
def _peer_times(peer: Peer, table: Table, rows: int) -> dict[str, float]:
    return _times(peer(*table(rows)))


def _export_times(name: str, rows: int) -> dict[str, float]:
    model = estimator_jobs(name, rows)["fit"]()

    def write(suffix: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            pl.export(model, Path(folder, "model" + suffix))

    return _times({suffix: partial(write, suffix) for suffix in EXPORTS})


def _command_times(command: str, rows: int, folder: Path) -> dict[str, float]:
    """In a new process, as installed: with cached bytecode and compiled code."""
    source = Path(pl.__file__).parents[1]
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    variables |= {"PYTHONPATH": str(source), "NUMBA_DEBUG_CACHE": "1"}
    run = partial(subprocess.check_output, env=variables, stderr=subprocess.STDOUT)
    run([sys.executable, "-m", "compileall", "-q", source])
    (own := folder / pl.__version__).mkdir(exist_ok=True)
    X, y = classes(rows)
    X.assign(**{"class": y}).to_csv(own / "classes.csv", index=False)
    X.to_csv(own / "unlabelled.csv", index=False)
    series(rows)[0].to_csv(own / "series.csv", index=False)
    words = COMMANDS[command].format(dimensions=round(rows**0.5)).split()
    for _ in range(MOST_TURNS):
        before = os.times()
        output = run([sys.executable, "-m", "protolearn", command, *words], cwd=own)
        after = os.times()
        if b"[cache] data saved" not in output:
            break
    user = after.children_user - before.children_user
    return {"": user + after.children_system - before.children_system}


def _version() -> str:
    return pl.__version__


@contextmanager
def _workers() -> Iterator[tuple[ProcessPoolExecutor, ProcessPoolExecutor]]:
    """A process for the present code, and one that imports the release in its place."""
    with (
        released_source() as source,
        patch.dict(os.environ, POLARS_MAX_THREADS="1"),
        ProcessPoolExecutor(1, get_context("spawn")) as present,
        ProcessPoolExecutor(1, get_context("spawn")) as release,
    ):
        with patch.object(sys, "path", [source, *sys.path]):  # the first job spawns it
            assert release.submit(_version).result() == RELEASE
        yield present, release


@dataclass(frozen=True)
class Trial:
    """Jobs that are timed together, as an estimator's methods are."""

    title: str
    times: Callable[[], dict[str, float]]
    peers: dict[str, Callable[[], dict[str, float]]] = field(default_factory=dict)


def _line(measure: str, seconds: float, others: dict[str, float]) -> tuple[float, Job]:
    """The share of its target that a job reaches, and what prints its row."""
    if not others:
        return np.inf, partial(row, measure, f"{seconds:.3g} s")
    targets = {name: RELEASE_TARGET if name == RELEASE else PEER_TARGET for name in others}
    hardest = min(others, key=lambda name: others[name] / targets[name])
    ratio, target = others[hardest] / seconds, targets[hardest]
    beside = ", ".join(f"{name} {theirs:.3g} s" for name, theirs in others.items())
    cells = measure, f"{seconds:.3g} s", beside, ratio, f"{target} beside {hardest}"
    return ratio / target, partial(row, *cells)


def _compare(trials: list[Trial]) -> None:
    lines = []
    with _workers() as (present, release):
        for trial in trials:
            ours = present.submit(trial.times).result()
            sides = {}
            with suppress(Exception):  # the release lacks the name, or refuses the table
                sides[RELEASE] = release.submit(trial.times).result()
            sides |= {name: times() for name, times in trial.peers.items()}
            for job, seconds in ours.items():
                others = {name: times[job] for name, times in sides.items() if job in times}
                lines.append(_line(trial.title.format(job), seconds, others))
    for _, print_row in sorted(lines, key=lambda line: line[0]):
        print_row()


def commands(_: Path) -> None:
    _check_covers(COMMANDS, import_module("protolearn.cli.arguments")._COMMANDS)
    with tempfile.TemporaryDirectory() as folder:
        trials = [
            Trial(f"`{name}`, {rows:,} rows", partial(_command_times, name, rows, Path(folder)))
            for rows, name in product((SMALL, LARGE), COMMANDS)
        ]
        _compare(trials)


def exports(_: Path) -> None:
    _check_covers(EXPORTS, import_module("protolearn.exports").SUFFIXES)
    trials = [
        Trial(f"`{name}` of {rows:,} rows, to {{}}", partial(_export_times, name, rows))
        for name, rows in product(("AutoLVQ", "GMLVQ"), (SMALL, LARGE))
    ]
    _compare(trials)


def estimators(_: Path) -> None:
    _check_covers(ESTIMATORS, public_estimators())
    trials = [
        Trial(
            f"`{name}.{{}}`, {rows:,} rows",
            partial(_estimator_times, name, rows),
            {who: partial(_peer_times, peer, case.table, rows) for who, peer in case.peers.items()},
        )
        for name, case in ESTIMATORS.items()
        for rows in (SMALL, case.large)
    ]
    _compare(trials)


BENCHMARKS = commands, exports, estimators
