// Three significant digits and a fitting unit, as in schema/units.py.

// Made once: `toLocaleString` makes a format at each call, which delays a timeline of many spans.
const WITH_PLACES = [0, 1, 2, 3].map((places) =>
  new Intl.NumberFormat("en-US", { minimumFractionDigits: places, maximumFractionDigits: places })
);
const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @param {number} value */
export function significant(value) {
  if (value === 0) return "0";
  const rounded = Number(value.toPrecision(3));
  const places = Math.min(3, Math.max(0, 2 - Math.floor(Math.log10(Math.abs(rounded)))));
  return WITH_PLACES[places].format(rounded).replace("-", "−");
}

/**
 * @param {number} value
 * @param {string[]} units each a thousand times the one before
 */
function scaled(value, units) {
  const rounded = Math.abs(Number(value.toPrecision(3)));
  const step = Math.max(0, units.findLastIndex((_, power) => rounded >= 1000 ** power));
  return `${significant(value / 1000 ** step)} ${units[step]}`;
}

/** @param {number} us */
export function duration(us) {
  return scaled(us, ["µs", "ms", "s"]);
}

/** @param {number} us */
export function signed(us) {
  return (us > 0 ? "+" : "") + duration(us);
}

/** @param {number} ratio 0.05 is +5.0% */
export function change(ratio) {
  if (Math.abs(ratio) < 0.0005) return "0.0%";
  const places = Math.abs(ratio) >= 9.9995 ? 0 : 1;
  return `${ratio > 0 ? "+" : "−"}${WITH_PLACES[places].format(Math.abs(100 * ratio))}%`;
}

/** @param {number} bytes */
export function size(bytes) {
  return bytes < 999.5 ? `${Math.round(bytes)} B` : scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
}

/** @param {number} value */
export function count(value) {
  return COUNT.format(value);
}

/** @param {number} value */
export function amount(value) {
  return value < 999.5 ? String(Math.round(value)) : scaled(value, ["", "k", "M", "G", "T"]);
}

/** @param {number} flops */
export function rate(flops) {
  return `${scaled(flops, ["", "k", "M", "G", "T"])}FLOP/s`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share >= 0.9995 && share < 1.0005 ? "100%" : `${(share * 100).toFixed(1)}%`;
}

/**
 * @param {string} text
 * @param {number} most characters
 */
export function cutMiddle(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const head = Math.ceil((most - 1) / 2);
  return letters.slice(0, head).join("") + "…" +
    letters.slice(letters.length - most + 1 + head).join("");
}
