"""The default models beside boosted trees and an explainable boosting machine, on everyday
tables."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import gmean
from sklearn.base import BaseEstimator
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold

import protolearn as pl

from .harness import row

SPECTRA = "meats"  # suits no tree, and would flatter the mean ratio
SHUFFLES = 3  # of each column, in each fold
WILD_CELLS = 5  # in the training rows, and as many in the held-out rows


class Table(NamedTuple):
    name: str
    X: pd.DataFrame
    y: NDArray
    has_classes: bool

    def folds(self) -> Iterator[tuple[pd.DataFrame, NDArray, pd.DataFrame, NDArray]]:
        splitter = (StratifiedKFold if self.has_classes else KFold)(5, shuffle=True, random_state=0)
        for a, b in splitter.split(self.X, self.y):
            yield self.X.iloc[a], self.y[a], self.X.iloc[b], self.y[b]

    def loss(self, model: BaseEstimator, X: pd.DataFrame, y: NDArray) -> float:
        if self.has_classes:
            return log_loss(y, model.predict_proba(X), labels=model.classes_)
        return root_mean_squared_error(y, model.predict(X)) / self.y.std()


def tables(data: Path) -> Iterator[Table]:
    """Every table in the folder `everyday`; the last column is `class`, or a numeric `target`."""
    for path in sorted(data.glob("everyday/*.csv.gz")):
        X = pd.read_csv(path)
        target = X.pop(X.columns[-1])
        yield Table(path.name.partition(".")[0], X, target.to_numpy(), target.name == "class")


def ours(table: Table, seed: int = 0) -> BaseEstimator:
    return (pl.AutoLVQ if table.has_classes else pl.AutoLVQRegressor)(random_state=seed)


def with_categories(table: Table) -> Table:
    """Trees want each category's levels declared, and CatBoost takes no gap among them."""
    text = table.X.select_dtypes(exclude="number")
    levels = {
        name: cells.fillna("?").astype(str).astype("category") for name, cells in text.items()
    }
    return table._replace(X=table.X.assign(**levels))


def catboost(table: Table) -> BaseEstimator:
    from catboost import CatBoostClassifier, CatBoostRegressor

    return (CatBoostClassifier if table.has_classes else CatBoostRegressor)(
        cat_features=list(table.X.select_dtypes("category")),
        thread_count=1,
        verbose=0,
        allow_writing_files=False,
    )


def lightgbm(table: Table) -> BaseEstimator:
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMClassifier if table.has_classes else LGBMRegressor)(n_jobs=1, verbose=-1)


def ebm(table: Table) -> BaseEstimator:
    """With two outer bags in place of fourteen, which would take hours on one core."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingClassifier if table.has_classes else ExplainableBoostingRegressor
    return kind(n_jobs=1, outer_bags=2)


def validated(
    table: Table, make: Callable[[Table], BaseEstimator]
) -> tuple[float, float, list[BaseEstimator]]:
    """The mean loss, the mean seconds of a fit, and the folds' models."""
    losses, seconds, models = [], [], []
    for X, y, held, truth in table.folds():
        start = time.perf_counter()
        models.append(make(table).fit(X, y))
        seconds.append(time.perf_counter() - start)
        losses.append(table.loss(models[-1], held, truth))
    return float(np.mean(losses)), float(np.mean(seconds)), models


def loss(data: Path) -> None:
    head = "table", "ours", "CatBoost", "LightGBM", "ratio", "prototypes", "landmarks", "seconds"
    print(f"\n| {' | '.join(head)} | CatBoost's | LightGBM's |\n{'|---' * 10}|")
    ratios, speeds, sizes = {True: [], False: []}, [], {True: [], False: []}
    for table in tables(data):
        ours(table).fit(table.X[::5], table.y[::5])
        our_loss = validated(table, ours)
        peers = [validated(with_categories(table), make) for make in (catboost, lightgbm)]
        losses, seconds, _ = zip(our_loss, *peers)
        prototypes, landmarks = np.median(
            [(len(model.prototypes_), model.chosen_.n_landmarks) for model in our_loss[2]], axis=0
        )
        if table.name != SPECTRA:
            ratios[table.has_classes].append(np.array(losses) / losses[1])
        speeds.append(seconds[1] / seconds[0])
        classes = len(set(table.y)) if table.has_classes else 1
        sizes[table.has_classes].append((prototypes + landmarks) / classes)
        cells = [f"{value:.3f}" for value in (*losses, losses[0] / losses[1])]
        cells += [f"{prototypes:.0f}", f"{landmarks:.0f}", *(f"{value:.2f}" for value in seconds)]
        print(f"| {table.name} | {' | '.join(cells)} |", flush=True)
    print()
    for has_classes, task, most, few in ((True, "classes", 0.94, 4), (False, "numbers", 0.98, 8)):
        our_loss, _, light = gmean(ratios[has_classes])
        row(
            f"loss over CatBoost's, {task}",
            "",
            f"LightGBM {light:.3f}",
            our_loss,
            f"at most {most}",
        )
        size = np.median(sizes[has_classes])
        row(f"median prototypes and landmarks, {task}", f"{size:g}", target=f"at most {few}")
    worst = max(each[0] for each in ratios[True] + ratios[False])
    row("loss over CatBoost's, the worst table", "", "", worst, "at most 1.05")
    row("times faster than CatBoost, geometric mean", "", "", gmean(speeds), "20")


def explainable(data: Path) -> None:
    """Apart from `loss`, as it takes half an hour."""
    print("\n| table | ours | EBM | seconds | EBM's |\n|---|---|---|---|---|")
    for table in tables(data):
        our_loss, theirs = validated(table, ours), validated(with_categories(table), ebm)
        print(
            f"| {table.name} | {our_loss[0]:.3f} | {theirs[0]:.3f} | {our_loss[1]:.2f} | "
            f"{theirs[1]:.2f} |",
            flush=True,
        )


def _with_noise(table: Table, rng: np.random.Generator) -> Table:
    n = len(table.y)
    draws = (
        lambda: rng.standard_normal(n),
        lambda: rng.lognormal(0, 1.5, n),
        lambda: rng.choice(list("abcdefgh"), n),
    )
    noise = {f"noise {j}": draws[j % 3]() for j in range(table.X.shape[1] // 2)}
    return table._replace(X=table.X.join(pd.DataFrame(noise)))


def _with_wild_cells(X: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    numbers = X.select_dtypes("number").astype(float)
    for _ in range(WILD_CELLS):
        i, j = rng.integers(numbers.shape)
        numbers.iloc[i, j] = 1000 * numbers.iloc[:, j].abs().max()
    return X.drop(columns=numbers.columns).join(numbers)[X.columns]


def _harms(table: Table, models: list[BaseEstimator], rng: np.random.Generator) -> NDArray:
    """The held-out loss with each column shuffled."""
    harms = np.zeros(table.X.shape[1])
    for model, (_, _, held, truth) in zip(models, table.folds()):
        for j, name in enumerate(held):
            for _ in range(SHUFFLES):
                shuffled = held.assign(**{name: rng.permutation(held[name].to_numpy())})
                harms[j] += table.loss(model, shuffled, truth)
    return harms


def robustness(data: Path) -> None:
    rng, found = np.random.default_rng(0), []
    print(
        "\n| table | noise's relevance | loss with noise | with wild cells | rank | seeds apart |"
    )
    print("|---" * 6 + "|")
    for table in tables(data):
        plain, _, models = validated(table, ours)
        noisy, _, noisy_models = validated(_with_noise(table, rng), ours)
        share = np.mean([model.relevances_[table.X.shape[1] :].sum() for model in noisy_models])
        wild = [
            table.loss(ours(table).fit(_with_wild_cells(X, rng), y), _with_wild_cells(T, rng), t)
            for X, y, T, t in table.folds()
        ]
        first, second = (ours(table, seed).fit(table.X, table.y).relevances_ for seed in (0, 1))
        harms = _harms(table, models, rng)
        rank = 1 + (harms > harms[first.argmax()]).sum()
        found.append(
            [share, noisy / plain, np.mean(wild) / plain, rank, np.abs(first - second).max()]
        )
        print(f"| {table.name} | {' | '.join(f'{value:.3f}' for value in found[-1])} |", flush=True)
    shares, noisy, wild, ranks, apart = np.array(found).T
    print()
    row(
        "relevance of noise columns",
        f"{shares.mean():.1%}, at most {shares.max():.1%}",
        target="3%",
    )
    row("loss with them", f"at most {noisy.max():.3f}", "", gmean(noisy), "under 1.02")
    row("loss with wild cells", f"at most {wild.max():.3f}", "", gmean(wild), "about 1")
    row(
        "most relevant among the two most harmful",
        f"{(ranks <= 2).sum()} of {len(ranks)}",
        target="14",
    )
    row("a relevance between two seeds", f"{np.median(apart):.3f} apart, at most {apart.max():.3f}")


BENCHMARKS = (loss, robustness, explainable)
