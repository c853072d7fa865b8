// The default models' `predict` and `explain`, for one coded row in which NaN is a gap.
// It runs the same steps and sums as protolearn/auto, where the formulas are described.
"use strict";

// Arrays come as {shape, base64 of little-endian doubles}.
function decoded(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(decoded);
  if (!("doubles" in value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decoded(item)]));
  }
  const bytes = Uint8Array.from(atob(value.doubles), (letter) => letter.charCodeAt(0));
  const flat = [...new Float64Array(bytes.buffer)];
  const [rows, ...others] = value.shape;
  if (rows === undefined) return flat[0];
  if (!others.length) return flat;
  const width = others.reduce((a, b) => a * b);
  return Array.from({ length: rows }, (_, i) => flat.slice(i * width, (i + 1) * width));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const plus = (a, b, factor = 1) => a.map((value, i) => value + factor * b[i]);
const zeros = (count) => new Array(count).fill(0);
const argmax = (values) => values.indexOf(Math.max(...values));
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const countBelow = (ascending, x) => ascending.filter((value) => value < x).length;

function logSumExp(values) {
  const top = Math.max(...values);
  return top + Math.log(sum(values.map((value) => Math.exp(value - top))));
}

function softmax(scores) {
  const total = logSumExp(scores);
  return scores.map((score) => Math.exp(score - total));
}

// The value at the channel j of a curve that is `known` at some, as in Python's `bridged`.
function bridged(j, known, values) {
  const start = Math.max(Math.min(countBelow(known, j) - 2, known.length - 4), 0);
  const near = known.slice(start, start + 4);
  if (near.length < 4 || Math.max(near[3], j) - Math.min(near[0], j) > 6) return interpolated(j, known, values);
  return sum(near.map((a, k) => near.reduce((term, b) => (a === b ? term : (term * (j - b)) / (a - b)), values[start + k])));
}

// The value at x on the line through the points, held level beyond the ends.
function interpolated(x, xs, ys) {
  const at = clip(countBelow(xs, x), 1, xs.length - 1);
  return xs.length < 2 ? ys[0] : ys[at - 1] + clip((x - xs[at - 1]) / (xs[at] - xs[at - 1]), 0, 1) * (ys[at] - ys[at - 1]);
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

function fill(z, gaps, imputer) {
  const axes = imputer.axes[0].map((_, a) => imputer.axes.map((own) => own[a]));
  const seen = z.map((value, j) => (gaps.includes(j) ? 0 : value - imputer.centre[j]));
  const atGaps = axes.map((axis) => gaps.map((j) => axis[j]));
  const matrix = atGaps.map((one, a) => atGaps.map((other, b) => (a === b) - dot(one, other)));
  const along = solved(matrix, axes.map((axis) => dot(axis, seen)));
  gaps.forEach((j) => (z[j] = imputer.centre[j] + dot(imputer.axes[j], along)));
}

// One function for each step in protolearn/columns/steps.py.
const STEPS = {
  Replace: ({ cell, low, high, below, above }, row) => [row[cell] <= low ? below : row[cell] > high ? above : row[cell]],
  Cut({ cell, borders, period }, row) {
    const x = period ? ((row[cell] % period) + period) % period : row[cell];
    return [Number.isNaN(x) ? NaN : countBelow(borders, x)];
  },
  Cycle: ({ cell, period }, row) => [Math.cos, Math.sin].map((wave) => wave((2 * Math.PI * row[cell]) / period)),
  Difference: ({ cell, other }, row) => [row[cell] - row[other]],
  BagSum({ cells, table, is_scaled }, row) {
    const tokens = cells.map((cell) => row[cell]).filter((token) => token >= 0);
    const weight = is_scaled ? Math.max(tokens.length, 1) ** -0.5 : 1;
    return tokens.reduce((total, token) => plus(total, table[token], weight), zeros(table[0].length));
  },
  Filter({ cells, matrix, is_standardised, is_logged }, row) {
    const known = [...cells.keys()].filter((j) => !Number.isNaN(row[cells[j]]));
    const values = known.map((j) => row[cells[j]]);
    let curve = cells.map((_, j) => (known.length ? bridged(j, known, values) : NaN));
    if (is_logged) {
      const counts = curve.map((value) => Math.max(value, 0) + 0.5);
      curve = counts.map((count) => Math.log(count / sum(counts)));
    }
    if (is_standardised) {
      const level = mean(curve);
      const deviation = Math.sqrt(mean(curve.map((value) => (value - level) ** 2))) + 1e-300;
      curve = curve.map((value) => (value - level) / deviation);
    }
    return curve.reduce((total, value, j) => plus(total, matrix[j], value), zeros(matrix[0].length));
  },
};

class Model {
  constructor(stored) {
    Object.assign(this, decoded(stored));
    this.used = [...new Set(this.owners)].sort((a, b) => a - b);
    const { z, levels, places } = this.background;
    this.others = z.map((_, b) => this.termsOf({ z: z[b], levels: levels[b], places: places[b] }));
  }

  inputsOf(row) {
    const inputs = row.slice(0, this.columns);
    for (const step of this.steps) STEPS[step.operation](step, row).forEach((value, j) => (inputs[step.start + j] = value));
    return inputs;
  }

  placeOf(x, scale) {
    const own = this.grid.knots[scale];
    if (Number.isNaN(x)) return own.length;
    const [below, last] = [countBelow(own, x), this.grid.segments[scale]];
    if (below === 0 || below > last) return below && last;
    return below - 1 + (x - own[below - 1]) / (own[below] - own[below - 1]);
  }

  design(row) {
    const inputs = this.inputsOf(row);
    const { numbers, factors, sizes, is_category, edges } = this.grid;
    const places = numbers.map((input, j) => this.placeOf(inputs[input], j));
    const z = places.map((place, j) => {
      const [below, above] = this.scales[j].slice(Math.floor(place));
      return below + (place % 1) * (above - below);
    });
    const gaps = [...places.keys()].filter((j) => places[j] === this.grid.knots[j].length);
    if (this.imputer && gaps.length) fill(z, gaps, this.imputer);
    const own = factors.map((input, c) => (Number.isNaN(inputs[input]) ? sizes[c] - 1 : is_category[c] * inputs[input]));
    return { z, levels: own.map((level, c) => edges[c] + level), places: [...places, ...own] };
  }

  // For each used column, what it adds to the sums: nearnesses, values, projections and distances.
  termsOf({ z, levels, places }) {
    const [, , projections, marks] = this.sizes;
    const terms = new Map(this.used.map((column) => [column, zeros(sum(this.sizes))]));
    places.forEach((place, j) => {
      const of = ({ linear, square, table }) =>
        j < z.length ? linear[j].map((slope, k) => slope * z[j] + square[j][k] * (z[j] ** 2 - 1)) : table[levels[j - z.length]];
      const projected = projections && j < z.length ? this.matrices.omegas[j].map((weight) => weight * z[j]) : zeros(projections);
      const own = [...of(this.nearness), ...(this.values ? of(this.values) : []), ...projected, ...(marks ? this.distancesOf(place, j) : [])];
      terms.set(this.owners[j], plus(terms.get(this.owners[j]), own));
    });
    return [...terms.values()];
  }

  distancesOf(place, source) {
    const { used, gains, middles, ceilings, points, sharpness } = this.landmarks;
    const j = used.indexOf(source);
    if (j < 0) return zeros(this.sizes[3]);
    const isGap = ceilings[j] === Infinity && place >= this.grid.knots[0].length;
    const at = (isGap ? middles[j] : place) * gains[j];
    return points[j].map((point, l) => Math.min(Math.abs(at - point), ceilings[j]) * sharpness[j][l]);
  }

  sumsOf(terms) {
    const constant = [...this.nearness.constant, ...(this.values?.constant ?? []), ...zeros(this.sizes[2] + this.sizes[3])];
    return terms.reduce((total, own) => plus(total, own), constant);
  }

  nearnessOf(sums) {
    const [count, values, projections] = this.sizes;
    if (!projections) return sums.slice(0, count);
    const { rank, owners } = this.matrices;
    const squares = zeros(projections / rank).map((_, owner) => {
      const own = sums.slice(count + values + owner * rank, count + values + (owner + 1) * rank);
      return dot(own, own);
    });
    return owners.map((owner, k) => sums[k] - squares[owner]);
  }

  outputsOf(sums) {
    const [nearness, [count, , , marks]] = [this.nearnessOf(sums), this.sizes];
    const scores = this.values
      ? [dot(softmax(nearness), sums.slice(count, 2 * count))]
      : this.offset.map((_, c) => logSumExp(nearness.filter((_, k) => this.labels[k] === c)));
    const outputs = plus(this.offset, scores, this.gain);
    for (let l = 0; l < marks; l++) {
      const [height, values] = [Math.exp(-sums[sums.length - marks + l]), this.landmarks.values[l]];
      for (let c = 0; c < outputs.length; c++) outputs[c] += height * values[c];
    }
    return outputs;
  }

  numberOf(output) {
    const { is_log, shift, centre, spread, low, high, factor } = this.link;
    const value = centre + spread * output;
    return clip(is_log ? factor * Math.exp(Math.min(value, 700)) - shift : value, low, high);
  }

  // Shapley values of `answer`, a function of the outputs, against the background.
  sharesOf(terms, answer) {
    const starts = this.others.map((own) => this.sumsOf(own));
    const at = (sums) => answer(this.outputsOf(sums));
    const shares = zeros(terms.length);
    if (this.orders) {
      this.orders.forEach((order, path) => {
        const other = path % starts.length;
        let [sums, before] = [starts[other], at(starts[other])];
        for (const j of order) {
          sums = plus(plus(sums, terms[j]), this.others[other][j], -1);
          const after = at(sums);
          shares[j] += (after - before) / this.orders.length;
          before = after;
        }
      });
    } else {
      const average = (all) => all[0].map((_, s) => mean(all.map((own) => own[s])));
      const centre = average(starts);
      terms.forEach((own, j) => (shares[j] = at(plus(plus(centre, own), average(this.others.map((other) => other[j])), -1)) - at(centre)));
    }
    const base = mean(starts.map(at));
    const rest = (at(this.sumsOf(terms)) - base - sum(shares)) / (sum(shares.map(Math.abs)) + 1e-300);
    const whole = zeros(this.columns);
    this.used.forEach((column, j) => (whole[column] = shares[j] + Math.abs(shares[j]) * rest));
    return { base, shares: whole };
  }

  predict(row) {
    const terms = this.termsOf(this.design(row));
    const sums = this.sumsOf(terms);
    const [outputs, prototypes] = [this.outputsOf(sums), softmax(this.nearnessOf(sums))];
    if (this.link) return { terms, prototypes, nearest: argmax(prototypes), prediction: this.numberOf(outputs[0]) };
    const probabilities = softmax(outputs);
    const prediction = decided(probabilities, this);
    const second = argmax(outputs.map((output, c) => (c === prediction ? -Infinity : output)));
    const nearest = argmax(prototypes.map((share, k) => (this.labels[k] === prediction ? share : -1)));
    return { terms, prototypes, nearest, prediction, second, probabilities };
  }

  explain(row) {
    const { terms, ...found } = this.predict(row);
    const answer = this.link ? ([output]) => this.numberOf(output) : (outputs) => outputs[found.prediction] - outputs[found.second];
    return { ...found, ...this.sharesOf(terms, answer) };
  }

  // For each column, how far the row is from another, as `resemblance` has it.
  differences(row, other) {
    const [ours, theirs] = [this.design(row), this.design(other)];
    const apart = [...ours.z.map((z, j) => Math.abs(z - theirs.z[j])), ...ours.levels.map((level, c) => Number(level !== theirs.levels[c]))];
    const found = zeros(this.columns);
    apart.forEach((size, j) => (found[this.owners[j]] = Math.max(found[this.owners[j]], size)));
    return found;
  }
}

function decided(probabilities, { threshold, positive }) {
  if (threshold === null) return argmax(probabilities);
  return probabilities[positive] >= threshold ? positive : 1 - positive;
}
