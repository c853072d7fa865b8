// A classical nearest-prototype classifier, as `report/case_form.py` describes it. It offers what
// `Model` does.
class NearestModel {
  constructor(stored) {
    Object.assign(this, decoded(stored));
  }

  // Expanded and standardised; a gap is the mean.
  scaled(row) {
    return this.cells.map((cell, j) => {
      const value = this.levels[j] < 0 ? clip(row[cell], ...this.limits[j]) : Number(row[cell] === this.levels[j]);
      return ((Number.isNaN(row[cell]) ? this.mean[j] : value) - this.shift[j]) * this.gain[j];
    });
  }

  // What each expanded column adds to the distance from the prototype k.
  termsOf(z, k) {
    const apart = plus(z, this.prototypes[k], -1);
    if (!this.matrices) return apart.map((size, j) => (size * this.weights[j]) ** 2);
    const slopes = this.matrices[this.owners[k]].reduce((total, axis) => plus(total, axis, dot(axis, apart)), zeros(z.length));
    return apart.map((size, j) => size * slopes[j]);
  }

  byColumn(values, combine) {
    const found = zeros(this.columns);
    values.forEach((value, j) => (found[this.cells[j]] = combine(found[this.cells[j]], value)));
    return found;
  }

  predict(row) {
    const z = this.scaled(row);
    const terms = this.prototypes.map((_, k) => this.termsOf(z, k));
    const distances = terms.map(sum);
    const nearestOf = (isWanted) => argmax(distances.map((d, k) => (isWanted(this.labels[k]) ? -d : -Infinity)));
    const { exponent, decay, typical } = this.calibration;
    const relative = zeros(this.classes).map((_, c) => distances[nearestOf((label) => label === c)] / typical + 1e-3);
    const probabilities = softmax(relative.map((own) => -exponent * Math.log(own) - decay * own));
    const nearest = nearestOf(() => true);
    const rival = nearestOf((label) => label !== this.labels[nearest]);
    return { terms, nearest, rival, probabilities, prediction: decided(probabilities, this), second: this.labels[rival] };
  }

  explain(row) {
    const { terms, ...found } = this.predict(row);
    const [near, other] = [terms[found.nearest], terms[found.rival]];
    const total = sum(near) + sum(other) || 1;
    return { ...found, base: 0, shares: this.byColumn(plus(other, near, -1), (a, b) => a + b / total) };
  }

  differences(row, other) {
    return this.byColumn(plus(this.scaled(row), this.scaled(other), -1).map(Math.abs), Math.max);
  }
}
