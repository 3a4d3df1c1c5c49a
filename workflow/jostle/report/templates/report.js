"use strict";

const PAGE_SIZE = 20;
const FILTERS = ["policy", "task", "condition", "outcome"];
const LEFT_OUT = "left out";
const VALID = ["success", "failure", "finished"];
const form = document.getElementById("filters");
const byName = new Intl.Collator("en", { numeric: true }).compare;

// Names come from users, so they only ever enter the page as text.
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// What is missing goes last in either direction.
function comparing(key, sign) {
  return (left, right) => {
    const [a, b] = [key(left), key(right)];
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : byName(a, b));
  };
}

// Calls `sort(column, sign)` when a heading is clicked: rising at first, and then falling.
function sortable(table, sort) {
  const headings = [...table.tHead.rows[table.tHead.rows.length - 1].cells];
  for (const heading of headings.filter((each) => !each.matches(".plot, .fixed, :empty"))) {
    const button = element("button", "");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const falls = heading.getAttribute("aria-sort") === "ascending";
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", falls ? "descending" : "ascending");
      sort(heading.cellIndex, falls ? -1 : 1);
    });
  }
}

function sortKey(cell) {
  if (cell.dataset.key) return Number(cell.dataset.key);
  const text = cell.textContent.trim();
  if (!text || text === "–") return null;
  const number = parseFloat(text.replace("−", "-").replace(/[,<]/g, ""));
  return cell.matches(".number") && !Number.isNaN(number) ? number : text;
}

function sortRows(table, column, sign) {
  table.classList.add("sorted");
  for (const body of table.tBodies) {
    const rows = [...body.rows].filter((row) => !row.matches(".group"));
    body.append(...rows.sort(comparing((row) => sortKey(row.cells[column]), sign)));
  }
}

async function unpackEpisodes() {
  const binary = atob(document.getElementById("packed-episodes").textContent);
  const bytes = new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(text).json();
}

class EpisodeList {
  constructor(episodes) {
    this.episodes = episodes;
    this.order = [...episodes.seed.keys()];
    const remembered = new URLSearchParams(location.search);
    for (const key of FILTERS) {
      const menu = form.elements[key];
      episodes[key].names.forEach((name, code) => menu.add(new Option(this.word(key, name), code)));
      if (key === "outcome" && episodes.outcome.names.some((name) => !VALID.includes(name))) {
        menu.add(new Option(LEFT_OUT, LEFT_OUT));
      }
      const wanted = [...menu.options].slice(1).find((each) => each.textContent === remembered.get(key));
      menu.value = wanted?.value ?? "";
    }
    form.addEventListener("change", () => this.choose());
    document.getElementById("previous").onclick = () => this.show(this.first - PAGE_SIZE);
    document.getElementById("next").onclick = () => this.show(this.first + PAGE_SIZE);
    for (const link of document.querySelectorAll("[data-outcome]")) {
      link.addEventListener("click", () => {
        form.reset();
        form.elements.outcome.value = link.dataset.outcome;
        this.choose();
      });
    }
    sortable(document.getElementById("episode-table"), (column, sign) => this.sort(column, sign));
    this.filter();
  }

  word(key, name) {
    return key === "outcome" ? name.replace("_", " ") : name;
  }

  text(key, row) {
    const column = this.episodes[key];
    return column ? this.word(key, column.names[column.codes[row]]) : "";
  }

  // The filters are kept in the page's address, so that they outlive a reload.
  choose() {
    this.filter();
    const address = new URL(location);
    const menus = FILTERS.map((key) => form.elements[key]).filter((menu) => menu.value);
    address.search = new URLSearchParams(menus.map((menu) => [menu.name, menu.selectedOptions[0].textContent]));
    history.replaceState(null, "", address);
  }

  sort(column, sign) {
    const values = this.episodes[["policy", "task", "condition", "seed", "steps", "outcome"][column]];
    const ranks = new Map(values.names?.toSorted(byName).map((name, rank) => [name, rank]));
    const key = (row) => (values.names ? ranks.get(values.names[values.codes[row]]) : values[row]);
    this.order.sort(comparing(key, sign));
    this.filter();
  }

  filter() {
    this.rows = this.order;
    for (const key of FILTERS) {
      const { names, codes } = this.episodes[key];
      const chosen = form.elements[key].value;
      const wanted = names.map((name, code) =>
        chosen === LEFT_OUT ? !VALID.includes(name) : chosen === String(code));
      if (chosen) this.rows = this.rows.filter((row) => wanted[codes[row]]);
    }
    this.show(0);
  }

  show(first) {
    this.first = first;
    const page = this.rows.slice(first, first + PAGE_SIZE);
    document.querySelector("#episode-table tbody").replaceChildren(...page.map((row) => this.line(row)));
    const [from, to, total] = [first + 1, first + page.length, this.rows.length]
      .map((number) => number.toLocaleString("en"));
    document.getElementById("episode-count").textContent =
      page.length ? `${from} to ${to} of ${total}` : "No episode matches.";
    document.getElementById("previous").disabled = first === 0;
    document.getElementById("next").disabled = first + PAGE_SIZE >= this.rows.length;
  }

  values(key, row) {
    const short = (_, value) =>
      typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(3)) : value;
    return Object.entries(JSON.parse(this.text(key, row) || "{}", short))
      .map(([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join(", ");
  }

  line(row) {
    const { ids, idLength, replayable, seed, steps } = this.episodes;
    const cell = (key, detail) => {
      const made = element("td", this.text(key, row));
      if (detail) made.append(element("small", detail));
      return made;
    };
    const outcome = cell("outcome", this.text("reason", row));
    outcome.className = `outcome ${this.text("outcome", row).replace(" ", "-")}`;
    const replay = element("td", "");
    const id = ids.slice(row * idLength, (row + 1) * idLength);
    if (replayable[row]) replay.append(element("button", `jostle replay ${id}`, "command"));
    const line = document.createElement("tr");
    line.append(
      cell("policy"),
      cell("task", this.values("params", row)),
      cell("condition", this.values("variations", row)),
      element("td", seed[row], "number"),
      element("td", steps[row] ?? "–", "number"),
      outcome,
      replay,
    );
    return line;
  }
}

function copyCommand(event) {
  const command = event.target.closest(".command");
  if (!command) return;
  // Selected too, for a browser that keeps its clipboard from the page.
  getSelection().selectAllChildren(command);
  navigator.clipboard?.writeText(command.textContent).then(() => {
    command.classList.add("copied");
    setTimeout(() => command.classList.remove("copied"), 1200);
  }, () => {});
}

// A video plays while it is in view, until its reader takes the controls.
function playInView(video) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const observer = new IntersectionObserver((seen) =>
    (seen.at(-1).isIntersecting ? video.play().catch(() => {}) : video.pause()));
  observer.observe(video);
  video.addEventListener("focus", () => observer.disconnect());
}

document.addEventListener("click", copyCommand);
document.querySelectorAll("video").forEach(playInView);
for (const table of document.querySelectorAll("table.sortable")) {
  sortable(table, (column, sign) => sortRows(table, column, sign));
}
unpackEpisodes().then((episodes) => new EpisodeList(episodes));
