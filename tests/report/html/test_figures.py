"""The text of every figure can be read."""

import pytest

from tests.report.making import QUICK
from tests.report.reading import assert_legible_on_a_phone, sources_in

pytestmark = pytest.mark.slow

MEASURE = """source => {
    const frame = document.body.appendChild(document.createElement("div"));
    frame.innerHTML = new TextDecoder().decode(Uint8Array.from(atob(source.split(",")[1]), (c) =>
    c.charCodeAt(0)));
    const outer = frame.querySelector("svg").getBoundingClientRect();
    const texts = [...frame.querySelectorAll("text")].filter((text) => text.textContent.trim());
    const boxes = texts.map((text) => [text.textContent, text.getBoundingClientRect(),
    /rotate\\(-?[1-8]\\d/.test(text.getAttribute("transform"))]);
    const cut = boxes.filter(([, b]) => b.left < outer.left - 1 || b.right > outer.right + 1 ||
    b.top < outer.top - 2 || b.bottom > outer.bottom + 2);
    const level = boxes.filter(([, , isSlanted]) => !isSlanted);
    const meets = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
    const pairs = level.flatMap(([one, a], j) => level.slice(0, j).filter(([, b]) => meets(a,
    b)).map(([other]) => `${one} on ${other}`));
    frame.remove();
    return [...cut.map(([text]) => `${text} is cut`), ...pairs];
}"""

COMMANDS = [
    f"fit {QUICK}",
    f"fit {QUICK} --model=gmlvq",
    "cluster --k=14 --method=agglomerative",
    "map --label=outcome",
]
LONG_NAMES = {
    name: f"systolic_blood_pressure_at_{name}_visit_mmHg" for name in ("age", "crp", "site")
}


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("words", COMMANDS)
def test_no_drawn_text_overlaps_another_leaves_its_frame_or_is_too_small(
    run, opened, clinic, words, is_long
):
    frame = clinic.assign(crp=clinic.crp * 1000)
    if is_long:
        frame = frame.rename(columns=LONG_NAMES)
    frame.to_csv("t.csv", index=False)
    run(*words.split(), "t.csv", "--out=out")
    page = opened()
    sources = sources_in(page)
    assert len(sources) > 2
    assert not [fault for source in sources for fault in page.evaluate(MEASURE, source)]
    assert_legible_on_a_phone(page)


def test_no_text_is_under_eleven_pixels_on_a_phone_with_many_clusters(run, plants, opened):
    run("cluster", "--k=14", "plants.csv", "--out=out")
    assert_legible_on_a_phone(opened())
