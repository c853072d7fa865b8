// The default models' `predict` and `explain`, for one row of codes in which NaN is a gap.
// The names are those of protolearn/shaped, where the formulas are described.
"use strict";

// Arrays come as {shape, base64 of little-endian doubles}.
function decoded(value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  if (!("doubles" in value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decoded(item)]));
  }
  const bytes = Uint8Array.from(atob(value.doubles), (letter) => letter.charCodeAt(0));
  const flat = [...new Float64Array(bytes.buffer)];
  const [rows, width] = value.shape;
  if (width === undefined) return flat;
  return Array.from({ length: rows }, (_, i) => flat.slice(i * width, (i + 1) * width));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const argmax = (values) => values.indexOf(Math.max(...values));
const clip = (value, low, high) => Math.min(Math.max(value, low), high);

function logSumExp(values) {
  const top = Math.max(...values);
  return top + Math.log(sum(values.map((value) => Math.exp(value - top))));
}

function softmax(scores) {
  const total = logSumExp(scores);
  return scores.map((score) => Math.exp(score - total));
}

function logMean(a, b) {
  const gap = Math.max(Math.abs(a - b), 1e-12);
  return (Math.exp(Math.max(a, b)) * -Math.expm1(-gap)) / gap;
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

class Model {
  constructor(stored) {
    Object.assign(this, decoded(stored));
  }

  placeOf(x, scale) {
    const { knots, fences, segments } = this.grid;
    const own = knots[scale];
    if (!(fences[scale][0] <= x && x <= fences[scale][1])) return own.length;
    const below = own.filter((knot) => knot < x).length;
    if (below === 0 || below > segments[scale]) return below && segments[scale];
    return below - 1 + (x - own[below - 1]) / (own[below] - own[below - 1]);
  }

  design(row) {
    const { numbers, factors, sizes, is_category, edges } = this.grid;
    const places = numbers.map((column, j) => this.placeOf(row[column], j));
    const z = places.map((place, j) => {
      const [below, above] = this.scales[j].slice(Math.floor(place));
      return below + (place % 1) * (above - below);
    });
    const gaps = [...places.keys()].filter((j) => places[j] === this.grid.knots[j].length);
    if (this.imputer && gaps.length) fill(z, gaps, this.imputer);
    const own = factors.map((column, c) =>
      Number.isNaN(row[column]) ? sizes[c] - 1 : is_category[c] * row[column],
    );
    return { z, levels: own.map((level, c) => edges[c] + level), places: [...places, ...own] };
  }

  // For each scale and factor, its term in each of the sums.
  termsOf({ linear, square, table }, { z, levels }) {
    const ofScales = z.map((x, j) => linear[j].map((slope, k) => slope * x + square[j][k] * (x * x - 1)));
    return [...ofScales, ...levels.map((level) => table[level])];
  }

  sumsOf(sums, design) {
    const terms = this.termsOf(sums, design);
    return sums.constant.map((constant, k) => constant + sum(terms.map((own) => own[k])));
  }

  ofClasses(values, reduce) {
    const members = [];
    this.labels.forEach((label, k) => (members[label] ??= []).push(values[k]));
    return members.map(reduce);
  }

  logShares(nearness) {
    const totals = this.ofClasses(nearness, logSumExp);
    return nearness.map((value, k) => value - totals[this.labels[k]]);
  }

  // For each used scale and factor, its part of the distance to each landmark.
  landmarkTerms({ places }) {
    const { used, gains, middles, ceilings, points } = this.landmarks;
    return used.map((source, j) => {
      const isGap = ceilings[j] === Infinity && places[source] >= this.grid.knots[0].length;
      const place = (isGap ? middles[j] : places[source]) * gains[j];
      return points[j].map((point) => Math.min(Math.abs(place - point), ceilings[j]));
    });
  }

  outputs(design) {
    const nearness = this.sumsOf(this.nearness, design);
    const scores = this.values
      ? [dot(softmax(nearness), this.sumsOf(this.values, design))]
      : this.ofClasses(nearness, logSumExp);
    const outputs = scores.map((score, c) => this.gain * score + this.offset[c]);
    if (this.landmarks) {
      const terms = this.landmarkTerms(design);
      this.landmarks.values.forEach((values, l) => {
        const kernel = Math.exp(-sum(terms.map((own) => own[l])));
        values.forEach((value, c) => (outputs[c] += kernel * value));
      });
    }
    return outputs;
  }

  landmarkParts(design, contrast, parts) {
    const { used, mean_terms, values } = this.landmarks;
    const terms = this.landmarkTerms(design);
    const slopes = values.map((own, l) => {
      const [now, usual] = [terms, mean_terms].map((all) => -sum(all.map((row) => row[l])));
      return -logMean(now, usual) * dot(contrast, own);
    });
    used.forEach((source, j) => (parts[source] += dot(slopes, terms[j]) - dot(slopes, mean_terms[j])));
  }

  // Each column's share of (outputs − base) · contrast.
  shares(design, contrast, columns) {
    const after = this.logShares(this.sumsOf(this.nearness, design));
    const before = this.logShares(this.nearness.constant);
    const between = after.map((value, k) => logMean(value, before[k]));
    const totals = this.ofClasses(between, sum);
    const weights = between.map((value, k) => value / totals[this.labels[k]]);
    const partsOf = (sums, factors) => this.termsOf(sums, design).map((own) => this.gain * dot(own, factors));
    let parts;
    if (this.values) {
      const values = this.sumsOf(this.values, design).map((value, k) => (value + this.values.constant[k]) / 2);
      const mean = dot(weights, values);
      const shares = after.map((value, k) => (contrast[0] * (Math.exp(value) + Math.exp(before[k]))) / 2);
      const moved = partsOf(this.nearness, between.map((value, k) => contrast[0] * value * (values[k] - mean)));
      parts = partsOf(this.values, shares).map((part, j) => part + moved[j]);
    } else {
      parts = partsOf(this.nearness, weights.map((weight, k) => weight * contrast[this.labels[k]]));
    }
    if (this.landmarks) this.landmarkParts(design, contrast, parts);
    const shares = new Array(columns).fill(0);
    [...this.grid.numbers, ...this.grid.factors].forEach((column, j) => (shares[column] += parts[j]));
    return shares;
  }

  numberOf(output) {
    const { is_log, shift, centre, spread, low, high, factor } = this.link;
    const value = centre + spread * output;
    return clip(is_log ? factor * Math.exp(Math.min(value, 700)) - shift : value, low, high);
  }

  explain(row) {
    const design = this.design(row);
    const outputs = this.outputs(design);
    const prototypes = softmax(this.sumsOf(this.nearness, design));
    if (this.link) {
      const [before] = this.base;
      const base = this.numberOf(before);
      const change = Math.abs(outputs[0] - before) > 1e-9 ? outputs[0] - before : 1e-9;
      const slope = (this.numberOf(before + change) - base) / change;
      const shares = this.shares(design, [slope], row.length);
      return { prediction: this.numberOf(outputs[0]), base, shares, prototypes };
    }
    const probabilities = softmax(outputs);
    let first = argmax(probabilities);
    if (this.threshold !== null) {
      first = probabilities[this.positive] >= this.threshold ? this.positive : 1 - this.positive;
    }
    const second = argmax(outputs.map((output, c) => (c === first ? -Infinity : output)));
    const contrast = outputs.map((_, c) => (c === first) - (c === second));
    const shares = this.shares(design, contrast, row.length);
    return { prediction: first, second, probabilities, base: dot(contrast, this.base), shares, prototypes };
  }
}
