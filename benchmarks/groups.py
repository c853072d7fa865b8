"""`cluster` and `map` with no option, on tables whose groups are known."""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import protolearn as pl
from protolearn.studies import cluster_study, map_study

from .harness import apart, blobs, load, module_beside, race, row, versus

PEERS = {"silhouette": "k-means by silhouette", "bic": "mixtures by BIC", "hdbscan": "HDBSCAN"}
TARGETS = {"real": (0.65, 0.58), "shapes": (0.87, 0.75), "hidden": (0.85, 0.70)}
COMMANDS = {"cluster": cluster_study, "map": map_study}


def _scores_on(path: Path, peers: dict[str, list[float]]) -> dict[str, object]:
    """For each method, its adjusted Rand index, and whether it says that there are no groups."""
    truth, scores = pd.read_csv(path)["class"], {"family": path.name.partition(".")[0]}
    for name, study_of in COMMANDS.items():
        study = study_of(path, label="class")
        scores[name] = adjusted_rand_score(truth, study.groups)
        scores[f"{name} none"] = study.verdict == "none"
    for name in PEERS:
        count, scores[name] = peers[name]
        scores[f"{name} none"] = count == 1
    return scores


def families(data: Path) -> None:
    warnings.simplefilter("ignore", FutureWarning)  # of the peers
    groups = module_beside(data, "groups")
    paths = sorted(groups.FOLDER.glob("*.csv"))
    tables = pd.DataFrame([_scores_on(path, groups.peers_on(path)) for path in paths])
    means, sums = tables.groupby("family").mean(), tables.groupby("family").sum()
    for family, targets in TARGETS.items():
        index = means.loc[family]
        beside = ", ".join(f"{words} {index[name]:.2f}" for name, words in PEERS.items())
        for command, target in zip(COMMANDS, targets):
            ratio = index[command] / index[list(PEERS)].max()
            row(f"`{command}`, {family}", f"{index[command]:.3f}", beside, ratio, str(target))
    for family, words, target in (("none", "clouds", "all"), ("real", "real tables", "at most 3")):
        count, total = sums.loc[family], (tables.family == family).sum()
        ours = ", ".join(f"`{name}` {count[f'{name} none']:.0f}" for name in COMMANDS)
        beside = ", ".join(f"{peer} {count[f'{name} none']:.0f}" for name, peer in PEERS.items())
        row(f"no groups are found, of {total} {words}", ours, beside, target=target)


def round_groups(data: Path) -> None:
    for name in ("s1", "s2", "s3", "s4", "a3", "unbalance", "birch1"):
        X, y = load(data, name)
        model, count = pl.AutoVQ().fit(X), len(set(y))
        ours = f"{adjusted_rand_score(y, model.labels_):.2f} with {model.n_clusters_} groups"
        told = adjusted_rand_score(y, pl.KMeans(count, scale=True).fit(X).labels_)
        row(f"`AutoVQ`, {name}", ours, f"k-means, told of the {count}, {told:.2f}")


def _by_bic(X: NDArray) -> GaussianMixture:
    """As in scikit-learn's example "Gaussian Mixture Model Selection", but without its folds."""
    mixtures = (
        GaussianMixture(count, covariance_type=shape, random_state=0).fit(X)
        for count in range(1, 13)
        for shape in ("spherical", "diag", "tied", "full")
    )
    return min(mixtures, key=lambda mixture: mixture.bic(X))


def choosing(_: Path) -> None:
    X, model = blobs(1_000_000, 20, 5, dtype=float)[0], pl.AutoVQ()
    for rows, target in ((200, "1"), (2000, "1, and under 2 s"), (20_000, "1")):
        peers = {"mixtures by BIC": partial(_by_bic, X[:rows])}
        versus(f"`AutoVQ`, {rows:,} x 20", partial(model.fit, X[:rows]), peers, target, 2)
    whole, tenth = race(partial(model.fit, X), partial(model.fit, X[:100_000]), repeats=1)
    beside = f"a tenth of the rows {tenth:.3g} s"
    row("`AutoVQ`, 1M x 20", f"{whole:.3g} s", beside, whole / tenth, "at most 10")


def _cells(count: int) -> tuple[NDArray, NDArray]:
    """Twelve kinds of unequal share, each with some of 20 markers, on the arcsinh scale."""
    rng = np.random.default_rng(0)
    means = (rng.random((12, 20)) < 0.35) * rng.uniform(2, 4, (12, 20))
    kinds = rng.choice(12, count, p=rng.dirichlet(np.ones(12)))
    return rng.normal(means[kinds], 0.6).astype(np.float32), kinds


def cytometry(_: Path) -> None:
    X, kinds = _cells(1_000_000)
    theirs, their_index = apart("flowsom_peer.py", ["flowsom==0.2.2"], [X, kinds])
    for shape in (None, (10, 10)):
        som = pl.SOM(shape, distance="auto", scale="even")
        som.fit(X[:2000])
        start = time.perf_counter()
        found = som.fit(X).regions_[som.labels_]
        seconds = time.perf_counter() - start
        row(
            f"a map of {len(som.regions_):,} units with regions, 1M cells x 20 markers",
            f"{seconds:.3g} s, index {adjusted_rand_score(kinds, found):.3f}",
            f"FlowSOM's 100 units {theirs:.3g} s, index {their_index:.3f}",
            theirs / seconds,
            "2",
        )


BENCHMARKS = families, round_groups, choosing, cytometry
