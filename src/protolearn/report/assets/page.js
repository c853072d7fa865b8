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
    const lines = [...figure.querySelectorAll("tr")].map((row) => [...row.cells].map(csvCell).join());
    link.href = "data:text/csv;charset=utf-8," + encodeURIComponent(`\ufeff${lines.join("\n")}\n`);
  }
  const number = [...document.querySelectorAll(`[data-save=${format}]`)].indexOf(target) + 1;
  link.download = `${format === "svg" ? "figure" : "table"}-${number}.${format}`;
  link.click();
}

// A link also opens what is folded; and it scrolls by itself, as a notebook's frame would navigate.
function follow(event) {
  const link = event.target.closest("nav a");
  if (!link) return;
  event.preventDefault();
  const section = document.querySelector(link.getAttribute("href"));
  section.open = true;
  section.tabIndex = -1;
  section.focus();
  section.scrollIntoView();
}

// What is wider than the screen says so, as it could otherwise look complete.
function markScrolling() {
  for (const frame of document.querySelectorAll("figure > .scroll")) {
    frame.parentElement.classList.toggle("scrolls", frame.scrollWidth > frame.clientWidth + 2);
  }
}

["load", "resize"].forEach((name) => addEventListener(name, markScrolling));
document.addEventListener("toggle", markScrolling, true);
document.addEventListener("click", save);
document.addEventListener("click", follow);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((d) => (d.open = true)));
