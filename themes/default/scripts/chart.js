// Draws the Vega-Lite charts in the page's colours, at their container's width.

import { colorResolver, onAppearance } from "./appearance.js";
import { onResize } from "./dom.js";
import { follow } from "./state.js";
import { hideTip, showTip } from "./tooltip.js";

/** @typedef {{color?: string, tip?: string[], link?: string}} Datum */
/** @typedef {{label: string, spec: object, rows: Datum[]}} Chart */

const CONFIG = {
  background: null,
  view: { stroke: null },
  text: { fontSize: 11 },
  axis: {
    domainColor: "var(--line-strong)",
    tickColor: "var(--line-strong)",
    gridColor: "var(--line)",
    labelColor: "var(--muted)",
    labelFontSize: 11,
    titleColor: "var(--muted)",
    titleFontSize: 11,
    titleFontWeight: "normal",
    titlePadding: 8,
  },
  axisQuantitative: { labelOverlap: true, labelSeparation: 4 },
};

/**
 * @param {HTMLElement} element
 * @param {Chart} chart
 */
async function draw(element, chart) {
  const resolve = colorResolver();
  const { spec, config } = JSON.parse(
    JSON.stringify({ spec: chart.spec, config: CONFIG }),
    (_, value) => typeof value === "string" && value.startsWith("var(--") ? resolve(value) : value,
  );
  const rows = chart.rows.map((row) => ({ ...row, color: row.color && resolve(row.color) }));
  const { view } = await Reflect.get(window, "vegaEmbed")(element, {
    ...spec,
    config: { ...config, font: getComputedStyle(element).fontFamily },
    datasets: { rows },
    width: element.clientWidth,
    padding: spec.padding ?? 2,
    autosize: { type: "fit-x", contains: "padding" },
  }, {
    renderer: "svg",
    actions: false,
    ast: true, // the page's policy forbids eval and injected styles
    defaultStyle: false,
    tooltip: false,
  });
  /** @typedef {{datum?: Datum} | undefined} Item */
  view.addEventListener(
    "pointermove",
    (/** @type {PointerEvent} */ event, /** @type {Item} */ item) => {
      if (item?.datum?.tip) showTip(event, item.datum.tip);
      else hideTip();
      element.querySelector("svg")?.style.setProperty("cursor", item?.datum?.link ? "pointer" : "");
    },
  );
  let pressed = 0;
  view.addEventListener(
    "pointerdown",
    (/** @type {PointerEvent} */ event) => pressed = event.clientX,
  );
  view.addEventListener("click", (/** @type {MouseEvent} */ event, /** @type {Item} */ item) => {
    if (item?.datum?.link && Math.abs(event.clientX - pressed) < 4) follow(item.datum.link);
  });
  return view;
}

/**
 * @param {HTMLElement} element
 * @param {Chart} chart
 */
export function mountChart(element, chart) {
  let drawn = draw(element, chart);
  const redraw = () => {
    drawn = drawn.then((view) => {
      view.finalize();
      element.style.minHeight = `${element.offsetHeight}px`; // so the page does not jump
      return draw(element, chart).finally(() => element.style.minHeight = "");
    });
  };
  onResize(element, redraw);
  onAppearance(redraw);
  element.addEventListener("pointerleave", hideTip);
  return drawn;
}
