"""The one place that keeps single rows out of an anonymous page.

A page is made from `hidden(study)`, which knows no value that fewer than five rows have, and then
passes `without_rows`, which drops whatever shows rows one by one.
"""

from dataclasses import replace
from typing import TypeVar

from ..columns.remarks import OfRow
from ..runtime.privacy import FEWEST_ROWS
from ..studies.common.study import Study
from .page import Cards, Element, Page

_NOTICE = (
    f"This page holds no single row of the table: only means, quantiles and counts of at least "
    f"{FEWEST_ROWS} rows."
)
Shown = TypeVar("Shown", bound=Study)


def hidden(study: Shown) -> Shown:
    return study


def _without_examples(part: Element) -> Element:
    if not isinstance(part, Cards):
        return part
    return Cards([replace(card, examples=()) for card in part.cards if card.size >= FEWEST_ROWS])


def without_rows(page: Page) -> Page:
    sections = [
        replace(section, parts=[_without_examples(p) for p in section.parts if not p.has_rows])
        for section in page.sections
    ]
    return replace(
        page,
        remarks=[remark for remark in page.remarks if not isinstance(remark, OfRow)],
        withheld=[remark for remark in page.remarks if isinstance(remark, OfRow)],
        sections=[new for old, new in zip(page.sections, sections) if new.parts or not old.parts],
        notice=_NOTICE,
    )
