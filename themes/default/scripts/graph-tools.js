// The graph viewer's toolbar and keys.

import { button, h } from "./dom.js";
import { saveSvg } from "./graph-export.js";
import { makeSearch } from "./graph-search.js";
import { goTo } from "./place.js";
import { get, set, watch } from "./state.js";

/** @typedef {import("./graph.js").Graph} Graph */

const STEP = 1.3;

/**
 * @param {HTMLElement} element
 * @param {Graph} graph
 * @param {import("./node-details.js").Described} data
 * @param {string[]} titles of the nodes in the table
 */
export function addTools(element, graph, data, titles) {
  const { camera } = graph;
  const { input, status, list } = makeSearch(graph, data, titles);
  const colors = graph.modes.map((mode) =>
    button(mode[0].toUpperCase() + mode.slice(1), () => set({ color: mode }))
  );
  watch(() =>
    colors.forEach((control, at) =>
      control.setAttribute("aria-pressed", String(graph.modes[at] === graph.mode))
    )
  );
  const expand = button("", () => goTo("graph", { tall: get("tall") ? null : "1" }));
  watch(() => {
    expand.textContent = get("tall") ? "Shrink" : "Expand";
    element.classList.toggle("expanded", Boolean(get("tall")));
  });
  const save = () => saveSvg(graph, `${element.dataset.graph}: ${graph.view.title}`);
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
      button("−", () => graph.zoom(1 / STEP), { "aria-label": "Zoom out" }),
      button("+", () => graph.zoom(STEP), { "aria-label": "Zoom in" }),
      button("Fit", () => camera.fit(), { title: "F" }),
      expand,
      button("SVG", save, { title: "Download this view" }),
    ),
    list,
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
    "+": () => graph.zoom(STEP),
    "=": () => graph.zoom(STEP),
    "-": () => graph.zoom(1 / STEP),
    "/": () => input.focus(),
  };
  graph.frame.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}
