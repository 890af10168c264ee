// Searching and sorting the verdicts. The page reads the same without them.
"use strict";

const table = document.querySelector(".verdicts");
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const rows = [...body.rows];
const search = document.querySelector("#search");
const collator = new Intl.Collator("en", { numeric: true });
const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  rows.forEach((row, at) => (row.hidden = !words.every((word) => texts[at].includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  document.querySelector("output").value = `${shown} of ${rows.length} shown`;
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((each) => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const cells = rows.map((row) => row.cells[heading.cellIndex]);
  const ranks = cells.map((cell) => cell.querySelector("[data-rank]")?.dataset.rank ?? "");
  const keys = ranks.some(Boolean) ? ranks : cells.map((cell) => cell.textContent.trim());
  // Empty cells go last in both directions.
  const order = [...rows.keys()].sort(
    (a, b) => !keys[a] - !keys[b] || direction * collator.compare(keys[a], keys[b]),
  );
  body.replaceChildren(...order.map((at) => rows[at]));
}

for (const heading of headings) {
  const button = document.createElement("button");
  button.textContent = heading.textContent.trim();
  button.addEventListener("click", () => sortBy(heading));
  heading.replaceChildren(button);
}
search.addEventListener("input", filter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});
search.parentElement.hidden = false;
filter();
