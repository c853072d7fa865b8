"""The words for what a study found in a table, or decided by itself. Nothing is computed here.

Remarks are part of a study's `summary`; the report and the command show the same ones.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...columns.schema import Unread
from ...columns.table import Table
from ...columns.usual import Usual
from ...runtime.wording import counted_as, listed

_MOST = 10  # of each sort; the others are counted

NO_HEADER = 'There is no header, so the columns are "column 1" and so on; --header says otherwise.'
AS_ASKED = "as asked"
ONLY_SEQUENCES = "only the sequences are used"


class OfRow(str):
    """A remark that quotes a single row, and so is left out of an anonymous page."""


def _at_most(notes: Iterable[str], others: str) -> list[str]:
    """The first few `notes`, and then `others` with the count of the rest in place of {}."""
    notes = list(notes)
    rest = len(notes) - _MOST
    return [*notes[:_MOST], others.format(f"{rest:,}")] if rest > 0 else notes


def _of_rows(notes: Iterable[str], others: str) -> list[str]:
    return [OfRow(note) for note in _at_most(notes, others)]


def of_test_table(remark: str) -> str:
    return type(remark)(f"Test table: {remark}")


def on_skipped_lines(notes: Sequence[str]) -> list[str]:
    return _of_rows(notes, "{} more lines were skipped.")


def _on_unread(name: str, value: str | float, count: int) -> str:
    if isinstance(value, str):
        what = f'"{value}" in column "{name}" was not seen in training'
    else:
        what = f'{value:.10g} in column "{name}" lies far from its values, like a code for a gap'
    return f"{what}; it counts as empty in {counted_as(count, 'row')}."


def on_unread(unread: Unread) -> list[str]:
    notes = (_on_unread(name, value, count) for (name, value), count in unread.most_common())
    return _at_most(notes, "So do {} more values.")


def on_slips(slips: Iterable[tuple[float, str, str, Usual]]) -> list[str]:
    """Each slip is a value, its column, its place in the file, and what is usual there."""
    notes = (
        f'{value:.10g} in column "{name}" on {place} lies far from the others, '
        f"{usual.low:.6g} to {usual.high:.6g}; it counts as empty."
        for value, name, place, usual in slips
    )
    return _of_rows(notes, "So do {} more cells.")


def on_wild_targets(table: Table, name: str, rows: Iterable[int]) -> list[str]:
    notes = (
        f'{table[name].numbers[row]:.10g} in "{name}" on {table.place(row)} lies far from the '
        "others; it counts as empty."
        for row in rows
    )
    return _of_rows(notes, "So do {} more values.")


def on_columns(left_out: Mapping[str, str], gaps: int, limited: Sequence[str]) -> Iterator[str]:
    """`left_out` has the reason for each column, and the `limited` ones hold cells such as <5."""
    for reason in dict.fromkeys(left_out.values()):
        yield f"Left out {listed([n for n, why in left_out.items() if why == reason])}: {reason}."
    if gaps:
        yield f"{counted_as(gaps, 'cell is', 'cells are')} empty."
    if limited:
        yield (
            f'Limits such as "<5" or "5+" were read as numbers at the limit, in {listed(limited)}.'
        )


def on_validated_sample(rows: int, total: int) -> str:
    return (
        f"Validation and figures use a random {rows:,} of the {total:,} rows; the model learns "
        "from all."
    )


def on_drawn_sample(rows: int, total: int) -> str:
    return (
        f"The figures use a random {rows:,} of the {total:,} rows; the model and the sizes are "
        "of all."
    )


def on_unlabelled_rows(count: int, is_sample: bool) -> str:
    have, were = ("has", "was") if count == 1 else ("have", "were")
    rows = counted_as(count, "row") + (" of the sample" if is_sample else "")
    return f"{rows} {have} no label, and {were} left out of training."


def on_copies(count: int) -> str:
    rows = counted_as(count, "row repeats", "rows repeat")
    return f"{rows} another; the copies of a record were kept in the same fold."


def on_few_folds(count: int, in_time: bool) -> str:
    what = "times" if in_time else "rows or groups"
    return f"There are too few distinct {what} for more than {counted_as(count, 'fold')}."


def on_rare_classes(classes: Sequence[str]) -> str:
    return f"With fewer rows than folds, these classes are hardly validated: {listed(classes)}."


def on_new_classes(classes: Sequence[str]) -> str:
    return f"These classes were not in training, and count as errors: {listed(classes)}."


def on_overlap(count: int) -> str:
    rows = counted_as(count, "test row is", "test rows are")
    return f"{rows} identical to training rows, which flatters the test."


def on_known_labels(names: Sequence[str], were_asked_for: bool) -> str:
    were, way = (
        "was" if len(names) == 1 else "were",
        "" if were_asked_for else "; --use trains on it",
    )
    return f"{listed(names)} {were} not trained on, only compared{way}."


def on_shared_unit(distance: object) -> str:
    return f"Columns were not scaled, as the {distance} distance takes them to share a unit."


def on_scaling(is_scaled: bool) -> str:
    if not is_scaled:
        return "Columns were not scaled, so those with the widest spread count most."
    return (
        "Each column was given about the same weight, whatever its unit. If the columns share a "
        "unit, --scale none keeps it."
    )
