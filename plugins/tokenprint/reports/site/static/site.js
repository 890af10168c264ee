// Filtering and sorting the models, with the view kept in the URL. Every page can be read without this.
"use strict";

const FIRST_ROWS = 100;
const DAY = 24 * 60 * 60 * 1000;

// A published page stays as it is when later runs fail, so an old one must not pass for today's.
function showAges() {
  for (const place of document.querySelectorAll("[data-age-of]")) {
    const days = Math.floor((Date.now() - Date.parse(place.dataset.ageOf)) / DAY);
    if (days >= 2) place.innerHTML = `, <strong>${days} days ago</strong>`;
  }
}

function readModel(row) {
  const facts = new URLSearchParams(row.dataset.facts);
  const states = ["verdict", "status", "change", "sold"].flatMap((name) => facts.getAll(name));
  return { row, facts, states, id: row.cells[0].textContent.toLowerCase(), group: facts.get("group")?.toLowerCase() };
}

// A word is part of the id, the start of a state, or a whole group, so that "changed" does not find "unchanged".
function hasWord(model, word) {
  return model.id.includes(word) || model.group === word || model.states.some((state) => state.startsWith(word));
}

function sorted(models, column, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = models.map((model) => {
    const cell = model.row.cells[column];
    return { model, key: cell.dataset.key ?? cell.textContent.trim() };
  });
  // Empty cells go last in both directions.
  keyed.sort((a, b) => !a.key - !b.key || direction * collator.compare(a.key, b.key));
  return keyed.map((each) => each.model);
}

class ModelTable {
  constructor(table) {
    this.body = table.tBodies[0];
    this.headings = [...table.tHead.rows[0].cells];
    this.models = [...this.body.rows].map(readModel);
    this.form = document.querySelector("#filters");
    this.search = this.form.elements.q;
    this.selects = [...this.form.querySelectorAll("select")];
    this.more = document.querySelector("#more");
    this.clear = document.querySelector("#clear");
    this.listen();
    this.restore();
    table.classList.add("ready");
  }

  listen() {
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("input", ({ target }) => this.change({ [target.name]: target.value, all: "" }));
    this.clear.addEventListener("click", () => {
      this.form.reset();
      this.change(Object.fromEntries([this.search, ...this.selects].map((field) => [field.name, ""])));
      this.search.focus();
    });
    this.more.addEventListener("click", () => {
      this.change({ all: "1" });
      this.body.rows[FIRST_ROWS].querySelector("a").focus();
    });
    for (const heading of this.headings) {
      const button = Object.assign(document.createElement("button"), { textContent: heading.textContent.trim() });
      const name = heading.dataset.sort;
      button.addEventListener("click", () => this.change({ sort: this.view.get("sort") === name ? `-${name}` : name }));
      heading.replaceChildren(button);
    }
    document.addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== this.search && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        this.search.focus();
      }
    });
    addEventListener("popstate", () => this.view.toString() === new URLSearchParams(location.search).toString() || this.restore());
  }

  restore() {
    this.view = new URLSearchParams(location.search);
    this.search.value = this.view.get("q") ?? "";
    for (const select of this.selects) {
      const value = this.view.get(select.name) ?? "";
      // A link may name a value that no model has any longer. It must then show none, and not all.
      if (![...select.options].some((option) => option.value === value)) select.add(new Option(`${value} (0)`, value));
      select.value = value;
    }
    this.render();
  }

  change(settings) {
    for (const [name, value] of Object.entries(settings)) {
      if (value) this.view.set(name, value);
      else this.view.delete(name);
    }
    this.render();
    const url = new URL(location.href);
    url.search = this.view;
    url.hash = url.search && "verdicts";
    history.replaceState(null, "", url);
  }

  render() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = this.selects.filter((select) => select.value);
    let found = this.models.filter(
      (model) =>
        chosen.every((select) => model.facts.getAll(select.name).includes(select.value)) &&
        words.every((word) => hasWord(model, word)),
    );
    const sort = this.view.get("sort") ?? "";
    const direction = sort.startsWith("-") ? -1 : 1;
    for (const heading of this.headings) {
      const isSorted = heading.dataset.sort === sort.replace(/^-/, "");
      heading.ariaSort = isSorted ? (direction > 0 ? "ascending" : "descending") : null;
      if (isSorted) found = sorted(found, heading.cellIndex, direction);
    }
    const shown = this.view.has("all") ? found : found.slice(0, FIRST_ROWS);
    this.body.replaceChildren(...shown.map((model) => model.row));

    const number = (list) => list.length.toLocaleString("en");
    this.clear.hidden = !words.length && !chosen.length;
    this.more.hidden = shown.length === found.length;
    this.more.textContent = `Show all ${number(found)}`;
    const cut = this.more.hidden ? "" : `; the first ${FIRST_ROWS} are shown`;
    this.form.querySelector("output").value = `${number(found)} of ${number(this.models)} models${cut}`;
  }
}

document.documentElement.classList.add("scripted");
document.addEventListener("DOMContentLoaded", () => {
  showAges();
  const table = document.querySelector(".verdicts");
  if (table) new ModelTable(table);
});
