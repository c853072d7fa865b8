// Runs a program for one row. protolearn/program/operations.py describes the operations.
const WORD = 2 ** 100;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const CLOCK = /^(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?/;
const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/g;
const LONGEST_BRIDGE = 6; // channels

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => a.reduce((total, value, j) => total + value * b[j], 0);
const range = (count) => [...Array(count).keys()];
const rowOf = (table, index, width) => table.slice(index * width, (index + 1) * width);
const countBelow = (ascending, x) => ascending.filter((value) => value < x).length;

function textOf(cell) {
  if (cell instanceof Date) return Number.isNaN(+cell) ? "" : cell.toISOString();
  return cell === null || cell === undefined || Number.isNaN(cell) ? "" : String(cell).trim();
}

function levelOf(text, { levels, spellings }) {
  const [exact, lower] = [levels.indexOf(text), text.toLowerCase()];
  return exact >= 0 ? exact : Object.hasOwn(spellings, lower) ? spellings[lower] : levels.length;
}

function secondsOf(text) {
  const [, hours, minutes, seconds = 0] = CLOCK.exec(text) ?? [];
  return 3600 * hours + 60 * minutes + Math.round(1000 * seconds) / 1000;
}

// Each gives null for a cell that is empty, or that it cannot read.
const READINGS = {
  number(text, cell) {
    const word = levelOf(text, cell);
    if (word < cell.levels.length) return [WORD * (word + 1)];
    return NUMBER.test(text) ? [Number(text)] : null;
  },
  date(text, { order }) {
    const [, first, middle, last, rest] = /^(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})[T ]?(.*)$/.exec(text) ?? [];
    const turned = last?.length === 4 && { dmy: [last, middle, first], mdy: [last, first, middle] }[order];
    const [year, month, day] = (first?.length === 4 ? [first, middle, last] : turned || []).map(Number);
    const [date, seconds] = [new Date(Date.UTC(year, month - 1, day)), rest ? secondsOf(rest) : 0];
    const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day && seconds >= 0;
    return exists ? [year, month, day, Math.round(seconds)] : null;
  },
  time: (text) => (secondsOf(text) <= 86400 ? [secondsOf(text) / 86400] : null),
  duration(text) {
    const [, sign, days, clock] = /^(-?)(?:(\d+) days?,? ?)?(.*)$/s.exec(text);
    const time = clock ? secondsOf(clock.replace(/^(\d+:\d\d\.\d+)$/, "0:$1")) / 86400 : 0;
    const length = days ? Number(sign + days) + time : Number(`${sign}1`) * time;
    return text && Number.isFinite(length) ? [length] : null;
  },
  text: (text) => (text ? [] : null),
};

function tokensOf(text, { pairs, slashes, whole, separator }) {
  const plain = text.normalize("NFKC").toLowerCase();
  if (separator) return plain.split(separator).map((option) => option.trim()).filter(Boolean);
  const word = slashes ? /(?:\p{L}\/)*[\p{L}\p{N}\p{M}]+/gu : /[\p{L}\p{N}\p{M}]+/gu;
  const words = plain.replace(UNSPACED, " $& ").match(word) ?? [];
  if (whole) return [whole + plain, ...(new Set(words).size > 1 ? words : [])];
  return [...words, ...(pairs ? words.slice(1).map((word, j) => `${words[j]} ${word}`) : [])];
}

function interpolated(x, knots, values) {
  const at = Math.min(Math.max(countBelow(knots, x), 1), knots.length - 1);
  if (!at) return values[0];
  const share = Math.min(Math.max((x - knots[at - 1]) / (knots[at] - knots[at - 1]), 0), 1);
  return values[at - 1] + share * (values[at] - values[at - 1]);
}

// x with A x = b, for a positive definite A, by Gauss-Jordan elimination.
function solved(A, b) {
  const rows = A.map((row, i) => [...row, b[i]]);
  rows.forEach((pivot, i) => {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[i] / pivot[i];
      pivot.forEach((value, j) => (row[j] -= factor * value));
    }
  });
  return rows.map((row, i) => row.at(-1) / row[i]);
}

const FUNCTIONS = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  minimum: Math.min,
  maximum: Math.max,
  less: (a, b) => Number(a < b),
  square: (a) => a * a,
};

const OPERATIONS = {
  Cell(node, _, row) {
    const text = textOf(row[node.column]);
    if (node.reading === "level") return [levelOf(text, node)];
    const numbers = READINGS[node.reading](text, node);
    return numbers ? [...numbers, 0] : [...Array(node.width - 1).fill(0), 1];
  },
  Constant: ({ values }) => values,
  Apply({ function: name, width }, [first, ...others]) {
    const at = (values, j) => values[values.length > 1 ? j : 0];
    if (name === "select") return range(width).map((j) => at(others[at(first, j) ? 0 : 1], j));
    const [applied, found] = [FUNCTIONS[name] ?? Math[name], new Array(width)];
    for (let j = 0; j < width; j++) found[j] = others.length || name === "add" ? at(first, j) : applied(first[j]);
    for (const other of others) for (let j = 0; j < width; j++) found[j] = applied(found[j], at(other, j));
    return found;
  },
  Interpolate: ({ knots, values }, [xs]) => xs.map((x) => interpolated(x, knots, values)),
  Count: ({ borders }, [xs]) => xs.map((x) => countBelow(borders, x)),
  LookUp: ({ table, width }, [[index]]) => rowOf(table, index, width),
  Dot({ matrix, width }, [xs]) {
    const found = Array(width).fill(0);
    xs.forEach((x, i) => {
      for (let j = 0; j < width; j++) found[j] += x * matrix[i * width + j];
    });
    return found;
  },
  Take({ places }, operands) {
    const every = operands.length > 1 ? [].concat(...operands) : operands[0];
    return places.map((place) => every[place]);
  },
  Highest: (_, [xs]) => [Math.max(...xs)],
  Words(node, _, row) {
    node.index ??= new Map(node.vocabulary.map((token, k) => [token, k]));
    const text = textOf(row[node.columns[0]]);
    const tokens = [...new Set(text ? tokensOf(text, node.splitting) : [])];
    const known = tokens.filter((token) => node.index.has(token)).slice(0, node.most);
    const weight = node.is_scaled ? Math.max(known.length, 1) ** -0.5 : 1;
    return range(node.width).map((j) => weight * sum(known.map((token) => node.table[node.index.get(token) * node.width + j])));
  },
  Bridge(_, [curve, gaps]) {
    const known = range(curve.length).filter((j) => !gaps[j]);
    return curve.map((value, j) => {
      if (!gaps[j] || !known.length) return gaps[j] ? 0 : value;
      const start = Math.max(Math.min(countBelow(known, j) - 2, known.length - 4), 0);
      const near = known.slice(start, start + 4);
      const isLong = near.length < 4 || Math.max(near[3], j) - Math.min(near[0], j) > LONGEST_BRIDGE;
      if (isLong) return interpolated(j, known, known.map((k) => curve[k]));
      return sum(near.map((a) => near.reduce((term, b) => (a === b ? term : (term * (j - b)) / (a - b)), curve[a])));
    });
  },
  Fill({ centre, axes: flat }, [z, gaps]) {
    if (!gaps.some(Boolean)) return z;
    const count = flat.length / z.length;
    const axes = range(count).map((a) => z.map((_, j) => flat[j * count + a]));
    const seen = z.map((value, j) => (gaps[j] ? 0 : value - centre[j]));
    const atGaps = axes.map((axis) => axis.filter((_, j) => gaps[j]));
    const matrix = atGaps.map((one, a) => atGaps.map((other, b) => (a === b) - dot(one, other)));
    const along = solved(matrix, axes.map((axis) => dot(axis, seen)));
    return z.map((value, j) => (gaps[j] ? centre[j] + dot(rowOf(flat, j, count), along) : value));
  },
};

function unpacked(value) {
  if (typeof value?.doubles !== "string") return value;
  return [...new Float64Array(Uint8Array.from(atob(value.doubles), (letter) => letter.charCodeAt(0)).buffer)];
}

class Program {
  constructor({ nodes, outputs }) {
    this.nodes = nodes.map((node) => Object.fromEntries(Object.entries(node).map(([key, value]) => [key, unpacked(value)])));
    this.outputs = outputs;
    this.cells = this.nodes.filter((node) => node.is === "Cell");
  }

  // The result of each operation. Those of an `earlier` run are kept where their cells are the same.
  run(row, earlier) {
    const lacking = this.cells.find(({ column }) => !(column in row));
    if (lacking) throw new Error(`The row lacks a column that the model needs: ${lacking.column}`);
    const values = [];
    this.nodes.forEach((node, at) => {
      const column = node.column ?? node.columns?.[0];
      const isSame = earlier && node.of.every((j) => values[j] === earlier.values[j]) && (!column || row[column] === earlier.row[column]);
      values[at] = isSame ? earlier.values[at] : OPERATIONS[node.is](node, node.of.map((j) => values[j]), row);
    });
    return { row, values };
  }

  answers({ values }) {
    const answerOf = ({ node, labels, unless }) => {
      if (unless !== null && values[unless][0]) return null;
      return labels.length ? labels[values[node][0]] : values[node].length > 1 ? values[node] : values[node][0] + 0;
    };
    return Object.fromEntries(this.outputs.map((output) => [output.name, answerOf(output)]));
  }
}
