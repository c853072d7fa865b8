// The fields of the form. Each offers `fill(row)`, and `read(row)`, which may return a complaint.
const EXAMPLES = { number: "12.5", date: "2024-03-31 or 2024-03-31 14:30", time: "14:30", duration: "1:30:00" };

const brief = (value) => (typeof value === "number" ? String(Number(value.toPrecision(7))) : value);

// A number as it is typed, or else the text. A comma before three digits groups thousands, as it
// does all over this page; any other is a decimal mark. A limit is read as `predict` reads it.
function numberIn(text, pastTheLimit) {
  const [, sign, digits] = /^([<>]=?|[≤≥])?\s*(.*?)\+?$/.exec(text);
  const plain = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(digits) ? digits.replaceAll(",", "") : digits.replace(",", ".");
  return NUMBER.test(plain) ? Number(plain) + ({ "<": -1, ">": 1 }[sign] ?? 0) * pastTheLimit * Math.abs(plain) : text;
}

function drawLine(parent, xs, ys, label, ends = ys) {
  const svg = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
  const line = svg.appendChild(document.createElementNS(svg.namespaceURI, "polyline"));
  const scaled = (values, size, range = values) => {
    const [low, high] = [Math.min(...range), Math.max(...range)];
    return values.map((value) => 2 + ((size - 4) * (value - low)) / (high - low || 1));
  };
  const heights = scaled(ys, 80, ends);
  line.setAttribute("points", scaled(xs, 320).map((x, j) => `${x},${80 - heights[j]}`).join(" "));
  Object.entries({ viewBox: "0 0 320 80", class: "line", role: "img", "aria-label": label }).forEach((pair) => svg.setAttribute(...pair));
}

function cellField(box, name, cell, levels, pastTheLimit) {
  const label = add(box, "label");
  add(label, "span", name);
  const field = add(label, levels ? "select" : "input");
  const note = add(box, "small");
  const shown = (row) => brief(row[name]).replace(/[\r\n]+/g, " ");
  if (levels) ["", ...levels].forEach((level) => (add(field, "option", level || "(empty)").value = level));
  else Object.assign(field, { placeholder: cell.reading === "date" ? "yyyy-mm-dd" : "empty", inputMode: "text" });
  return {
    fill: (row) => (field.value = shown(row)),
    read(row) {
      const text = field.value.trim();
      if (field.value !== shown(row)) row[name] = cell.reading === "number" ? numberIn(text, pastTheLimit) : text;
      const isRead = program.canRead(name, row[name]);
      field.ariaInvalid = String(!isRead);
      note.textContent = typeof row[name] === "number" && !NUMBER.test(text) ? `read as ${brief(row[name])}` : "";
      if (isRead) return undefined;
      return row[name] < 0 ? `${name} cannot be negative.` : `${name} cannot be read from “${text}”. Type it as ${EXAMPLES[cell.reading]}.`;
    },
  };
}

// The values of a curve, as a spreadsheet or a text file gives them. An empty cell is a gap.
function valuesIn(text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const mark = ["\t", ";"].find((one) => text.includes(one)) ?? (/,\s*[^\s,]*[.,]/.test(text) && !/\d,\d+\s+[-+]?\d/.test(text) ? "," : /\s+/);
  const cells = lines.flatMap((line) => (typeof mark === "string" ? line : line.trim()).split(mark));
  return cells.map((cell) => cell.trim().replace(",", "."));
}

function curveField(box, { name, sources }) {
  const label = add(box, "label");
  add(label, "span", `${name}: paste its ${sources.length} values, in order`);
  const [field, drawing] = [add(label, "textarea"), add(box, "div")];
  return {
    fill: (row) => (field.value = sources.map((source) => (row[source] === "" ? "NaN" : brief(row[source]))).join(" ")),
    read(row) {
      const cells = valuesIn(field.value);
      const known = range(cells.length).filter((j) => NUMBER.test(cells[j]));
      const word = cells.find((cell) => !NUMBER.test(cell) && !/^(nan?|)$/i.test(cell));
      drawing.replaceChildren();
      drawLine(drawing, known, known.map((j) => Number(cells[j])), "The curve as it was read");
      if (cells.length !== sources.length) return `${name}: read ${cells.length} values, expected ${sources.length}.`;
      sources.forEach((source, j) => (row[source] = NUMBER.test(cells[j]) ? Number(cells[j]) : ""));
      return word && `${name}: “${word}” is no number.`;
    },
  };
}
