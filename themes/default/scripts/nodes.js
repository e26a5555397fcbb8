// A node as the JSON has it, and what follows from its fields, as in schema/common.py.

/** @typedef {{name: string | null, dtype: string | null, shape: (number | string | null)[] | null, layout: string | null, constant: boolean}} Tensor */
/**
 * @typedef {object} Node
 * @property {string} id
 * @property {string} name
 * @property {string | null} op
 * @property {string} op_class
 * @property {string[]} module
 * @property {string[]} classes
 * @property {string | null} location
 * @property {string | null} parent
 * @property {string | null} provider
 * @property {string | null} dtype
 * @property {Tensor[]} inputs
 * @property {Tensor[]} outputs
 * @property {number | null} activation_bytes
 * @property {number | null} parameter_bytes
 * @property {number | null} output_bytes
 * @property {number | null} macs
 * @property {number | null} flops_per_byte
 * @property {number | null} flops_per_second
 * @property {number | null} limit_us
 * @property {string | null} limited_by
 * @property {{family: string | null, idioms: string[], tensor_cores: boolean | null} | null} layer
 * @property {Record<string, string>} attributes
 * @property {string[]} source_nodes
 * @property {string | null} source_rule
 * @property {number[]} sources
 * @property {number | null} time_us
 * @property {boolean} time_shared
 * @property {number | null} mean_us
 * @property {number | null} median_us
 * @property {{min: number, p25: number, p75: number, max: number} | null} spread_us
 * @property {number | null} total_us
 * @property {number | null} device_us
 * @property {number | null} calls
 */
/** @typedef {{op_class: string} & Partial<Pick<Node, "time_us" | "device_us" | "macs">>} Weighed */

const PRECISIONS = new Map([
  ["float", "fp32"],
  ["float16", "fp16"],
  ["bfloat16", "bf16"],
  ["double", "fp64"],
]);

/**
 * The op, or for a layer its family.
 * @param {Node} node
 */
export function kindOf(node) {
  return node.layer?.family || node.op;
}

/**
 * A tensor type's short name: fp32 for float, fp8 for any 8-bit float.
 * @param {string | null} dtype
 */
export function precisionOf(dtype) {
  const narrow = dtype?.match(/^float([48])e/);
  return narrow ? `fp${narrow[1]}` : PRECISIONS.get(dtype ?? "") ?? dtype;
}

/**
 * Such as `float[1,128]`.
 * @param {Tensor} tensor
 */
export function writeTensor({ dtype, shape }) {
  return (dtype ?? "") + (shape ? `[${shape.map((dim) => dim ?? "?").join(",")}]` : "");
}

/**
 * The key with the largest total weight. Of equal ones it is the first.
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} key
 * @param {(item: T) => number} weigh
 */
export function findHeaviest(items, key, weigh) {
  /** @type {Map<K, number>} */
  const totals = new Map();
  for (const item of items) totals.set(key(item), (totals.get(key(item)) ?? 0) + weigh(item));
  return [...totals].reduce((most, own) => own[1] > most[1] ? own : most)[0];
}

/**
 * The op class with most of the nodes' time, or without times most of the nodes.
 * @param {Weighed[]} nodes
 */
export function findMainClass(nodes) {
  if (nodes.length === 1) return nodes[0].op_class;
  return findHeaviest(
    nodes,
    (node) => node.op_class,
    (node) => 1e9 * Math.max(node.time_us ?? 0, node.device_us ?? 0) + (node.macs ?? 0) / 1000 + 1,
  );
}
