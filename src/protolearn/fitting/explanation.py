"""What `explain` returns, for a number and for a class."""

from dataclasses import dataclass

from ..columns.frames.coding import Frame
from ..engine import Array
from .named import Named


@dataclass(frozen=True)
class Explanation:
    """Why each row got its answer. For a number, `base` and the `shares` sum to that."""

    prediction: Array
    nearest: Array  # index of the prototype that serves the row
    base: Array  # for a number: that of an average row, or of the case of the row's prototype
    shares: Array  # (rows, columns)
    names: Named

    def to_frame(self) -> Frame:
        """The explanation as a table.

        Returns
        -------
        table : data frame
            A row for each row, with its `prediction`, `prototype` and `base`, and then the share
            of each column under its name. It is of the library of the rows, or else of Polars,
            and has their index.
        """
        first = {"prediction": self.prediction, "prototype": self.nearest, "base": self.base}
        return self.names.frame(first, self.shares)


@dataclass(frozen=True)
class ClassExplanation(Explanation):
    """Why each row got its label.

    The `shares` sum to the `margin`, and a positive one speaks for the label, or for the class
    `toward`. `base` is the offsets' part; in `AutoLVQ`, `base` + `margin` is the log odds.
    """

    runner_up: Array  # index of the nearest prototype of any other class
    margin: Array  # (d_runner_up − d_nearest) / (d_runner_up + d_nearest), for the class explained

    @property
    def label(self) -> Array:
        """The predicted class."""
        return self.prediction
