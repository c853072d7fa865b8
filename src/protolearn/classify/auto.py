"""The GMLVQ model that the data ask for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..codebook import Codebook
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.rows import Rows
from ..progress import track
from ..validation import check_count, check_number, generator, keep_parameters
from .base import NearestPrototype
from .calibration import Calibration, inner_folds
from .relevance import Readable
from .search import LADDERS, Ladder, at_rank

_SEARCHED = 20_000  # rows
_FEW_ERRORS = 3  # with no more, no other model could prove itself better
_HELD_OUT = 800  # rows; folds beyond these add more time than knowledge


@dataclass(frozen=True)
class Trial:
    """One model that was tried, and its accuracy on rows held out from it."""

    matrices: str  # "global" or "local"
    prototypes_per_class: int
    shrinkage: float
    regularization: float
    rank: int | None
    n_prototypes: int
    accuracy: float
    error: float  # the standard error of `accuracy`


@dataclass(frozen=True)
class _Tried:
    ladder: Ladder
    size: int
    books: list[Codebook]
    distances: Array  # from each held-out row to each class
    wrong: Array
    loss: Array  # each row's Brier score: it ranks models as errors do, with less noise
    rank: int | None = None


class AutoLVQ(Readable, NearestPrototype):
    """Chooses the prototypes a class, global or local matrices, regularisation and rank.

    Models grow from warm starts for as long as that helps on inner folds. The simplest one whose
    held-out loss is within `tolerance` standard errors of the best is then trained on all rows.

    max_prototypes: the most prototypes a class to try.
    `trials_` lists what was tried, and `chosen_` is the one taken.
    """

    _in_chunks = True
    max_prototypes: int
    tolerance: float
    random_state: Any

    def __init__(
        self,
        *,
        max_prototypes: int = 243,
        tolerance: float = 0.5,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(self, locals())

    def _fit(self, rows: Rows) -> None:
        check_count("max_prototypes", self.max_prototypes)
        check_number("tolerance", self.tolerance)
        rng = generator(self.random_state)
        judge = _Judge(rows.sample(_SEARCHED, rng), len(self.classes_))
        tried = self._search(judge, rng)
        best = min(tried, key=lambda t: judge.mean(t.loss))
        simple_first = sorted(tried, key=lambda t: (t.size, t.ladder.local, judge.mean(t.loss)))
        chosen = next(
            t
            for t in simple_first
            if t.wrong.sum() <= _FEW_ERRORS or judge.as_good(t, best, self.tolerance)
        )
        chosen = judge.at_least_rank(chosen)

        sizes = [size for size in self._sizes(chosen.ladder) if size <= chosen.size]
        *_, (book, history) = chosen.ladder.climb(rows, Scaler.of(rows), sizes, rng)
        self._adopt(at_rank(book, chosen.rank) if chosen.rank else book, history)
        self._calibrate(chosen.distances, judge.y, judge.weight)
        self.trials_, self.chosen_ = [judge.describe(t) for t in tried], judge.describe(chosen)

    def _sizes(self, ladder: Ladder) -> list[int]:
        return sorted({min(size, self.max_prototypes) for size in ladder.sizes})

    def _search(self, judge: "_Judge", rng: np.random.Generator) -> list[_Tried]:
        tried: list[_Tried] = []
        for ladder in track(LADDERS, "Choosing the model"):
            sizes = self._sizes(ladder)
            climbs = [ladder.climb(rows, scaler, sizes, rng) for rows, scaler, _ in judge.folds]
            losses = []
            for size, rungs in zip(sizes, zip(*climbs)):
                tried.append(judge.test(ladder, size, [book for book, _ in rungs]))
                losses.append(judge.mean(tried[-1].loss))
                if len(tried) > 1 and tried[0].wrong.sum() <= _FEW_ERRORS:
                    return tried  # the second only shows what more prototypes would do
                if size >= judge.largest_class or (len(losses) > 1 and losses[-1] > losses[-2]):
                    break
        return tried


class _Judge:
    """Compares models on the same held-out rows."""

    def __init__(self, rows: Rows, n_classes: int) -> None:
        everyone = np.arange(len(rows))
        splits = inner_folds(rows, 4) or [(everyone, everyone)]
        splits = splits[: -(-_HELD_OUT // len(splits[0][1]))]
        pairs = [(rows.take(a), rows.take(b)) for a, b in splits]
        self.folds = [(train, Scaler.of(train), held) for train, held in pairs]
        self.y = np.concatenate([held.y for _, held in pairs])
        self.weight = np.concatenate([held.weight for _, held in pairs])
        self.n_classes, self.have = n_classes, np.bincount(rows.y)
        self.largest_class = np.bincount(pairs[0][0].y).max()

    def test(self, ladder: Ladder, size: int, books: list[Codebook]) -> _Tried:
        each = [b.class_distances(f[2], self.n_classes) for b, f in zip(books, self.folds)]
        D = np.concatenate(each)
        miss = Calibration.of(D, self.y, self.weight).probabilities(D)
        miss[np.arange(len(D)), self.y] -= 1
        return _Tried(ladder, size, books, D, D.argmin(axis=1) != self.y, (miss**2).sum(axis=1))

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weight))

    def error(self, values: Array) -> float:
        spread = np.linalg.norm(self.weight * (values - self.mean(values)))
        return float(spread / self.weight.sum())

    def as_good(self, tried: _Tried, best: _Tried, tolerance: float) -> bool:
        excess = tried.loss - best.loss
        return self.mean(excess) <= tolerance * self.error(excess)

    def at_least_rank(self, full: _Tried) -> _Tried:
        """`full` without the directions that hardly change a decision, and do not lower its
        loss."""
        rank = 2
        while rank <= min(full.books[0].space.distance.weights_.shape[-2] // 2, 32):
            cut = self.test(full.ladder, full.size, [at_rank(book, rank) for book in full.books])
            changed = cut.distances.argmin(axis=1) != full.distances.argmin(axis=1)
            if self.mean(changed) <= 0.005 and self.mean(cut.loss) <= self.mean(full.loss):
                return replace(cut, rank=rank)
            rank *= 2
        return full

    def describe(self, tried: _Tried) -> Trial:
        ladder = tried.ladder
        return Trial(
            "local" if ladder.local else "global",
            tried.size,
            ladder.shrinkage,
            ladder.regularization,
            tried.rank,
            int(np.minimum(self.have, tried.size).sum()),
            1 - self.mean(tried.wrong),
            self.error(tried.wrong),
        )
