"use strict";

const PAGE_SIZE = 20;
const FILTERS = ["policy", "task", "condition", "outcome"];
const LEFT_OUT = "left out";
const VALID = ["success", "failure", "finished"];
const form = document.getElementById("filters");

// Names come from users, so they only ever enter the page as text.
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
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
    for (const key of FILTERS) {
      const options = episodes[key].names.map((name, code) => new Option(this.word(key, name), code));
      options.forEach((option) => form.elements[key].add(option));
    }
    if (episodes.outcome.names.some((name) => !VALID.includes(name))) {
      form.elements.outcome.add(new Option(LEFT_OUT, LEFT_OUT));
    }
    form.addEventListener("change", () => this.filter());
    document.getElementById("previous").onclick = () => this.show(this.first - PAGE_SIZE);
    document.getElementById("next").onclick = () => this.show(this.first + PAGE_SIZE);
    for (const link of document.querySelectorAll("[data-outcome]")) {
      link.addEventListener("click", () => {
        form.reset();
        form.elements.outcome.value = link.dataset.outcome;
        this.filter();
      });
    }
    this.filter();
  }

  word(key, name) {
    return key === "outcome" ? name.replace("_", " ") : name;
  }

  text(key, row) {
    const column = this.episodes[key];
    return column ? this.word(key, column.names[column.codes[row]]) : "";
  }

  filter() {
    this.rows = [...this.episodes.seed.keys()];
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
    const { ids, idLength, seed, steps } = this.episodes;
    const cell = (key, detail) => {
      const made = element("td", this.text(key, row));
      if (detail) made.append(element("small", detail));
      return made;
    };
    const outcome = cell("outcome", this.text("reason", row));
    outcome.className = `outcome ${this.text("outcome", row).replace(" ", "-")}`;
    const replay = element("td", "");
    const id = ids.slice(row * idLength, (row + 1) * idLength);
    replay.append(element("button", `jostle replay ${id}`, "command"));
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

// No browser's controls: they would cover the timeline, which is part of the picture.
function playInView(video) {
  const play = () => video.play().catch(() => {});
  const toggle = () => (video.paused ? play() : video.pause());
  video.addEventListener("click", toggle);
  video.addEventListener("keydown", (event) => event.key === "Enter" && toggle());
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  new IntersectionObserver((seen) => (seen.at(-1).isIntersecting ? play() : video.pause()))
    .observe(video);
}

document.addEventListener("click", copyCommand);
document.querySelectorAll("video").forEach(playInView);
unpackEpisodes().then((episodes) => new EpisodeList(episodes));
