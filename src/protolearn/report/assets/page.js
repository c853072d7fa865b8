// What every page has: saving figures and tables. Users' text is only ever set as text.
"use strict";

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function addRow(body, head, ...cells) {
  const row = add(body, "tr");
  add(row, "th", head).scope = "row";
  cells.forEach((cell) => add(row, "td", cell));
  return row;
}

// As `some_of` in tables.py.
const someOf = (shown, total, things) => (shown < total ? `Shown: ${shown} of ${total.toLocaleString("en")} ${things}.` : "");

// Now, and again once a browser has restored the fields of a page that the reader went back to.
function onShow(show) {
  addEventListener("pageshow", () => setTimeout(show));
  show();
}

function dataOf(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

// A spreadsheet would run text that starts like a formula; numbers it would not.
function csvCell(cell) {
  let text = cell.textContent;
  if (/^-?\d{1,3}(,\d{3})+$/.test(text)) text = text.replaceAll(",", "");
  if (/^[=+\-@\t\r]/.test(text) && !/^[+-]?[\d.]+(e[+-]?\d+)?%?$/.test(text)) text = "'" + text;
  return `"${text.replaceAll('"', '""')}"`;
}

function save({ target }) {
  const format = target.dataset?.save;
  if (!format) return;
  const figure = target.closest("figure");
  const link = document.createElement("a");
  if (format === "svg") {
    link.href = figure.querySelector("img").src;
  } else {
    const lines = [...figure.querySelectorAll("tr:not(.strips tr)")].map((row) => [...row.cells].map(csvCell).join());
    link.href = "data:text/csv;charset=utf-8," + encodeURIComponent(`\ufeff${lines.join("\n")}\n`);
  }
  const number = [...document.querySelectorAll(`[data-save=${format}]`)].indexOf(target) + 1;
  link.download = `${format === "svg" ? "figure" : "table"}-${number}.${format}`;
  link.click();
}

// What is wider than the screen says so, as it could otherwise look complete.
function markScrolling() {
  for (const figure of document.querySelectorAll("figure")) {
    const frames = [...figure.querySelectorAll(".scroll")];
    figure.classList.toggle("scrolls", frames.some((frame) => frame.scrollWidth > frame.clientWidth + 2));
  }
}

["load", "resize"].forEach((name) => addEventListener(name, markScrolling));
document.addEventListener("toggle", markScrolling, true);
document.addEventListener("click", save);
addEventListener("beforeprint", () => document.querySelectorAll("details:not(form details)").forEach((d) => (d.open = true)));
