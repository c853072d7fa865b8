// Why a row gets its answer, and what would change it. Both only run the program on other rows.
const MOST_CHANGES = 3; // columns, in the search for another answer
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

// Make the move that helps most until one is enough; of those that are, the smallest. `judge` gives
// the progress of some answers, and whether they are enough.
function changed(program, row, free, judge) {
  let current = program.run(row);
  const tried = (column, value) => {
    const run = program.run({ ...current.row, [column.name]: value }, current);
    const answers = program.answers(run);
    const isOdd = answers.breaks_pattern && !program.answers(current).breaks_pattern;
    return isOdd ? { progress: -Infinity } : { column, value, run, ...judge(answers) };
  };
  for (let turn = 0; turn < MOST_CHANGES && free.length; turn++) {
    const moves = free.flatMap((column) =>
      column.moves.map((value, rank) => {
        const steps = Math.abs(rank + 0.5 - countBelow(column.moves, row[column.name]));
        return { ...tried(column, value), cost: column.levels ? 0.5 : steps / column.moves.length };
      }),
    );
    const [enough] = moves.filter((move) => move.isEnough).sort((a, b) => a.cost - b.cost);
    if (enough) return shortened(enough, current.row[enough.column.name], tried).run;
    current = moves.sort((a, b) => b.progress - a.progress)[0].run ?? current;
  }
  return null;
}

function shortened(move, from, tried) {
  const { column } = move;
  if (column.levels || typeof from !== "number") return move;
  const gaps = column.moves.slice(1).map((value, j) => value - column.moves[j]).sort((a, b) => a - b);
  const decimals = column.isWhole ? 0 : 2 - Math.floor(Math.log10(gaps[gaps.length >> 1] || 1));
  const possible = (value) => Number((Math.round(value * 10 ** decimals) / 10 ** decimals).toPrecision(12));
  for (let turn = 0; turn < 2; turn++) {
    const values = range(STEPS).map((k) => possible(from + ((move.value - from) * k) / STEPS));
    const inside = values.filter((value) => value >= column.moves[0] && value <= column.moves.at(-1));
    const first = inside.findIndex((value) => tried(column, value).isEnough);
    [from, move] = first < 0 ? [inside.at(-1) ?? from, move] : [inside[Math.max(first - 1, 0)], tried(column, inside[first])];
  }
  return move;
}
