"""What all studies have in common."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import polars as pl

from ..runtime.errors import InputError
from ..runtime.notebook import framed
from ..runtime.privacy import FEWEST_ROWS

if TYPE_CHECKING:
    from ..targets.scores import Scores


class Study:
    """A finished piece of work, of which `protolearn.report` makes a page and files."""

    rows_file: ClassVar[str] = "rows.csv"

    has_model: ClassVar[bool] = True

    @property
    def is_anonymous(self) -> bool:
        """Whether its page and its model hold nothing that rests on fewer than five rows."""
        return False

    @property
    def fewest(self) -> int:
        """The rows on which anything that its page tells must rest."""
        return FEWEST_ROWS if self.is_anonymous else 1

    def anonymised(self) -> "Study":
        """The same study, carried out again so that it `is_anonymous`."""
        raise InputError(
            "This study cannot be anonymous: its page and model hold the values themselves."
        )

    @property
    def comparison(self) -> "dict[str, Scores]":
        """The scores of its model, and then of any rivals."""
        return {}

    def summary(self) -> dict[str, object]:
        """What `--json` prints."""
        raise NotImplementedError

    def rows(self) -> Iterator[pl.DataFrame]:
        """What `rows.csv` holds, a block at a time."""
        raise NotImplementedError

    def texts(self) -> dict[str, str]:
        """Further files, by name."""
        return {}

    def _repr_html_(self) -> str:
        return framed(self)
