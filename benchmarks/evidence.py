"""Whether intervals and tests keep their promises, by simulation."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from protolearn.studies import cluster_study, fit_study

from .harness import row

STUDIES = 100


def drawn(rng: np.random.Generator, rows: int, each: int = 1, effect: float = 0.8) -> pd.DataFrame:
    """With `each` rows for a subject."""
    subject = np.arange(rows) // each
    y = subject % 2
    X = 0.8 * rng.normal(size=(rows, 4))[subject] + 0.6 * rng.normal(size=(rows, 4))
    frame = pd.DataFrame(X + effect * np.outer(y, [1, 1, 0, 0]), columns=list("abcd"))
    frame = frame.assign(patient=[f"P{k}" for k in subject], outcome=y)
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def steadiness(data: Path) -> None:
    ranges = []
    for table in range(5):
        frame = drawn(np.random.default_rng(table), 90)
        ranges.append(np.ptp([fit_study(frame, seed=seed).scores.auc.value for seed in range(5)]))
    row("range of the AUC over five seeds, at 90 rows", f"{np.mean(ranges):.3f}", target="0.03")


def coverage(data: Path) -> None:
    """The truth is the mean score of the folds' models on very many new rows."""
    for rows, each in ((60, 1), (60, 3), (600, 1), (600, 3)):
        rng, covered = np.random.default_rng(rows + each), []
        new = drawn(rng, 20_000)
        for _ in range(STUDIES):
            study = fit_study(drawn(rng, rows, each), repeats=1 + (rows < 100), beyond="a")
            X = study.model.encode(new)
            truth = np.mean(
                [roc_auc_score(new.outcome, m.predict_proba(X)[:, 1]) for m in study.fold_models]
            )
            gain = truth - roc_auc_score(new.outcome, new.a)
            auc, added = study.scores.auc, study.evidence.added.gain
            covered.append([auc.low <= truth <= auc.high, added.low <= gain <= added.high])
        shares = "{:.0%}, {:.0%}".format(*np.mean(covered, axis=0))
        row(
            f"AUC and added value covered, {rows} rows, {each} a subject",
            shares,
            target="92 to 98%",
        )


def false_findings(data: Path) -> None:
    rng, permuted, compared = np.random.default_rng(0), [], []
    for _ in range(STUDIES):
        frame = drawn(rng, 60, 3, effect=0)
        study = fit_study(frame, model="glvq", folds=2, repeats=1, permutations=19)
        permuted.append(study.evidence.p_value <= 0.05)
        cells = drawn(rng, 600, 50, effect=0)
        groups = cluster_study(cells, 4, label="outcome")
        compared.append(groups.comparisons["outcome"].p_values.min() < 0.05)
    row("permutation tests that reject without an effect", f"{np.mean(permuted):.0%}", target="6%")
    row("comparisons of samples that do", f"{np.mean(compared):.0%}", target="6%")


BENCHMARKS = steadiness, coverage, false_findings
