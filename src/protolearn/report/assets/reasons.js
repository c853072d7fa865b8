// Why a row gets its answer, and what would change it. Both only run the program on other rows.
const OTHER_LEVEL = 0.5; // what another level costs, as a share of the way across a column
const STEPS = 32; // between a cell's own value and one that is enough, twice over

const withCells = (row, other, { sources }) => ({ ...row, ...Object.fromEntries(sources.map((name) => [name, other[name]])) });

// Shapley values of the way from `start` to `row`, for `measure` of the answers.
function adjustments(program, start, row, columns, orders, measure) {
  const [first, shares] = [program.run(start), columns.map(() => 0)];
  const differs = columns.map(({ sources }) => sources.some((name) => start[name] !== row[name]));
  const base = measure(program.answers(first));
  for (const order of orders) {
    let [run, before] = [first, base];
    for (const j of order.filter((column) => differs[column])) {
      run = program.run(withCells(run.row, row, columns[j]), run);
      const after = measure(program.answers(run));
      shares[j] += (after - before) / orders.length;
      before = after;
    }
  }
  return { base, shares };
}

// The search for a small change is that of fitting/counterfactuals.py, which describes its steps.
// `judge` gives a row's `nearness` to the goal, and whether it `isEnough`. Each step yields, so that
// a long search leaves the page awake.
function possible({ cells, isNumber, isWhole }, value) {
  if (!isNumber || typeof value !== "number") return value;
  const gaps = cells.slice(1).map((cell, j) => cell - cells[j]).sort((a, b) => a - b);
  const step = (gaps[(gaps.length - 1) >> 1] + gaps[gaps.length >> 1]) / 2 || 1;
  const unit = isWhole ? 1 : 10 ** (Math.floor(Math.log10(step)) - 2);
  return Math.min(Math.max(Number((Math.round(value / unit) * unit).toPrecision(12)), cells[0]), cells.at(-1));
}

function costOf({ cells, isNumber }, rank, old) {
  if (old === "") return 1;
  if (!isNumber || typeof old !== "number") return OTHER_LEVEL;
  return Math.abs(rank - interpolated(old, cells, range(cells.length))) / (cells.length - 1 || 1);
}

const least = (items, measure) => items.reduce((best, item) => (best && measure(best) <= measure(item) ? best : item), null);

function* reaching(row, free, examples, judge) {
  let current = judge(row);
  for (let turn = 0; turn < 2 * free.length; turn++) {
    const tried = [];
    for (const move of free) {
      for (const [rank, cell] of move.cells.entries()) {
        const { run, ...found } = judge({ ...current.row, [move.name]: cell }, current);
        yield tried.push({ ...found, cost: costOf(move, rank, row[move.name]) });
      }
    }
    const enough = least(tried.filter(({ isEnough }) => isEnough), ({ cost }) => cost);
    if (enough) return enough.row;
    const best = least(tried, ({ nearness }) => -nearness);
    if (best.nearness <= current.nearness) break;
    current = judge(best.row);
  }
  const like = (example) => ({ ...row, ...Object.fromEntries(free.map((move) => [move.name, possible(move, example[move.name])])) });
  return least(examples.map((example) => judge(like(example))).filter(({ isEnough }) => isEnough), ({ nearness }) => -nearness)?.row;
}

function* changed(row, free, examples, judge) {
  let found = yield* reaching(row, free, examples, judge);
  if (!found) return null;
  const differs = ({ name }) => found[name] !== row[name];
  for (const { name } of free.filter(differs).reverse()) {
    const undone = { ...found, [name]: row[name] };
    if (judge(undone).isEnough) found = undone;
  }
  for (const move of free.filter((one) => one.isNumber && differs(one))) {
    let start = row[move.name];
    for (let turn = 0; turn < 2 && typeof start === "number"; turn++) {
      const end = found[move.name];
      const values = [...range(STEPS - 1).map((k) => possible(move, start + ((end - start) * k) / (STEPS - 1))), end];
      const first = values.findIndex((value) => judge({ ...found, [move.name]: value }).isEnough);
      yield ([start, found] = [values[Math.max(first - 1, 0)], { ...found, [move.name]: values[first] }]);
    }
  }
  return found;
}
