"""What `scale` does to the columns of a classical classifier."""

from ..columns.coded import Columns
from ..distances import Distance, Learnable
from ..distances.linear import Linear
from ..distances.log_scaler import EvenScaler
from ..distances.scaler import Scaler
from ..engine.chunks.rows import Rows
from .checks import check_choice


def scaler_for(rows: Rows, columns: Columns, distance: Distance, scale: bool | str) -> Scaler:
    """`scale` is True, False or "even"."""
    if isinstance(scale, str):
        check_choice("scale", scale, ("even",))
    if scale != "even" or not distance.scale_columns:
        return Scaler.of(rows, bool(scale) and distance.scale_columns)
    if isinstance(distance, Learnable | Linear):
        # It weighs the columns itself, and its relevances are read on standardised ones.
        return EvenScaler.on_logs(rows, columns.expanded_levels)
    # A column that is unrelated to all others may well be the one that tells the classes apart.
    return EvenScaler.among(rows, columns.expanded_levels, damps_unrelated=False)
