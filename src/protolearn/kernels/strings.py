"""Kernels on strings."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import sparse

from ..engine import Array
from ..engine.chunks.threads import in_order
from ..engine.loops.subsequence import WIDTH, log_kernels
from ..fitting.checks import check_count, check_number
from ..maps.dissimilarities import edit_distances
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from ..runtime.progress import track
from .functions import Kernel

Strings = Sequence[str] | Array


def _code_points(string: str) -> Array:
    return np.frombuffer(string.encode("utf-32-le"), "<u4")


class Subsequence(Kernel):
    """Shared subsequences of `length` letters, each weighted by `decay` to the power of its span
    in both strings (Lodhi and others, 2002). With `normalize`, k(s, s) is 1."""

    on_strings = True
    log_unit_ = 0.0

    def __init__(
        self,
        length: int = 3,
        decay: float = 0.25,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.length = length
        self.decay = decay
        self.normalize = normalize
        self.n_jobs = n_jobs

    def _encoded(self, strings: Strings) -> list[Array]:
        check_count("length", self.length)
        check_number("decay", self.decay, 1e-100, 1)
        encoded = [_code_points(string).astype(float) for string in strings]
        room = 1024.0 * self.length * max(map(len, encoded))
        check_room(room, "Subsequences of this length", "Use a shorter length.")
        return encoded

    def _log_diagonal(self, A: Strings) -> Array:
        def with_itself(s: Array) -> float:
            return log_kernels([s], [s], self.length, float(self.decay))[0, 0]

        return np.fromiter(in_order(with_itself, self._encoded(A), self.n_jobs), float)

    def log(self, A: Strings, B: Strings | None = None) -> Array:
        """ln k, which is right even where k itself is beyond the range of floats."""
        rows, columns = self._encoded(A), self._encoded(A if B is None else B)
        order = np.argsort([len(t) for t in columns], kind="stable")  # alike lengths share a tile
        jobs = []
        for start in range(0, len(order), WIDTH):
            compared = order[: start + WIDTH] if B is None else np.arange(len(rows))
            jobs += [
                (some, order[start : start + WIDTH])
                for some in np.split(compared, range(128, len(compared), 128))
            ]

        def block(job: tuple[Array, Array]) -> Array:
            some, tile = [rows[i] for i in job[0]], [columns[j] for j in job[1]]
            return log_kernels(some, tile, self.length, float(self.decay))

        logs = np.empty((len(rows), len(columns)))
        for found, (some, tile) in zip(
            in_order(block, jobs, self.n_jobs), track(jobs, "Comparing strings")
        ):
            logs[np.ix_(some, tile)] = found
            if B is None:
                logs[np.ix_(tile, some)] = found.T
        if self.normalize:
            a, b = (logs.diagonal(),) * 2 if B is None else map(self._log_diagonal, (A, B))
            logs -= np.nan_to_num(a, neginf=0)[:, None] / 2 + np.nan_to_num(b, neginf=0) / 2
        return logs

    def __call__(self, A: Strings, B: Strings | None = None) -> Array:
        logs = self.log(A, B)
        if not self.normalize and (np.abs(logs[np.isfinite(logs)]) > 700).any():
            raise InputError(
                "These kernel values are beyond the range of floats; use normalize=True, or `log`."
            )
        return np.exp(logs)

    def fit(self, X: Strings) -> Self:
        logs = np.zeros(1) if self.normalize else self._log_diagonal(X)
        logs = logs[np.isfinite(logs)]
        if logs.size and np.ptp(logs) > 300:
            raise InputError(
                "These strings differ too much in their kernel values; use normalize=True."
            )
        self.log_unit_ = float(logs.max()) if logs.size else 0.0
        return self

    def relative(self, A: Strings, B: Strings | None = None) -> Array:
        return np.exp(self.log(A, B) - self.log_unit_)

    def diagonal(self, A: Strings) -> Array:
        logs = self._log_diagonal(A)
        return np.isfinite(logs) * 1.0 if self.normalize else np.exp(logs - self.log_unit_)


class Spectrum(Kernel):
    """Shared runs of `length` letters, counted."""

    on_strings = True

    def __init__(self, length: int = 3, n_jobs: int | None = None) -> None:
        self.length = length
        self.n_jobs = n_jobs

    def _counts(self, strings: Strings) -> sparse.csr_array:
        """(strings, distinct runs), sparse."""
        check_count("length", self.length)
        owner = np.repeat(np.arange(len(strings)), [len(string) for string in strings])
        runs, covered = np.unique(_code_points("".join(strings)), return_inverse=True)[1], 1
        while covered < self.length:  # a run's number is that of two shorter runs that cover it
            step = min(covered, self.length - covered)
            pairs = runs[:-step] * (len(owner) + 1) + runs[step:]
            runs, covered = np.unique(pairs, return_inverse=True)[1], covered + step
        inside = np.flatnonzero(owner[: len(runs)] == owner[len(owner) - len(runs) :])
        shape = len(strings), runs.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(inside)), (owner[inside], runs[inside])), shape)

    def __call__(self, A: Strings, B: Strings | None = None) -> Array:
        counts = self._counts([*A, *([] if B is None else B)])
        rows, columns = counts[: len(A)], (counts if B is None else counts[len(A) :]).T.tocsr()
        blocks = in_order(
            lambda i: (rows[i : i + 256] @ columns).toarray(), range(0, len(A), 256), self.n_jobs
        )
        return np.vstack(list(blocks))

    def diagonal(self, A: Strings) -> Array:
        return self._counts(list(A)).power(2).sum(axis=1)


class EditDistance(Kernel):
    """No kernel, but Levenshtein's distance, for `RelationalGLVQ` and `MedianGLVQ`."""

    on_strings = is_dissimilarity = True

    def __call__(self, A: Strings, B: Strings | None = None) -> Array:
        return edit_distances(A, B)
