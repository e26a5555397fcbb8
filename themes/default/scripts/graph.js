// The graph viewer: which view shows, what is selected, and the keys that move through it.

import { clearWidth } from "./dock.js";
import { h, onResize, svg, swatch } from "./dom.js";
import { Camera } from "./graph-camera.js";
import { modesFor, schemeFor, weightOf } from "./graph-colors.js";
import { labelItem } from "./graph-labels.js";
import { Minimap } from "./graph-map.js";
import { boundsOf, paintOf, Picture } from "./graph-picture.js";
import { dropWith, followNode, get, link, set, setInRun, watch } from "./state.js";
import { hideTip, showTip } from "./tooltip.js";
import { count, cutMiddle, duration, percent, signed } from "./units.js";

/** @typedef {import("./graph-drawing.js").Drawing} Drawing */

const LEGIBLE = 0.7;
const GAP = 24; // pixels between the selection and the panel

export class Graph {
  #canvas = svg("svg", { class: "canvas", "aria-hidden": "true" });
  #shown = -1;
  #cursor = -1;
  #last = { node: -1, color: "", show: "", look: "" };
  #following = false;
  /** @type {number[] | null} */ #found = null;
  crumbs = h("div", { class: "crumbs" });
  legend = h("ul", { class: "legend" });

  /**
   * @param {HTMLElement} element
   * @param {Drawing} drawing
   * @param {() => number[] | null} subset the nodes that the URL's `show` names
   */
  constructor(element, drawing, subset) {
    this.drawing = drawing;
    this.nodes = drawing.nodes;
    this.subset = subset;
    this.places = new Map(this.nodes.map((node, index) => [node.id, index]));
    this.modes = modesFor(drawing.paints);
    const time = (/** @type {number} */ node) => weightOf(drawing.paints[node]);
    this.slowest = [...drawing.paints.keys()].filter(time).sort((a, b) => time(b) - time(a));
    this.frame = h("div", {
      class: "frame",
      tabindex: 0,
      "data-takes-focus": true,
      role: "application",
      "aria-label": "Graph. Arrow keys follow edges, Enter opens, N goes to the next slowest.",
    }, this.#canvas);
    this.camera = new Camera(this.frame, () => this.#moved());
    this.map = new Minimap(this.camera);
    this.picture = new Picture(
      drawing,
      { ...drawing.views[0], items: [], edges: [], frames: [] },
      [],
    );
    element.append(h("div", { class: "stage" }, this.frame, this.map.element));
    this.frame.addEventListener("click", (event) => this.open(this.#itemAt(event)));
    this.frame.addEventListener("pointermove", (event) => this.#hover(event));
    this.frame.addEventListener("pointerleave", hideTip);
    let width = this.frame.clientWidth;
    onResize(this.frame, () => {
      this.#steer(() => {
        this.camera.pan((this.frame.clientWidth - width) / 2, 0);
        if (!get("look")) this.#reveal(false);
      });
      width = this.frame.clientWidth;
    });
    followNode("view", () => this.#shown === this.#findUsual(-1) ? null : this.view.key || "/");
    followNode("look", () => get("look"));
    dropWith("look", ["view"]);
    watch(() => this.#steer(() => this.#follow()));
    addEventListener("placed", () => this.#steer(() => get("look") || this.#reveal(false)), true);
  }

  get view() {
    return this.drawing.views[this.#shown];
  }

  get mode() {
    return this.modes.find((mode) => mode === get("color")) ?? this.modes[0];
  }

  /** The selected node, or -1. */
  get selected() {
    return this.places.get(get("node") ?? "") ?? -1;
  }

  /** @param {number} node */
  select(node) {
    set({ node: this.nodes[node].id });
  }

  /** @param {number[] | null} nodes that a search found; the others are dimmed */
  emphasise(nodes) {
    this.#found = nodes;
    this.picture.emphasise(nodes ?? this.subset());
  }

  /** @param {number} view */
  enter(view) {
    set({ view: this.drawing.views[view].key || "/" });
  }

  /** @param {number} at an item of the view; the one under the cursor by default */
  open(at = this.#cursor) {
    const item = this.view.items[at];
    if (item?.node !== undefined) this.select(item.node);
    else if (item?.view !== undefined) this.enter(item.view);
  }

  /** @param {number} factor The selected box stays where it is, if it shows. */
  zoom(factor) {
    const box = this.picture.items[this.#cursor]?.getBoundingClientRect();
    const frame = this.frame.getBoundingClientRect();
    const at = box && { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
    const shows = at && frame.left < at.clientX && at.clientX < frame.right &&
      frame.top < at.clientY && at.clientY < frame.bottom;
    this.camera.zoom(factor, shows ? at : undefined);
  }

  up() {
    if (this.view.parent !== null) this.enter(this.view.parent);
  }

  /** @param {number} step 1 for the next slower node, -1 for the one before */
  hottest(step) {
    const { slowest } = this;
    const at = slowest.indexOf(this.selected);
    if (slowest.length) {
      this.select(slowest[at < 0 ? 0 : (at + step + slowest.length) % slowest.length]);
    }
  }

  /**
   * Up and down follow edges. Left and right go to the nearest box on that side.
   * @param {number} dx
   * @param {number} dy
   */
  move(dx, dy) {
    const { items, edges } = this.view;
    if (this.#cursor < 0) return this.#point(this.#start());
    const [x, y] = items[this.#cursor].box;
    const linked = edges.filter((edge) => edge[dy > 0 ? 0 : 1] === this.#cursor).map((edge) =>
      edge[dy > 0 ? 1 : 0]
    );
    const beyond = [...items.keys()].filter((at) =>
      (items[at].box[0] - x) * dx + (items[at].box[1] - y) * dy > 0
    );
    const distance = (/** @type {number} */ at) =>
      Math.abs(items[at].box[0] - x) + 3 * Math.abs(items[at].box[1] - y);
    const [next] = (dy && linked.length ? linked : beyond).sort((a, b) =>
      distance(a) - distance(b)
    );
    if (next !== undefined) this.#point(next);
  }

  /** @param {number} at */
  #point(at) {
    const item = this.view.items[at];
    // A box that is no node has no panel, so the node before it is no longer selected.
    const node = item.kind === "node" ? this.nodes[item.node ?? 0].id : null;
    setInRun("walk", { node, look: null });
    this.#cursor = at;
    this.picture.mark(at);
    this.#steer(() => this.#reveal(false));
  }

  /**
   * Moves the camera on the viewer's own account. The reader's moves go into the URL.
   * @param {() => unknown} action
   */
  #steer(action) {
    const before = this.#following;
    this.#following = true;
    action();
    this.#following = before;
  }

  /** @param {number} node the selected one, or -1 */
  #findUsual(node) {
    return this.drawing.home[node < 0 ? this.slowest[0] : node] ?? 0;
  }

  /** With no `view` in the URL it shows the selected node's, and with no `look` it looks at that. */
  #follow() {
    const now = {
      node: this.selected,
      color: this.mode,
      show: get("show") ?? "",
      look: get("look") ?? "",
    };
    const [last, from] = [this.#last, this.#shown];
    this.#last = now;
    const named = this.drawing.views.findIndex((view) => (view.key || "/") === get("view"));
    const wanted = named >= 0 ? named : this.#findUsual(now.node);
    const entered = wanted !== from;
    if (entered) this.#draw(wanted);
    if (entered || now.color !== last.color) this.#color();
    if (entered || now.show !== last.show) this.emphasise(this.#found);
    if (entered || now.node !== last.node) {
      const { items } = this.view;
      this.#cursor = items.findIndex((item) => item.kind === "node" && item.node === now.node);
      if (this.#cursor < 0 && entered) {
        this.#cursor = items.findIndex((item) => item.kind === "group" && item.view === from);
      }
      this.picture.mark(this.#cursor);
    }
    const [x, y, scale] = now.look.split(",").map(Number);
    if (Number.isFinite(x + y) && scale > 0) {
      if (entered || now.look !== last.look) this.camera.lookAt(x, y, scale);
    } else if (entered || now.node !== last.node || last.look) {
      this.#reveal(entered || (Boolean(last.look) && this.#cursor < 0));
    }
  }

  /** @param {number} index */
  #draw(index) {
    const { views } = this.drawing;
    this.#shown = index;
    this.picture = new Picture(this.drawing, this.view, this.slowest);
    this.camera.bounds = boundsOf(this.view);
    this.#canvas.replaceChildren(this.picture.element);
    hideTip();
    const trail = [];
    for (let at = this.view.parent; at !== null; at = views[at].parent) {
      trail.unshift(
        h("a", { href: link({ view: views[at].key || "/" }) }, cutMiddle(views[at].title, 40)),
      );
    }
    const [time, whole] = [this.view.paint[0], views[0].paint[0]];
    const remarks = [
      time && whole && `${duration(time)} · ${percent(time / whole)}`,
      this.view.paint[4] && signed(this.view.paint[4]),
      this.view.simple && "simple layout, as there are many edges",
      this.view.hidden_edges && `${count(this.view.hidden_edges)} edges not drawn`,
    ].filter(Boolean);
    this.crumbs.replaceChildren(...trail, h("strong", {}, cutMiddle(this.view.title, 60)));
    if (remarks.length) this.crumbs.append(h("span", { class: "kind" }, remarks.join(" · ")));
  }

  #color() {
    const shown = this.view.items.map((item) => paintOf(this.drawing, item)).filter((paint) =>
      paint !== null
    );
    const scheme = schemeFor(this.mode, shown, this.drawing.paints, this.drawing);
    this.picture.color(scheme, this.mode === "precision");
    this.legend.replaceChildren(
      ...scheme.legend.map(([color, label]) => h("li", {}, swatch(color), label)),
    );
    this.map.draw(this.picture);
  }

  /** The slowest box in the view; without times, the first. */
  #start() {
    const times = this.view.items.map((item) => weightOf(paintOf(this.drawing, item)));
    return times.indexOf(Math.max(...times));
  }

  /** @param {boolean} afresh choose a zoom too: everything if that stays legible */
  #reveal(afresh) {
    const { camera } = this;
    if (afresh && camera.fitting >= LEGIBLE) return camera.fit();
    if (!afresh && this.#cursor < 0) return;
    const [x, y, width, height] =
      this.view.items[this.#cursor < 0 ? this.#start() : this.#cursor].box;
    const { left, top, right, bottom } = camera.visible;
    const inside = x - width / 2 > left && x + width / 2 < right && y - height > top &&
      y + height < bottom;
    if (afresh || camera.scale < LEGIBLE) camera.centre(x, y, 0.95);
    else if (!inside) camera.centre(x, y);
    else return;
    const reach = this.picture.items[this.#cursor]?.getBoundingClientRect().right ?? 0;
    if (reach + GAP > clearWidth()) camera.pan(clearWidth() - reach - GAP, 0);
  }

  #moved() {
    const { x, y, scale } = this.camera;
    this.picture.element.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.map.follow();
    if (this.#following) return;
    const { left, top, right, bottom } = this.camera.visible;
    const centre = [(left + right) / 2, (top + bottom) / 2].map(Math.round);
    set({ look: this.#last.look = [...centre, scale.toFixed(3)].join(",") }, false);
  }

  /** @param {Event} event */
  #itemAt(event) {
    return Number(
      /** @type {Element} */ (event.target).closest(".item")?.getAttribute("data-item") ?? -1,
    );
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const item = this.view.items[this.#itemAt(event)];
    if (!item || event.buttons) return hideTip();
    const { tip, title } = labelItem(this.drawing, item);
    const [time, whole] = [paintOf(this.drawing, item)?.[0], this.drawing.views[0].paint[0]];
    showTip(event, [
      ...cutMiddle(tip || title, 300).split("\n"),
      ...(time && whole ? [`${duration(time)} · ${percent(time / whole)}`] : []),
    ]);
  }
}
