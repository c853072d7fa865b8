"""What `scale` does to the columns: nothing, standardise them, or put them on an even footing."""

from ..columns.coded import Columns
from ..distances import Distance, Learnable
from ..distances.linear import Linear
from ..distances.log_scaler import EvenScaler
from ..distances.scaler import Scaler
from ..engine.chunks.rows import Rows
from .checks import check_choice


def _is_scaled(scale: bool | str, distance: Distance) -> bool:
    """`scale` is True, False or "even". Some distances need the columns as they are."""
    if isinstance(scale, str):
        check_choice("scale", scale, ("even",))
    return bool(scale) and distance.scale_columns


def scaler_for(rows: Rows, columns: Columns, distance: Distance, scale: bool | str) -> Scaler:
    """For a classifier."""
    is_scaled = _is_scaled(scale, distance)
    if not (is_scaled and scale == "even"):
        return Scaler.of(rows, is_scaled)
    if isinstance(distance, Learnable | Linear):
        # It weighs the columns itself, and its relevances are read on standardised ones.
        return EvenScaler.on_logs(rows, columns.expanded_levels)
    # A column that is unrelated to all others may well be the one that tells the classes apart.
    return EvenScaler.among(rows, columns.expanded_levels, damps_unrelated=False)


def scaler_for_groups(
    rows: Rows, columns: Columns, distance: Distance, scale: bool | str, damps_unrelated: bool
) -> Scaler:
    """For a clusterer or a map. With categories among the columns, any scaling is the even one."""
    is_scaled = _is_scaled(scale, distance)
    if is_scaled and (scale == "even" or columns.expanded_levels.any()):
        return EvenScaler.among(rows, columns.expanded_levels, damps_unrelated)
    return Scaler.of(rows, is_scaled)
