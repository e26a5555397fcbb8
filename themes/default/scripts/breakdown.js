// The zoomable module breakdown: each row splits the one above it, in proportion to time.

import { button, h, onResize, svg } from "./dom.js";
import { get, link, set, watch } from "./state.js";
import { hideTip, showTip } from "./tooltip.js";
import { amount, count, cutMiddle, duration, percent } from "./units.js";

/** @typedef {import("./module-tree.js").Branch} Branch */
/** @typedef {import("./module-tree.js").Breakdown} Breakdown */

const ROW = 42;
const LEVELS = 5;
const LETTER = 7.2;
const NARROWEST = 3;

/**
 * @param {Branch} branch
 * @returns {number[]}
 */
function nodesUnder(branch) {
  return branch.nodes ?? (branch.children ?? []).flatMap(nodesUnder);
}

/**
 * The branches from the root down a path, as far as it exists.
 * @param {Branch} root
 * @param {string} path
 */
function descend(root, path) {
  const trail = [root];
  for (const part of path.split("/")) {
    const child = trail[trail.length - 1].children?.find((branch) => branch.name === part);
    if (!child) break;
    trail.push(child);
  }
  return trail;
}

/** @param {Branch[]} trail */
function pathOf(trail) {
  return trail.slice(1).map((branch) => branch.name).join("/");
}

/**
 * The nodes for a `show` key of this view, such as `named:encoder/layer.0`.
 * @param {Breakdown} data
 * @param {string} key
 */
export function moduleSelection(data, key) {
  const [, tree, path] = key.match(/^(named|folded):(.*)$/s) ?? [];
  const root = tree === "folded" ? data.folded : tree && data.named;
  if (!root) return undefined;
  const trail = descend(root, path);
  return { label: `Module: ${pathOf(trail)}`, nodes: nodesUnder(trail[trail.length - 1]) };
}

class View {
  /**
   * @param {Breakdown} data
   * @param {string[]} ids of the nodes
   */
  constructor(data, ids) {
    const folded = data.folded && (get("fold") ?? String(Number(data.startsFolded))) === "1"
      ? data.folded
      : null;
    this.data = data;
    this.ids = ids;
    this.tree = folded ? "folded" : "named";
    this.trail = descend(folded ?? data.named, get("module") ?? "");
    this.measure = Math.max(0, data.measures.findIndex(([label]) => label === get("measure")));
    this.whole = this.trail[0].values[this.measure];
  }

  /** @param {number} value */
  amount(value) {
    const text = ({ time: duration, amount }[this.data.measures[this.measure][1]] ?? count)(value);
    return `${text} · ${percent(value / this.whole)}`;
  }

  tools() {
    const { data, trail } = this;
    const here = trail[trail.length - 1];
    const crumbs = trail.map((branch, depth) =>
      branch === here
        ? h("strong", {}, branch.name)
        : h("a", { href: link({ module: pathOf(trail.slice(0, depth + 1)) }) }, branch.name)
    );
    const folded = this.tree === "folded";
    return h(
      "div",
      { class: "tools" },
      h(
        "div",
        { class: "crumbs" },
        ...crumbs,
        h("span", { class: "kind" }, this.amount(here.values[this.measure])),
      ),
      trail.length > 1 &&
        h(
          "a",
          { href: link({ show: `${this.tree}:${pathOf(trail)}` }) },
          `List all ${count(nodesUnder(here).length)}`,
        ),
      ...(data.measures.length < 2 ? [] : data.measures).map(([label], at) =>
        button(label, () => set({ measure: label }), {
          "aria-pressed": String(at === this.measure),
        })
      ),
      data.folded && button("Fold repeats", () => set({ fold: folded ? "0" : "1", module: null }), {
        "aria-pressed": String(folded),
        title: "Add up layer.0, layer.1 and so on as layer.*",
      }),
    );
  }

  /** @param {number} width */
  picture(width) {
    const picture = svg("svg", { class: "icicle", role: "group", "aria-label": "Modules" });
    let rows = 1;
    /** @type {(trail: Branch[], left: number, span: number, level: number) => void} */
    const split = (trail, left, span, level) => {
      const parent = trail[trail.length - 1];
      const children = (parent.children ?? []).toSorted((a, b) =>
        b.values[this.measure] - a.values[this.measure]
      );
      const end = left + span;
      for (const [at, child] of children.entries()) {
        const room = span * child.values[this.measure] / parent.values[this.measure];
        rows = Math.max(rows, level + 1);
        if (!(room >= NARROWEST)) {
          if (end - left >= NARROWEST) {
            picture.append(this.rest(trail, children.slice(at), left, end - left, level));
          }
          break;
        }
        picture.append(this.cell([...trail, child], left, room, level));
        if (level + 1 < LEVELS) split([...trail, child], left, room, level + 1);
        left += room;
      }
    };
    split(this.trail, 0, width + 2, 0);
    picture.setAttribute("height", String(rows * ROW));
    return picture;
  }

  /**
   * @param {Branch[]} trail
   * @param {number} left
   * @param {number} room
   * @param {number} level
   */
  cell(trail, left, room, level) {
    const branch = trail[trail.length - 1];
    const path = pathOf(trail);
    let href = link({ module: path });
    if (branch.nodes) {
      href = link(
        branch.nodes.length > 1
          ? { show: `${this.tree}:${path}` }
          : { node: this.ids[branch.nodes[0]] },
      );
    }
    return box(branch.name, this.amount(branch.values[this.measure]), path, branch.cls, href, [
      left,
      room,
      level,
    ]);
  }

  /**
   * One box for the children that are too small to draw.
   * @param {Branch[]} trail
   * @param {Branch[]} small
   * @param {number} left
   * @param {number} room
   * @param {number} level
   */
  rest(trail, small, left, room, level) {
    const total = small.reduce((sum, branch) => sum + branch.values[this.measure], 0);
    const href = link(
      level ? { module: pathOf(trail) } : { show: `${this.tree}:${pathOf(trail)}` },
    );
    const name = `${count(small.length)} smaller`;
    return box(name, this.amount(total), name, "other", href, [left, room, level]);
  }
}

/**
 * @param {string} name
 * @param {string} figure
 * @param {string} title
 * @param {string} cls
 * @param {string} href
 * @param {[number, number, number]} place left, width and level
 */
function box(name, figure, title, cls, href, [x, room, level]) {
  const [y, width] = [level * ROW, Math.max(1, room - 2)];
  const letters = Math.floor((width - 10) / LETTER);
  const label = letters < 10 && name.length > letters
    ? `${[...name].slice(0, letters - 1).join("")}…`
    : cutMiddle(name, letters);
  const brief = [figure, figure.split(" · ")[1]].find((text) => text.length * 0.87 <= letters);
  const element = svg(
    "a",
    { href, "aria-label": letters < 4 && `${title}, ${figure}`, tabindex: letters < 4 && -1 },
    svg("rect", { x, y, width, height: ROW - 2, rx: 2 }),
    svg("rect", { class: "edge", x, y, width, height: 3 }),
    letters >= 4 && svg("text", { x: x + 6, y: y + 18 }, label),
    letters >= 4 && svg("text", { x: x + 6, y: y + 33 }, brief),
  );
  element.style.setProperty("--color", `var(--class-${CSS.escape(cls)})`);
  element.addEventListener("pointermove", (event) => showTip(event, [title, figure]));
  element.addEventListener("pointerleave", hideTip);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Breakdown} data
 * @param {string[]} ids of the nodes
 */
export function mountBreakdown(element, data, ids) {
  let shown = "";
  const draw = () => {
    const key = JSON.stringify([get("module"), get("fold"), get("measure"), element.clientWidth]);
    if (key === shown) return;
    shown = key;
    const focused = element.contains(document.activeElement);
    const view = new View(data, ids);
    hideTip();
    element.replaceChildren(view.tools(), view.picture(element.clientWidth));
    if (focused) element.focus({ preventScroll: true });
  };
  element.tabIndex = -1;
  watch(draw);
  onResize(element, draw);
}
