// Keeps the node table and the panel in step with the URL's `node`, `show` and `q`.

import { moduleSelection } from "./breakdown.js";
import { nodeDetails } from "./data.js";
import { button } from "./dom.js";
import { drawPanel } from "./panel.js";
import { get, set, watch } from "./state.js";
import { cutMiddle } from "./units.js";

/** @typedef {import("./panel.js").Nodes & {breakdown: import("./breakdown.js").Breakdown | null}} Nodes */

/**
 * The nodes that a `show` key names.
 * @param {Nodes} data
 * @param {string} key
 */
export function subsetOf(data, key) {
  if (Object.hasOwn(data.selections, key)) return data.selections[key];
  return data.breakdown && moduleSelection(data.breakdown, key);
}

/**
 * @param {import("./table.js").Table} table
 * @param {Nodes} data
 */
function followSubset(table, data) {
  const chip = button("", () => set({ show: null }), {
    class: "chip",
    title: "Show all again",
    hidden: true,
  });
  table.tools.append(chip);
  table.input.addEventListener("input", () => set({ q: table.input.value || null }, false));
  let shown = "";
  watch(() => {
    table.filter(get("q") ?? "");
    const key = get("show") ?? "";
    if (key === shown) return;
    shown = key;
    const subset = subsetOf(data, key);
    table.narrow(subset?.nodes ?? null);
    chip.hidden = !subset;
    chip.textContent = `${cutMiddle(subset?.label ?? "", 90)} ×`;
  });
}

/**
 * @param {import("./table.js").Table} table
 * @param {HTMLElement} panel
 * @param {Nodes} data
 */
export function mountSelection(table, panel, data) {
  followSubset(table, data);
  const places = new Map(data.nodes.map((node, index) => [node.id, index]));
  let shown = -1;
  /** @type {Element | null} */
  let opener = null;
  watch(() => {
    const index = places.get(get("node") ?? "") ?? -1;
    table.select(index);
    if (index === shown) return;
    const active = document.activeElement;
    if (shown < 0) opener = active;
    shown = index;
    panel.hidden = index < 0;
    if (index >= 0) {
      nodeDetails().then((all) => index === shown && drawPanel(panel, data, index, all[index]));
    }
    const target = index >= 0 ? panel : /** @type {HTMLElement | null} */ (opener);
    if (!active?.closest("[data-graph]")) target?.focus({ preventScroll: true });
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && shown >= 0) set({ node: null });
  });
}
