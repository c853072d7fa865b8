// The prototype and the rows of a map's unit: the one that is chosen, or until then the one
// that is pointed at.
"use strict";
{
  const { names, units, across } = dataOf("units");
  const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across };
  const panel = document.getElementById("unit");
  const lattice = document.getElementById("lattice");
  const shapes = lattice.querySelectorAll("[data-unit]");
  let chosen = null;

  function outline(id, shape) {
    document.getElementById(id).setAttribute("points", shape.getAttribute("points"));
  }

  function show(shape) {
    const unit = units[shape.dataset.unit];
    panel.replaceChildren();
    add(panel, "strong", unit.title);
    add(panel, "p", unit.rows);
    const body = add(add(panel, "table"), "tbody");
    unit.values.forEach((value, j) => addRow(body, names[j], value));
  }

  function choose({ target }) {
    if (!target.dataset.unit) return;
    (chosen ?? shapes[0]).setAttribute("tabindex", -1);
    chosen = target;
    chosen.setAttribute("tabindex", 0);
    outline("marked", chosen);
    show(chosen);
  }

  show(shapes[Math.max(units.findIndex(({ values }) => values.length), 0)]);
  lattice.addEventListener("click", choose);
  lattice.addEventListener("focusin", choose);
  lattice.addEventListener("pointerover", ({ target }) => {
    if (!target.dataset.unit) return;
    outline("pointed", target);
    if (!chosen) show(target);
  });
  lattice.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    shapes[Number(event.target.dataset.unit) + STEPS[event.key]]?.focus();
  });
}
