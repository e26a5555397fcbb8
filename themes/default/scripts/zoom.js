// The stretch of an axis that one or more charts show, and the gestures that move it.

import { button, h } from "./dom.js";

const STEP = 2;

export class Zoom {
  /** @type {(() => void)[]} */ #listeners = [];
  #frame = 0;

  /**
   * @param {number} first
   * @param {number} last
   * @param {number} least the shortest stretch to show
   */
  constructor(first, last, least) {
    this.first = this.low = first;
    this.last = this.high = Math.max(last, first + least);
    this.least = least;
  }

  /** @param {() => void} listener called at most once a frame */
  watch(listener) {
    this.#listeners.push(listener);
  }

  changed() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#listeners.forEach((listener) => listener()));
  }

  /**
   * @param {number} low
   * @param {number} high
   */
  show(low, high) {
    const length = Math.min(Math.max(high - low, this.least), this.last - this.first);
    if (!Number.isFinite(low + length)) return;
    this.low = Math.min(Math.max((low + high - length) / 2, this.first), this.last - length);
    this.high = this.low + length;
    this.changed();
  }

  /**
   * @param {number} factor above 1 zooms in
   * @param {number} at stays in place
   */
  scale(factor, at = (this.low + this.high) / 2) {
    if (factor > 1 && this.high - this.low <= this.least) return;
    this.show(at - (at - this.low) / factor, at + (this.high - at) / factor);
  }

  /** @param {number} share of what shows */
  pan(share) {
    const by = share * (this.high - this.low);
    this.show(this.low + by, this.high + by);
  }

  buttons() {
    return h(
      "div",
      { class: "zoom", role: "group", "aria-label": "Zoom" },
      button("←", () => this.pan(-0.5), { "aria-label": "Earlier" }),
      button("→", () => this.pan(0.5), { "aria-label": "Later" }),
      button("−", () => this.scale(1 / STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.scale(STEP), { "aria-label": "Zoom in" }),
      button("All", () => this.show(this.first, this.last)),
    );
  }

  /**
   * @param {HTMLElement} element
   * @param {(event: MouseEvent) => number} place on the axis
   */
  control(element, place) {
    /** @type {number | null} */
    let held = null;
    element.classList.add("zoomable");
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.scale(Math.exp(-Math.max(-120, Math.min(120, pixels)) / 150), place(event));
    }, { passive: false });
    element.addEventListener("pointerdown", (event) => held = event.button ? null : place(event));
    element.addEventListener("dblclick", () => this.show(this.first, this.last));
    addEventListener("pointermove", (event) => {
      if (!event.buttons) held = null;
      if (held !== null) this.pan((held - place(event)) / (this.high - this.low));
    });
  }
}

/**
 * The first place in an ascending list whose value is at least `value`.
 * @param {ArrayLike<number>} list
 * @param {number} value
 */
export function bisect(list, value) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (list[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
