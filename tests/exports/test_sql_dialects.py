"""The dialects that no judge here can run."""

import pytest
import sqlglot

from protolearn import InputError, export
from protolearn.exports.sql_dialects import TRANSLATED

from .cases import (
    LEVELS,
    ODD,
    fitted,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("dialect", TRANSLATED)
def test_a_translated_query_keeps_its_columns_and_its_texts(tmp_path, dialect):
    export(fitted("classes, additive"), tmp_path / "m.sql", dialect)
    (query,) = sqlglot.parse((tmp_path / "m.sql").read_text("utf-8"), read=dialect)
    assert query.named_selects[:2] == ["prediction", "confidence"]
    assert {*LEVELS, "\\n"} <= {text.this for text in query.find_all(sqlglot.exp.Literal)}
    assert ODD in {column.name for column in query.find_all(sqlglot.exp.Column)}


@pytest.mark.parametrize("dialect", ["oracle", "tsql"])
def test_a_dialect_that_would_give_other_answers_is_refused(tmp_path, dialect):
    with pytest.raises(InputError, match=r"other answers than predict.*\.onnx"):
        export(fitted("classes, additive"), tmp_path / "m.sql", dialect)
    assert not list(tmp_path.iterdir())
