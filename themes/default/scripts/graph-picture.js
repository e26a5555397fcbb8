// Draws one laid-out view of a graph as SVG.

import { svg } from "./dom.js";
import { precisionColor } from "./graph-colors.js";
import { labelEdge, labelFrame, labelItem } from "./graph-labels.js";
import { duration, percent, signed } from "./units.js";

/** @typedef {import("./graph-drawing.js").Drawing} Drawing */
/** @typedef {import("./graph-drawing.js").Item} Item */
/** @typedef {import("./graph-drawing.js").View} View */

const MARGIN = 36;
const ARROW = 7;

/**
 * @param {Drawing} drawing
 * @param {Item} item
 */
export function paintOf(drawing, item) {
  if (item.kind === "node") return drawing.paints[item.node ?? 0];
  return item.kind === "group" ? drawing.views[item.view ?? 0].paint : null;
}

/** @param {View} view */
export function boundsOf(view) {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  /** @type {(x: number, y: number, width: number, height: number) => void} */
  const include = (x, y, width, height) => {
    bounds.left = Math.min(bounds.left, x - width / 2 - MARGIN);
    bounds.right = Math.max(bounds.right, x + width / 2 + MARGIN);
    bounds.top = Math.min(bounds.top, y - height / 2 - MARGIN);
    bounds.bottom = Math.max(bounds.bottom, y + height / 2 + MARGIN);
  };
  for (const item of view.items) include(...item.box);
  for (const [, left, top, right, bottom] of view.frames) {
    include((left + right) / 2, (top + bottom) / 2, right - left, bottom - top);
  }
  for (const [, , route] of view.edges) {
    for (let at = 0; at < route.length; at += 6) include(route[at], route[at + 1], 0, 0);
  }
  return bounds;
}

/**
 * @param {Drawing} drawing
 * @param {Item} item
 * @param {number} rank among the slowest nodes, from 1; 0 for none
 */
function drawItem(drawing, item, rank) {
  const [label, paint] = [labelItem(drawing, item), paintOf(drawing, item)];
  const whole = drawing.views[0].paint[0] ?? 0;
  const [time, moved] = [paint?.[0] ?? null, paint?.[4] ?? null];
  const [x, y, width, height] = item.box;
  const element = svg("g", {
    class: `item ${item.kind}`,
    transform: `translate(${x - width / 2} ${y - height / 2})`,
  });
  if (item.kind === "group") {
    element.append(svg("rect", { class: "box behind", x: 4, y: 4, width, height, rx: 5 }));
  }
  if (item.kind !== "node" && item.kind !== "group") {
    element.append(
      svg("rect", { class: "box", width, height, rx: height / 2 }),
      svg("text", { class: "title", x: width / 2, y: label.text ? 15 : 22 }, label.title),
      svg("text", { class: "text", x: width / 2, y: 28 }, label.text),
    );
    return element;
  }
  const lines = item.kind === "group" ? [22, 42] : [19, 36];
  element.append(
    svg("rect", { class: "box", width, height, rx: 5 }),
    svg("text", { class: "title", x: 9, y: lines[0] }, label.title),
    svg("text", { class: "text", x: 9, y: lines[1] }, label.text),
  );
  if (label.note) element.append(svg("text", { class: "text note", x: 9, y: 52 }, label.note));
  if (time !== null) {
    const group = item.kind === "group";
    let text = group ? `${duration(time)} · ${percent(time / (whole || 1))}` : duration(time);
    if (moved !== null) text = moved ? signed(moved) : "";
    if (!group && drawing.nodes[item.node ?? 0].time_shared) text = time ? `≈${text}` : "fused";
    element.append(svg("text", { class: "time", x: width - 8, y: lines[Number(group)] }, text));
  }
  if (rank && moved === null) {
    element.append(
      svg("rect", { class: "medal", x: width - 98, y: -12, width: 98, height: 16, rx: 8 }),
      svg(
        "text",
        { class: "rank", x: width - 49, y: 0 },
        `#${rank} · ${percent((time ?? 0) / whole)}`,
      ),
    );
  }
  return element;
}

/**
 * @param {Drawing} drawing
 * @param {import("./graph-drawing.js").Frame} frame
 */
function drawFrame({ nodes }, [holder, x, y, right, bottom]) {
  return svg(
    "g",
    { class: "body" },
    svg("rect", { x, y, width: right - x, height: bottom - y, rx: 8 }),
    svg("text", { class: "caption", x: x + 8, y: y + 14 }, labelFrame(nodes[holder])),
  );
}

/** @param {number[]} route */
function drawEdge(route) {
  const [x1, y1, x2, y2] = route.slice(-4);
  const length = Math.hypot(x2 - x1, y2 - y1);
  const [dx, dy] = length ? [(x2 - x1) / length, (y2 - y1) / length] : [0, 1];
  const head = [
    x2 + dx * ARROW,
    y2 + dy * ARROW,
    x2 - dy * 3.5,
    y2 + dx * 3.5,
    x2 + dy * 3.5,
    y2 - dx * 3.5,
  ];
  return svg(
    "g",
    { class: "link" },
    svg("path", { d: `M${route.slice(0, 2).join(" ")}C${route.slice(2).join(" ")}` }),
    svg("polygon", { points: head.map((n) => n.toFixed(1)).join(" ") }),
  );
}

/** @param {string} label such as `1×128 fp32` */
function countElements(label) {
  return label.split(" ")[0].split("×").reduce((product, size) => product * (Number(size) || 1), 1);
}

/**
 * A box's tensors are named once, just below it, where there is always room.
 * @param {View} view
 * @param {string[]} labels of its edges
 */
function drawCaptions(view, labels) {
  const named = [...view.edges.keys()].filter((at) => labels[at]);
  const leaving = Map.groupBy(named, (at) => view.edges[at][0]);
  return [...leaving].map(([source, edges]) => {
    const [x, y, , height] = view.items[source].box;
    const texts = new Set(edges.map((at) => labels[at]));
    const [main] = [...texts].sort((a, b) => countElements(b) - countElements(a));
    const single = edges.length === 1 && Math.abs(view.edges[edges[0]][2][2] - x) < 12;
    const place = {
      class: single ? "caption" : "caption middle",
      x: single ? x + 12 : x,
      y: y + height / 2 + 15,
    };
    return svg("text", place, texts.size > 1 ? `${main.replace(/ \+\d+$/, "")} and more` : main);
  });
}

export class Picture {
  /**
   * @param {Drawing} drawing
   * @param {View} view
   * @param {number[]} slowest nodes, in order
   */
  constructor(drawing, view, slowest) {
    this.drawing = drawing;
    this.view = view;
    this.labels = view.edges.map((edge) => labelEdge(drawing.nodes, edge));
    this.items = view.items.map((item, at) => {
      const rank = item.kind === "node" ? slowest.slice(0, 5).indexOf(item.node ?? -1) + 1 : 0;
      const element = drawItem(drawing, item, rank);
      element.dataset.item = String(at);
      return element;
    });
    this.edges = view.edges.map((edge) => drawEdge(edge[2]));
    this.element = svg(
      "g",
      { class: "scene" },
      svg("g", {}, ...view.frames.map((frame) => drawFrame(drawing, frame))),
      svg("g", {}, ...this.edges),
      svg("g", {}, ...drawCaptions(view, this.labels.map(({ text }) => text))),
      svg("g", {}, ...this.items),
    );
  }

  /**
   * @param {import("./graph-colors.js").Scheme} scheme
   * @param {boolean} edgesToo whether edges take their tensor's precision
   */
  color(scheme, edgesToo) {
    this.element.classList.toggle("strong", Boolean(scheme.strong));
    this.view.items.forEach((item, at) => {
      const paint = paintOf(this.drawing, item);
      if (paint) {
        this.items[at].style.setProperty("--color", `var(--${CSS.escape(scheme.color(paint))})`);
      }
    });
    this.labels.forEach(({ precision }, at) => {
      this.edges[at].style.setProperty(
        "--wire",
        edgesToo ? `var(--${precisionColor(precision, this.drawing)})` : null,
      );
    });
  }

  /** @param {number} chosen the item to mark, with its edges and neighbours; -1 for none */
  mark(chosen) {
    const near = new Set();
    this.view.edges.forEach(([source, target], at) => {
      const touches = source === chosen || target === chosen;
      this.edges[at].classList.toggle("near", touches);
      if (touches) near.add(source).add(target);
    });
    this.items.forEach((element, at) => {
      const isNode = this.view.items[at].kind === "node";
      element.classList.toggle("selected", at === chosen && isNode);
      element.classList.toggle("pointed", at === chosen && !isNode);
      element.classList.toggle("near", at !== chosen && near.has(at));
    });
  }

  /** @param {number[] | null} nodes the others are dimmed; a group stays if it holds one */
  emphasise(nodes) {
    const wanted = new Set(nodes);
    const views = new Set();
    for (const node of wanted) {
      for (
        let at = /** @type {number | null} */ (this.drawing.home[node]);
        at !== null && !views.has(at);
        at = this.drawing.views[at].parent
      ) views.add(at);
    }
    this.view.items.forEach((item, at) =>
      this.items[at].classList.toggle(
        "dim",
        Boolean(nodes) && !wanted.has(item.node ?? -1) && !views.has(item.view),
      )
    );
  }
}
