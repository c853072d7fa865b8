// `found` and `alarms` count the positive and the other rows from each threshold on.
"use strict";
{
  const figure = document.currentScript.closest("figure");
  const { found, alarms, isWeighted } = JSON.parse(figure.querySelector("script").textContent);
  const slider = figure.querySelector("input");
  const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "none");
  const counts = (part, whole) => `${part.toLocaleString("en")} of ${whole.toLocaleString("en")}`;

  function show() {
    const step = Number(slider.value);
    const [hits, falses] = [found[step], alarms[step]];
    const [misses, clears] = [found[0] - hits, alarms[0] - falses];
    const threshold = share(step, found.length - 1);
    figure.querySelector("output").textContent = threshold;
    slider.setAttribute("aria-valuetext", threshold);
    const body = figure.querySelector("tbody");
    body.replaceChildren();
    for (const [name, part, whole] of [
      ["sensitivity (found)", hits, found[0]],
      ["specificity (others cleared)", clears, alarms[0]],
      ["positive predictive value", hits, hits + falses],
      ["negative predictive value", clears, clears + misses],
      ["accuracy", hits + clears, found[0] + alarms[0]],
    ]) {
      addRow(body, name, share(part, whole), isWeighted ? "under the weights" : counts(part, whole));
    }
  }

  slider.addEventListener("input", show);
  onShow(show);
}
