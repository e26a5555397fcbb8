// What the panel says of one node, section by section.

import { kindOf, writeTensor } from "./nodes.js";
import { count, duration, percent, rate, signed, significant, size } from "./units.js";

/** @typedef {import("./nodes.js").Node} Node */
/** @typedef {[string, [string, string][]]} Section heading, then label and text */
/** @typedef {{heading: string, label: string, type: string, cells: any[]}} Fact */
/** @typedef {{page: string, headings: string[], ids: string[][]}} Links */
/** @typedef {{time: string, per: string, op: string}} Words */
/** @typedef {{words: Words | null, facts: Fact[], links: Links[], samples: number[][]}} Panel */
/** @typedef {{nodes: Node[], panel: Panel, classes: Record<string, string>}} Described */

/**
 * The lines that have a text.
 * @param {Record<string, string | number | false | null | undefined>} lines by their labels
 * @returns {[string, string][]}
 */
function keepKnown(lines) {
  return Object.entries(lines).filter(([, text]) => text).map((
    [label, text],
  ) => [label, `${text}`]);
}

/**
 * @param {Node} node
 * @param {Words} words
 * @param {number} whole the time of all nodes
 */
function listTimes(node, words, whole) {
  const { time_us: time, spread_us: spread, calls } = node;
  /** @param {number | null} us */
  const ifOther = (us) => us !== null && us !== time && duration(us);
  return keepKnown({
    "GPU time": node.device_us !== null && duration(node.device_us),
    ...time !== null &&
      { [words.time]: `${duration(time)} · ${whole ? percent(time / whole) : "–"}` },
    "With nodes inside": ifOther(node.total_us),
    Mean: ifOther(node.mean_us),
    Median: ifOther(node.median_us),
    "Middle half": spread && `${duration(spread.p25)} to ${duration(spread.p75)}`,
    Range: spread && `${duration(spread.min)} to ${duration(spread.max)}`,
    Calls: calls !== null &&
      (calls
        ? calls.toLocaleString("en-US", { maximumSignificantDigits: 6 })
        : "None in the steady iterations"),
  });
}

/**
 * @param {import("./nodes.js").Tensor} tensor
 * @returns {[string, string]}
 */
function describeTensor(tensor) {
  const type = writeTensor(tensor) + (tensor.constant ? " (constant)" : "");
  return ["", [type, tensor.layout, tensor.name].filter(Boolean).join("\n")];
}

/**
 * @param {Node} node
 * @param {Words} words
 * @param {Record<string, string>} classes
 * @returns {Section[]}
 */
function listFields(node, words, classes) {
  const { layer, source_nodes: sources } = node;
  const isOwnSource = sources.length === 1 && sources[0] === node.name;
  const listed = isOwnSource || node.sources.length ? [] : sources; // a model's are links
  const guessed = node.source_rule === "name" ? ", guessed from the name" : "";
  /** @param {number | null} bytes */
  const ifKnown = (bytes) => bytes !== null && size(bytes);
  const identity = keepKnown({
    Type: kindOf(node) !== node.op && kindOf(node),
    [words.op]: node.op,
    Patterns: layer?.idioms.join(", "),
    Class: node.op && (classes[node.op_class] ?? node.op_class),
    Module: node.module.join("/"),
    "Module class": node.classes.at(-1)?.split(".")[0],
    "Source line": node.location,
    Inside: node.parent,
    Provider: node.provider,
    Precision: node.dtype,
    "Tensor cores": layer && layer.tensor_cores !== null && (layer.tensor_cores ? "Yes" : "No"),
  });
  const bytes = keepKnown({
    Activations: ifKnown(node.activation_bytes),
    Weights: ifKnown(node.parameter_bytes),
    Outputs: ifKnown(node.output_bytes),
  });
  const work = keepKnown({
    MACs: node.macs && count(node.macs),
    Intensity: node.flops_per_byte && `${significant(node.flops_per_byte)} FLOP per byte`,
    Achieved: node.flops_per_second && rate(node.flops_per_second),
    Limit: node.limit_us && `${duration(node.limit_us)}, by ${node.limited_by}`,
  });
  return [
    ["What it is", identity],
    [`Source nodes${guessed}`, listed.map((name) => ["", name])],
    ["Inputs", node.inputs.map(describeTensor)],
    ["Outputs", node.outputs.map(describeTensor)],
    ["Bytes in one call", bytes],
    ["Work", work],
    ["From the file", Object.entries(node.attributes)],
  ];
}

/**
 * @param {Fact[]} facts
 * @param {number} index
 * @returns {Section[]}
 */
function listFacts(facts, index) {
  /** @type {Map<string, [string, string][]>} */
  const sections = new Map(facts.map(({ heading }) => [heading, []]));
  for (const { heading, label, type, cells } of facts) {
    const [cell, write] = [cells[index], { time: duration, delta: signed }[type]];
    const texts = write ? [cell === null ? "–" : write(cell)] : [cell ?? []].flat();
    for (const text of texts) sections.get(heading)?.push([label, text]);
  }
  return [...sections];
}

/**
 * The first section holds its figures, and may be empty.
 * @param {Described} data
 * @param {number} index
 * @param {number} whole the time of all nodes
 * @returns {Section[]}
 */
export function describeNode({ nodes, panel: { words, facts }, classes }, index, whole) {
  if (!words) return listFacts(facts, index);
  return [
    [`Time${words.per}`, listTimes(nodes[index], words, whole)],
    ...listFacts(facts, index),
    ...listFields(nodes[index], words, classes),
  ];
}
