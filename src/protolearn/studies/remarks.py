"""The words for what a study found in a table, or decided by itself. Nothing is computed here.

Remarks are part of a study's `summary`; the report and the command show the same ones.
"""

from collections.abc import Sequence

from ..columns.remarks import OfRow, of_rows, resting_on
from ..runtime.wording import counted_as, listed

NO_HEADER = 'There is no header, so the columns are "column 1" and so on; --header says otherwise.'
AS_ASKED = "as asked"
OF_SAMPLES = "the same in all rows of a sample"
ONLY_SEQUENCES = "only the sequences are used"


def of_test_table(remark: str) -> str:
    return type(remark)(f"Test table: {remark}")


def on_skipped_lines(notes: Sequence[str]) -> list[str]:
    return of_rows(notes, "{} more lines were skipped.")


def on_gaps(count: int) -> str:
    return resting_on(f"{counted_as(count, 'cell is', 'cells are')} empty.", count)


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
    return resting_on(f"{rows} {have} no label, and {were} left out of training.", count)


def on_copies(count: int) -> str:
    rows = counted_as(count, "row repeats", "rows repeat")
    said = f"{rows} another, exactly or nearly; the copies of a record were kept in the same fold."
    return resting_on(said, count)


def on_few_folds(count: int, in_time: bool) -> str:
    what = "times" if in_time else "rows or groups"
    return f"There are too few distinct {what} for more than {counted_as(count, 'fold')}."


def on_rare_classes(classes: Sequence[str]) -> str:
    return f"With fewer rows than folds, these classes are hardly validated: {listed(classes)}."


def on_new_classes(classes: Sequence[str]) -> str:
    return OfRow(f"These classes were not in training, and count as errors: {listed(classes)}.")


def on_overlap(count: int) -> str:
    rows = counted_as(count, "test row is", "test rows are")
    return resting_on(f"{rows} identical to training rows, which flatters the test.", count)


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
        "The columns were put on a common scale, whatever their units. If they share a unit, "
        "--scale none keeps it."
    )


def on_shift(column: str, words: str) -> str:
    return f'Column "{column}" has shifted since training: {words}. "evaluate" tells more.'
