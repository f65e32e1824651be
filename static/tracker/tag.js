/** What the script's own tag says, and where our scripts meet. */

import { resolve } from "./address.js";

const script = /** @type {HTMLScriptElement} */ (
  document.currentScript || document.querySelector("script[data-site][src*=tracker],script[src*='tracker.js?']")
);

/** @param {string} name */
function option(name) {
  return script.getAttribute(`data-${name}`);
}

/** @param {string} name */
export function hasOption(name) {
  return option(name) !== null;
}

export const site = option("site") || script.src.split("?")[1];
export const endpoint = resolve(option("endpoint") || "hit", script.src);
export const shared = (window._footfall = window._footfall || []);
