// The URL's hash holds the selection, so that any view can be linked to.

/** @typedef {Record<string, string | null>} Changes */

/** @type {(() => void)[]} */
const listeners = [];
let current = fromHash() ?? new URLSearchParams();

/** A plain anchor such as #latency is no state, and leaves the selection as it is. */
function fromHash() {
  const text = location.hash.slice(1);
  return text === "" || text.includes("=") ? new URLSearchParams(text) : null;
}

function notify() {
  for (const listener of listeners) listener();
}

/** @param {string} key */
export function get(key) {
  return current.get(key);
}

/**
 * @param {Changes} changes null removes a key
 * @param {boolean} remember whether Back returns to the state before
 */
export function set(changes, remember = true) {
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) current.delete(key);
    else current.set(key, value);
  }
  const url = new URL(location.href);
  url.hash = current.toString();
  if (remember && url.href !== location.href) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
  notify();
}

/** @param {Record<string, string>} changes */
export function link(changes) {
  return `#${new URLSearchParams(changes)}`;
}

/**
 * Goes to a link. One within the page adds to the selection instead of replacing it.
 * @param {string} href
 */
export function follow(href) {
  if (!href.startsWith("#")) return location.assign(href);
  const changes = Object.fromEntries(new URLSearchParams(href.slice(1)));
  set("show" in changes ? { node: null, q: null, ...changes } : changes);
  if ("show" in changes) document.getElementById("nodes")?.scrollIntoView();
}

/** @param {() => void} listener called now, and on every change */
export function watch(listener) {
  listeners.push(listener);
  listener();
}

addEventListener("hashchange", () => {
  current = fromHash() ?? current;
  notify();
});

addEventListener("click", (event) => {
  const href = /** @type {Element} */ (event.target).closest?.("a")?.getAttribute("href");
  if (!href?.startsWith("#") || !href.includes("=")) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(href);
});
