// The form in which a reader picks a case or types values, and the model's answer beside it.
{
  const NAMED = 10; // columns, in the table of shares
  const MOST_CHANGES = 3; // columns, in the search for another answer
  const [ALIKE, UNLIKE, WORTH_NAMING] = [0.5, 1, 0.02]; // as in `Resemblance`
  const isClassical = "calibration" in dataOf("case-model");
  const model = new (isClassical ? NearestModel : Model)(dataOf("case-model"));
  const { target, classes, prototypes, cases, relevances, features, shown, curves, rows } = dataOf("case-form");
  const form = document.getElementById("case");
  const picker = document.getElementById("case-row");
  const result = document.getElementById("case-result");
  const digits = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const withGaps = (cells) => cells.map((cell) => cell ?? NaN);
  const leading = (values, count) => [...values.keys()].sort((a, b) => values[b] - values[a]).slice(0, count);
  let row = [];

  const fields = shown.map((column) => {
    const { name, type, levels, moves } = features[column];
    const box = add(form.querySelector(".fields"), "div");
    const label = add(box, "label");
    add(label, "span", name);
    const field = add(label, levels ? "select" : "input");
    if (levels) {
      add(field, "option", "(empty)").value = "";
      levels.forEach((level, code) => /^\(rare \d+\)$/.test(level) || (add(field, "option", level).value = code));
    }
    Object.assign(field, FIELDS[type].attributes);
    field.dataset.column = column;
    if (moves) {
      const hold = add(box, "label");
      hold.className = "hold";
      Object.assign(add(hold, "input"), { type: "checkbox", name: "held", value: column, ariaLabel: `Hold ${name} fixed` });
      hold.append(" hold fixed");
    }
    return field;
  });

  const pasted = curves.map((curve) => {
    const label = add(form, "label");
    add(label, "span", `${curve.name}: paste its values, in order`);
    return add(label, "textarea");
  });

  // A curve of another length is taken to span the same range.
  function pasteInto(cells, text) {
    const values = (text.match(/[-+]?\d*\.?\d+(e[-+]?\d+)?|\bnan?\b/gi) ?? []).map(Number);
    if (values.length === cells.length) return cells.forEach((cell, j) => (row[cell] = values[j]));
    const axis = values.map((_, j) => j / (values.length - 1));
    cells.forEach((cell, j) => (row[cell] = values.length > 1 ? interpolated(j / (cells.length - 1), axis, values) : NaN));
  }

  function showShares({ shares, base }, caption) {
    const reasons = features.map((feature, column) => ({ name: feature.name, text: shownText(row, feature), share: shares[column] }));
    for (const { name, cells } of curves.flatMap((curve) => curve.ranges)) {
      reasons.push({ name, text: "", share: sum(cells.map((cell) => shares[cell])) });
      cells.forEach((cell) => (reasons[cell].share = 0));
    }
    const ranked = reasons.filter(({ share }) => share).sort((a, b) => Math.abs(b.share) - Math.abs(a.share));
    add(result, "p", caption);
    const body = add(add(result, "table"), "tbody");
    if (!isClassical) addRow(body, "an average row", "", digits(base));
    for (const { name, text, share } of ranked.slice(0, NAMED)) {
      const bar = add(add(addRow(body, name, text, (share > 0 ? "+" : "") + digits(share)), "td"), "div");
      bar.className = share > 0 ? "bar" : "bar against";
      bar.style.width = `${100 * Math.abs(share / ranked[0].share)}%`;
    }
    if (ranked.length > NAMED) addRow(body, "all other columns", "", digits(sum(ranked.slice(NAMED).map(({ share }) => share))));
    addRow(body, "sum", "", digits(base + sum(shares)));
  }

  function resemblance(nearest) {
    const apart = model.differences(row, withGaps(cases[nearest]));
    const least = Math.min(WORTH_NAMING, Math.max(...relevances) / 2);
    const named = (merit) => {
      const merits = relevances.map((weight, j) => (weight >= least ? merit(weight, apart[j]) : 0));
      return leading(merits, 3).filter((j) => merits[j] > 0).map((j) => features[j].name).join(", ");
    };
    const alike = named((weight, size) => weight * (size <= ALIKE));
    const unlike = named((weight, size) => Math.sqrt(weight) * size * (size >= UNLIKE));
    return `It is nearest to ${prototypes[nearest]}.${alike && ` Like it in ${alike}.`}${unlike && ` Unlike it in ${unlike}.`}`;
  }

  // Make the move that helps most until one is enough; of those that are, the smallest.
  function wouldChange(found) {
    const held = new FormData(form).getAll("held").map(Number);
    const free = shown.filter((column) => features[column].moves && !held.includes(column));
    const side = Math.sign(found.base - found.prediction);
    const judged = (tried) => {
      const { prediction, probabilities } = model.predict(tried);
      if (!classes.length) return { merit: side * prediction, isReached: side * (prediction - found.base) >= 0 };
      return { merit: -probabilities[found.prediction], isReached: prediction !== found.prediction };
    };
    let current = row;
    for (let turn = 0; turn < MOST_CHANGES && free.length; turn++) {
      const moves = free.flatMap((column) => {
        const { moves: values, levels } = features[column];
        return values.map((value, rank) => {
          const tried = current.with(column, value);
          return { tried, cost: levels ? 0.5 : Math.abs(rank + 0.5 - countBelow(values, row[column])) / values.length, ...judged(tried) };
        });
      });
      const [enough] = moves.filter((move) => move.isReached).sort((a, b) => a.cost - b.cost);
      current = (enough ?? moves.sort((a, b) => b.merit - a.merit)[0]).tried;
      if (enough) {
        const changes = free.filter((column) => !Object.is(current[column], row[column]));
        const words = changes.map((column) => `${features[column].name} ${shownText(current, features[column])}`);
        return `With ${words.join(" and ")}, the answer would be ${answerOf(model.predict(current))}.`;
      }
    }
    return `No change of up to ${MOST_CHANGES} free columns gives ${classes.length ? "another" : "an average"} answer.`;
  }

  const answerOf = ({ prediction }) => (classes.length ? classes[prediction] : digits(prediction));

  function show() {
    const found = model.explain(row);
    result.replaceChildren();
    add(result, "p", `${target}: ${answerOf(found)}`).className = "verdict";
    if (classes.length) {
      const likeliest = leading(found.probabilities, 3).map((c) => `${classes[c]} ${percent(found.probabilities[c])}`);
      add(result, "p", `Probabilities: ${likeliest.join(", ")}.`);
    }
    add(result, "p", resemblance(found.nearest));
    if (shown.length) add(result, "p", wouldChange(found));
    for (const column of shown) {
      const { name, far, apart } = features[column];
      if (far && !apart.includes(row[column]) && (row[column] < far[0] || row[column] > far[1])) {
        add(result, "p", `Unsure: ${name} is far outside its training range.`);
      }
    }
    const odds = isClassical ? `the margin of ${prototypes[found.nearest]}` : `the log odds of “${answerOf(found)}”`;
    const unit = classes.length ? `${odds} against “${classes[found.second]}”` : target;
    showShares(found, `Each column's share of ${unit}:`);
  }

  // The fields decide, whoever has filled them: the reader, or a browser that restores a page.
  function read() {
    row = withGaps(rows[picker.selectedIndex].cells);
    for (const field of fields) {
      const column = features[field.dataset.column];
      if (field.value !== typedText(row, column)) typeInto(row, column, field.value);
    }
    curves.forEach(({ cells }, j) => pasteInto(cells, pasted[j].value));
    show();
  }

  function start() {
    const cells = withGaps(rows[picker.selectedIndex].cells);
    fields.forEach((field) => (field.value = typedText(cells, features[field.dataset.column])));
    curves.forEach((curve, j) => (pasted[j].value = cellsIn(cells, curve).join(" ")));
    read();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target: field }) => (field === picker ? start() : read()));
  addEventListener("pageshow", () => setTimeout(read));
  start();
}
