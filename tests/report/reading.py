"""What several tests read off a page that is open in a browser."""

import base64
import re

PHONE = 390  # pixels across
LEAST_FONT = 11  # pixels
FONT_SIZES = (
    "[...document.querySelectorAll('main *')].map(own => "
    "parseFloat(getComputedStyle(own).fontSize))"
)


def sources_in(page):
    return page.evaluate("[...document.images].map(image => image.src)")


def assert_legible_on_a_phone(page):
    """No text is too small, in a figure or outside, and the page needs no sideways scrolling."""
    page.set_viewport_size({"width": PHONE, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    for source, width in page.evaluate("[...document.images].map(own => [own.src, own.width])"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        drawn_width = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        smallest = min(map(float, re.findall(r"([\d.]+)px", svg)), default=99)
        assert smallest * width / drawn_width >= LEAST_FONT
    assert min(page.evaluate(FONT_SIZES)) >= LEAST_FONT
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
