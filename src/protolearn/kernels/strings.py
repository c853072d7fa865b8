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

_LARGEST_LOG = 700  # a float ends at about e^709
_WIDEST_LOGS = 300  # between two strings' own values, so that their product is still a float
_LEAST_DECAY = 1e-100  # above 0, as its log is taken
_BYTES_FOR_A_LETTER = 1024.0  # and for each length up to `length`: ample for a tile's state
_STRINGS_IN_A_JOB = 128  # beside one tile; enough jobs for the threads and the progress bar
_ROWS_IN_A_PRODUCT = 256  # so that threads share the work, and each sparse product stays small


def _code_points(string: str) -> Array:
    return np.frombuffer(string.encode("utf-32-le"), "<u4")


def _jobs(n_rows: int, lengths: list[int], *, is_symmetric: bool) -> list[tuple[Array, Array]]:
    """Pairs of some rows and a tile of columns, whose strings have these `lengths`. Alike lengths
    share a tile. Of a symmetric matrix, the jobs cover only a triangle."""
    order = np.argsort(lengths, kind="stable")
    jobs = []
    for start in range(0, len(order), WIDTH):
        tile = order[start : start + WIDTH]
        rows = order[: start + WIDTH] if is_symmetric else np.arange(n_rows)
        for first in range(0, len(rows), _STRINGS_IN_A_JOB):
            jobs.append((rows[first : first + _STRINGS_IN_A_JOB], tile))
    return jobs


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
        check_number("decay", self.decay, _LEAST_DECAY, 1)
        encoded = [_code_points(string).astype(float) for string in strings]
        room = _BYTES_FOR_A_LETTER * self.length * max(map(len, encoded))
        check_room(room, "Subsequences of this length", "Use a shorter length.")
        return encoded

    def _log_diagonal(self, A: Strings) -> Array:
        def with_itself(string: Array) -> float:
            return log_kernels([string], [string], self.length, float(self.decay))[0, 0]

        return np.fromiter(in_order(with_itself, self._encoded(A), self.n_jobs), float)

    def log(self, A: Strings, B: Strings | None = None) -> Array:
        """ln k, which is right even where k itself is beyond the range of floats."""
        row_strings = self._encoded(A)
        column_strings = row_strings if B is None else self._encoded(B)
        jobs = _jobs(len(row_strings), list(map(len, column_strings)), is_symmetric=B is None)

        def compared(job: tuple[Array, Array]) -> Array:
            rows, tile = job
            ours = [row_strings[i] for i in rows]
            theirs = [column_strings[j] for j in tile]
            return log_kernels(ours, theirs, self.length, float(self.decay))

        logs = np.empty((len(row_strings), len(column_strings)))
        blocks = in_order(compared, jobs, self.n_jobs)
        for block, (rows, tile) in zip(blocks, track(jobs, "Comparing strings")):
            logs[np.ix_(rows, tile)] = block
            if B is None:
                logs[np.ix_(tile, rows)] = block.T
        if self.normalize:
            of_rows = logs.diagonal() if B is None else self._log_diagonal(A)
            of_columns = of_rows if B is None else self._log_diagonal(B)
            # A string that is too short has no subsequence, and stays at a kernel value of 0.
            of_rows = np.nan_to_num(of_rows, neginf=0)
            of_columns = np.nan_to_num(of_columns, neginf=0)
            logs -= of_rows[:, None] / 2 + of_columns / 2
        return logs

    def __call__(self, A: Strings, B: Strings | None = None) -> Array:
        logs = self.log(A, B)
        if not self.normalize and (np.abs(logs[np.isfinite(logs)]) > _LARGEST_LOG).any():
            raise InputError(
                "These kernel values are beyond the range of floats; use normalize=True, or `log`."
            )
        return np.exp(logs)

    def fit(self, X: Strings) -> Self:
        logs = np.zeros(1) if self.normalize else self._log_diagonal(X)
        logs = logs[np.isfinite(logs)]
        if logs.size and np.ptp(logs) > _WIDEST_LOGS:
            raise InputError(
                "These strings differ too much in their kernel values; use normalize=True."
            )
        self.log_unit_ = float(logs.max()) if logs.size else 0.0
        return self

    def relative(self, A: Strings, B: Strings | None = None) -> Array:
        return np.exp(self.log(A, B) - self.log_unit_)

    def diagonal(self, A: Strings) -> Array:
        logs = self._log_diagonal(A)
        return np.isfinite(logs).astype(float) if self.normalize else np.exp(logs - self.log_unit_)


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
        runs = np.unique(_code_points("".join(strings)), return_inverse=True)[1]
        covered = 1
        while covered < self.length:  # a run's number is that of two shorter runs that cover it
            step = min(covered, self.length - covered)
            pairs = runs[:-step] * (len(owner) + 1) + runs[step:]
            runs = np.unique(pairs, return_inverse=True)[1]
            covered += step
        # A run counts only if its first and its last letter are of one string.
        inside = np.flatnonzero(owner[: len(runs)] == owner[len(owner) - len(runs) :])
        shape = len(strings), runs.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(inside)), (owner[inside], runs[inside])), shape)

    def __call__(self, A: Strings, B: Strings | None = None) -> Array:
        counts = self._counts(list(A) if B is None else [*A, *B])
        rows = counts[: len(A)]
        columns = (counts if B is None else counts[len(A) :]).T.tocsr()

        def product(start: int) -> Array:
            return (rows[start : start + _ROWS_IN_A_PRODUCT] @ columns).toarray()

        starts = range(0, len(A), _ROWS_IN_A_PRODUCT)
        return np.vstack(list(in_order(product, starts, self.n_jobs)))

    def diagonal(self, A: Strings) -> Array:
        return self._counts(list(A)).power(2).sum(axis=1)


class EditDistance(Kernel):
    """No kernel, but Levenshtein's distance, for `RelationalGLVQ` and `MedianGLVQ`."""

    on_strings = True
    is_dissimilarity = True

    def __call__(self, A: Strings, B: Strings | None = None) -> Array:
        return edit_distances(A, B)
