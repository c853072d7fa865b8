"""Whether a column may name people, by its header and by the form of its values."""

import re

import polars as pl

from ...columns.cells.column import Column
from ...io.column_names import words_of_name

_LOOKED_AT = 200  # values; enough to show their form, and more only cost time
_MOSTLY = 0.7  # of them must have a form, as no pattern below knows every spelling
_GIVEN = 0.2  # of full names have one of the few given names below, and of other titles none do

_OF_PEOPLE = re.compile(
    r"\b(surname|address|e ?mail|phone|contact|ssn|mrn|initials|login|passport|iban)\b"
    r"|^(subj\w*|patient|person|participant|respondent|user|customer|client|student|pupil|child"
    r"|employee|donor|doctor|physician|surgeon|nurse|teacher|rater|judge|driver|author|player|who)"
    r"( ?(name|no|nr|num|number|code|key))?$"
)
# These name people, unless the header says what else.
_OF_ANYTHING = re.compile(r"name\b|\wid$|^id\w|\w (no|nr|number)$|nummer$")
_OF_THINGS = re.compile(
    r"neighbo|district|borough|quarter|city|town|village|region|province|countr?y|state|area|site"
    r"|place|location|station|school|class|hospital|clinic|cent(er|re)|store|shop|branch|farm|plot"
    r"|firm|company|team|product|item|brand|model|type|category|species|variety|batch|lot\b|job"
)
_LONG_NUMBER = r"^(\d ?){9,}$|\p{L}[ -]?\d{7}"
_ADDRESS = (
    r"@|\d{3}[ ./-]\d{2,4}[ ./-]\d{3,4}"  # for e-mail or the telephone, and then for letters
    r"|(?i)^\d+\w?,? .+ (st|street|rd|road|ave|avenue|lane|drive|way|close|court)\b"
    r"|^\d+\w?,? (rue|via|calle) |(stra(ss|ß)e|str\.|weg|gasse|straat|laan),? \d"
)
_IN_CAPITALS = r"^\p{Lu}[\p{L}'’.-]*(,? [\p{L}'’.-]+)*,? \p{Lu}[\p{L}'’.-]*$"  # Ann de Wit; Wit, A.
# "Human Resources" has the form of a name too. Only a title, an initial or a given name tells.
_GIVEN_NAMES = """
    dr prof mr mrs ms aaron adam ahmed aisha alex alexander ali alice amy ana andrea andrew ann
    anna anne anthony barbara ben bob brian carl carla carlos carol charles chen chloe chris clara
    dan daniel david diego elena elizabeth ella emily emma eric erik eva fatima felix frank george
    greta hannah hans helen henry hugo ian ivan jack james jan jane jean jennifer jessica joe john
    jonas jose joseph juan julia karen karl kate kevin lars laura lea lena leo li linda lisa luca
    lucas lucy luis marco maria marie mark marta martin mary matthew max mei mia michael mohammed
    nina noah olga oliver olivia omar pablo patricia paul paula pedro peter pierre priya rachel
    raj richard robert rosa ruth sam sara sarah simon sofia sophie stefan steven susan thomas tim
    tom wei william yuki zoe
""".split()  # noqa: SIM905
_GIVEN_NAME = rf"\b\p{{Lu}}\.|(?i)\b({'|'.join(_GIVEN_NAMES)})\b"


def _share(column: Column, form: str) -> float:
    """Of the column's distinct values, that match the pattern `form`."""
    values: pl.Series = column.categories.drop_nulls().unique(maintain_order=True).head(_LOOKED_AT)
    return float(values.str.contains(form).to_numpy().mean())


def holds_addresses(column: Column) -> bool:
    return _share(column, _ADDRESS) > _MOSTLY


def may_name_people(column: Column, are_subjects: bool, have_one_sex: bool) -> bool:
    """Its rows may say that its values `are_subjects`, and that those each `have_one_sex`."""
    words = words_of_name(column.name)
    if _OF_PEOPLE.search(words) or holds_addresses(column):
        return True
    if _OF_THINGS.search(words):
        return False
    has_one_length = column.categories.drop_nulls().str.len_chars().n_unique() == 1
    is_serial = has_one_length and _share(column, _LONG_NUMBER) > _MOSTLY
    if have_one_sex or is_serial or _OF_ANYTHING.search(words):
        return True
    is_in_capitals = _share(column, _IN_CAPITALS) > _MOSTLY
    return (is_in_capitals and are_subjects) or _share(column, _GIVEN_NAME) > _GIVEN
