// The side panel that shows one node in full.

import { button, h, svg, swatch } from "./dom.js";
import { describeNode } from "./node-details.js";
import { goTo } from "./place.js";
import { link, set } from "./state.js";
import { cutMiddle, duration } from "./units.js";

/** @typedef {import("./node-details.js").Section} Section */
/** @typedef {{label: string, nodes: number[], cells?: Record<string, number[]>}} Selection */
/** @typedef {import("./node-details.js").Described & {edges: [number, number][], selections: Record<string, Selection>}} Nodes */

const MOST_LINKS = 200;

/** @param {number[]} samples */
function sparkline(samples) {
  const top = Math.max(...samples) || 1;
  const bars = samples.map((value, at) =>
    svg(
      "rect",
      { x: at + 0.1, width: 0.8, y: 1 - value / top, height: value / top },
      svg("title", {}, duration(value)),
    )
  );
  const attributes = {
    class: "spark",
    viewBox: `0 0 ${Math.max(20, samples.length)} 1`,
    preserveAspectRatio: "none",
  };
  return [
    svg("svg", { ...attributes, "aria-hidden": "true" }, ...bars),
    h("p", { class: "hint" }, "Steady iterations, in order"),
  ];
}

/** @param {Section} section */
function drawSection([heading, fields]) {
  const list = fields.some(([label]) => label)
    ? h(
      "dl",
      { class: "facts" },
      ...fields.flatMap(([label, text]) => [h("dt", {}, label), h("dd", {}, text)]),
    )
    : h(
      "ul",
      {},
      ...fields.map(([, text]) => {
        const [first, ...rest] = text.split("\n");
        return h("li", {}, first, h("span", {}, rest.join("\n")));
      }),
    );
  return [h("h3", {}, heading), list];
}

/**
 * @param {string} heading
 * @param {[string, string][]} links text and address
 */
function drawLinks(heading, links) {
  const items = links.slice(0, MOST_LINKS).map(([text, href]) =>
    h("li", {}, h("a", { href, title: text }, cutMiddle(text, 110)))
  );
  if (links.length > items.length) {
    items.push(h("li", {}, `and ${links.length - items.length} more`));
  }
  return links.length ? [h("h3", {}, heading), h("ul", {}, ...items)] : [];
}

/** @param {...(Node | string)} title */
function drawHeader(...title) {
  const close = button("×", () => set({ node: null }), { class: "icon", "aria-label": "Close" });
  return h("header", {}, h("h2", {}, ...title), close);
}

/** A filter that hides the row is dropped. */
function showInTable() {
  set({ "nodes.page": null }, false);
  goTo("nodes", document.querySelector("#nodes tr.selected") ? {} : { q: null, show: null });
  /** @type {HTMLElement | null} */ (document.querySelector("#nodes tr.selected a"))?.focus();
}

/**
 * @param {HTMLElement} panel
 * @param {string} id
 */
export function drawUnknown(panel, id) {
  const text = `This page has no node named ${
    cutMiddle(id, 300)
  }. It may have been renamed or fused.`;
  panel.replaceChildren(drawHeader("Not on this page"), h("p", { role: "status" }, text));
}

/**
 * @param {HTMLElement} panel
 * @param {Nodes} data
 * @param {number} index
 */
export function drawPanel(panel, data, index) {
  const { nodes, edges, selections, panel: { links, samples } } = data;
  const node = nodes[index];
  const whole = nodes.reduce((sum, own) => sum + (own.time_us ?? 0), 0);
  const filled = describeNode(data, index, whole).filter(([, lines]) => lines.length);
  const [first = [], ...sections] = filled.map(drawSection);
  const copy = button("Copy name", async () => {
    const done = await navigator.clipboard?.writeText(node.name).then(() => true, () => false);
    copy.textContent = done ? "Copied" : "Select the name to copy it";
  });
  /** @type {(other: number) => [string, string]} */
  const toNode = (other) => [nodes[other].name, link({ node: nodes[other].id })];
  /** @type {[string, string][]} */
  const findings = Object.entries(selections)
    .filter(([key, selection]) => key.startsWith("finding:") && selection.nodes.includes(index))
    .map(([key, selection]) => [selection.label, link({ show: key })]);
  const blocks = [
    [...first, ...samples.length ? sparkline(samples[index]) : []],
    ...links.map(({ page, headings, ids }) =>
      drawLinks(headings[index], ids[index].map((id) => [id, page + link({ node: id })]))
    ),
    drawLinks("Findings", findings),
    drawLinks("Reads from", edges.filter((edge) => edge[1] === index).map(([at]) => toNode(at))),
    drawLinks("Feeds", edges.filter((edge) => edge[0] === index).map(([, at]) => toNode(at))),
    ...sections,
  ];
  const toGraph = () => goTo("graph", { node: node.id, find: null });
  panel.replaceChildren(
    drawHeader(swatch(`class-${node.op_class}`), node.name),
    h(
      "div",
      { class: "tools" },
      copy,
      document.querySelector("[data-graph]") && button("Show in graph", toGraph),
      button("Show in table", showInTable),
      h("span", { class: "hint keys" }, "P leads here and back · Esc closes"),
    ),
    h(
      "div",
      { class: "blocks" },
      ...blocks.filter((own) => own.length).map((own) => h("div", {}, ...own)),
    ),
  );
  panel.scrollTop = 0;
}
