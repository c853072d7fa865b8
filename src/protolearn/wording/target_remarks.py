"""Remarks on a target's own values."""

from collections.abc import Callable

from ..columns.remarks import of_rows
from ..runtime.wording import listed
from ..targets.events import Event
from ..targets.far import FarTargets
from ..targets.target import Target

_CENSORED_NAMED = 12  # more than in other lists, as the user should check each


def on_far_targets(far: FarTargets, name: str, place: Callable[[int], str]) -> list[str]:
    """`place` says where a row is."""
    notes = (
        f'{value:.10g} in "{name}" on {place(row)} lies far from the others, {far.low:.6g} to '
        f"{far.high:.6g}, and no column explains it. It is scored, but weighs little in training."
        for row, value in zip(far.rows.tolist(), far.values)
    )
    return of_rows(notes, "So do {} more values.")


def on_causes(target: Target) -> list[str]:
    """On the values beside an event, if there are several."""
    if not isinstance(target, Event):
        return []
    said = []
    if len(target.censored) > 1:
        said.append(f"{listed(target.censored, _CENSORED_NAMED)} all count as censored.")
    if target.competing:
        others = listed(target.competing)
        said.append(f'{others} competes with "{target.event}": either rules the other out.')
    return said


def on_late_times(target: Target) -> list[str]:
    """On answers that were asked for past the end of the follow-up, and cannot be given."""
    if not isinstance(target, Event):
        return []
    late = [f"{time:g}" for time in target.at if time > target.end]
    if not late:
        return []
    return [f"The follow-up ended at {target.end:g}, so there is no answer at {', '.join(late)}."]
