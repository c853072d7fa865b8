"""Leaving single rows out of an anonymous page.

The study of such a page knows no value that fewer than five rows have, and each section hides its
own small counts. What is left to do here is to drop what says of itself that it shows single rows.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...columns.remarks import OfRow
from ...runtime.privacy import FEWEST_ROWS
from .page import Cards, Element, Page

_NOTICE = (
    f"This page holds no single row of the table, and no count under {FEWEST_ROWS}; further counts "
    "are hidden where a subtraction would give one back. Each number was first averaged with its "
    f"neighbours in its column, at least {FEWEST_ROWS} at a time, so means and ranges can differ "
    "from those of the table. Scores and shares are not hidden, and can hint at a count."
)


def _public(parts: Sequence[Element]) -> list[Element]:
    return [
        replace(part, cards=[replace(card, examples=()) for card in part.cards])
        if isinstance(part, Cards)
        else part
        for part in parts
        if not part.has_rows
    ]


def without_rows(page: Page) -> Page:
    def told(lines: Sequence[str]) -> list[str]:
        return [line for line in lines if not isinstance(line, OfRow)]

    sections = [replace(section, parts=_public(section.parts)) for section in page.sections]
    lines = (*page.answer, *page.doubts, *page.remarks)
    return replace(
        page,
        answer=told(page.answer),
        doubts=told(page.doubts),
        remarks=told(page.remarks),
        withheld=[line for line in lines if isinstance(line, OfRow)],
        glance=_public(page.glance),
        checks=_public(page.checks),
        sections=[new for old, new in zip(page.sections, sections) if new.parts or not old.parts],
        notice=_NOTICE,
    )
