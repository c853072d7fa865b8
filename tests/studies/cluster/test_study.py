"""Clusters and regions are described by their rows, and mixed tables are grouped fairly."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import leaves_list

import protolearn as pl
from protolearn import names, report
from protolearn.studies import cluster_study, map_study

pytestmark = pytest.mark.slow
RNG = np.random.default_rng(0)
GENES = pd.DataFrame(
    RNG.lognormal(0, 0.3, (60, 6))
    * RNG.lognormal(0, 1, (60, 1))
    * np.repeat([[90, 9, 1, 30, 2, 5], [9, 90, 1, 2, 30, 5]], 30, axis=0)
).add_prefix("g")


def variants():
    """Each method under each distance, unless it has none to choose."""
    for method in names.CLUSTERERS:
        if method in ("Mixture", "AutoVQ"):
            yield pytest.param(method, {}, id=method)
            continue
        for distance in ("euclidean", "manhattan", "cosine", "correlation"):
            settings = {"distance": distance}
            if method == "Agglomerative":
                settings["linkage"] = "average"
            yield pytest.param(method, settings, id=f"{method}-{distance}")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method, settings", list(variants()))
def test_a_group_is_described_by_its_rows(method, settings):
    study = cluster_study(GENES, 2, method=method, settings=settings)
    means = GENES.groupby(study.assigned).mean()
    np.testing.assert_allclose(study.profiles.means, means)
    cards = report.page_of(study).sections[0].parts[0].cards
    for j, card in enumerate(cards):
        for name, _, side, *_ in (words.split() for words in card.traits if "(" in words):
            assert (side == "high") == (means[name][j] > GENES[name].mean())
    W = study.model.prototypes_
    assert (GENES.min().to_numpy() <= W).all() and (1.0001 * GENES.max().to_numpy() >= W).all()


def mixed(rng, k, n=400):
    group = rng.integers(k, size=n)
    noisy = [np.where(rng.random(n) < 0.9, group, rng.integers(k, size=n)) for _ in range(2)]
    return pd.DataFrame(
        {
            "plan": np.array(list("abcdef"))[noisy[0]],
            "channel": np.array(list("uvwxyz"))[noisy[1]],
            "visits": rng.normal(3.0 * group, 1),
            "flag": np.where(rng.random(n) < 0.02, "rare", "usual"),
            "town": [f"town {j}" for j in rng.integers(25, size=n)],
            "income": rng.lognormal(10, 1.2, n).round(),
            "truth": group,
        }
    )


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_no_rare_level_skewed_amount_or_long_category_decides(k):
    study = cluster_study(
        mixed(np.random.default_rng(k), k).assign(sex=RNG.choice(["f", "m"], 400)), label="truth"
    )
    if k == 1:
        assert study.verdict == "none"
    else:
        assert study.k == k and study.agreement > 0.8 and study.verdict != "none"


def test_labels_stability_and_shares(run):
    frame = mixed(np.random.default_rng(0), 3)
    frame.to_csv("t.csv", index=False)
    found = run("cluster", "t.csv", "--label=truth", "--label=income", "--json", "--out=out").json
    rows = pd.read_csv("out/rows.csv")
    assert not {"truth", "income"} & set(found["features"]) and min(found["stability"]) > 0.8
    means = [group["mean"]["value"] for group in found["labels"]["income"]]
    np.testing.assert_allclose(means, rows.groupby("prediction")["label_income"].mean())
    assert rows["certainty"].mean() > 0.9
    share = frame["plan"][rows["prediction"] == 0].value_counts(normalize=True)
    assert f"{share.index[0]} {share.iloc[0]:.0%}" in Path("out/report.html").read_text()
    assert max(cluster_study(RNG.normal(size=(300, 5)), 4).stability.overlaps) < 0.75


def test_a_slip_makes_no_group_and_no_region():
    frame = pd.DataFrame(
        RNG.normal(size=(300, 2)) + np.repeat([[0, 0], [8, 0], [0, 8]], 100, axis=0),
        columns=["a", "b"],
    )
    frame.loc[5, "a"] = 8000
    for study in (cluster_study(frame), map_study(frame)):
        assert len(study.sizes) == 3 and study.sizes.min() > 90
        assert "8000" in " ".join(study.data.remarks)


def test_the_tree_that_was_cut_is_written(run):
    GENES.to_csv("t.csv", index=False)
    said = run(
        "cluster", "t.csv", "--method=agglomerative", "--set=linkage=complete", "--k=2", "--out=out"
    ).out
    order = np.argsort(pd.read_csv("out/rows.csv")["leaf"].to_numpy())
    np.testing.assert_array_equal(order, leaves_list(pl.load("out/model.npz").linkage_))
    assert "complete linkage" in said
    assert Path("out/tree.nwk").read_text().lstrip("(").startswith(f"'line {order[0] + 2}'")


def test_a_far_rare_group_is_not_taken_for_slips():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4))).add_prefix("v")
    rows.iloc[:12, :2] += 80
    study = cluster_study(rows)
    assert study.sizes.tolist() == [988, 12]
    assert study.profiles.means[1, 0] == pytest.approx(80, abs=1)


def test_groups_of_shares_are_described_by_their_shares():
    """The first kind has four times the share of column 0, and a tenth of the reads."""
    rng, kind = np.random.default_rng(0), np.arange(200) % 2
    shares = np.where(kind[:, None], [1, 4, 2, 2, 2, 2], [4, 1, 2, 2, 2, 2]) / 13
    counts = rng.poisson(shares * rng.lognormal(6 + 2.3 * kind, 0.3)[:, None])
    study = cluster_study(pd.DataFrame(counts).add_prefix("g"), settings={"view": "shares"})
    means = study.profiles.means[study.assigned[:2]]
    np.testing.assert_allclose(means / means.sum(axis=1, keepdims=True), shares[:2], atol=0.01)
