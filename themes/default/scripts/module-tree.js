// The nested modules that the zoomable breakdown draws.

import { findMainClass } from "./nodes.js";

/** @typedef {import("./nodes.js").Node} Node */
/** @typedef {{name: string, cls: string, values: number[], children?: Branch[], nodes?: number[]}} Branch a value for each measure; only a leaf has nodes */
/** @typedef {{measures: [string, string][], named: Branch, folded: Branch | null, startsFolded: boolean}} Breakdown */
/** @typedef {{name: string | null, op_class: string, time_us: number, nodes: number[]}} Launcher */
/** @typedef {{launchers: Launcher[] | null, time: string, noun: string}} Plan */
/** @typedef {import("./nodes.js").Weighed & {path: string[], name: string, values: number[], nodes: number[]}} Leaf */

const NO_MODULE = "(no module)";
const LONGEST_NAME = 40; // a leaf with a longer one goes by its op
const COUNTER = /(?<=^|[._])\d+(?=$|\.)/g;

/**
 * @param {string} name
 * @param {Leaf[]} leaves
 * @returns {Branch}
 */
function addUp(name, leaves) {
  const values = leaves[0].values.map((_, at) =>
    leaves.reduce((sum, own) => sum + own.values[at], 0)
  );
  return { name, cls: findMainClass(leaves), values };
}

/**
 * @param {string} name
 * @param {Leaf[]} leaves
 * @param {boolean} joins whether the leaves of one name in a module become one
 * @returns {Branch}
 */
function grow(name, leaves, joins, depth = 0) {
  const inner = Map.groupBy(
    leaves.filter(({ path }) => path.length > depth),
    ({ path }) => path[depth],
  );
  const own = Map.groupBy(
    leaves.filter(({ path }) => path.length <= depth),
    (leaf) => joins ? leaf.name : leaf,
  );
  const modules = [...inner].map(([part, members]) => grow(part, members, joins, depth + 1));
  const ends = [...own.values()].map((alike) => ({
    ...addUp(alike[0].name + (alike.length > 1 ? ` ×${alike.length}` : ""), alike),
    nodes: alike.flatMap((leaf) => leaf.nodes),
  }));
  return { ...addUp(name, leaves), children: [...modules, ...ends] };
}

/** @param {Node} node */
function nameLeaf({ name, module, op }) {
  const [whole, scope] = [name.replace(/^\//, ""), `${module.join("/")}/`];
  const own = whole.startsWith(scope) ? whole.slice(scope.length) : whole;
  return own.length > LONGEST_NAME && op ? op : own;
}

/** @param {{path: string[]}[]} leaves */
function countModules(leaves) {
  return new Set(leaves.map(({ path }) => path.join("/")).filter((own) => own !== NO_MODULE)).size;
}

/**
 * A launching module's leaf is the kernels that it launches itself.
 * @param {Launcher[]} launchers
 * @param {string} time what it is called
 * @returns {Breakdown}
 */
function ofLaunchers(launchers, time) {
  const leaves = launchers.map((own) => ({
    ...own,
    path: (own.name || NO_MODULE).split("/"),
    name: "own kernels",
    values: [own.time_us],
  }));
  const named = grow("All kernels", leaves, false);
  return { measures: [[time, "time"]], named, folded: null, startsFolded: false };
}

/**
 * @param {Node[]} nodes
 * @param {Plan} plan
 * @returns {Breakdown}
 */
export function makeBreakdown(nodes, { launchers, time, noun }) {
  if (launchers) return ofLaunchers(launchers, time);
  const isTimed = nodes.some((node) => node.time_us || node.device_us);
  /** @type {[string, string, (node: Node) => number][]} */
  const known = [
    ["GPU time", "time", (node) => node.device_us ?? 0],
    [time, "time", (node) => node.time_us ?? 0],
    ["MACs", "amount", (node) => Math.round((node.macs ?? 0) * (node.calls || 1))],
    [`${noun[0].toUpperCase()}${noun.slice(1)}s`, "count", () => Number(!isTimed)],
  ];
  const measures = known.filter(([, , read]) => nodes.some(read));
  const leaves = nodes.map((node, at) => ({
    op_class: node.op_class,
    time_us: node.time_us,
    device_us: node.device_us,
    macs: node.macs,
    path: node.module.length ? node.module : [NO_MODULE],
    name: nameLeaf(node),
    values: measures.map(([, , read]) => read(node)),
    nodes: [at],
  }));
  // With repeats folded, layer.0 and layer.1 are both layer.*, and nodes go by their op.
  const alike = leaves.map((leaf, at) => ({
    ...leaf,
    path: leaf.path.map((part) => part.replace(COUNTER, "*")),
    name: nodes[at].op || leaf.name,
  }));
  const [modules, blocks] = [countModules(leaves), countModules(alike)];
  return {
    measures: measures.map(([label, type]) => [label, type]),
    named: grow(`All ${noun}s`, leaves, false),
    folded: blocks < modules ? grow(`All ${noun}s`, alike, true) : null,
    startsFolded: 3 * blocks <= modules,
  };
}
