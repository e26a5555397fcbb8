// Spans by lane. Those too short to see are joined, and come apart as the reader zooms in.

import { get, watch } from "./state.js";
import { count, duration } from "./units.js";
import { Zoom } from "./zoom.js";

/**
 * @typedef {object} Spans
 * @property {string[]} lanes
 * @property {[string, string, string | null][]} subjects name, colour and link
 * @property {number} factor microseconds in one unit of the axis
 * @property {number} end
 * @property {number[]} lane
 * @property {number[]} start
 * @property {number[]} span
 * @property {number[]} subject
 * @property {number[]} [count] of launches that are joined already
 */

const MOST_MARKS = 1500;

/**
 * @param {Spans} data
 * @param {number[]} members of one lane, by start
 * @param {number} grain
 */
function runs(data, members, grain) {
  /** @type {{start: number, end: number, longest: number, count: number}[]} */
  const found = [];
  for (const at of members) {
    const [last, end] = [found.at(-1), data.start[at] + data.span[at]];
    if (last && end - last.start <= grain) {
      last.end = Math.max(last.end, end);
      last.count += data.count?.[at] ?? 1;
      if (data.span[at] > data.span[last.longest]) last.longest = at;
    } else found.push({ start: data.start[at], end, longest: at, count: data.count?.[at] ?? 1 });
  }
  return found;
}

/**
 * @param {HTMLElement} element
 * @param {Spans} data
 * @returns {import("./chart.js").Live}
 */
export function liveSpans(element, data) {
  const zoom = new Zoom(0, data.end, Math.min(data.end, 2) || 1);
  /** @type {number[][]} */
  const lanes = data.lanes.map(() => []);
  for (const at of [...data.lane.keys()].sort((a, b) => data.start[a] - data.start[b])) {
    lanes[data.lane[at]].push(at);
  }
  element.parentElement?.prepend(zoom.buttons());
  let last = "";
  watch(() => {
    const wanted = get("time") ?? "";
    if (!data.count || wanted === last) return;
    const [start, length] = (last = wanted).split(",").map(Number);
    zoom.show(start - length / 4, start + 1.25 * length);
    if (wanted) element.scrollIntoView({ block: "center" });
  });

  /** @param {number} width */
  function rows(width) {
    const { low, high } = zoom;
    const pixel = (high - low) / width;
    const shown = lanes.map((members) =>
      members.filter((at) => data.start[at] <= high && data.start[at] + data.span[at] >= low)
    );
    let joined = shown.map((members) => runs(data, members, -1));
    for (let grain = pixel; joined.flat().length > MOST_MARKS; grain *= 1.5) {
      joined = shown.map((members) => runs(data, members, grain));
    }
    return joined.flatMap((own, order) => {
      const lane = { lane: data.lanes[order], order };
      const marks = own.map((run) => {
        const [name, color, link] = data.subjects[data.subject[run.longest]];
        const length = `${duration(run.end - run.start)}, from ${duration(run.start)}`;
        return {
          ...lane,
          start: Math.max(run.start, low) / data.factor,
          end: Math.min(Math.max(run.end, run.start + pixel / 2), high) / data.factor,
          color: `var(--${color})`,
          tip: [name, run.count > 1 ? `and ${count(run.count - 1)} more, over ${length}` : length],
          link,
        };
      });
      // A lane with nothing in view keeps its place.
      return marks.length ? marks : [{ ...lane, start: low / data.factor, end: low / data.factor }];
    });
  }
  return { zoom, factor: data.factor, rows };
}
