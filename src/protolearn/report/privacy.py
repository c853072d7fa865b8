"""Leaving single rows out of an anonymous page.

The study of such a page knows no value that fewer than five rows have. What is left to do here is
to drop the parts and the remarks that say of themselves that they show rows one by one.
"""

from dataclasses import replace

from ..columns.remarks import OfRow
from ..runtime.privacy import FEWEST_ROWS
from .page import Cards, Element, Page

_NOTICE = (
    f"This page holds no single row of the table: only means, quantiles and counts of at least "
    f"{FEWEST_ROWS} rows."
)


def _without_examples(part: Element) -> Element:
    if not isinstance(part, Cards):
        return part
    return Cards([replace(card, examples=()) for card in part.cards])


def without_rows(page: Page) -> Page:
    sections = [
        replace(section, parts=[_without_examples(p) for p in section.parts if not p.has_rows])
        for section in page.sections
    ]
    return replace(
        page,
        answer=[line for line in page.answer if not isinstance(line, OfRow)],
        remarks=[remark for remark in page.remarks if not isinstance(remark, OfRow)],
        withheld=[line for line in (*page.answer, *page.remarks) if isinstance(line, OfRow)],
        sections=[new for old, new in zip(page.sections, sections) if new.parts or not old.parts],
        notice=_NOTICE,
    )
