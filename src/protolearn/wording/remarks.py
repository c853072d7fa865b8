"""Remarks on what a study found in a table, or decided by itself."""

from collections.abc import Sequence

from ..columns.remarks import OfRow, of_rows, resting_on
from ..runtime.wording import counted_as, listed

NO_HEADER = 'There is no header, so the columns are "column 1" and so on; --header says otherwise.'

# Why a column was left out.
AS_ASKED = "as asked"
OF_SAMPLES = "the same in all rows of a sample"
ONLY_SEQUENCES = "only the sequences are used"
RESTATES_FOLLOW_UP = "the follow-up time again"
MAY_NAME_PEOPLE = "it may name people or subjects, and --use keeps it"


def of_test_table(remark: str) -> str:
    kind = type(remark)  # one that tells of single rows must stay marked as `OfRow`
    return kind(f"Test table: {remark}")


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


def on_unlabelled_rows(count: int, is_sample: bool, hides_classes: bool) -> str:
    have, were = ("has", "was") if count == 1 else ("have", "were")
    rows = counted_as(count, "row")
    if is_sample:
        rows += " of the sample"
    lack = "no label, or one that too few rows have" if hides_classes else "no label"
    return resting_on(f"{rows} {have} {lack}, and {were} left out of training.", count)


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
    were = "was" if len(names) == 1 else "were"
    way = "" if were_asked_for else "; --use trains on it"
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


def on_lacking_exposure(column: str) -> str:
    return f'The table has no column "{column}", so each answer is for 1 of that.'


def on_weights(column: str, is_in_table: bool) -> str:
    """For a table on which a model with weights is scored."""
    if is_in_table:
        return f'The scores are under the weights in "{column}".'
    return (
        f'The model was fitted under the weights in "{column}". This table has no such column, so '
        "its scores are without them."
    )


def on_prevalence(share: float, label: object) -> str:
    return (
        f"The scores are for the model's prevalence of {share:g} for "
        f'"{label}", whatever share this table has.'
    )


def on_matrix(items: int) -> str:
    return f"Took the table as the dissimilarities between {items:,} items."


def on_unmatched_items(count: int) -> str:
    return f"Left out {count:,} items of the matrix that the table lacks."


def on_pictures(by_pixels: bool) -> str:
    return f"The pictures are compared by their {'pixels' if by_pixels else 'texture'}."


def on_samples(column: str) -> str:
    return f'Rows with the same "{column}" are one sample; --no-group undoes that.'


def on_forecast(seasons: Sequence[object], horizon: int) -> str:
    said = "Took the series to have no season"
    if len(seasons):
        said = f"Looked for a season of {' and '.join(map(str, seasons))} steps"
    return f"{said}, and forecast {counted_as(horizon, 'step')}."
