"""Lloyd's iteration under any distance, and the swaps that lead it out of poor optima."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.journal import journaled
from ..engine.chunks.rows import Rows
from ..engine.loops.lloyd import BoundedSums
from ..fitting.batch_steps import hard_sums, membership, moved, ranked

_STEPS_BEFORE_SWAPS = 10  # enough to show which centres are idle
_STEPS_OF_A_TRIAL = 6  # enough to show whether a swap pays
_SPARE_TRIALS = 20  # beyond one for each centre, so that a few centres get a fair search too
_CLEAR_GAIN = 0.1  # of a cluster's mean error; further steps alone would often gain less
_MOST_MISSES = 4  # in a row: each of the two idlest centres, in each of the two worst clusters


@dataclass(frozen=True)
class _Clusters:
    """How the rows fall to some centres."""

    winners: Array  # each row's nearest centre
    runners_up: Array  # and its second nearest
    distances: Array  # to its winner
    error: Array  # each centre's summed distance from its rows
    use: Array  # how much the error would rise without it

    @classmethod
    def of(cls, rows: Rows, space: Space, W: Array) -> "_Clusters":
        index, distances = ranked(rows, space.distance, W, 2)
        winners, runners_up = index.T
        nearest, second = distances.T
        error = np.bincount(winners, rows.weight * nearest, len(W))
        use = np.bincount(winners, rows.weight * (second - nearest), len(W))
        return cls(winners, runners_up, nearest, error, use)


@dataclass(frozen=True)
class Lloyd:
    """Works on `rows`, which are in `space`. Dead centres are revived on rows of `sample`."""

    rows: Rows
    sample: Rows
    space: Space

    def run(self, W: Array, max_iter: int, settled: float) -> tuple[Array, list[float]]:
        """Iterate until the centres' summed squared move is at most `settled`.

        Returns the centres, and the error before each move.
        """
        history = []
        bounded = self.rows.tracker(BoundedSums, W) if self.space.is_tiled else None
        # Rounding moves even a settled centre.
        settled = max(settled, float(np.finfo(self.rows.X.dtype).eps) ** 2 * float((W**2).sum()))
        for _ in range(max_iter):
            if bounded:
                offsets, mass, errors = journaled(self.rows, (W,), partial(bounded, W))
                rounded = W.astype(self.rows.X.dtype)
                new = moved(rounded, offsets, mass[:, None], self.space.distance)
            else:
                new, mass, errors = self._step(W)
            history.append(float(errors.sum()))
            revived = self._revive(new, np.flatnonzero(mass <= 0))
            move = float(((new - W) ** 2).sum())
            W = new
            stalled = len(history) > 1 and history[-1] >= history[-2]
            if (move <= settled and not revived) or (stalled and (revived or not bounded)):
                break
        return W, history

    def _step(self, W: Array) -> tuple[Array, Array, Array]:
        """The centre of the rows that each of `W` wins, their weight, and their error."""
        distance = self.space.distance
        if distance.mean_is_centre:
            offsets, mass, errors = hard_sums(self.rows, self.space, W)
            return moved(W, offsets, mass, distance), mass.max(axis=1), errors
        winners, distances = ranked(self.rows, distance, W, 1)
        members = membership(winners[:, 0], self.rows.weight, len(W))
        centres = distance.search.centres(self.rows.X, members, W)
        return centres, members.sum(axis=0), members.T @ distances

    def _revive(self, W: Array, dead: Array) -> bool:
        """Put the `dead` centres on the rows that are served worst."""
        if not dead.size:
            return False
        distance = self.space.distance
        X = self.sample.X
        errors = ranked(self.sample, distance, np.delete(W, dead, axis=0), 1)[1][:, 0]
        before = W[dead]
        for j in dead:
            if errors.max() > 0:
                W[j] = distance.search.prototypes_at(X, np.array([errors.argmax()]))[0]
                errors = np.minimum(errors, distance.pairwise(X, W[j : j + 1])[:, 0])
        return not np.array_equal(before, W[dead])

    def swapped(self, W: Array, settled: float, rng: np.random.Generator) -> Array:
        """Move the least useful centres into the worst clusters, for as long as that pays.

        Many move at once at first, and fewer after each trial that gains little.
        """
        W, _ = self.run(W, _STEPS_BEFORE_SWAPS, settled)
        clusters = _Clusters.of(self.rows, self.space, W)
        most = len(W) // 4
        misses = 0
        for _ in range(_SPARE_TRIALS + len(W)):
            error = clusters.error
            idle = np.argsort(clusters.use)
            worst = np.argsort(-error)
            paying = (clusters.use[idle] < error[worst] / 2).sum()
            count = np.clip(paying, 1, max(most, 1))
            # After a miss, vary first the cluster to split and then the centre to move.
            targets = worst[misses % 2 :][:count]
            trial = self._moved_into(W, clusters, idle[misses // 2 :], targets, rng)
            trial, history = self.run(trial, _STEPS_OF_A_TRIAL, settled)
            gain = error.sum() - history[-1]
            if gain > 0:
                W = trial
                clusters = _Clusters.of(self.rows, self.space, W)
            if gain > _CLEAR_GAIN * error.mean():
                misses = 0
            elif count > 1:
                most = count // 4
            else:
                misses += 1
                if misses >= _MOST_MISSES:
                    break
        return W

    def _moved_into(
        self, W: Array, clusters: _Clusters, idle: Array, targets: Array, rng: np.random.Generator
    ) -> Array:
        """`W`, with one of the `idle` centres on a row of each of the clusters `targets`."""
        trial = W.copy()
        is_needed = np.zeros(len(W), bool)
        is_needed[targets] = True
        waiting = list(targets)
        for centre in idle:
            if waiting and not is_needed[centre] and clusters.error[waiting[0]] > 0:
                members = np.flatnonzero(clusters.winners == waiting.pop(0))
                chance = self.rows.weight[members] * np.maximum(clusters.distances[members], 0)
                row = rng.choice(members, 1, p=chance / chance.sum())
                trial[centre] = self.space.distance.search.prototypes_at(self.rows.X, row)[0]
                heirs = clusters.runners_up[clusters.winners == centre]
                is_needed[np.bincount(heirs, minlength=1).argmax()] = True
        return trial
