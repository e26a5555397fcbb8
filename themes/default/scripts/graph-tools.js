// The graph viewer's toolbar, search and keys.

import { nodeDetails } from "./data.js";
import { button, h } from "./dom.js";
import { saveSvg } from "./graph-export.js";
import { set, watch } from "./state.js";
import { count } from "./units.js";

/** @typedef {import("./graph.js").Graph} Graph */

const STEP = 1.3;

/**
 * Enter goes through the matches, slowest first.
 * @param {Graph} graph
 */
function searchBox(graph) {
  const input = h("input", {
    type: "search",
    placeholder: "Find by name, op or tensor",
    "aria-label": "Find in the graph",
  });
  const status = h("span", { class: "kind", role: "status" });
  /** @type {string[] | undefined} */
  let texts;
  /** @type {number[]} */
  let matches = [];
  let searched = Promise.resolve();
  input.addEventListener("input", () => searched = nodeDetails().then(search));
  /** @param {import("./data.js").Detail[]} details */
  function search(details) {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const all = texts ??= details.map((detail, node) =>
      [
        graph.nodes[node].name,
        ...detail.sections.slice(detail.timed ? 1 : 0).flatMap(([, fields]) =>
          fields.map((field) => field[1])
        ),
      ].join("\n").toLowerCase()
    );
    const rank = (/** @type {number} */ node) =>
      (words.every((word) => graph.nodes[node].name.toLowerCase().includes(word)) ? 1e15 : 0) +
      (graph.drawing.paints[node][0] ?? 0);
    matches = words.length
      ? [...all.keys()].filter((node) => words.every((word) => all[node].includes(word)))
      : [];
    const ranks = new Map(matches.map((node) => [node, rank(node)]));
    matches.sort((a, b) => (ranks.get(b) ?? 0) - (ranks.get(a) ?? 0));
    status.textContent = words.length ? `${count(matches.length)} found` : "";
    graph.picture.emphasise(words.length ? matches : null);
  }
  input.addEventListener("keydown", async (event) => {
    await searched;
    if (event.key !== "Enter" || !matches.length) return;
    const here = matches.indexOf(graph.selected);
    const at = here < 0 ? 0 : (here + (event.shiftKey ? -1 : 1) + matches.length) % matches.length;
    graph.select(matches[at]);
    status.textContent = `${count(at + 1)} of ${count(matches.length)}`;
  });
  return { input, status };
}

/**
 * @param {HTMLElement} element
 * @param {Graph} graph
 */
export function addTools(element, graph) {
  const { camera } = graph;
  const { input, status } = searchBox(graph);
  const colors = graph.modes.map((mode) =>
    button(mode[0].toUpperCase() + mode.slice(1), () => set({ color: mode }, false))
  );
  watch(() =>
    colors.forEach((control, at) =>
      control.setAttribute("aria-pressed", String(graph.modes[at] === graph.mode))
    )
  );
  const expand = button("Expand", () => {
    expand.textContent = element.classList.toggle("expanded") ? "Shrink" : "Expand";
    element.scrollIntoView();
    camera.pan(0, 0);
  });
  const save = () =>
    saveSvg(graph.picture.element, camera.bounds, getComputedStyle(graph.frame).backgroundColor);
  element.prepend(
    h(
      "div",
      { class: "tools" },
      input,
      status,
      graph.slowest.length > 0 && button("Next hottest", () => graph.hottest(1), { title: "N" }),
      h(
        "div",
        { class: "tabs", role: "group", "aria-label": "Colour by" },
        h("span", { class: "kind" }, "Colour"),
        ...colors,
      ),
      button("−", () => camera.zoom(1 / STEP), { "aria-label": "Zoom out" }),
      button("+", () => camera.zoom(STEP), { "aria-label": "Zoom in" }),
      button("Fit", () => camera.fit(), { title: "F" }),
      expand,
      button("SVG", save, { title: "Download this view" }),
    ),
    h("div", { class: "tools" }, graph.crumbs, graph.legend),
  );
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowUp: () => graph.move(0, -1),
    ArrowDown: () => graph.move(0, 1),
    ArrowLeft: () => graph.move(-1, 0),
    ArrowRight: () => graph.move(1, 0),
    Enter: () => graph.open(),
    Backspace: () => graph.up(),
    n: () => graph.hottest(1),
    N: () => graph.hottest(-1),
    f: () => camera.fit(),
    "+": () => camera.zoom(STEP),
    "=": () => camera.zoom(STEP),
    "-": () => camera.zoom(1 / STEP),
    "/": () => input.focus(),
  };
  graph.frame.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}
