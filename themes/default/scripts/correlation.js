// The correlation charts: one zoom, one cursor and one set of toggles for them all.

import { all, h } from "./dom.js";
import { get, watch } from "./state.js";
import { hideTip, showTip } from "./tooltip.js";
import { count, cutMiddle, duration, signed } from "./units.js";
import { bisect, Zoom } from "./zoom.js";

/**
 * @typedef {object} Side
 * @property {string} label
 * @property {string} color
 * @property {string[]} names
 * @property {number[]} item
 * @property {number[]} start
 * @property {number[]} duration
 * @property {(string | null)[]} operators
 * @property {(number | null)[]} operator
 */
/** @typedef {Side & {x: number[], state: number[]}} Target both run over the alignment */
/** @typedef {{states: [string, string][], reference: Side, targets: Target[]}} Data */
/** @typedef {Target & {own: number[], total: number[]}} Line its launch, or -1, and the sum so far */

const [INSERTED, MISSING] = [4, 5];
const DOTS_BELOW = 160;
const MARKS = 120; // unmatched launches drawn per line

/**
 * @param {Target} target
 * @param {Side} reference
 * @returns {Line}
 */
function lineOf(target, reference) {
  let [launch, sum] = [0, 0];
  const own = target.state.map((state) => state === MISSING ? -1 : launch++);
  const total = own.map((at, row) =>
    sum += (target.duration[at] ?? 0) -
      (target.state[row] === INSERTED ? 0 : reference.duration[target.x[row] - 1])
  );
  return { ...target, own, total };
}

/**
 * Of each slice of the rows, the lowest and the highest, so that no peak is lost.
 * @param {number[]} rows
 * @param {(row: number) => number} value
 * @param {number} slices
 */
function extremes(rows, value, slices) {
  if (rows.length <= 2 * slices) return rows;
  const kept = new Set([rows[0], rows[rows.length - 1]]);
  for (let slice = 0; slice < slices; slice++) {
    const [from, to] = [slice, slice + 1].map((at) => Math.floor(at * rows.length / slices));
    let [low, high] = [rows[from], rows[from]];
    for (let at = from; at < to; at++) {
      if (value(rows[at]) < value(low)) low = rows[at];
      if (value(rows[at]) > value(high)) high = rows[at];
    }
    kept.add(low).add(high);
  }
  return [...kept].sort((a, b) => a - b);
}

export class Correlation {
  /** @type {Map<HTMLElement, (x: number) => number>} */ #charts = new Map();
  /** @type {Set<number>} */ #hidden = new Set();
  /** @type {number | null} */ #pinned = null;

  /**
   * @param {HTMLElement} element
   * @param {Data} data
   */
  constructor(element, data) {
    const { reference } = data;
    const x = reference.item.map((_, at) => at + 1);
    this.data = data;
    this.lines = [{ ...reference, x, state: x.map(() => 0) }, ...data.targets].map((side) =>
      lineOf(side, reference)
    );
    this.zoom = new Zoom(0, x.length + 1, Math.min(4, x.length + 1));
    element.querySelector(".tools")?.append(this.zoom.buttons());
    for (const [at, toggle] of all("[data-series]", element).entries()) {
      toggle.addEventListener("click", () => {
        const shown = this.#hidden.delete(at);
        if (!shown) this.#hidden.add(at);
        toggle.setAttribute("aria-pressed", String(shown));
        this.zoom.changed();
      });
    }
    element.addEventListener("pointerleave", () => this.#point(this.#pinned));
    watch(() => {
      const at = get("at") === null ? null : Number(get("at"));
      if (at === this.#pinned || Number.isNaN(at)) return;
      this.#pinned = at;
      if (at === null) return this.zoom.show(0, x.length + 1);
      this.zoom.show(at - 20, at + 20);
      element.scrollIntoView({ block: "center" });
    });
  }

  /**
   * @param {HTMLElement} element
   * @param {{kind: string, factor: number}} chart
   * @returns {import("./chart.js").Live}
   */
  live(element, { kind, factor }) {
    return {
      zoom: this.zoom,
      factor: 1,
      rows: (width) =>
        kind === "matches"
          ? this.lines.flatMap((line, at) => at ? this.#matches(line, at, width) : [])
          : this.lines.flatMap((line, at) =>
            this.#hidden.has(at) ? [] : this.#marks(line, at, kind, width)
          )
            .map((row) => ({ ...row, value: row.value / factor })),
      hover: (event, x) => this.#hover(event, x),
      drawn: (pixel) => {
        this.#charts.set(element, pixel);
        this.#point(this.#pinned);
      },
    };
  }

  /** @param {Line} line */
  #inView(line) {
    const [from, to] = [bisect(line.x, this.zoom.low), bisect(line.x, this.zoom.high)];
    return Array.from({ length: to - from }, (_, at) => from + at);
  }

  /**
   * @param {Line} line
   * @param {number} series
   * @param {string} kind
   * @param {number} width
   */
  #marks(line, series, kind, width) {
    const color = `var(--${line.color})`;
    const rows = this.#inView(line);
    /** @type {(side: Side, at: number) => number} */
    const measure = (side, at) => side.duration[at] + (kind === "end" ? side.start[at] : 0);
    /** @param {number} row */
    const value = (row) =>
      kind === "difference"
        ? line.total[row]
        : line.own[row] < 0
        ? measure(this.data.reference, line.x[row] - 1)
        : measure(line, line.own[row]);
    /** @type {(row: number, more: object) => {x: number, value: number, color: string}} */
    const mark = (row, more) => ({ x: line.x[row], value: value(row), color, ...more });
    if (kind === "difference") {
      const ends = series ? extremes(rows, value, width / 2) : [];
      const level = [this.zoom.low, this.zoom.high].map((x) => ({ x, value: 0, color, series }));
      if (series) return ends.map((row) => mark(row, { series }));
      return this.zoom.low <= 1 ? level : [];
    }
    const own = rows.filter((row) => line.own[row] >= 0);
    const alone = kind === "duration" || rows.length < DOTS_BELOW
      ? extremes(rows.filter((row) => line.state[row] >= INSERTED), value, MARKS / 2)
      : [];
    const dots = rows.length < DOTS_BELOW ? own.filter((row) => line.state[row] < INSERTED) : [];
    return [
      ...extremes(own, value, width / 2).map((row) => mark(row, { series })),
      ...dots.map((row) => mark(row, { symbol: "circle", fill: color })),
      ...alone.map((row) =>
        mark(row, {
          symbol: line.state[row] === INSERTED ? "triangle-up" : "triangle-down",
          fill: "var(--card)",
        })
      ),
    ];
  }

  /**
   * Stretches of one state. Where they would be under two pixels, the commonest stands for them.
   * @param {Line} line
   * @param {number} order
   * @param {number} width
   */
  #matches(line, order, width) {
    const rows = this.#hidden.has(order) ? [] : this.#inView(line);
    const lane = { lane: this.lines.length > 2 ? `Target ${order}` : "Match", order };
    const size = Math.ceil(rows.length / (width / 1.5));
    /** @param {number} row */
    const edge = (row) => ((line.x[row - 1] ?? 0) + (line.x[row] ?? this.zoom.last)) / 2;
    const found = [{ ...lane, start: this.zoom.low, end: this.zoom.low, color: "" }];
    for (let at = 0; at < rows.length; at += size) {
      const slice = rows.slice(at, at + size);
      const votes = this.data.states.map(() => 0);
      for (const row of slice) votes[line.state[row]]++;
      const color = `var(--${this.data.states[votes.lastIndexOf(Math.max(...votes))][1]})`;
      const [last, end] = [found[found.length - 1], edge(slice[slice.length - 1] + 1)];
      if (last.color === color) last.end = end;
      else found.push({ ...lane, start: edge(slice[0]), end, color });
    }
    return found;
  }

  /** @param {number | null} x */
  #point(x) {
    for (const [element, pixel] of this.#charts) {
      const cursor = element.querySelector(".cursor") ??
        element.appendChild(h("div", { class: "cursor" }));
      if (!(cursor instanceof HTMLElement)) continue;
      cursor.hidden = x === null || x < this.zoom.low || x > this.zoom.high;
      cursor.style.left = `${pixel(x ?? 0)}px`;
    }
  }

  /**
   * @param {PointerEvent} event
   * @param {number} near
   */
  #hover(event, near) {
    const lines = this.lines.filter((_, at) => !this.#hidden.has(at));
    const [x] = lines.flatMap((line) => {
      const at = bisect(line.x, near);
      return line.x.slice(Math.max(0, at - 1), at + 1);
    }).sort((a, b) => Math.abs(a - near) - Math.abs(b - near));
    if (x === undefined || near < this.zoom.low || near > this.zoom.high) return hideTip();
    const tip = [
      Number.isInteger(x) ? `Launch ${count(x)}` : `After launch ${count(Math.floor(x))}`,
    ];
    for (const line of lines) {
      const row = bisect(line.x, x);
      if (line.x[row] !== x) continue;
      const [at, label] = [line.own[row], cutMiddle(line.label, 40)];
      const state = this.data.states[line.state[row]][0];
      if (at < 0) {
        tip.push(`${label}: missing`);
        continue;
      }
      const operator = line.operators[line.operator[at] ?? -1];
      const rest = line === this.lines[0] ? "" : `, ${state}, ${signed(line.total[row])} so far`;
      tip.push(
        `${label}: ${duration(line.duration[at])}, ends at ${
          duration(line.start[at] + line.duration[at])
        }${rest}`,
        `↳ ${line.names[line.item[at]]}${operator ? ` ← ${operator}` : ""}`,
      );
    }
    showTip(event, tip);
    this.#point(x);
  }
}
