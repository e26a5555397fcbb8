// Lays a page's nodes over the layout of their graph, which other pages share.

import { findHeaviest, findMainClass } from "./nodes.js";

/** @typedef {import("./nodes.js").Node} Node */
/** @typedef {import("./graph-colors.js").Paint} Paint */
/**
 * @typedef {object} Item
 * @property {string} kind
 * @property {[number, number, number, number]} box centre and size
 * @property {number} [node]
 * @property {number} [view]
 * @property {string} [side]
 * @property {string} [tensor]
 */
/** @typedef {[number, number, number[], [number, number][]]} Edge ends, route, and each tensor's node and slot */
/** @typedef {[number, number, number, number, number]} Frame the holder and the edges of a loop's or a branch's body */
/** @typedef {{key: string, title: string, parent: number | null, items: Item[], edges: Edge[], frames: Frame[], simple: boolean, hidden_edges: number}} PlainView */
/** @typedef {PlainView & {members: number[], paint: Paint}} View */
/**
 * @typedef {object} Layout
 * @property {PlainView[]} views
 * @property {Record<string, import("./nodes.js").Tensor[]>} ends the graph's own input and output
 * @property {string} noun
 * @property {Record<string, string>} precisions
 * @property {number[]} [changes] in a comparison, each node's
 * @property {(number | null)[]} [errors] of each node's result
 */
/** @typedef {Omit<Layout, "views"> & import("./graph-colors.js").Names & {nodes: Node[], views: View[], home: number[], paints: Paint[]}} Drawing */

/**
 * Of the nodes' values, the one that holds most of their time.
 * @param {Node[]} nodes
 * @param {"dtype" | "provider"} field
 */
function findCommonest(nodes, field) {
  return findHeaviest(
    nodes,
    (node) => node[field],
    (node) => node[field] ? (node.time_us ?? 0) + 1e-6 : 0,
  );
}

/**
 * @param {Node[]} nodes
 * @param {Paint[]} paints of the same nodes
 * @returns {Paint}
 */
function paintGroup(nodes, paints) {
  /** @type {(at: 0 | 4 | 5, combine: (a: number, b: number) => number) => number | null} */
  const reduceKnown = (at, combine) => {
    const known = paints.map((paint) => paint[at]).filter((value) => value !== null);
    return known.length ? known.reduce((a, b) => combine(a, b)) : null;
  };
  return [
    reduceKnown(0, (a, b) => a + b),
    findMainClass(nodes),
    findCommonest(nodes, "dtype"),
    findCommonest(nodes, "provider"),
    reduceKnown(4, (a, b) => a + b),
    reduceKnown(5, Math.max),
  ];
}

/**
 * @param {Layout} layout
 * @param {Node[]} nodes
 * @param {Record<string, string>} classes
 * @returns {Drawing}
 */
export function makeDrawing(layout, nodes, classes) {
  /** @type {Paint[]} */
  const paints = nodes.map((node, at) => [
    node.time_us,
    node.op_class,
    node.dtype,
    node.provider,
    layout.changes?.[at] ?? null,
    layout.errors?.[at] ?? null,
  ]);
  const home = nodes.map(() => 0);
  /** @type {View[]} */
  const views = new Array(layout.views.length);
  // A view comes after the one that holds it, so its members are known first.
  for (const [at, view] of [...layout.views.entries()].reverse()) {
    const members = view.items.flatMap(({ kind, node = 0, view: inner = 0 }) => {
      if (kind === "node") home[node] = at;
      return kind === "node" ? node : kind === "group" ? views[inner].members : [];
    });
    const paint = paintGroup(members.map((own) => nodes[own]), members.map((own) => paints[own]));
    views[at] = { ...view, members, paint };
  }
  return { ...layout, classes, nodes, views, home, paints };
}
