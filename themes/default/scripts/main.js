// Starts whatever the page holds.

import { startAppearance } from "./appearance.js";
import { mountBreakdown } from "./breakdown.js";
import { mountChart } from "./chart.js";
import { Correlation } from "./correlation.js";
import { unpack } from "./data.js";
import { all } from "./dom.js";
import { Graph } from "./graph.js";
import { makeDrawing } from "./graph-drawing.js";
import { addTools } from "./graph-tools.js";
import { makeBreakdown } from "./module-tree.js";
import { drawNames } from "./names.js";
import { startPlace } from "./place.js";
import { showScenario } from "./scenario.js";
import { chosenSubset, mountSelection } from "./selection.js";
import { bindInput, get, hasState, linkHere, set, watch } from "./state.js";
import { mountLimit } from "./sweep.js";
import { Table } from "./table.js";
import { liveSpans } from "./timeline.js";
import { followTrack, mountSides } from "./trend.js";

/**
 * @typedef {import("./selection.js").Nodes & {
 *   charts: Record<string, import("./chart.js").Chart>,
 *   choices?: import("./sweep.js").Choice[],
 *   correlation?: import("./correlation.js").Data,
 *   trend?: import("./trend.js").Data,
 *   graph?: import("./graph-drawing.js").Layout,
 *   tables: Record<string, import("./table-rows.js").Data>,
 * }} Data
 */

// The chart library comes after this script, so that only the charts wait for it.
const PARSED = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

/** @param {HTMLElement} element its `data-tabs` names the key in the URL */
function mountTabs(element) {
  const key = element.dataset.tabs ?? "";
  const tabs = all("[data-tab]", element);
  for (const tab of tabs) {
    tab.addEventListener("click", () => set({ [key]: tab.dataset.tab ?? null }));
  }
  watch(() => {
    const chosen = tabs.find((tab) => tab.dataset.tab === get(key)) ?? tabs[0];
    for (const tab of tabs) tab.setAttribute("aria-pressed", String(tab === chosen));
    for (const pane of all("[data-pane]", element)) {
      pane.hidden = pane.dataset.pane !== chosen.dataset.tab;
    }
  });
}

/** @param {HTMLElement} link it leads to another view of the same nodes */
function carryState(link) {
  const plain = link.getAttribute("href") ?? "";
  watch(() =>
    link.setAttribute(
      "href",
      hasState() ? plain.split("#")[0] + linkHere(plain.split("#")[1]) : plain,
    )
  );
}

/** Which of the page's folds are open is a list of their places. */
function mountFolds() {
  const folds = /** @type {HTMLDetailsElement[]} */ (all("main details"));
  const listOpen = () => [...folds.keys()].filter((at) => folds[at].open).join(",") || null;
  for (const fold of folds) {
    fold.addEventListener(
      "toggle",
      () => listOpen() === get("open") || set({ open: listOpen() }, false),
    );
  }
  /** @type {string | null} */
  let shown = null;
  watch(() => {
    if (shown === get("open")) return;
    const wanted = (shown = get("open"))?.split(",") ?? [];
    folds.forEach((fold, at) => fold.open = wanted.includes(String(at)));
  });
}

/** @param {Data} data */
function mountTables(data) {
  const search = /** @type {HTMLInputElement | null} */ (document.querySelector("[data-search]"));
  if (search) bindInput(search, "q");
  for (const element of all("[data-unless-searching]")) {
    watch(() => element.hidden = Boolean(get("q")));
  }
  for (const element of all("[data-table]")) {
    const name = element.dataset.table ?? "";
    const table = data.tables[name];
    if (name === "nodes") mountSelection(element, table, all("[data-panel]")[0], data);
    else if (search) new Table(element, name, table, { queryKey: "q" });
    else new Table(element, name, table, { hasFilter: table.rows.length > (table.page ?? 25) });
  }
}

/** @param {import("./table-rows.js").Data} table */
function listTitles({ columns, rows }) {
  const at = columns.findIndex((column) => column.type === "name");
  return rows.map((row) => String(row.cells[at]));
}

/** The template's list of the slowest nodes is cut as a table's names are. */
function cutSlowest() {
  const links = all(".slowest .cut");
  drawNames(links.map((own) => own.title)).forEach((spans, at) =>
    links[at].replaceChildren(links[at].children[0], ...spans)
  );
}

/** Lets what is there be painted. */
function pause() {
  return new Promise((resolve) => setTimeout(resolve));
}

/**
 * The page's first chart is on its first screen, so it does not wait for the rest of the data.
 * @param {HTMLElement[]} elements of the charts. It takes away the one that it draws
 */
async function mountFirstChart(elements) {
  const name = elements[0].dataset.chart ?? "";
  const chart = await unpack("charts", name);
  if (chart.live || name === "track") return; // these need more
  await PARSED;
  await mountChart(elements.splice(0, 1)[0], chart);
  await pause();
}

/**
 * @param {HTMLElement[]} elements
 * @param {Data} data
 */
async function mountCharts(elements, data) {
  const [figure] = all("[data-correlation]");
  const linked = data.correlation && new Correlation(figure, data.correlation);
  await PARSED;
  for (const element of elements) {
    await pause();
    const chart = data.charts[element.dataset.chart ?? ""];
    const { live } = chart;
    const source = live?.kind === "spans"
      ? liveSpans(element, live)
      : live && linked?.live(element, live);
    let redraw = () => {};
    if (data.trend && element.dataset.chart === "track") {
      followTrack(data.trend, chart, () => redraw());
    }
    redraw = await mountChart(element, chart, source ?? undefined);
  }
}

/**
 * @param {Data} data
 * @param {import("./graph-drawing.js").Layout} layout
 */
function mountGraph(data, layout) {
  const [element] = all("[data-graph]");
  if (!element) return;
  const subset = () => chosenSubset(data)?.nodes ?? null;
  const graph = new Graph(element, makeDrawing(layout, data.nodes, data.classes), subset);
  addTools(element, graph, data, listTitles(data.tables.nodes));
}

/** @returns {Promise<Data>} */
async function readData() {
  const data = await unpack();
  /** @type {Data["breakdown"]} */
  let breakdown = null;
  return {
    ...data,
    selections: Object.assign({}, ...data.selections ?? []),
    get breakdown() {
      return breakdown ??= data.breakdown && makeBreakdown(data.nodes, data.breakdown);
    },
  };
}

async function start() {
  startAppearance();
  await showScenario();
  for (const key of all("[data-color]:not([data-color=median])")) {
    key.style.background = `var(--${key.dataset.color})`;
  }
  cutSlowest();
  const charts = all(".chart[data-chart]");
  // An address with a hash leads further down, and that is then drawn first.
  if (charts.length && !location.hash) await mountFirstChart(charts);
  const data = await readData();
  if (data.tables) {
    if (data.graph) mountGraph(data, data.graph);
    await pause();
    mountTables(data);
    mountFolds();
    all("[data-tabs]").forEach(mountTabs);
    all("[data-keeps-state]").forEach(carryState);
    if (data.trend) mountSides(all("[data-sides]")[0], data.trend);
    if (data.choices) mountLimit(all("[data-limit]")[0], data.choices);
    for (const element of all("[data-breakdown]")) {
      const ids = data.nodes.map((node) => node.id);
      if (data.breakdown) mountBreakdown(element, data.breakdown, ids);
    }
    await mountCharts(charts, data);
    startPlace();
  }
  document.documentElement.dataset.ready = "true";
}

start();
