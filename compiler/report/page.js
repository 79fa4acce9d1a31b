"use strict";

function start() {
  const byId = (id) => document.getElementById(id);
  const [controls, list] = [byId("controls"), byId("list")];
  if (!controls) return;
  const rows = [...list.children];
  const trusted = [...document.querySelectorAll("#trusted tr")];
  const texts = new Map([...rows, ...trusted].map((row) => {
    const parts = row.querySelectorAll("b, .place, pre, td");
    return [row, [...parts].map((part) => part.textContent).join("\n").toLowerCase()];
  }));

  for (const key of ["state", "file"]) {
    const counts = new Map();
    for (const row of rows) counts.set(row.dataset[key], (counts.get(row.dataset[key]) ?? 0) + 1);
    for (const [value, count] of counts) byId(key).add(new Option(`${value} (${count})`, value));
  }

  function filter() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const isFound = (row) => words.every((word) => texts.get(row).includes(word));
    const agrees = (row, key) => ["", row.dataset[key]].includes(byId(key).value);
    for (const row of rows) {
      row.hidden = !(isFound(row) && agrees(row, "state") && agrees(row, "file") &&
                     (!byId("idle").checked || row.dataset.fired === "0"));
    }
    for (const row of trusted) row.hidden = !isFound(row);
    byId("count").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  }

  function sort() {
    const key = byId("order").value;
    const sorted = key ? [...rows].sort((a, b) => b.dataset[key] - a.dataset[key]) : rows;
    for (const row of sorted) list.append(row);
  }

  controls.addEventListener("input", filter);
  controls.addEventListener("change", filter);
  controls.addEventListener("submit", (event) => event.preventDefault());
  byId("order").addEventListener("change", sort);
  controls.hidden = false;
  filter();
}

start();
