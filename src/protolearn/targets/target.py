"""What is predicted. Each kind of target is a subclass, in a file of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from ..columns.kinds.shared.feature import Feature
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..runtime.errors import InputError
from .modeller import Modeller
from .scorer import Scorer
from .truth import TruthReader


@dataclass(frozen=True)
class Target:
    """The column that is predicted, and as what.

    Three parts do its work. The `reader` takes the truth from a table, the `modeller` hands it to
    an estimator and asks for answers, and the `scorer` compares the two.
    """

    task: ClassVar[str]
    models: ClassVar[tuple[str, ...]]  # the names of the estimators that can predict it
    default_model: ClassVar[str]
    is_ordered: ClassVar[bool] = False

    feature: Feature
    span: Span | None = field(default=None, kw_only=True)
    weight: str | None = field(default=None, kw_only=True)  # the column of sampling weights
    competing: tuple[str, ...] = field(default=(), kw_only=True)  # events that rule its own out

    @property
    def reader(self) -> TruthReader:
        raise NotImplementedError

    @property
    def modeller(self) -> Modeller:
        raise NotImplementedError

    @property
    def scorer(self) -> Scorer:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def names(self) -> list[str]:
        """All columns that it is read from."""
        names = [self.name]
        if self.span:
            names += self.span.names
        if self.weight:
            names.append(self.weight)
        return names

    @property
    def description(self) -> str:
        """What an error message calls it, such as "a number"."""
        raise NotImplementedError

    @property
    def classes(self) -> Array:
        """Empty, unless the target is classes."""
        return np.empty(0, str)

    @property
    def settings(self) -> dict[str, object]:
        """The parameters that tell the default model of this target."""
        return {}

    @property
    def answer_times(self) -> tuple[float, ...]:
        """Those at which its answers are given, if they are curves."""
        return ()

    def named(self, name: str) -> Self:
        """As it is read from a column of this name."""
        return replace(self, feature=replace(self.feature, name=name))

    def given_at(self, times: Sequence[float]) -> Self:
        """With its answers given at these times."""
        if len(times):
            raise InputError(f'--at is for the time to an event, which "{self.name}" is not.')
        return self

    def within(self, table: Table, is_anonymous: bool = False) -> "Target":
        """The target, as it is scored on this table."""
        return self

    def anonymous(self, table: Table, units: Array | None) -> Self:
        """The target, knowing nothing that fewer than five rows or `units` have."""
        if self.span is None:
            return self
        return replace(self, span=self.span.anonymous(table, units))

    def summary(self) -> dict[str, object]:
        return {"target": self.name, "task": self.task}
