"""Whether what a default model shows is true to it: its prototypes, reasons and privacy."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

import protolearn as pl

from .everyday import Table, catboost, ours, tables, with_categories
from .harness import race, row

EXPLAINED = 30  # rows
ORDERS = 150  # for each, beside as many real background rows
SHIFTED = 8  # rows, one at a time


def typical(table: Table, model: BaseEstimator) -> tuple[float, float]:
    """The shares of the prototypes that lie among their rows, and that serve themselves."""
    cases, numbers = model.prototype_table(), table.X.select_dtypes("number")
    served_by = model.nearest_prototype(table.X)
    apart = [
        (cases[numbers.columns] - numbers.groupby(served_by).agg(centre)).abs() / numbers.std()
        for centre in ("mean", "median")
    ]
    is_typical = ~(np.fmin(*apart) > 0.25).any(axis=1)
    is_served = model.nearest_prototype(cases[table.X.columns]) == cases.index
    return is_typical.mean(), is_served.mean()


def cosines(table: Table, model: BaseEstimator, rng: np.random.Generator) -> NDArray:
    """Between `explain` and Shapley values that are sampled with real rows as the background."""
    X, width = table.X, table.X.shape[1]
    rows = rng.choice(len(X), EXPLAINED, replace=False)
    why, found = model.explain(X.iloc[rows]), []
    for at, own_row in enumerate(rows):
        ranks = rng.permuted(np.tile(np.arange(width), (ORDERS, 1)), axis=1)
        others = np.tile(rng.integers(len(X), size=ORDERS), 2)[:, None, None]
        ranks = np.vstack([ranks, width - 1 - ranks])
        source = np.where(ranks[:, None] < np.arange(width + 1)[:, None], own_row, others)
        cells = source.reshape(-1, width).T
        mixed = pd.DataFrame({name: X[name].array.take(taken) for name, taken in zip(X, cells)})
        if table.has_classes:
            pair = model.prototype_labels_[[why.nearest[at], why.runner_up[at]]]
            logs = np.log(model.predict_proba(mixed).clip(1e-300))
            answers = logs[:, np.searchsorted(model.classes_, pair)] @ [1, -1]
        else:
            answers = model.predict(mixed)
        steps = np.diff(answers.reshape(len(ranks), -1))
        sampled, shares = np.take_along_axis(steps, ranks, axis=1).mean(axis=0), why.shares[at]
        found.append(sampled @ shares / np.linalg.norm(sampled) / np.linalg.norm(shares))
    return np.array(found)


def given_back(table: Table, model: BaseEstimator, rng: np.random.Generator) -> float:
    """The median share of a shift in one row's target by which its prediction moves."""
    moved, shift = [], 2 * table.y.std()
    for shifted in rng.choice(len(table.y), SHIFTED, replace=False):
        other = ours(table).fit(table.X, table.y + shift * (np.arange(len(table.y)) == shifted))
        one = table.X.iloc[[shifted]]
        moved.append((other.predict(one) - model.predict(one))[0] / shift)
    return float(np.median(moved))


def explaining_speed(table: Table, model: BaseEstimator) -> float:
    """How many times faster than CatBoost's SHAP values 1,000 rows are explained."""
    from catboost import Pool

    rows, coded = np.random.default_rng(0).integers(len(table.y), size=1000), with_categories(table)
    trees = catboost(coded).fit(coded.X, coded.y)
    pool = Pool(coded.X.iloc[rows], cat_features=trees.get_cat_feature_indices())
    our_seconds, theirs = race(
        lambda: model.explain(table.X.iloc[rows]),
        lambda: trees.get_feature_importance(pool, type="ShapValues", thread_count=1),
        repeats=0,
    )
    return theirs / our_seconds


def hidden_product(_: Path) -> None:
    X = np.random.default_rng(0).normal(size=(5750, 252))
    y = X[:, 17] * X[:, 140] > 0
    accuracy = pl.AutoLVQ().fit(X[:750], y[:750]).score(X[750:], y[750:])
    row("a product among 250 idle columns, from 750 rows", f"{accuracy:.1%}", target="90%")


def faithfulness(data: Path) -> None:
    warnings.simplefilter("ignore")
    print("table prototypes landmarks typical served cosine lowest-tenth speed given-back")
    for table in tables(data):
        model, rng = ours(table).fit(table.X, table.y), np.random.default_rng(0)
        agreement = np.quantile(cosines(table, model, rng), [0.5, 0.1])
        figures = *typical(table, model), *agreement, explaining_speed(table, model)
        back = "" if table.has_classes else f"{given_back(table, model, rng):.2f}"
        sizes = model.chosen_.n_prototypes, model.chosen_.n_landmarks
        print(table.name, *sizes, *(f"{figure:.2f}" for figure in figures), back, flush=True)


BENCHMARKS = faithfulness, hidden_product
