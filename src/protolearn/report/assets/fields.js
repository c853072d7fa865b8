// The fields of a form, one kind for each kind of column: from coded cells to text, and back.
const DAY = 86400000; // milliseconds
const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/g;

function tokensOf(text, { words, pairs, whole, separator }) {
  const plain = text.trim().normalize("NFKC").toLowerCase();
  if (!words) return plain.split(separator).map((option) => option.trim()).filter(Boolean);
  const found = plain.replace(UNSPACED, " $& ").match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  if (whole) return [whole + plain, ...(new Set(found).size > 1 ? found : [])];
  return [...found, ...(pairs ? found.slice(1).map((word, j) => `${found[j]} ${word}`) : [])];
}

const FIELDS = {
  number: {
    attributes: { type: "number", step: "any", placeholder: "empty" },
    text: ([value]) => String(value),
    cells: (text) => [Number(text)],
  },
  level: {
    text: ([code]) => String(code),
    cells: (text) => [Number(text)],
    shown: ([code], { levels }) => levels[code],
  },
  date: {
    attributes: { type: "datetime-local" },
    text: ([days]) => new Date(Math.round(days * DAY)).toISOString().slice(0, 16),
    cells: (text) => [Date.parse(`${text}Z`) / DAY],
    shown: (cells) => FIELDS.date.text(cells).replace("T00:00", "").replace("T", " "),
  },
  time: {
    attributes: { type: "time" },
    text: ([share]) => new Date(Math.round(share * DAY)).toISOString().slice(11, 16),
    cells: (text) => [Date.parse(`1970-01-01T${text}Z`) / DAY],
  },
  bag: {
    attributes: { type: "text", placeholder: "empty" },
    text([, ...tokens], { vocabulary, whole, separator }) {
      const named = tokens.filter((token) => token >= 0).map((token) => vocabulary[token]);
      const level = whole && named.find((token) => token.startsWith(whole));
      return level ? level.slice(1) : named.filter((token) => separator || !token.includes(" ")).join(separator ?? " ");
    },
    cells(text, column) {
      const tokens = [...new Set(tokensOf(text, column))];
      return [tokens.length, ...tokens.map((token) => column.vocabulary.indexOf(token)).filter((at) => at >= 0)];
    },
  },
};

const cellsIn = (row, column) => column.cells.map((cell) => row[cell]);

function typedText(row, column) {
  return Number.isNaN(row[column.cells[0]]) ? "" : FIELDS[column.type].text(cellsIn(row, column), column);
}

function shownText(row, column) {
  if (Number.isNaN(row[column.cells[0]])) return "empty";
  if (!column.type) return "";
  return FIELDS[column.type].shown?.(cellsIn(row, column), column) ?? typedText(row, column);
}

function typeInto(row, column, text) {
  const cells = text.trim() === "" ? [NaN] : FIELDS[column.type].cells(text, column);
  column.cells.forEach((cell, j) => (row[cell] = cells[j] ?? -1));
}
