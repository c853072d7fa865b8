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
    public = []
    for part in parts:
        if part.has_rows:
            continue
        if isinstance(part, Cards):
            part = replace(part, cards=[replace(card, examples=()) for card in part.cards])
        public.append(part)
    return public


def without_rows(page: Page) -> Page:
    def told(lines: Sequence[str]) -> list[str]:
        return [line for line in lines if not isinstance(line, OfRow)]

    sections = []
    for section in page.sections:
        parts = _public(section.parts)
        is_emptied = bool(section.parts) and not parts
        if not is_emptied:
            sections.append(replace(section, parts=parts))
    lines = (*page.answer, *page.doubts, *page.remarks)
    return replace(
        page,
        answer=told(page.answer),
        doubts=told(page.doubts),
        remarks=told(page.remarks),
        withheld=[line for line in lines if isinstance(line, OfRow)],
        glance=_public(page.glance),
        checks=_public(page.checks),
        sections=sections,
        notice=_NOTICE,
    )
