// The form in which a reader picks a row or types values, and the model's answer beside it.
{
  const NAMED = 10; // columns, in the table of shares
  const model = new Model(dataOf("case-model"));
  const { target, classes, prototypes, features, shown, rows } = dataOf("case-form");
  const form = document.getElementById("case");
  const picker = document.getElementById("case-row");
  const result = document.getElementById("case-result");
  const digits = (value) => Number(value.toPrecision(6)).toLocaleString("en", { maximumSignificantDigits: 6 });
  const percent = (share) => `${digits(100 * share)}%`;
  let row = [];

  const fields = shown.map((column) => {
    const { name, categories } = features[column];
    const label = add(form.querySelector(".fields"), "label");
    add(label, "span", name);
    const field = add(label, categories.length ? "select" : "input");
    if (categories.length) {
      add(field, "option", "(empty)").value = "";
      categories.forEach((category, code) => (add(field, "option", category).value = code));
    } else {
      Object.assign(field, { type: "number", step: "any", placeholder: "empty" });
    }
    field.dataset.column = column;
    return field;
  });

  function cellText(column) {
    const value = row[column];
    return Number.isNaN(value) ? "empty" : (features[column].categories[value] ?? String(value));
  }

  const leading = (values, count) => [...values.keys()].sort((a, b) => values[b] - values[a]).slice(0, count);

  function showShares({ shares, base }, caption) {
    add(result, "figcaption", caption);
    const body = add(add(result, "table"), "tbody");
    const named = leading(shares.map(Math.abs), NAMED).filter((column) => shares[column]);
    addRow(body, "an average row", "", digits(base));
    for (const column of named) {
      const share = shares[column];
      const line = addRow(body, features[column].name, cellText(column), (share > 0 ? "+" : "") + digits(share));
      const bar = add(add(line, "td"), "div");
      bar.className = share > 0 ? "bar" : "bar against";
      bar.style.width = `${100 * Math.abs(share / shares[named[0]])}%`;
    }
    const rest = shares.filter((share, column) => share && !named.includes(column));
    if (rest.length) addRow(body, "all other columns", "", digits(sum(rest)));
    addRow(body, "sum", "", digits(base + sum(shares)));
  }

  function show() {
    const found = model.explain(row);
    result.replaceChildren();
    const answer = classes.length ? classes[found.prediction] : digits(found.prediction);
    add(result, "p", `${target}: ${answer}`).className = "verdict";
    if (classes.length) {
      const likeliest = leading(found.probabilities, 3).map((c) => `${classes[c]} ${percent(found.probabilities[c])}`);
      add(result, "p", `Probabilities: ${likeliest.join(", ")}.`);
    }
    const nearest = leading(found.prototypes, 3).map((k) => `${prototypes[k]}, ${(100 * found.prototypes[k]).toFixed(0)}%`);
    add(result, "p", `Nearest prototypes, with their shares of this case: ${nearest.join("; ")}.`);
    features.forEach(({ name, far }, column) => {
      if (far && (row[column] < far[0] || row[column] > far[1])) {
        add(result, "p", `Unsure: ${name} is far outside its training range.`);
      }
    });
    const unit = classes.length ? `the log odds of “${answer}” against “${classes[found.second]}”` : target;
    showShares(found, `Each column's share of ${unit}.`);
  }

  function start() {
    row = rows[picker.selectedIndex].cells.map((cell) => cell ?? NaN);
    fields.forEach((field) => (field.value = rows[picker.selectedIndex].cells[field.dataset.column] ?? ""));
    show();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target: field }) => {
    if (field === picker) return start();
    row[field.dataset.column] = field.value === "" ? NaN : Number(field.value);
    show();
  });
  start();
}
