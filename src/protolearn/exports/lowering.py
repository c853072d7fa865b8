"""From a fitted model, with the reading of its table, to a program."""

from collections.abc import Sequence
from dataclasses import replace

from sklearn.utils.validation import check_is_fitted

from ..columns.lowering import ProgramCells
from ..fitting.contracts import offers
from ..fitting.holders import Fitted, estimator_of
from ..fitting.lowering import Lowerable, Lowered, Request
from ..io.column_names import typed_headers
from ..program.formulas import less, refusing
from ..program.operations import Cell, Native, Node, Output, Program
from ..program.readers import Reader
from ..runtime.errors import InputError
from ..runtime.wording import listed
from ..store.table_model import table_model_of
from ..wording.target_remarks import on_late_times


def lowered_model(fitted: Fitted, at: Sequence[float] = ()) -> Lowered:
    estimator = estimator_of(fitted)
    if not offers(estimator, Lowerable):
        raise InputError(
            f"A {type(estimator).__name__} cannot be exported. The default models and the LVQ "
            "models can."
        )
    check_is_fitted(estimator)
    model = table_model_of(fitted)
    assert model.target is not None
    target = model.target.given_at(at)
    if len(at) and (remarks := on_late_times(target)):
        raise InputError(remarks[0])
    schema = model.schema
    cells = ProgramCells(schema.columns, model.missing, schema.filters, schema.spare)
    exposure = None
    if model.exposure:  # `predict` refuses one that is negative
        exposure = cells.of(model.exposure)
        reading = Program([Output("", exposure.number)]).cells[0].reading
        exposure = refusing(model.exposure.name, reading, exposure, less(exposure.number, 0))
    return estimator.lowered(cells, Request(model.coverage, target.answer_times, exposure))


def under_headers(fitted: Fitted, program: Program) -> Program:
    """The program, reading its columns under their headers as the training table had them."""
    schema = table_model_of(fitted).schema
    given = getattr(estimator_of(fitted), "feature_names_in_", ())
    headers = dict(schema.headers) or typed_headers(schema.columns.names, list(given))

    def renamed(node: Node) -> Node:
        if isinstance(node, Cell | Reader):
            return replace(node, column=headers.get(node.column, node.column))
        if isinstance(node, Native):
            return replace(node, columns=tuple(headers.get(name, name) for name in node.columns))
        return node

    return program.changed(renamed) if headers else program


def check_plain(program: Program, language: str) -> None:
    """Refuse texts and curves."""
    natives = [name for node in program.nodes if isinstance(node, Native) for name in node.columns]
    if names := list(dict.fromkeys(natives)):
        raise InputError(
            f"{language} cannot express {listed(names)}, which holds free text, several answers, "
            "very many names or a curve. Export to .js, or fit the model again with --ignore for "
            "that."
        )


def check_units(fitted: Fitted, program: Program) -> None:
    """Refuse a column that has words beside numbers with a unit. An export takes it as text, and
    would have no answer for any row with such a number."""
    read = {cell.column for cell in program.cells}
    for feature in table_model_of(fitted).schema.columns.features:
        unit = feature.seen.unit if feature.seen else None
        if feature.name in read and feature.lowering.has_words and unit:
            raise InputError(
                f'An export cannot read "{feature.name}", which has words beside numbers in '
                f"{unit}. Fit the model again with --category for that, or with the "
                "unit taken out of its cells."
            )
