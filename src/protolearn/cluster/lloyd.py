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
        distance, history = self.space.distance, []
        bounded = self.rows.tracker(BoundedSums, W) if self.space.is_tiled else None
        # Rounding moves even a settled centre.
        settled = max(settled, float(np.finfo(self.rows.X.dtype).eps) ** 2 * float((W**2).sum()))
        for _ in range(max_iter):
            if bounded:
                offsets, mass, errors = journaled(self.rows, (W,), partial(bounded, W))
                new = moved(W.astype(self.rows.X.dtype), offsets, mass[:, None], distance)
            elif distance.mean_is_centre:
                offsets, mass, errors = hard_sums(self.rows, self.space, W)
                new, mass = moved(W, offsets, mass, distance), mass.max(axis=1)
            else:
                winners, found = ranked(self.rows, distance, W, 1)
                members = membership(winners[:, 0], self.rows.weight, len(W))
                mass, errors = members.sum(axis=0), members.T @ found
                new = distance.search.centres(self.rows.X, members, W)
            history.append(float(errors.sum()))
            revived = self._revive(new, np.flatnonzero(mass <= 0))
            move, W = float(((new - W) ** 2).sum()), new
            stalled = len(history) > 1 and history[-1] >= history[-2]
            if (move <= settled and not revived) or (stalled and (revived or not bounded)):
                break
        return W, history

    def _revive(self, W: Array, dead: Array) -> bool:
        """Put the `dead` centres on the rows that are served worst."""
        if not dead.size:
            return False
        distance, X = self.space.distance, self.sample.X
        left = ranked(self.sample, distance, np.delete(W, dead, axis=0), 1)[1][:, 0]
        before = W[dead]
        for j in dead:
            if left.max() > 0:
                W[j] = distance.search.prototypes_at(X, np.array([left.argmax()]))[0]
                left = np.minimum(left, distance.pairwise(X, W[j : j + 1])[:, 0])
        return not np.array_equal(before, W[dead])

    def swapped(self, W: Array, settled: float, rng: np.random.Generator) -> Array:
        """Move the least useful centres into the worst clusters, for as long as that pays.

        A centre's use is how much the error would rise without it.
        """
        distance, weight, k = self.space.distance, self.rows.weight, len(W)
        W, _ = self.run(W, 10, settled)
        index, found = ranked(self.rows, distance, W, 2)
        most, misses = k // 4, 0
        for _ in range(20 + k):
            error = np.bincount(index[:, 0], weight * found[:, 0], k)
            use = np.bincount(index[:, 0], weight * (found[:, 1] - found[:, 0]), k)
            idle, worst = np.argsort(use), np.argsort(-error)
            count = np.clip((use[idle] < error[worst] / 2).sum(), 1, max(most, 1))
            # After a miss, vary first the cluster to split and then the centre to move.
            trial, busy, targets = W.copy(), np.zeros(k, bool), list(worst[misses % 2 :][:count])
            busy[targets] = True
            for j in idle[misses // 2 :]:
                if targets and not busy[j] and error[targets[0]] > 0:
                    members = np.flatnonzero(index[:, 0] == targets.pop(0))
                    chance = weight[members] * np.maximum(found[members, 0], 0)
                    row = rng.choice(members, 1, p=chance / chance.sum())
                    trial[j] = distance.search.prototypes_at(self.rows.X, row)[0]
                    heirs = index[index[:, 0] == j, 1]
                    busy[np.bincount(heirs, minlength=1).argmax()] = True  # it is needed now
            trial, history = self.run(trial, 6, settled)
            gain = error.sum() - history[-1]
            if gain > 0:
                W, (index, found) = trial, ranked(self.rows, distance, trial, 2)
            if gain > 0.1 * error.mean():
                misses = 0
            elif count > 1:
                most = count // 4
            elif (misses := misses + 1) >= 4:
                break
        return W
