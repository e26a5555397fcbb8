// Keeps the node table and the panel in step with the URL's `node` and `show`.

import { moduleSelection } from "./breakdown.js";
import { dock } from "./dock.js";
import { button } from "./dom.js";
import { drawPanel, drawUnknown } from "./panel.js";
import { get, set, watch } from "./state.js";
import { Table } from "./table.js";
import { cutMiddle } from "./units.js";

/** @typedef {import("./panel.js").Nodes & {breakdown: import("./module-tree.js").Breakdown | null}} Nodes */

/**
 * The nodes that the URL's `show` names.
 * @param {Nodes} data
 */
export function chosenSubset(data) {
  const key = get("show") ?? "";
  if (!key) return undefined;
  if (Object.hasOwn(data.selections, key)) return data.selections[key];
  return data.breakdown && moduleSelection(data.breakdown, key);
}

/**
 * Gives the rows with a selection's own share in place of their whole figures.
 * @param {import("./table-rows.js").Data} table
 * @param {import("./panel.js").Selection | null} selection
 */
function takeShares({ columns, rows }, selection) {
  const places = new Map(selection?.nodes.map((node, at) => [node, at]));
  return rows.map((row, node) => {
    const at = places.get(node);
    if (at === undefined) return row;
    const cells = columns.map(({ label }, column) =>
      label === "Spread" ? null : selection?.cells?.[label]?.[at] ?? row.cells[column]
    );
    return { ...row, cells };
  });
}

/**
 * @param {HTMLElement} element
 * @param {import("./table-rows.js").Data} rows
 * @param {HTMLElement} panel
 * @param {Nodes} data
 */
export function mountSelection(element, rows, panel, data) {
  const places = new Map(data.nodes.map((node, index) => [node.id, index]));
  const selected = () => places.get(get("node") ?? "") ?? -1;
  const subset = () => chosenSubset(data)?.nodes ?? null;
  const table = new Table(element, "nodes", rows, {
    queryKey: "q",
    hasFilter: true,
    subset,
    selected,
  });
  const chip = button("", () => set({ show: null }), { class: "chip", title: "Show all again" });
  table.tools.append(chip);
  /** @type {import("./panel.js").Selection | null} */
  let shared = null;
  watch(() => {
    const chosen = /** @type {import("./panel.js").Selection | null} */ (chosenSubset(data));
    const wanted = chosen?.cells ? chosen : null;
    if (wanted !== shared) table.replace(takeShares(rows, shared = wanted));
    chip.hidden = get("show") === null;
    if (chip.hidden) return;
    const label = chosenSubset(data)?.label ?? `Not on this page: ${get("show")}`;
    chip.textContent = `${cutMiddle(label, 90)} ×`;
  });
  mountPanel(panel, data, selected);
}

/**
 * @param {HTMLElement} panel
 * @param {Nodes} data
 * @param {() => number} selected
 */
function mountPanel(panel, data, selected) {
  /** @type {string | null} */
  let shown = null;
  /** Where the focus returns to. @type {HTMLElement | null} */
  let opener = null;
  const enter = () => {
    const active = /** @type {HTMLElement} */ (document.activeElement);
    if (!panel.contains(active)) opener = active;
    panel.focus({ preventScroll: true });
  };
  const leave = () => {
    const others = document.querySelectorAll("tr.selected a, #nodes input");
    const target = opener?.isConnected && opener !== document.body ? opener : [...others].at(-1);
    /** @type {HTMLElement | undefined} */ (target)?.focus({ preventScroll: true });
  };
  const place = () => panel.hidden || dock(panel, opener);
  watch(() => {
    const [id, index] = [get("node"), selected()];
    if (id === shown) return;
    shown = id;
    if (id === null && panel.contains(document.activeElement)) leave();
    panel.hidden = id === null;
    if (id === null) return;
    if (index < 0) drawUnknown(panel, id);
    else drawPanel(panel, data, index);
    if (!document.activeElement?.closest("[data-graph], .chart")) enter();
    queueMicrotask(place); // once the graph has marked it, too
  });
  addEventListener("placed", place);
  addEventListener("resize", place);
  addEventListener("keydown", (event) => {
    if (shown === null || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") set({ node: null });
    if (event.key.toLowerCase() !== "p" || document.activeElement?.matches("input, select")) return;
    if (panel.contains(document.activeElement)) leave();
    else enter();
  });
}
