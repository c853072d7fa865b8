// The form in which a reader picks a case or types values, and the model's answer beside it.
const program = new Program(dataOf("case-model"));

// The answers for a row; and from the case of its prototype, the adjustments that lead to them.
function explained(row) {
  const { classes, cases, columns, orders, isNearest } = dataOf("case-form");
  const answers = program.answers(program.run(row));
  const first = classes.indexOf(answers.prediction);
  const second = range(classes.length).filter((c) => c !== first).sort((a, b) => answers.scores[b] - answers.scores[a])[0];
  const measure = ({ scores, prediction }) => (classes.length ? scores[first] - scores[second] : prediction);
  const start = isNearest ? row : { ...row, ...cases[answers.prototype] };
  return { answers, second, ...adjustments(program, start, row, columns, orders, measure) };
}

{
  const NAMED = 6; // columns, in the table of adjustments
  const OPEN = 9; // fields; the others are folded
  const NOISE = 1e-9; // of an answer, which rounding leaves in an adjustment
  const SLICE = 200; // milliseconds of a search, between which the page is drawn
  const CENTURY = 36524; // days
  const { target, exposure, classes, threshold, average, isNearest, events, pastTheLimit, cases, columns, shown, moves, rows } = dataOf("case-form");
  const [form, picker, result] = ["case", "case-row", "case-result"].map((id) => document.getElementById(id));
  const digits = (value, count = 3) => value.toLocaleString("en", { maximumSignificantDigits: count });
  const signed = (value) => (value > 0 ? "+" : "") + digits(value, 4);
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const cellOf = (name) => program.cells.find((cell) => cell.column === name);
  const answerOf = ({ prediction }) => (classes.length ? prediction : digits(prediction));
  const textIn = (row, { sources, isCurve }) => (isCurve ? "" : sources.map((name) => brief(row[name]).slice(0, 40)).join("-") || "empty");
  const startRow = () => ({ ...(exposure && { [exposure]: 1 }), ...rows[picker.selectedIndex].cells });

  const [first, further] = form.querySelectorAll(".fields");
  const fields = shown.flatMap((j, place) => {
    const column = columns[j];
    if (column.isCurve) return [curveField(add(form, "div"), column)];
    const box = add(place < OPEN ? first : further, "div");
    const made = column.sources.map((name) => cellField(box, name, cellOf(name), column.levels, pastTheLimit));
    if (moves.some(({ name }) => name === column.name)) {
      const hold = add(box, "label");
      hold.className = "hold";
      Object.assign(add(hold, "input"), { type: "checkbox", name: "held", value: column.name, ariaLabel: `Hold ${column.name} fixed` });
      hold.append(" hold fixed");
    }
    return made;
  });
  if (exposure) fields.push(cellField(add(first, "div"), exposure, cellOf(exposure), null, pastTheLimit));
  further.parentNode.hidden = !further.children.length;
  further.previousSibling.textContent = `${further.children.length} more of the ${shown.length} columns`;

  function showAdjustments(row, { answers, second, base, shares }) {
    const name = `prototype ${answers.prototype}`;
    if (isNearest) return add(result, "p", `It is nearest to ${name}, and gets its answer.`);
    const unit = classes.length ? `the evidence for “${answers.prediction}” against “${classes[second]}” (log odds)` : target;
    const moved = range(columns.length).filter((j) => Math.abs(shares[j]) > NOISE * Math.abs(base)).sort((a, b) => Math.abs(shares[b]) - Math.abs(shares[a]));
    if (!moved.length) return add(result, "p", `This is ${name} itself. Change a value to see what it does.`);
    const lines = moved.slice(0, NAMED).map((j) => {
      const [ours, theirs] = [row, cases[answers.prototype]].map((one) => textIn(one, columns[j]));
      return [columns[j].name, ours && `${ours} in place of ${theirs}`, shares[j]];
    });
    if (moved.length > NAMED) lines.push([`the other ${moved.length - NAMED} columns`, "", sum(moved.slice(NAMED).map((j) => shares[j]))]);
    const levels = lines.reduce((all, line) => [...all, all.at(-1) + line[2]], [base]);
    const place = (value) => (100 * (value - Math.min(...levels))) / (Math.max(...levels) - Math.min(...levels) || 1);
    add(result, "p", `It starts from the nearest typical case. Each line adds to ${unit}.`);
    const body = add(add(result, "table"), "tbody");
    const addStep = (cells, from, to, kind) => {
      const bar = add(add(addRow(body, ...cells), "td"), "div");
      Object.assign(bar.style, { marginLeft: `${place(Math.min(from, to))}%`, width: `${Math.abs(place(to) - place(from))}%` });
      bar.className = `bar ${kind}`;
    };
    addStep([name, "", digits(base, 4)], base, base, "level");
    lines.forEach(([column, text, share], j) => addStep([column, text, signed(share)], levels[j], levels[j + 1], share > 0 ? "" : "against"));
    addStep(["this case", "", digits(levels.at(-1), 4)], levels.at(-1), levels.at(-1), "level");
  }

  function* wouldChange(row, { answers, second }) {
    const held = new FormData(form).getAll("held");
    const free = moves.filter(({ name }) => !held.includes(name));
    const aim = classes.length ? classes[second] : average * (exposure ? row[exposure] : 1);
    const logOf = (found, label) => Math.log(found[`probability_${label}`] + 1e-300);
    const judge = (tried, earlier) => {
      const run = program.run(tried, earlier?.run);
      const found = program.answers(run);
      const nearness = classes.length
        ? logOf(found, aim) - Math.max(...classes.filter((label) => label !== aim).map((label) => logOf(found, label)))
        : Math.sign(aim - answers.prediction) * (found.prediction - aim);
      return { row: tried, run, nearness, isEnough: classes.length ? found.prediction === aim : nearness >= 0 };
    };
    const [found, goal] = [yield* changed(row, free, cases, judge), classes.length ? `“${aim}”` : `the mean answer, ${digits(aim)}`];
    if (!found) return `No change of the free columns was found that gives ${goal}.`;
    const words = free.filter(({ name }) => found[name] !== row[name]).map(({ name }) => `${name} ${brief(found[name]) || "empty"}`);
    const answer = answerOf(program.answers(program.run(found)));
    return words.length ? `With ${words.join(" and ")}, the answer would be ${answer}${classes.length ? "" : `, which reaches ${goal}`}.` : "";
  }

  // Until the search ends, or the reader types on.
  function carryOut(search, line) {
    for (const start = Date.now(); line.isConnected && Date.now() - start < SLICE; ) {
      const { done, value } = search.next();
      if (done) return (line.textContent = value);
    }
    if (line.isConnected) setTimeout(carryOut, 0, search, line);
  }

  function notesOn(row, answers) {
    const yearOf = (cells, name) => Number(/^\d{4}/.exec(cells[name]));
    const isFar = ({ name, far, apart }) =>
      cellOf(name)?.reading === "date"
        ? yearOf(row, name) && cases.every((one) => yearOf(one, name) && 365 * Math.abs(yearOf(row, name) - yearOf(one, name)) > CENTURY)
        : far && typeof row[name] === "number" && !apart.includes(row[name]) && (row[name] < far[0] || row[name] > far[1]);
    const notes = columns.filter(isFar).map(({ name }) => `${name} is far outside its training range`);
    if (answers.lacks_evidence) notes.push("it lacks most of the values that the model rests on");
    if (answers.breaks_pattern) notes.push("its cells do not go together as those of the training rows do");
    if (answers.is_held) notes.push("the prediction was held at the edge of the target's range");
    return notes;
  }

  function showCourse({ times, curve: shares, median_time, ...others }) {
    const at = Object.entries(others).filter(([name, share]) => /^(survival|incidence)_/.test(name) && share !== null);
    const competes = events.incidence !== events.survival;
    const meaning = `Survival is the share without ${events.survival}${competes ? `, and incidence that with ${events.incidence}` : ""}.`;
    add(result, "p", `The risk is relative to that of an average row. ${meaning}`);
    add(result, "p", at.map(([name, share]) => `${name.replace("_", " at ")}: ${percent(share)}`).join("; "));
    add(result, "p", `Median time to ${events.survival}: ${median_time === null ? "past the follow-up" : digits(median_time)}.`);
    const words = `The ${competes ? "incidence" : "survival"}, from ${percent(shares[0])} at ${digits(times[0])} to ${percent(shares.at(-1))} at ${digits(times.at(-1))}`;
    add(result, "p", `${words}:`);
    drawLine(result, times, shares, words, [0, 1]);
  }

  function show(row) {
    const found = explained(row);
    const { answers } = found;
    add(result, "p", `${target}: ${answerOf(answers)}`).className = "verdict";
    if (classes.length) {
      const chances = classes.map((label) => [label, answers[`probability_${label}`]]).sort((a, b) => b[1] - a[1]);
      const cut = threshold ? ` The model says “${threshold[0]}” from ${percent(threshold[1])}.` : "";
      add(result, "p", `Probabilities: ${chances.slice(0, 3).map(([label, share]) => `${label} ${percent(share)}`).join(", ")}.${cut} ${someOf(3, classes.length, "classes")}`);
    }
    if ("low" in answers) add(result, "p", `Its interval is ${digits(answers.low)} to ${digits(answers.high)}.`);
    notesOn(row, answers).forEach((note) => (add(result, "p", `Unsure: ${note}.`).className = "warning"));
    showAdjustments(row, found);
    if (answers.times) showCourse(answers);
    if (moves.length) carryOut(wouldChange(row, found), add(result, "p", "Looking for a change that gives another answer…"));
  }

  // The fields decide, whoever has filled them: the reader, or a browser that restores a page.
  function read() {
    const row = startRow();
    const complaints = fields.map((field) => field.read(row)).filter(Boolean);
    if (further.querySelector("[aria-invalid=true]")) further.parentNode.open = true;
    if (exposure && row[exposure] === "") complaints.push(`${exposure} is needed.`);
    result.replaceChildren();
    complaints.forEach((complaint) => (add(result, "p", complaint).className = "warning"));
    if (!complaints.length) show(row);
    document.getElementById("case-brief").textContent = result.firstChild.textContent;
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target: source }) => {
    if (source === picker) fields.forEach((field) => field.fill(startRow()));
    read();
  });
  fields.forEach((field) => field.fill(startRow()));
  onShow(read);
}
