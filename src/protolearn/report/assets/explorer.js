// The prototype and the rows of the map's unit that is pointed at.
"use strict";
{
  const { names, units } = dataOf("units");
  const panel = document.getElementById("unit");

  function show({ target }) {
    const unit = units[target.dataset.unit];
    if (!unit) return;
    document.getElementById("marked").setAttribute("points", target.getAttribute("points"));
    panel.replaceChildren();
    add(panel, "strong", unit.title);
    add(panel, "p", unit.rows);
    const body = add(add(panel, "table"), "tbody");
    names.forEach((name, j) => addRow(body, name, unit.values[j]));
  }

  for (const kind of ["pointerover", "click", "focusin"]) {
    document.getElementById("lattice").addEventListener(kind, show);
  }
}
