// The side panel that shows one node in full.

import { button, h, svg, swatch } from "./dom.js";
import { link, set } from "./state.js";
import { cutMiddle, duration } from "./units.js";

/** @typedef {import("./data.js").Section} Section */
/** @typedef {{id: string, name: string, cls: string}} NodeName */
/** @typedef {{label: string, nodes: number[]}} Selection */
/** @typedef {{nodes: NodeName[], edges: [number, number][], selections: Record<string, Selection>}} Nodes */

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

/**
 * @param {string} label
 * @param {string} selector what to scroll to; no button if the page has none
 */
function jump(label, selector) {
  const go = () => document.querySelector(selector)?.scrollIntoView({ block: "center" });
  return document.querySelector(selector) && button(label, go);
}

/**
 * @param {HTMLElement} panel
 * @param {Nodes} data
 * @param {number} index
 * @param {import("./data.js").Detail} detail
 */
export function drawPanel(panel, { nodes, edges, selections }, index, detail) {
  const node = nodes[index];
  const [first = [], ...sections] = detail.sections.map(drawSection);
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
  panel.replaceChildren(
    h(
      "header",
      {},
      h("h2", {}, swatch(`class-${node.cls}`), node.name),
      button("×", () => set({ node: null }), { class: "icon", "aria-label": "Close" }),
    ),
    h(
      "div",
      { class: "tools" },
      copy,
      jump("Show in graph", "[data-graph]"),
      jump("Show in table", "tr.selected, #nodes:not(:has(tr.selected))"),
    ),
    ...first,
    ...(detail.samples ? sparkline(detail.samples) : []),
    ...[...new Set(detail.links?.map(([heading]) => heading))].flatMap((heading) =>
      drawLinks(
        heading,
        (detail.links ?? []).filter((item) => item[0] === heading).map((
          [, text, href],
        ) => [text, href]),
      )
    ),
    ...drawLinks("Findings", findings),
    ...drawLinks(
      "Reads from",
      edges.filter((edge) => edge[1] === index).map((edge) => toNode(edge[0])),
    ),
    ...drawLinks("Feeds", edges.filter((edge) => edge[0] === index).map((edge) => toNode(edge[1]))),
    ...sections.flat(),
  );
  panel.scrollTop = 0;
}
