// Finds nodes in the graph by any name that the page shows for them, and lists them.

import { h } from "./dom.js";
import { labelNode } from "./graph-labels.js";
import { drawNames } from "./names.js";
import { describeNode } from "./node-details.js";
import { explainMatch, fold, wordsOf } from "./search.js";
import { bindInput, get, link, watch } from "./state.js";
import { count, duration } from "./units.js";

/** @typedef {import("./graph.js").Graph} Graph */
/** @typedef {import("./node-details.js").Described} Described */
/** @typedef {{names: string[], text: string, folded: string}} Entry */

const LISTED = 8;

/**
 * @param {Described} data
 * @param {string[]} titles of the nodes in the table
 * @returns {Entry[]}
 */
function makeIndex(data, titles) {
  return data.nodes.map((node, at) => {
    const names = [node.id, node.name, titles[at]];
    const fields = describeNode(data, at, 0).slice(1).flatMap(([, lines]) => lines);
    const box = labelNode(node);
    const text = [...names, box.title, box.text, ...fields.map(([, own]) => own)].join("\n");
    return { names: names.map(fold), text, folded: fold(text) };
  });
}

/**
 * The exact name first, then names that end with the words, then those that hold them; each by time.
 * @param {Graph} graph
 * @param {Entry[]} index
 * @param {string[]} words
 */
function findMatches(graph, index, words) {
  const whole = words.join(" ");
  /** @type {((name: string) => boolean)[]} */
  const tests = [
    (name) => name === whole || name.startsWith(`${whole} · `),
    (name) => name.endsWith(whole),
    (name) => words.every((word) => name.includes(word)),
    () => true,
  ];
  return [...index.keys()]
    .filter((node) => words.every((word) => index[node].folded.includes(word)))
    .map((node) => ({
      node,
      rank: tests.findIndex((test) => index[node].names.some(test)),
      time: graph.drawing.paints[node][0] ?? 0,
    }))
    .sort((a, b) => a.rank - b.rank || b.time - a.time);
}

/**
 * The URL's `find` holds the words. Enter goes through the matches.
 * @param {Graph} graph
 * @param {Described} data
 * @param {string[]} titles
 */
export function makeSearch(graph, data, titles) {
  const input = h("input", {
    type: "search",
    placeholder: "Find by name, op or tensor",
    "aria-label": "Find in the graph",
  });
  const status = h("span", { class: "kind", role: "status" });
  const list = h("ul", { class: "found", "aria-label": "Found in the graph" });
  /** @type {Entry[] | undefined} */
  let index;
  /** @type {ReturnType<typeof findMatches>} */
  let matches = [];
  let query = "";

  function update() {
    const entries = get("find") ? index ??= makeIndex(data, titles) : [];
    const words = wordsOf(get("find"));
    if (query !== (query = words.join(" "))) {
      matches = words.length ? findMatches(graph, entries, words) : [];
      graph.emphasise(words.length ? matches.map(({ node }) => node) : null);
    }
    const here = matches.findIndex(({ node }) => node === graph.selected);
    const total = count(matches.length);
    status.textContent = !query
      ? ""
      : here < 0
      ? `${total} found`
      : `${count(here + 1)} of ${total}`;
    const first = Math.max(0, here - here % LISTED);
    const shown = matches.slice(first, first + LISTED);
    const names = drawNames(shown.map(({ node }) => titles[node]));
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...shown.map(({ node, time }, at) => {
      const [href, title] = [link({ node: graph.nodes[node].id }), titles[node]];
      return h(
        "li",
        { "aria-current": first + at === here && "true" },
        h("a", { class: "cut", href, title, "aria-label": title }, ...names[at]),
        h("span", { class: "why" }, explainMatch(words, titles[node], entries[node].text)),
        h("span", { class: "num" }, time ? duration(time) : ""),
      );
    }));
    if (hadFocus) graph.frame.focus({ preventScroll: true });
  }

  bindInput(input, "find");
  watch(update);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !matches.length) return;
    const here = matches.findIndex(({ node }) => node === graph.selected);
    const at = here < 0 ? 0 : (here + (event.shiftKey ? -1 : 1) + matches.length) % matches.length;
    graph.select(matches[at].node);
  });
  return { input, status, list };
}
