"""`partial_fit`, for rows that arrive in batches of any size and any order of classes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import check_weights, fitting
from ..fitting.class_weights import class_factors
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular, checked_rows
from ..fitting.labels import labels_in, numbered
from ..fitting.nearest_prototype import NearestPrototype
from ..io.frames import library_of
from ..runtime.errors import InputError

_WARM_UP = 500  # rows; scaling and starting points cannot be judged from a few
_REMEMBERED = 1000  # rows' distances are kept for calibration; older ones are of an older model
_CALIBRATED_EVERY = 100  # rows, so that batches of one row do not each pay for a calibration
_LONGEST_HISTORY = 10_000  # costs, so that an endless stream does not swell the model


class Streaming(NearestPrototype):
    """Subclasses say how to `_advance` on a batch."""

    _early: Rows | None = None  # rows kept until the warm-up ends
    _recent: list[Array] | None = None
    _learned_from = 0
    _state: Any = None  # the solver's own

    def _advance(self, rows: Rows) -> tuple[Codebook, float]:
        """The codebook after one pass over `rows`, which are in its space, and their cost."""
        raise NotImplementedError

    def _follow(self, batch: Rows, own: Array, served: Array) -> Array:
        """The prototypes once the `batch` has joined the rows that they have `served`."""
        return self.codebook_.W

    def _fit(self, rows: Rows) -> None:
        self._early = self._recent = self._state = None
        super()._fit(rows)
        self.n_samples_seen_ = len(rows)

    def partial_fit(
        self,
        X: Tabular,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch. The first call needs all `classes`.

        Scaling and starting points can't be judged from a few rows. So until every class and 500
        rows have come, up to 500 rows a class are kept, and now and then the model is fitted
        anew on them. From then on the scaling is fixed, and no rows are kept.
        """
        first = not hasattr(self, "codebook_")
        with fitting(self):
            rows = self._batch(X, y, classes, sample_weight, first)
            self.n_samples_seen_ = len(rows) + (0 if first else self.n_samples_seen_)
            if first or self._early is not None:
                was_fitted_anew = self._warm_up(rows, first)
                if was_fitted_anew:
                    return self
            self._remember(rows)
            if len(np.unique(self.codebook_.labels)) > 1:  # one class has nothing to learn from
                self._learn_batch(rows)
        return self

    def _remember(self, rows: Rows) -> None:
        """Note the distances of `rows` while they are still new, and now and then calibrate."""
        recent = [self.codebook_.class_distances(rows, len(self.classes_)), rows.y, rows.weight]
        if self._recent is not None:
            recent = [np.concatenate(pair) for pair in zip(self._recent, recent)]
        self._recent = [part[-_REMEMBERED:] for part in recent]
        is_due = self.n_samples_seen_ % _CALIBRATED_EVERY < len(rows)
        if is_due and len(self._recent[0]) >= _REMEMBERED // 2:
            self._calibrate(*self._recent)

    def _learn_batch(self, rows: Rows) -> None:
        book = self.codebook_
        embedded = rows.transformed(book.space.forward)
        if self._served is not None:
            own = book.nearest_own(embedded)
            self._served = self._served + np.bincount(own, rows.weight, len(book.W))
            self.codebook_ = replace(book, W=self._follow(rows, own, self._served))
        self.codebook_, cost = self._advance(embedded)
        self.history_ = np.r_[self.history_, cost][-_LONGEST_HISTORY:]
        self.n_iter_ += 1

    def _batch(
        self,
        X: Tabular,
        y: ArrayLike,
        classes: ArrayLike | None,
        sample_weight: ArrayLike | None,
        first: bool,
    ) -> Rows:
        rows = checked_rows(self, X, reset=first, lazy=False)
        seen, order, index = labels_in(self, y, len(rows))
        seen = numbered(seen, order)
        if first:
            if classes is None:
                raise InputError("classes must be passed on the first call to partial_fit.")
            self.classes_, self.order_, _ = labels_in(self, classes, np.size(classes))
        elif classes is not None and set(np.unique(classes)) != set(self.classes_):
            raise InputError(f"classes is not the same as on the first call, {self.classes_}.")
        known = {label: c for c, label in enumerate(self.numbered_classes_.tolist())}
        if unknown := [label for label in seen.tolist() if label not in known]:
            raise InputError(f'The label "{unknown[0]}" is not among the classes, {self.classes_}.')
        if isinstance(self.class_weight, str):
            raise InputError("partial_fit cannot count the classes; pass class_weight as a dict.")
        index = np.array([known[label] for label in seen.tolist()])[index]
        factors = class_factors(self.class_weight, self.numbered_classes_, np.ones(len(known)))
        counts = self._as_sorted(np.bincount(index, minlength=len(known)))
        if first:
            self.library_ = library_of(X)
        elif hasattr(self, "class_shares_"):
            counts = counts + self.class_shares_ * self.n_samples_seen_
        self.class_shares_ = counts / counts.sum()
        weight = check_weights(sample_weight, len(rows)) * factors[index]
        return Rows(rows.X, index, weight, self.n_jobs).take(np.flatnonzero(weight))

    def _warm_up(self, rows: Rows, first: bool) -> bool:
        """Keep `rows`; return whether the model was fitted anew."""
        if not first and self._early is not None:
            X, y, weight = map(np.concatenate, zip(self._early.chunk(), rows.chunk()))
            rows = Rows(X, y, weight, self.n_jobs)
        present = np.unique(rows.y)
        done = len(present) == len(self.classes_) and len(rows) >= _WARM_UP
        anew = (
            first
            or done
            or len(rows) >= 2 * self._learned_from
            or len(present) > len(np.unique(self.codebook_.labels))
        )
        if anew:
            self._state = self._recent = None
            self._learned_from = len(rows)
            self._adopt(*self._learn(rows))
            self._calibrate(*self._unseen_distances(rows))
            self._served = self._count_served(rows)
        kept = np.concatenate([np.flatnonzero(rows.y == c)[:_WARM_UP] for c in present])
        self._early = None if done else rows.take(np.sort(kept))
        return anew
