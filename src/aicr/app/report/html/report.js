"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function findNodes(wanted) {
  let count = 0;
  for (const group of all(".grid tbody")) {
    const names = all(".names li", group);
    for (const name of names) name.hidden = !name.textContent.toLowerCase().includes(wanted);
    const shown = names.filter((name) => !name.hidden).length;
    group.hidden = shown === 0;
    for (const fold of all("details", group)) fold.open = wanted !== "";
    count += shown;
  }
  document.getElementById("node-matches").value = wanted ? `${count} found` : "";
}

function trace(step) {
  for (const arrow of all(".arrow")) {
    arrow.classList.toggle("traced", [arrow.dataset.need, arrow.dataset.step].includes(step));
  }
  document.querySelector(".graph").classList.toggle("tracing", step !== null);
}

for (const search of all(".search")) {
  search.hidden = false;
  search.addEventListener("input", (event) => findNodes(event.target.value.trim().toLowerCase()));
}

for (const box of all(".box")) {
  for (const name of ["mouseenter", "focus"]) box.addEventListener(name, () => trace(box.dataset.step));
  for (const name of ["mouseleave", "blur"]) box.addEventListener(name, () => trace(null));
}

// For browsers that lack ::details-content.
addEventListener("beforeprint", () => {
  for (const fold of all(".gap details, .steps details")) fold.open = true;
});
