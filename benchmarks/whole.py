"""Tables with dates, texts and many levels, beside skrub and CatBoost."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from .everyday import Table, catboost, ours, tables, validated
from .harness import row

warnings.simplefilter("ignore")


def whole_tables(data: Path) -> list[Table]:
    frames = {path.name.partition(".")[0]: pd.read_csv(path) for path in data.glob("whole/*.gz")}
    return [
        Table(name, frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(), frame.columns[-1] == "class")
        for name, frame in sorted(frames.items())
    ]


def tested(table: Table, model: BaseEstimator) -> tuple[float, float]:
    """The loss on the last quarter, and the seconds of the fit on the rest."""
    cut, start = 3 * len(table.y) // 4, time.perf_counter()
    model.fit(table.X[:cut], table.y[:cut])
    seconds = time.perf_counter() - start
    return table.loss(model, table.X[cut:], table.y[cut:]), seconds


def loss(data: Path) -> None:
    from skrub import TableVectorizer

    ratios, speeds = [], []
    for table in whole_tables(data):
        ours(table).fit(table.X[::9], table.y[::9])
        our_loss = tested(table, ours(table).set_params(n_jobs=1))
        peer = tested(table, make_pipeline(TableVectorizer(), catboost(table)))
        ratios.append(our_loss[0] / peer[0])
        speeds.append(peer[1] / our_loss[1])
        row(table.name, *(f"{loss:.3f} in {s:.1f} s" for loss, s in (our_loss, peer)), ratios[-1])
    row("loss over the peer's, geometric mean", "", "", gmean(ratios), "at most 0.97")
    row("times faster, geometric mean", "", "", gmean(speeds), "5")


def noise(data: Path) -> None:
    rng, ratios, shares = np.random.default_rng(0), [], []
    words = np.array(["".join(rng.choice(list("aeioubdklmnrst"), 6)) for _ in range(500)])
    for table in tables(data):
        n = len(table.y)
        X = table.X.assign(
            when=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(24 * 900, size=n), "h"),
            remark=[" ".join(sentence) for sentence in words[rng.zipf(1.3, (n, 8)) % len(words)]],
            level=[f"L{k}" for k in rng.integers(5000, size=n)],
        )
        plain, noisy = (validated(variant, ours) for variant in (table, table._replace(X=X)))
        ratios.append(noisy[0] / plain[0])
        shares.append(np.mean([model.relevances_[-3:].sum() for model in noisy[2]]))
    row("loss with three noise columns, mean", "", "", gmean(ratios), "at most 1.01")
    row("the same, worst table", "", "", max(ratios))
    row("their relevance, worst table", "", "", max(shares), "at most 0.03")


BENCHMARKS = loss, noise
