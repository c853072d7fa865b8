"""From a source and the user's options to a dataset, with the role of each column."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...columns.cells.column import value_numbers
from ...columns.kinds.subject import Subject
from ...columns.table import Table
from ...engine import Array
from ...engine.chunks.threads import single_threaded_blas
from ...fitting.inputs import column_index
from ...runtime.errors import InputError
from ...targets.target import Target
from ..data.dataset import Dataset
from ..data.labelled import Labelled
from ..data.matrix_items import is_matrix, with_matrix
from ..data.sampling import Reading
from ..data.source import Data, Source
from ..fit_options import FitOptions
from ..roles.assignment import Roles, find_roles, left_open
from ..roles.questions import FEWEST_PROBED, Inquiry, Questions
from ..roles.time_orders import Order
from ..validation.folds import times_of


class Preparation(NamedTuple):
    """The `options` spell columns as the table does, and hold what the kind of input implies."""

    data: Dataset
    roles: Roles
    options: FitOptions
    records: Array | None = None  # a number for each labelled row, if near copies were looked for


def prepare(source: Data, options: FitOptions) -> Preparation:
    """Read a table, and find what is predicted, from what, and which rows belong together."""
    source = Source.of(source).keeping_text(options.target).grouped_by(options.group)
    reading = source.read(options.seed)
    table = reading.table
    if options.matrix is None and is_matrix(table):
        raise InputError(
            "This is a matrix of dissimilarities; give the labels too: fit TABLE --matrix FILE."
        )
    roles = find_roles(source, table, options)
    options = replace(
        options, by=_names_in(table, options.by), beyond=_names_in(table, options.beyond)
    )
    if options.matrix is None:
        return _of_table(source, reading, roles, options)
    return _of_matrix(source, table, roles, options)


def _names_in(table: Table, names: Sequence[str] | str) -> list[str]:
    if isinstance(names, str):
        names = [names]
    return [table[name].name for name in names]


def _of_table(source: Source, reading: Reading, roles: Roles, options: FitOptions) -> Preparation:
    """The rows may show subjects that no name did. They are then coded again."""
    table = reading.table
    plain_target = roles.target
    roles = _as_public(source, table, roles, plain_target)
    data = _dataset(source, reading, roles)
    if not data.inputs.has_columns:
        if options.compare or options.beyond:
            raise InputError(
                "--compare and --beyond need a table, and no sequences or svmlight file."
            )
        return Preparation(data, roles, options)
    named_group = roles.group
    questions, records = _questions(data, roles, options)
    roles = replace(roles, questions=questions)
    has_new_group = roles.group != named_group
    if has_new_group:
        roles = _as_public(source, table, roles, plain_target)
        records = None
    if has_new_group or questions.offsets or questions.unnamed:
        data = _dataset(source, reading, roles)
    for name in options.beyond:
        column_index(data.schema.columns, name)
    return Preparation(data, roles, options, records)


def _of_matrix(source: Source, table: Table, roles: Roles, options: FitOptions) -> Preparation:
    assert options.matrix is not None
    if source.anonymous:
        raise InputError("--anonymous needs a table; a matrix names each of its items.")
    if options.beyond or not len(roles.target.classes):
        raise InputError("With --matrix, the target must be classes, and --beyond has no columns.")
    data = with_matrix(source, table, options.matrix)
    model = options.model or "relationalglvq"
    return Preparation(data, roles, replace(options, model=model, compare=True))


def _as_public(source: Source, table: Table, roles: Roles, target: Target) -> Roles:
    """With this `target`; for an anonymous model, as far as five rows or subjects share it."""
    if not source.anonymous:
        return roles
    units = value_numbers(table[roles.group]) if roles.group else None
    return replace(roles, target=target.anonymous(table, units))


def _known_subjects(table: Table, roles: Roles) -> Subject | None:
    """Those that get offsets. A row without a value of the target tells nothing of its subject."""
    name = roles.questions.offsets
    if name is None:
        return None
    rows, _ = roles.target.reader.known(table)
    labelled = table.take(rows)
    return Subject.of(labelled, labelled[name])


def _dataset(source: Source, reading: Reading, roles: Roles) -> Dataset:
    taken = roles.taken(reading.table)
    offsets = _known_subjects(reading.table, roles)
    return Dataset.of(
        source, reading, taken, roles.kept(reading), group=roles.group, offsets=offsets
    )


@single_threaded_blas()
def _questions(data: Dataset, roles: Roles, options: FitOptions) -> tuple[Questions, Array | None]:
    """With those that only the rows show; and a number for each labelled row, alike for copies."""
    table = data.table
    labelled, rows = Labelled.read(table, data.inputs, roles.target)
    if len(rows) < FEWEST_PROBED:
        return roles.questions, None
    asked = None
    if roles.time:
        asked = Order.as_asked(roles.time, times_of(table, roles.time, labelled))
    working = roles.target.modeller.association(rows.truth)
    allowed = left_open(data.source, table, roles, options)
    if data.canvas:  # the shades of a pixel repeat, but name nobody
        pixels = set(data.canvas.pixels)
        allowed = replace(allowed, free=[name for name in allowed.free if name not in pixels])
    inquiry = Inquiry(
        table=table,
        labelled=labelled,
        X=rows.inputs.coded,
        y=rows.truth.y,
        working=working,
        records=rows.records(),
        allowed=allowed,
        asked=asked,
    )
    questions, records = inquiry.beside_near_copies(inquiry.questions(roles.questions))
    if roles.site and questions.second and not questions.second.holds_out_more(questions.first):
        questions = replace(questions, second=None)
    return questions, records
