// What the boxes, edges and frames of a graph say.

import { kindOf, precisionOf, writeTensor } from "./nodes.js";
import { cutMiddle, plural, size } from "./units.js";

/** @typedef {import("./nodes.js").Node} Node */
/** @typedef {import("./nodes.js").Tensor} Tensor */
/** @typedef {import("./graph-drawing.js").Drawing} Drawing */
/** @typedef {{title: string, text: string, note?: string, tip?: string}} Label */

// In characters.
const NAME = 32;
const TITLE = 26;
const TITLE_BESIDE_A_TIME = 18;
const DIMS = 28;
const NOTED_BYTES = 64; // as in rendering/graph/skeleton.py, which makes room for the note

/**
 * @param {string} text
 * @param {number} most characters
 */
function cutStart(text, most) {
  const letters = [...text];
  return letters.length <= most ? text : `…${letters.slice(1 - most).join("")}`;
}

/**
 * What follows the one of them that is named.
 * @param {unknown[]} items
 */
function countOthers(items) {
  return items.length > 1 ? ` +${items.length - 1}` : "";
}

/** @param {Tensor} tensor */
function nameTensor({ shape, dtype }) {
  const dims = shape && (shape.map((dim) => dim ?? "?").join("×") || "scalar");
  return [cutMiddle(dims ?? "", DIMS), precisionOf(dtype)].filter(Boolean).join(" ");
}

/** @param {Node} node */
function nameKind(node) {
  const text = (kindOf(node) || "Layer").replace(/ \(kgen\)$/, "");
  const most = node.time_us === null ? TITLE : TITLE_BESIDE_A_TIME;
  return text.length <= most ? text : cutMiddle(text, most - 2); // an ellipsis is wide
}

/**
 * @param {Tensor} before
 * @param {Tensor} after
 */
function nameReformat(before, after) {
  if (before.dtype !== after.dtype) {
    return `${precisionOf(before.dtype)} → ${precisionOf(after.dtype)}`;
  }
  return before.layout === after.layout ? "copy" : "changes the layout";
}

/**
 * The end of a name tells nodes apart, and a generated kernel's ops say more than its name.
 * @param {Node} node
 */
function nameNode({ op, name, location, module, layer, inputs, outputs, source_nodes: all }) {
  if (op?.startsWith("KGEN_")) {
    return cutMiddle(op.replace("KGEN_", "kgen: ").replaceAll("_", " "), NAME);
  }
  if (location && module.length) return cutStart(module.join("."), NAME);
  if (layer?.family === "Reformat" && inputs.length && outputs.length) {
    return nameReformat(inputs[0], outputs[0]);
  }
  if (!layer || !all.length) return cutStart(name, NAME);
  const working = all.filter((source) => !source.includes("uantizeLinear"));
  const sources = working.length ? working : all;
  const others = countOthers(sources);
  return cutStart(sources[0], NAME - others.length) + others;
}

/**
 * The weights and constants that it reads.
 * @param {Node} node
 */
function nameWeights({ inputs, parameter_bytes: bytes }) {
  const fixed = inputs.filter((tensor) => tensor.constant);
  if (!fixed.length) return bytes && bytes >= NOTED_BYTES ? `weights ${size(bytes)}` : "";
  const [largest] = fixed.toSorted((a, b) => (b.shape?.length ?? 0) - (a.shape?.length ?? 0));
  const label = nameTensor(largest);
  return label ? `const ${label}${countOthers(fixed)}` : plural(fixed.length, "constant");
}

/**
 * @param {Node} node
 * @returns {Label}
 */
export function labelNode(node) {
  return { title: nameKind(node), text: nameNode(node), note: nameWeights(node), tip: node.name };
}

/**
 * @param {Drawing} drawing
 * @param {import("./graph-drawing.js").Item} item
 * @returns {Label}
 */
export function labelItem({ nodes, views, ends, noun }, { kind, node, view, side, tensor }) {
  const word = side === "in" ? "From" : "To";
  if (node !== undefined) {
    if (kind === "node") return labelNode(nodes[node]);
    const { name } = nodes[node];
    return {
      title: cutStart(`${word} ${nameKind(nodes[node])}`, TITLE),
      text: cutStart(name, 27),
      tip: name,
    };
  }
  if (view !== undefined) {
    const { title: tip, members } = views[view];
    if (kind === "group") {
      return { title: cutMiddle(tip, TITLE), text: plural(members.length, noun), tip };
    }
    return { title: `${word} module`, text: cutStart(tip, 27), tip };
  }
  const named = ends[kind].find(({ name }) => name === tensor);
  if (!named?.name) return { title: `Graph ${kind}s`, text: "" };
  return {
    title: cutStart(named.name, 24),
    text: `graph ${kind}`,
    tip: `${named.name}\n${writeTensor(named)}`,
  };
}

/** @param {Tensor} tensor a dimension of unknown size counts as 2 */
function countElements({ shape }) {
  const sizes = (shape ?? []).map((dim) => typeof dim === "number" ? dim : 2);
  return sizes.reduce((product, own) => product * own, 1);
}

/**
 * The largest tensor stands for all that pass along an edge.
 * @param {Node[]} nodes
 * @param {import("./graph-drawing.js").Edge} edge
 */
export function labelEdge(nodes, edge) {
  const tensors = edge[3].map(([at, slot]) => [...nodes[at].inputs, ...nodes[at].outputs][slot]);
  const [main] = tensors.toSorted((a, b) => countElements(b) - countElements(a));
  if (!main) return { text: "", precision: null };
  const label = nameTensor(main);
  const text = label || tensors.length === 1
    ? label + countOthers(tensors)
    : plural(tensors.length, "tensor");
  return { text, precision: precisionOf(main.dtype) };
}

/** @param {Node} holder */
export function labelFrame(holder) {
  return `${nameKind(holder)} ${holder.op === "If" ? "branches" : "body"} · ${
    cutStart(holder.name, 22)
  }`;
}
