// Saves a view as an SVG file that needs no style sheet.

import { download, svg } from "./dom.js";

const SHAPE = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity"];
const TEXT = [
  ...SHAPE,
  "font-family",
  "font-size",
  "font-weight",
  "font-style",
  "text-anchor",
  "paint-order",
];
// deno-lint-ignore no-control-regex
const ILLEGAL_IN_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;

/**
 * Older viewers know neither color-mix() nor color(), so each colour is painted and read back.
 * @returns {(color: string) => string}
 */
function plainColors() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const known = new Map([["none", "none"]]);
  return (color) => {
    if (canvas && !known.has(color)) {
      canvas.fillStyle = color;
      canvas.fillRect(0, 0, 1, 1);
      known.set(color, `rgb(${canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`);
    }
    return known.get(color) ?? color;
  };
}

/**
 * @param {SVGGElement} scene
 * @param {import("./graph-camera.js").Bounds} bounds
 * @param {string} background
 */
export function saveSvg(scene, { left, top, right, bottom }, background) {
  const plain = plainColors();
  const copy = /** @type {SVGGElement} */ (scene.cloneNode(true));
  const copies = copy.querySelectorAll("*");
  copy.removeAttribute("transform");
  scene.querySelectorAll("*").forEach((original, at) => {
    const style = getComputedStyle(original);
    copies[at].removeAttribute("style");
    for (const name of { g: ["opacity"], text: TEXT }[original.localName] ?? SHAPE) {
      const value = style.getPropertyValue(name);
      copies[at].setAttribute(name, name === "fill" || name === "stroke" ? plain(value) : value);
    }
  });
  const [width, height] = [right - left, bottom - top];
  const paper = svg("rect", { x: left, y: top, width, height, fill: plain(background) });
  const file = svg(
    "svg",
    { width, height, viewBox: `${left} ${top} ${width} ${height}` },
    paper,
    copy,
  );
  const text = new XMLSerializer().serializeToString(file).replace(ILLEGAL_IN_XML, "\ufffd");
  download("graph.svg", new Blob([text], { type: "image/svg+xml" }));
}
