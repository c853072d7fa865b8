// Runs a program for one row. protolearn/program/operations.py and readers.py describe the operations.
const NUMBER = /^[-+]?(\d+\.|\d*\.?\d+(e[-+]?[0-2]?\d?\d)?)$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}\.\d{3}$/;
// Thai, Lao, Myanmar, Khmer, kana and Chinese put no spaces between words, so each letter is one.
const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/g;
const LONGEST_BRIDGE = 6; // channels that a cubic may span, as in curve_gaps.py

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => a.reduce((total, value, j) => total + value * b[j], 0);
const range = (count) => [...Array(count).keys()];
const rowOf = (table, index, width) => table.slice(index * width, (index + 1) * width);
const countBelow = (ascending, x) => ascending.filter((value) => value < x).length;

function textOf(cell) {
  if (cell instanceof Date) return Number.isNaN(+cell) ? "" : cell.toISOString();
  return cell === null || cell === undefined || Number.isNaN(cell) ? "" : String(cell).trim();
}

const entryOf = (entries, key) => (Object.hasOwn(entries, key) ? entries[key] : undefined);
const isGap = (text, { gaps }) => gaps.some((gap) => gap.toLowerCase() === text.toLowerCase());

// As Python's casefold, which lowers ß to ss and has one sigma, but keeps the dotless i.
const caseless = (text) => text.toLowerCase().replace(/[^\0-\x7fı]/gu, (letter) => letter.toUpperCase().toLowerCase());

function levelOf(text, reader) {
  const { levels, keys, values } = reader;
  if (levels.includes(text)) return levels.indexOf(text);
  if (isGap(text, reader)) return levels.length;
  const spaced = text.normalize("NFKC").split(/[\s\x1c-\x1f\x85]+/).join(" ").trim();
  const key = caseless(spaced.replace(/\.+$/, ""));
  const byKey = entryOf(keys, key);
  if (byKey !== undefined) return byKey;
  const pointed = key.replace(/,(?!$)/, ".");
  const byValue = NUMBER.test(pointed) ? values.find(([value]) => value === Number(pointed)) : undefined;
  if (byValue) return byValue[1];
  // Python reads the digits of any script, so such a cell is unread, and not just unseen.
  const hasOtherDigits = values.length > 0 && /(?!\d)\p{Nd}/u.test(key);
  return hasOtherDigits ? levels.length + 1 : levels.length;
}

// The number, whether it is a gap, and whether it is unread.
function numberOf(cell, reader) {
  if (Number.isFinite(cell)) return [cell, 0, 0];
  const text = textOf(cell);
  if (isGap(text, reader)) return [0, 1, 0];
  const unread = [0, 0, 1];
  if (reader.doubts_dots && THOUSANDS.test(text)) return unread;
  if (NUMBER.test(text)) return [Number(text), 0, 0];
  const word = entryOf(reader.words, text) ?? entryOf(reader.keys, text.toLowerCase());
  return word === undefined ? unread : [word, 0, 0];
}

function shapesOf(text, reader) {
  reader.masks ??= reader.stages.map((shapes) => shapes.map((shape) => shape.replace(/[A-Z]/g, "0")));
  const mask = text.toLowerCase().replace(/\d/g, "0");
  let whole = ""; // the shape of the text so far
  let hasEnded = false;
  const indices = reader.masks.map((masks, stage) => {
    const index = hasEnded ? -1 : masks.findIndex((start) => mask.startsWith(start, whole.length));
    hasEnded = index < 0;
    whole += reader.stages[stage][index] ?? "";
    return index + 1;
  });
  const digitsOf = (name) => text.split("").filter((_, j) => whole[j] === name).join("");
  const fields = [...reader.fields].map((name) => Number(digitsOf(name)));
  const gap = isGap(text, reader);
  const isUnread = !gap && whole.length < mask.length;
  return [...indices, ...fields, Number(gap), Number(isUnread)];
}

function tokensOf(text, { pairs, slashes, whole, separator }) {
  const plain = text.normalize("NFKC").toLowerCase();
  if (separator) return plain.split(separator).map((option) => option.trim()).filter(Boolean);
  const word = slashes ? /(?:\p{L}\/)*[\p{L}\p{N}\p{M}]+/gu : /[\p{L}\p{N}\p{M}]+/gu;
  const words = plain.replace(UNSPACED, " $& ").match(word) ?? [];
  if (whole) return [whole + plain, ...(new Set(words).size > 1 ? words : [])];
  if (!pairs) return words;
  return [...words, ...words.slice(1).map((word, j) => `${words[j]} ${word}`)];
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
  GapReader: (node, _, row) => [Number(isGap(textOf(row[node.column]), node))],
  NumberReader: (node, _, row) => numberOf(row[node.column], node),
  LevelReader: (node, _, row) => [levelOf(textOf(row[node.column]), node)],
  ShapeReader: (node, _, row) => shapesOf(textOf(row[node.column]), node),
  Cell({ column }, [numbers, [isUnread]], row) {
    if (isUnread) {
      const error = new RangeError(`Cannot read "${textOf(row[column])}" in the column ${column}`);
      error.column = column;
      throw error;
    }
    return numbers;
  },
  Constant: ({ values }) => values,
  Apply({ function: name, width }, [first, ...others]) {
    // An operand of width 1 stands for all places.
    const at = (values, j) => (values.length > 1 ? values[j] : values[0]);
    if (name === "select") {
      const [chosen, otherwise] = others;
      return range(width).map((j) => (at(first, j) ? at(chosen, j) : at(otherwise, j)));
    }
    const applied = FUNCTIONS[name] ?? Math[name];
    const isUnary = others.length === 0 && name !== "add";
    const results = new Array(width);
    for (let j = 0; j < width; j++) results[j] = isUnary ? applied(first[j]) : at(first, j);
    for (const other of others) {
      for (let j = 0; j < width; j++) results[j] = applied(results[j], at(other, j));
    }
    return results;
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
  Words(node, [[isEmpty]], row) {
    node.index ??= new Map(node.vocabulary.map((token, k) => [token, k]));
    const text = textOf(row[node.columns[0]]);
    const tokens = [...new Set(isEmpty ? [] : tokensOf(text, node.splitting))];
    const known = tokens.filter((token) => node.index.has(token)).slice(0, node.most);
    const weight = node.is_scaled ? Math.max(known.length, 1) ** -0.5 : 1;
    const starts = known.map((token) => node.index.get(token) * node.width);
    return range(node.width).map((j) => weight * sum(starts.map((start) => node.table[start + j])));
  },
  Bridge(_, [curve, gaps]) {
    const known = range(curve.length).filter((j) => !gaps[j]);
    return curve.map((value, j) => {
      if (!gaps[j]) return value;
      if (!known.length) return 0;
      const start = Math.max(Math.min(countBelow(known, j) - 2, known.length - 4), 0);
      const near = known.slice(start, start + 4);
      const isLong = near.length < 4 || Math.max(near[3], j) - Math.min(near[0], j) > LONGEST_BRIDGE;
      if (isLong) return interpolated(j, known, known.map((k) => curve[k]));
      // The cubic through the four, in Lagrange's form.
      return sum(near.map((a) => near.reduce((term, b) => (a === b ? term : (term * (j - b)) / (a - b)), curve[a])));
    });
  },
  Fill({ centre, axes: flat }, [z, gaps]) {
    if (!gaps.some(Boolean)) return z;
    const count = flat.length / z.length;
    const axes = range(count).map((a) => z.map((_, j) => flat[j * count + a]));
    const seen = z.map((value, j) => (gaps[j] ? 0 : value - centre[j]));
    const atGaps = axes.map((axis) => axis.filter((_, j) => gaps[j]));
    const matrix = atGaps.map((one, a) => atGaps.map((other, b) => Number(a === b) - dot(one, other)));
    const along = solved(matrix, axes.map((axis) => dot(axis, seen)));
    return z.map((value, j) => (gaps[j] ? centre[j] + dot(rowOf(flat, j, count), along) : value));
  },
};

function unpacked(value) {
  if (typeof value?.doubles !== "string") return value;
  const bytes = Uint8Array.from(atob(value.doubles), (letter) => letter.charCodeAt(0));
  return [...new Float64Array(bytes.buffer)];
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
    if (lacking) throw new Error(`The row lacks a column that the model needs: ${lacking.column}. Give null for a gap.`);
    const values = [];
    this.nodes.forEach((node, at) => {
      const column = node.column ?? node.columns?.[0];
      const operands = node.of.map((j) => values[j]);
      const isSame =
        earlier &&
        node.of.every((j) => values[j] === earlier.values[j]) &&
        (!column || row[column] === earlier.row[column]);
      values[at] = isSame ? earlier.values[at] : OPERATIONS[node.is](node, operands, row);
    });
    return { row, values };
  }

  // Whether this would be read as a cell of the column.
  canRead(column, cell) {
    const row = { [column]: cell };
    const values = [];
    const resultOf = (at) => {
      const node = this.nodes[at];
      values[at] ??= OPERATIONS[node.is](node, node.of.map(resultOf), row);
      return values[at];
    };
    const isUnread = (node) => resultOf(node.of[1])[0];
    return !this.cells.some((node) => node.column === column && isUnread(node));
  }

  answers({ values }) {
    const answerOf = ({ node, labels, unless }) => {
      if (unless !== null && values[unless][0]) return null;
      const result = values[node];
      if (labels.length) return labels[result[0]];
      return result.length > 1 ? result : result[0] + 0; // never -0
    };
    return Object.fromEntries(this.outputs.map((output) => [output.name, answerOf(output)]));
  }
}
