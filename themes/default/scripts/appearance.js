// Light or dark: the system's choice until the reader makes one.

import { all, h } from "./dom.js";

const KEY = "perfsite-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const changes = new EventTarget();

/** @param {() => void} listener */
export function onAppearance(listener) {
  changes.addEventListener("change", listener);
  system.addEventListener("change", listener);
}

/**
 * Gives a function from `var(--name)` to the colour that it now has.
 * @returns {(value: string) => string}
 */
export function colorResolver() {
  const known = new Map();
  return (value) => {
    if (!known.has(value)) {
      const probe = document.body.appendChild(h("span", { hidden: true }));
      probe.style.color = value;
      known.set(value, getComputedStyle(probe).color);
      probe.remove();
    }
    return known.get(value);
  };
}

/** @param {(storage: Storage) => void} action */
function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    // A sandboxed page has no storage; the choice then lasts for this page.
  }
}

export function startAppearance() {
  withStorage((storage) => root.dataset.theme = storage.getItem(KEY) ?? "");
  for (const control of all("[data-theme-switch]")) {
    control.addEventListener("click", () => {
      const dark = root.dataset.theme ? root.dataset.theme === "dark" : system.matches;
      const theme = root.dataset.theme = dark ? "light" : "dark";
      withStorage((storage) => storage.setItem(KEY, theme));
      changes.dispatchEvent(new Event("change"));
    });
  }
}
