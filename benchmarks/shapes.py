"""Spectra and textures."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import protolearn as pl
from protolearn.studies import fit_study

from .everyday import ours, tables, validated
from .harness import row


def meats(data: Path) -> None:
    table = next(table for table in tables(data) if table.name == "meats")
    loss, _, models = validated(table, ours)
    row("RMSE on meats, from the raw file", f"{loss * table.y.std():.2f}", target="0.65")
    orders = (
        np.random.default_rng(0).permutation(100),
        np.arange(100)[::-1],
        (np.arange(100) + 5).clip(max=99),
    )
    true, broken = [], []
    for model, (_, _, X, _) in zip(models, table.folds()):
        true += model.breaks_pattern(X).tolist()
        broken += [
            model.breaks_pattern(X.iloc[:, order].set_axis(X.columns, axis=1)).mean()
            for order in orders
        ]
    row("shuffled, reversed or shifted spectra noticed", f"{np.mean(broken):.1%}", target="99%")
    row("true ones noticed", f"{np.mean(true):.1%}", target="2%")


def scatter(data: Path) -> None:
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 120)
    amounts = rng.dirichlet(np.ones(4) * 3, 600)
    X = amounts @ np.exp(-(((axis - np.c_[[0.2, 0.45, 0.55, 0.8]]) / 0.08) ** 2))
    X = X * rng.lognormal(0, 0.2, (600, 1)) + rng.normal(0, 0.3, (600, 3)) @ axis ** np.c_[:3]
    X, y = X + rng.normal(0, 0.002, X.shape), amounts[:, 1]
    shapes = [X, *(savgol_filter(X, 11, 2, deriv=k) for k in (1, 2))]
    shapes += [((shape.T - shape.mean(axis=1)) / shape.std(axis=1)).T for shape in shapes]
    search = GridSearchCV(PLSRegression(), {"n_components": range(1, 16)})
    theirs = min(np.std(search.fit(Z[:300], y[:300]).predict(Z[300:]) - y[300:]) for Z in shapes)
    frame = pd.DataFrame(X, columns=[str(900 + 2 * j) for j in range(120)])
    our_error = np.std(
        pl.AutoLVQRegressor().fit(frame[:300], y[:300]).predict(frame[300:]) - y[300:]
    )
    row(
        "RMSE on simulated spectra",
        f"{our_error:.4f}",
        f"PLS {theirs:.4f}",
        our_error / theirs,
        "1",
    )


def textures(data: Path) -> None:
    import skimage

    rng, y = np.random.default_rng(0), np.arange(450) % 3
    pictures = [getattr(skimage.data, name)() for name in ("brick", "grass", "gravel")]
    halves = [
        np.array(
            [
                pictures[k][r : r + 32, c : c + 32]
                for k, r, c in zip(
                    y, rng.integers(480, size=450), left + rng.integers(224, size=450)
                )
            ]
        )
        for left in (0, 256)
    ]

    def patterns(patch: np.ndarray) -> np.ndarray:
        codes = (skimage.feature.local_binary_pattern(patch, 8 * r, r, "uniform") for r in (1, 2))
        return np.concatenate(
            [np.bincount(code.astype(int).ravel(), minlength=18) for code in codes]
        )

    old, new = (np.array(list(map(patterns, halve))) for halve in halves)
    theirs = make_pipeline(StandardScaler(), SVC(C=10)).fit(old, y).score(new, y)
    frame = pl.read_table(halves[0]).to_polars().with_columns(label=y)
    our_accuracy = np.mean(
        fit_study(frame, folds=2, repeats=1).model.predict(halves[1]).astype(int) == y
    )
    row(
        "accuracy on textures",
        f"{our_accuracy:.1%}",
        f"local binary patterns {theirs:.1%}",
        our_accuracy / theirs,
        "1",
    )


BENCHMARKS = meats, scatter, textures
