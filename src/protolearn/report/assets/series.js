// One of many series, with its forecast and the parts of that.
"use strict";
{
  const { series, times, parts } = dataOf("forecasts");
  const [HEIGHT, LEFT, BOTTOM, LISTED] = [280, 62, 26, 200];
  const [chart, picker, search, split] = ["course", "series", "search", "split"].map((id) => document.getElementById(id));
  const written = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });

  function draw(tag, attributes, text = "") {
    const shape = chart.appendChild(document.createElementNS(chart.namespaceURI, tag));
    Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
    shape.textContent = text;
    return shape;
  }

  function roundStep(span) {
    const unit = 10 ** Math.floor(Math.log10(span / 4));
    return unit * [1, 2, 5, 10].find((size) => span / (size * unit) <= 6);
  }

  function drawSeries({ past, ends: [prediction, low, high], last }) {
    const width = chart.parentNode.clientWidth;
    const values = [...past, ...low, ...high].filter((value) => value !== null);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const span = most - least || Math.abs(most) || 1;
    const count = past.length + prediction.length;
    const x = (j) => LEFT + ((width - LEFT - 8) * j) / (count - 1);
    const y = (value) => 10 + (HEIGHT - BOTTOM - 20) * (1 - (value - least) / span);
    const point = (value, j) => `${x(j).toFixed(1)},${y(value).toFixed(1)}`;
    const ahead = (course) => [point(past.at(-1), past.length - 1), ...course.map((value, j) => point(value, past.length + j))];
    chart.replaceChildren();
    chart.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`);
    const step = roundStep(span);
    for (let k = Math.ceil(least / step); k * step <= least + span; k++) {
      draw("path", { d: `M${LEFT},${y(k * step)}H${width}`, stroke: "#e4e4e4" });
      const label = (k * step).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 5 });
      draw("text", { x: LEFT - 6, y: y(k * step) + 4, "text-anchor": "end" }, label);
    }
    const ticks = width < 560 ? [[0, "start"], [count - 1, "end"]] : [[0, "start"], [Math.floor(count / 2), "middle"], [count - 1, "end"]];
    for (const [j, anchor] of ticks) draw("text", { x: x(j), y: HEIGHT - 6, "text-anchor": anchor }, times[last - past.length + 1 + j]);
    draw("path", { d: `M${[...ahead(low), ...ahead(high).reverse()].join("L")}`, fill: "#0072B2", opacity: 0.18 });
    const line = past.map((value, j) => (value === null ? "" : `${(past[j - 1] ?? null) === null ? "M" : "L"}${point(value, j)}h0`));
    draw("path", { d: line.join(""), fill: "none", stroke: "#1c1c1c", "stroke-width": 1.5, "stroke-linecap": "round" });
    draw("path", { d: `M${ahead(prediction).join("L")}`, fill: "none", stroke: "#0072B2", "stroke-width": 2.5 });
    draw("path", { d: `M${x(past.length - 1)},0V${HEIGHT - BOTTOM}`, stroke: "#555", "stroke-dasharray": 4 });
    draw("text", { x: x(past.length - 1) - 4, y: 10, "text-anchor": "end" }, "forecast →");
    [...past, ...prediction].forEach((value, j) => {
      const [k, step] = [j - past.length, x(1) - x(0)];
      const ends = k < 0 ? "" : ` (${written(low[k])} to ${written(high[k])})`;
      const strip = draw("rect", { x: x(j) - step / 2, y: 0, width: step, height: HEIGHT - BOTTOM, class: "hovered" });
      const title = strip.appendChild(document.createElementNS(chart.namespaceURI, "title"));
      title.textContent = `${times[last + 1 + k]}: ${value === null ? "unknown" : written(value)}${ends}`;
    });
  }

  function show() {
    const chosen = series[picker.value];
    split.replaceChildren();
    if (!chosen) return chart.replaceChildren(), add(split, "p", "No series has that in its name.");
    drawSeries(chosen);
    if (chosen.prototype >= 0) add(split, "p", `The latest values of ${chosen.name} look like prototype ${chosen.prototype}.`);
    const table = add(split, "table");
    const head = add(add(table, "thead"), "tr");
    ["time", "forecast", "90% interval", ...parts].forEach((name) => (add(head, "th", name).scope = "col"));
    const body = add(table, "tbody");
    chosen.parts.forEach((shares, step) => {
      const [prediction, low, high] = chosen.ends.map((values) => written(values[step]));
      addRow(body, times[chosen.last + 1 + step], prediction, `${low} to ${high}`, ...shares.map(written));
    });
  }

  function find() {
    const text = search.value.trim().toLowerCase();
    const found = [...series.keys()].filter((k) => series[k].name.toLowerCase().includes(text));
    picker.replaceChildren();
    found.sort((a, b) => (series[b].name.toLowerCase() === text) - (series[a].name.toLowerCase() === text));
    found.slice(0, LISTED).forEach((k) => (add(picker, "option", series[k].name).value = k));
    if (found.length > LISTED) add(picker, "option", someOf(LISTED, found.length, "series; type a name")).disabled = true;
    const asked = series.findIndex(({ name }) => location.hash === `#series=${encodeURIComponent(name)}`);
    if (asked >= 0 && !text) {
      if (asked >= LISTED) add(picker, "option", series[asked].name).value = asked;
      picker.value = asked;
    }
    show();
  }

  document.getElementById("finder").addEventListener("submit", (event) => event.preventDefault());
  const remember = () => series[picker.value] && history.replaceState(null, "", `#series=${encodeURIComponent(series[picker.value].name)}`);
  search.addEventListener("input", () => (find(), remember()));
  picker.addEventListener("input", () => (show(), remember()));
  addEventListener("resize", show);
  onShow(find);
}
